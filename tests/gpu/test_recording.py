#!/usr/bin/env python3
"""Tests of recording that need a GPU. Without one they are skipped."""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from harness import PATTERNS, ROOT, Host, Json, argument_parser, gpu_host, run

PYTHON_TRAINER = PATTERNS.with_name("with_python.py")
FOREVER = "100000000"
HAS_PYTORCH = importlib.util.find_spec("torch") is not None


class RecordingTest(unittest.TestCase):
    host: Host

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.trace = self.folder / "run.trace"
        self.patterns = self.host.program("patterns")

    def record(self, *command: str | Path, options: tuple[str, ...] = ()) -> str:
        return self.host.record(self.trace, command, *options)

    def runtime(self) -> Json:
        runtime: Json = self.host.report(self.trace)["runtime"]
        return runtime

    def process(self) -> Json:
        process: Json = self.runtime()["processes"][0]
        return process

    def assert_problem(self, words: str) -> None:
        self.assertIn(words, "\n".join(self.runtime()["problems"]))

    def assert_two_ranks(self) -> None:
        processes = self.runtime()["processes"]
        self.assertEqual([(p["rank"], p["timed_steps"]) for p in processes], [(0, 30), (1, 30)])

    def test_results_are_the_same_to_the_bit(self) -> None:
        command = (self.patterns, "plain", "100")
        self.assertEqual(self.record(*command), run(*command))
        self.assertEqual(self.runtime()["problems"], [])
        self.assertEqual(self.process()["waits_per_step"], 1)
        self.assertLessEqual({"GPU", "driver", "LibTorch", "CUDA"}, set(self.process()["versions"]))

    def test_several_backward_calls_make_one_step(self) -> None:
        self.record(self.patterns, "plain", "30")
        single = self.process()["launches_per_step"]
        for scenario in ("micro-batches", "two-updates"):
            self.record(self.patterns, scenario, "30")
            self.assertAlmostEqual(self.process()["launches_per_step"] / single, 3, delta=0.6)

    def test_the_stopwatch_agrees_with_the_trace(self) -> None:
        self.record(self.patterns, "plain", "100")
        traced = self.process()["step_ms"]
        timing = ("time", "-o", self.trace, "--stop", "--duration=0.5")
        run(self.host.probe, *timing, "--", self.patterns, "plain", FOREVER)
        self.assertAlmostEqual(self.runtime()["stopwatch"]["step_ms"] / traced, 1, delta=0.25)
        self.assertGreater(self.process()["memory"]["peak_bytes"], 2048 * 2048 * 4)

    def test_gives_backward_kernels_to_their_forward_line(self) -> None:
        self.record(self.patterns, "plain", "100")
        costliest = self.process()["lines"][0]
        self.assertIn("site: model", costliest["name"])
        self.assertGreater(costliest["ms_per_step"], 0.7 * self.process()["step_ms"])

    def test_finds_the_steps_of_inference(self) -> None:
        line = PATTERNS.read_text().split("site: inference")[0].count("\n") + 1
        for mark in ("forward", "nvtx:request", f"patterns.cpp:{line}"):
            self.record(self.patterns, "inference", "80", options=(f"--boundary={mark}",))
            self.assertEqual(self.process()["waits_per_step"], 1, mark)

    def test_exceptions_pass_through(self) -> None:
        self.assertEqual(self.record(self.patterns, "failing-backward", "60").count("caught"), 60)

    def test_a_crash_leaves_the_steps_before_it(self) -> None:
        command = (self.host.probe, "-o", self.trace, "--steps=99", self.patterns, "crash", "99")
        result = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
        self.assertEqual(result.returncode, -signal.SIGSEGV)
        self.assertGreater(self.process()["timed_steps"], 20)

    def test_an_interrupt_leaves_the_steps_before_it(self) -> None:
        command = (self.host.probe, "-o", self.trace, "--steps=9999", self.patterns, "plain")
        with subprocess.Popen((*command, FOREVER), cwd=ROOT, stdout=subprocess.PIPE) as probe:
            assert probe.stdout is not None
            next(line for line in probe.stdout if line.startswith(b"step 150 "))
            probe.send_signal(signal.SIGINT)
            probe.communicate()
        self.assertEqual(probe.returncode, -signal.SIGINT)
        self.assertGreater(self.process()["timed_steps"], 50)

    def test_an_exit_from_a_signal_handler_does_not_hang(self) -> None:
        command = (self.host.probe, "-o", self.trace, "--steps=9999", self.patterns, "exit", "999")
        result = subprocess.run(command, cwd=ROOT, capture_output=True, check=False, timeout=60)
        self.assertEqual(result.returncode, 3)
        self.assertGreater(self.process()["timed_steps"], 20)

    def test_stops_a_wrapped_program_after_the_duration(self) -> None:
        wrapper = f"{self.patterns} plain {FOREVER}; true"
        self.record("sh", "-c", wrapper, options=("--stop", "--duration=0.5"))
        process = self.process()
        self.assertAlmostEqual(process["timed_steps"] * process["step_ms"], 500, delta=150)

    def test_the_trace_of_an_endless_window_is_bounded(self) -> None:
        started = time.monotonic()
        self.record(self.patterns, "micro-batches", FOREVER, options=("--stop", "--duration=900"))
        self.assertLess(time.monotonic() - started, 300)
        self.assertLess(self.trace.stat().st_size, 64 << 20)
        self.assert_problem("the window closed early")

    def test_names_a_missing_gpu(self) -> None:
        probe = ("env", "CUDA_VISIBLE_DEVICES=", self.host.probe, "-o", self.trace)
        run(*probe, "--", self.patterns, "plain", "60")
        self.assert_problem("no GPU is visible")

    def test_names_a_program_that_stays_on_the_cpu(self) -> None:
        self.record(self.patterns, "plain", "60", "cpu")
        self.assert_problem("made no CUDA call")

    def test_names_missing_debug_information(self) -> None:
        run("strip", "--strip-debug", "-o", self.folder / "stripped", self.patterns)
        self.record(self.folder / "stripped", "plain", "60")
        self.assert_problem("build it with -g")
        self.assertEqual(self.process()["timed_steps"], 30)

    @unittest.skipUnless(HAS_PYTORCH, "needs PyTorch")
    def test_yields_to_another_profiler(self) -> None:
        self.assertIn("weights", self.record(sys.executable, PYTHON_TRAINER, "profiler"))
        self.assert_problem("CUPTI is already in use")

    @unittest.skipUnless(HAS_PYTORCH, "needs PyTorch")
    def test_leaves_graph_capture_intact(self) -> None:
        command = (sys.executable, PYTHON_TRAINER, "graphs")
        self.assertEqual(self.record(*command), run(*command))
        self.assertEqual(self.process()["timed_steps"], 30)

    @unittest.skipUnless(HAS_PYTORCH, "needs PyTorch")
    def test_leaves_a_capture_intact_that_no_hook_sees(self) -> None:
        command = (sys.executable, PYTHON_TRAINER, "driver-capture")
        self.assertEqual(self.record(*command), run(*command))
        self.assertGreater(self.process()["timed_steps"], 10)

    @unittest.skipUnless(HAS_PYTORCH, "needs PyTorch")
    def test_records_steps_that_are_replayed_as_a_graph(self) -> None:
        self.record(sys.executable, PYTHON_TRAINER, "replays")
        self.assertEqual(self.process()["timed_steps"], 30)
        self.assertLess(self.process()["launches_per_step"], 4)

    @unittest.skipUnless(HAS_PYTORCH, "needs PyTorch")
    def test_follows_torchrun(self) -> None:
        torchrun = (sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1")
        self.record(*torchrun, "--nproc-per-node=2", "--no-python", self.patterns, "plain", "80")
        self.assert_two_ranks()

    @unittest.skipUnless(shutil.which("mpirun"), "needs MPI")
    def test_follows_mpirun(self) -> None:
        self.record("mpirun", "-n", "2", self.patterns, "plain", "80")
        self.assert_two_ranks()

    @unittest.skipUnless(shutil.which("mpirun"), "needs MPI")
    def test_reads_the_traces_of_ranks_together(self) -> None:
        run("mpirun", "-n", "2", self.host.probe, "-o", self.trace, self.patterns, "plain", "80")
        self.assert_two_ranks()


def main() -> None:
    arguments, rest = argument_parser(__doc__).parse_known_args()
    RecordingTest.host = gpu_host(arguments)
    RecordingTest.host.build({"patterns": PATTERNS})
    if os.geteuid() == 0:  # As in a container.
        os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    unittest.main(argv=[sys.argv[0], *rest])


if __name__ == "__main__":
    main()
