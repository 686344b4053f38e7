"""Runs trainlint-probe and trainlint as a user does, with no GPU. CTest sets the environment."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TRACES = ROOT / "tests" / "probe" / "traces"
BUILD = Path(os.environ["BUILD_FOLDER"])
PROBE = BUILD / "bin" / "trainlint-probe"
LINTER = BUILD / "bin" / "trainlint"
TRAINER = os.environ["TRAINER"]
HAS_TRACER = (BUILD / "lib" / "trainlint" / "libtrainlint-cupti.so").exists()
BACKWARD, UPDATE, CLOCK, RANGE = 4, 5, 6, 7  # Kinds of host event.
TIMED = 4

Result = subprocess.CompletedProcess[str]


class Commands(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.environment = os.environ | {
            "CUDA_VISIBLE_DEVICES": "",
            "TMPDIR": str(self.folder),
            "TRAINLINT_CACHE_DIR": str(BUILD / "tests" / "cache"),
        }

    def call(self, *command: str | Path, text: str = "") -> Result:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            input=text,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

    def expect(self, result: Result, code: int, message: str = "") -> None:
        self.assertEqual(result.returncode, code, result.stderr)
        self.assertIn(message, result.stderr)

    def processes(self, name: str = "trainlint.trace") -> list[dict[str, Any]]:
        return list(json.loads((self.folder / name).read_text())["processes"])


class Reading(Commands):
    def test_report_exits_as_the_linter_does(self) -> None:
        report = (PROBE, "report", TRACES / "gpu_bound.trace")
        findings = f"--findings={TRACES / 'findings.json'}"
        self.expect(self.call(*report), 0)
        self.expect(self.call(*report, findings), 1)
        self.expect(self.call(*report, findings, "--fail-on=error", "-o", "report.txt"), 0)
        self.assertIn("confirmed, saves", (self.folder / "report.txt").read_text())

    def test_unreadable_input_is_named(self) -> None:
        trace = TRACES / "timers.trace"
        self.expect(self.call(PROBE, "report", "absent"), 2, "'absent': No such file")
        self.expect(self.call(PROBE, "report", "."), 2, "Is a directory")
        self.expect(self.call(PROBE, "diff", trace, PROBE), 2, "not a trainlint trace")
        self.expect(self.call(PROBE, "report", trace, "--findings", trace), 2, "not the output")

    def test_says_that_it_cannot_record_without_its_collector(self) -> None:
        shutil.copy(PROBE, self.folder)
        self.expect(self.call("./trainlint-probe", "--", "true"), 2, "install the CUDA toolkit")


@unittest.skipUnless(HAS_TRACER, "built without CUPTI")
class Launching(Commands):
    def test_passes_on_input_output_and_exit_code(self) -> None:
        result = self.call(PROBE, "--", "sh", "-c", "cat; echo own >&2; exit 7", text="in")
        self.expect(result, 7, "own\n")
        self.assertEqual(result.stdout, "in")
        self.assertIn("no process called backward()", result.stderr)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["trainlint.trace"])

    def test_dies_of_the_commands_signal(self) -> None:
        self.expect(self.call(PROBE, "sh", "-c", "kill -TERM $$"), -signal.SIGTERM)

    def test_forwards_signals(self) -> None:
        script = "trap 'exit 5' USR1; echo ready; while :; do sleep 0.05; done"
        with subprocess.Popen(
            (PROBE, "sh", "-c", script),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as probe:
            assert probe.stdout is not None
            probe.stdout.readline()
            probe.send_signal(signal.SIGUSR1)
            self.assertEqual(probe.wait(timeout=60), 5)

    def test_fails_before_the_run_rather_than_after(self) -> None:
        self.expect(self.call(PROBE, "-o", "no/where", "touch", "ran"), 2, "cannot write")
        self.assertFalse((self.folder / "ran").exists())
        self.expect(self.call(PROBE, "./absent"), 127, "cannot run './absent'")

    def test_finds_its_collector_when_installed(self) -> None:
        prefix = self.folder / "a prefix"
        install = (os.environ["CMAKE"], "--install", BUILD / "runtime_probe", "--prefix", prefix)
        self.expect(self.call(*install), 0)
        result = self.call(prefix / "bin" / "trainlint-probe", "cat", "/proc/self/maps")
        self.assertIn(f"{prefix}/lib", result.stdout)


@unittest.skipUnless(TRAINER, "needs CUPTI and the libraries of LibTorch 2.4")
class Recording(Commands):
    def timed_events(self, kind: int) -> list[list[int]]:
        process = self.processes()[0]
        timed = [step for step in process["steps"] if step[0] == TIMED]
        begin, end = timed[0][1], timed[-1][2]
        return [event for event in process["host"] if event[0] == kind and begin <= event[2] < end]

    def test_leaves_the_results_alone_and_names_the_missing_gpu(self) -> None:
        for scenario in ("plain", "failing-backward"):
            result = self.call(PROBE, TRAINER, scenario, "60")
            self.expect(result, 0, "GPU")
            self.assertEqual(result.stdout, self.call(TRAINER, scenario, "60").stdout)

    def test_finds_steps(self) -> None:
        for scenario, calls in (("plain", 1), ("micro-batches", 3), ("two-updates", 3)):
            self.call(PROBE, "--steps=6", TRAINER, scenario, "30")
            self.assertEqual(len(self.timed_events(BACKWARD)), 6 * calls, scenario)

    def test_sees_clocks_ranges_and_calls_on_their_lines(self) -> None:
        self.call(PROBE, "--steps=6", TRAINER, "timers", "30")
        self.assertEqual(len(self.timed_events(CLOCK)), 6 * 8)
        self.assertEqual(len(self.timed_events(RANGE)), 6)
        trace = json.loads((self.folder / "trainlint.trace").read_text())
        reads = [
            trace["sources"][frames[0][0]].splitlines()[frames[0][1] - 1].split("// ")[-1]
            for callee, frames, _ in trace["processes"][0]["stacks"]
            if callee == "at::Tensor::item"
        ]
        self.assertEqual(reads, ["site: host read"])

    def test_stops_a_wrapped_program_and_its_wrapper(self) -> None:
        script = f"'{TRAINER}' plain 3; '{TRAINER}' plain 2000000000; touch went-on"
        self.expect(self.call(PROBE, "--stop", "sh", "-c", script), 0, "ending the program")
        self.assertEqual(len(self.processes()), 2)
        self.assertFalse((self.folder / "went-on").exists())

    def test_a_crash_or_an_exit_leaves_the_steps_before_it(self) -> None:
        for scenario, code in (("crash", -signal.SIGSEGV), ("exit", 3)):
            result = self.call(PROBE, "--steps=1000000", TRAINER, scenario, "1000000")
            self.expect(result, code, "is kept")
            self.assertGreater(len(self.timed_events(BACKWARD)), 40)

    def test_a_signal_handler_may_read_the_clock(self) -> None:
        self.expect(self.call(PROBE, "--steps=150", TRAINER, "clock-in-handler", "200"), 0)
        self.assertEqual(len(self.timed_events(CLOCK)), 150 * 200)

    def test_finds_the_steps_of_inference(self) -> None:
        self.expect(self.call(PROBE, TRAINER, "inference", "30"), 0, "--boundary=forward")
        source = (ROOT / "tests" / "gpu" / "programs" / "patterns.cpp").read_text()
        line = source[: source.index("site: inference")].count("\n") + 1
        for mark in ("forward", "nvtx:request", f"programs/patterns.cpp:{line}"):
            self.call(PROBE, "--steps=6", f"--boundary={mark}", TRAINER, "inference", "30")
            self.assertIn(len(self.timed_events(RANGE)), (5, 6), mark)  # The last may be open.
            self.assertEqual(self.processes()[0]["boundary"], mark)
        result = self.call(PROBE, "--boundary=patterns.cpp:1", TRAINER, "inference", "3")
        self.expect(result, 0, "no LibTorch call was seen under patterns.cpp:1")

    def test_a_step_of_lbfgs_is_the_optimizers(self) -> None:
        self.call(PROBE, "--steps=6", TRAINER, "line-search", "30")
        self.assertIn(len(self.timed_events(UPDATE)), (5, 6))  # The last may be open.
        self.assertGreater(len(self.timed_events(BACKWARD)), 3 * 6)

    def test_sees_which_lines_build_a_graph(self) -> None:
        self.call(PROBE, "--steps=6", TRAINER, "kept-graphs", "30")
        trace = json.loads((self.folder / "trainlint.trace").read_text())
        building = "".join(
            trace["sources"][file].splitlines()[line - 1]
            for _, frames, makes_node in trace["processes"][0]["stacks"]
            if makes_node
            for file, line in frames
        )
        self.assertIn("site: kept graph", building)
        self.assertNotIn("site: kept value", building)
        self.assertNotIn("site: no graph", building)

    def test_the_stopwatch_needs_no_gpu_and_no_debug_information(self) -> None:
        self.call("strip", "-o", "stripped", TRAINER)
        command = ("--steps=12", "--runs=2", "--stop", "./stripped", "plain", "2000000000")
        result = self.call(PROBE, "time", *command)
        self.expect(result, 0, "(24 steps in 2 runs)")
        self.assertNotIn("warning", result.stderr)
        trace = "trainlint-time.trace"
        self.assertEqual([process["host"] for process in self.processes(trace)], [[], []])
        self.assertIn("ms per step, give or take", self.call(PROBE, "report", trace).stdout)

        slower = json.loads((self.folder / trace).read_text())
        for process in slower["processes"]:
            process["laps"] = [[1, 60_000_000_000]] * 12
        (self.folder / "slower").write_text(json.dumps(slower))
        self.expect(self.call(PROBE, "diff", trace, "slower", "--fail-over=5"), 1)
        self.expect(self.call(PROBE, "diff", "slower", trace, "--fail-over=5"), 0)
        mixed = self.call(PROBE, "diff", trace, TRACES / "timers.trace", "--fail-over=5")
        self.expect(mixed, 2, "measure both runs")

    def test_each_rank_writes_its_own_trace(self) -> None:
        for rank in (0, 1):
            self.call("env", f"RANK={rank}", "WORLD_SIZE=2", PROBE, TRAINER, "plain", "3")
            self.assertEqual(self.processes(f"trainlint.trace.rank{rank}")[0]["rank"], rank)
        self.assertIn("rank 1: ", self.call(PROBE, "report", "trainlint.trace").stdout)

    def test_names_missing_debug_information(self) -> None:
        self.call("strip", "--strip-debug", "-o", "stripped", TRAINER)
        self.expect(self.call(PROBE, "./stripped", "plain", "60"), 0, "build it with -g")


class Linting(Commands):
    """The trace's own copy of the sources stands in for a checkout at another path."""

    def setUp(self) -> None:
        super().setUp()
        self.trace = TRACES / "timers.trace"
        (source,) = json.loads(self.trace.read_text())["sources"].values()
        (self.folder / "src").mkdir()
        (self.folder / "src" / "patterns.cpp").write_text(source)

    def test_judges_by_a_trace(self) -> None:
        result = self.call(LINTER, "src", f"--trace={self.trace}", "--format=json")
        self.expect(result, 1)
        verdicts = {
            finding["source"].split("site: ")[-1]: finding["runtime"]["verdict"]
            for finding in json.loads(result.stdout)["findings"]
        }
        self.assertEqual(verdicts["scope timer"], "confirmed")
        self.assertEqual(verdicts["hidden"], "confirmed")
        # Its function was not seen, but the call that may lead to it was.
        self.assertEqual(verdicts["loss"], "inconclusive")

    def test_writes_html_with_a_trace_or_without(self) -> None:
        self.assertIn(
            "<svg", self.call(LINTER, "src", "--trace", self.trace, "--format=html").stdout
        )
        self.assertIn("<article ", self.call(LINTER, "src", "--format=html").stdout)

    def test_the_findings_kept_for_gpu_hosts_are_current(self) -> None:
        autocast = BUILD / "share" / "trainlint" / "libtorch" / "ATen" / "autocast_mode.h"
        if "set_autocast_enabled" not in autocast.read_text():
            self.skipTest("the examples need LibTorch 2.4")
        lint = json.loads((ROOT / "tests" / "gpu" / "findings.json").read_text())
        kept, files = lint["findings"], [ROOT / entry["file"] for entry in lint["files"]]
        rules = "--select=" + ",".join({finding["rule"] for finding in kept})
        result = self.call(LINTER, *files, rules, "--format=json")
        self.expect(result, 1)
        found = json.loads(result.stdout)["findings"]
        self.assertEqual(
            [(Path(f["file"]).name, f["line"], f["rule"]) for f in found],
            [(Path(f["file"]).name, f["line"], f["rule"]) for f in kept],
        )

    def test_rejects_a_wrong_call(self) -> None:
        self.expect(self.call(LINTER, "src", "--trace=absent"), 2, "cannot read the trace")
        self.expect(self.call(LINTER, "confirm", "src"), 2, "a command")
        self.expect(self.call(LINTER, "confirm", "src", "--steps=x", "--", "true"), 2, "--steps")
        self.expect(self.call(LINTER, "src", "--min-saving=5"), 2, "--trace")
        self.expect(self.call(LINTER, "src", "--stop"), 2, "trainlint confirm")

    @unittest.skipUnless(TRAINER, "needs CUPTI and the libraries of LibTorch 2.4")
    def test_confirm_keeps_its_json_apart_from_the_programs_output(self) -> None:
        result = self.call(LINTER, "confirm", "src", "--format=json", "--", TRAINER, "plain", "60")
        self.expect(result, 1, "step 60")
        verdicts = {f["runtime"]["verdict"] for f in json.loads(result.stdout)["findings"]}
        self.assertEqual(verdicts, {"inconclusive"})
        self.expect(self.call(LINTER, "confirm", "src", "--", "false"), 2, "exited with code 1")


class Paying(Commands):
    def lint(self, example: str, *options: str) -> Result:
        """Lints the example as it was recorded, and judges it by that trace."""
        trace = TRACES / f"{example}.trace"
        shutil.copy(ROOT / "docs" / "examples" / "support.h", self.folder)
        for path, text in json.loads(trace.read_text())["sources"].items():
            (self.folder / Path(path).name).write_text(text)
        return self.call(LINTER, f"{example}.cpp", f"--trace={trace}", *options)

    def test_min_saving_keeps_small_findings_from_failing_the_run(self) -> None:
        self.expect(self.lint("launch_bound"), 1)
        self.expect(self.lint("launch_bound", "--min-saving=2"), 0)
        self.expect(self.lint("costly_wait", "--min-saving=2"), 1)

    def test_makes_only_the_fixes_that_pay(self) -> None:
        self.assertEqual(self.lint("launch_bound", "--diff", "--unsafe-fixes").stdout, "")
        unjudged = self.call(LINTER, "launch_bound.cpp", "--diff", "--unsafe-fixes")
        self.assertIn("autocast", unjudged.stdout)
        self.expect(self.lint("launch_bound", "--fix", "--unsafe-fixes", "--min-saving=2"), 0)
        self.expect(self.lint("costly_wait", "--fix", "--unsafe-fixes"), 0, "fixed 1 finding")
        self.assertNotIn("+= loss.item", (self.folder / "costly_wait.cpp").read_text())

    def test_sarif_and_github_carry_the_verdicts(self) -> None:
        run = json.loads(self.lint("gpu_bound", "--format=sarif").stdout)["runs"][0]
        texts = {result["ruleId"]: result["message"]["text"] for result in run["results"]}
        self.assertIn("confirmed, saves", texts["conv-not-channels-last"])
        self.assertEqual([result["ruleId"] for result in run["results"]].count("sync-in-step"), 1)
        lines = self.lint("launch_bound", "--format=github", "--min-saving=2").stdout.splitlines()
        self.assertTrue(all(line.startswith("::notice file=launch_bound.cpp") for line in lines))
        self.assertTrue(any("found in the run, saves" in line for line in lines), lines)


if __name__ == "__main__":
    unittest.main()
