"""Runs 'trainlint optimize' on a real trainer. Takes unittest's arguments.

The environment names TRAINLINT, CXX and LIBTORCH. It works in the current folder.
"""

import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path
from typing import Any

INPUTS = Path(__file__).resolve().parent
WORK = Path.cwd()
TRAINLINT = os.environ["TRAINLINT"]
LIBTORCH = os.environ["LIBTORCH"]
SOURCES = ("train.cpp", "knobs.h", "trainlint_remedies.h")
BOTH_RULES = "--select=blocking-transfer,sync-in-step"

# Equal sources are compiled once. With HOLD, the build of a trial waits to be ended.
BUILD = f"""
set -e
if [ -n "$HOLD" ] && grep -q trainlint_trial train.cpp; then touch ../holding; exec sleep 600; fi
kept={WORK}/program-$(echo $FLAGS | cat - *.cpp *.h | cksum | tr ' ' -)
[ -f $kept ] || {INPUTS.parent.parent}/Inputs/build-program {LIBTORCH} $kept $FLAGS \\
  -include {WORK}/libtorch.h train.cpp
rm -f train
cp $kept train
"""

Json = dict[str, Any]


def setUpModule() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    (WORK / "libtorch.h").write_text("#include <torch/torch.h>\n")
    compiler = os.environ["CXX"]
    flags = ["-fpch-instantiate-templates"] if "clang" in compiler else []
    flags += ["-isystem", LIBTORCH, "-isystem", f"{LIBTORCH}/torch/csrc/api/include"]
    header = ["-xc++-header", "libtorch.h", "-o", "libtorch.h.gch"]
    subprocess.run([compiler, "-std=c++20", "-pthread", *flags, *header], check=True)


class Scenario(unittest.TestCase):
    def setUp(self) -> None:
        # One place for all, so that the linter's cache serves them all.
        self.project = WORK / "project"
        shutil.rmtree(self.project, ignore_errors=True)
        (WORK / "holding").unlink(missing_ok=True)
        self.project.mkdir()
        (self.project / ".trainlint.yaml").touch()
        for name in SOURCES:
            shutil.copy(INPUTS / name, self.project)
        self.source = self.project / "train.cpp"
        self.original = self.source.read_text()

    def start(self, *arguments: str, **variables: str) -> subprocess.Popen[str]:
        command = [] if "--" in arguments else ["--", "./train"]
        return subprocess.Popen(
            [TRAINLINT, "optimize", ".", f"--build={BUILD}", *arguments, *command],
            cwd=self.project,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def finish(self, process: subprocess.Popen[str], code: int = 0) -> tuple[str, str]:
        output, errors = process.communicate()
        self.assertEqual(process.returncode, code, output + errors)
        return output, errors

    def optimize(self, *arguments: str, **variables: str) -> Json:
        output, _ = self.finish(self.start("--format=json", *arguments, **variables))
        result: Json = json.loads(output)
        return result

    def hold_in_trial(self) -> subprocess.Popen[str]:
        process = self.start(BOTH_RULES, HOLD="1")
        while not (WORK / "holding").exists():
            self.assertIsNone(process.poll())
            time.sleep(0.05)
        return process

    def pace(self) -> str:
        """What the program that was left behind says of itself."""
        return subprocess.check_output([self.project / "train"], text=True).strip()

    def assert_untouched(self) -> None:
        self.assertEqual(self.source.read_text(), self.original)
        self.assertFalse((self.project / ".trainlint-optimize").exists())
        self.assertEqual(self.pace(), "slow")

    def assert_only_clipping_is_dropped(self, reason: str, **variables: str) -> None:
        result = self.optimize(BOTH_RULES, **variables)
        self.assertEqual([entry["rule"] for entry in result["kept"]], ["blocking-transfer"])
        [dropped] = result["dropped"]
        self.assertRegex(dropped["reason"], reason)
        self.assertNotIn("+    trainlint::clip", (self.project / "trainlint.patch").read_text())


class Quick(Scenario):
    def test_hands_over_a_patch_and_leaves_all_as_it_was(self) -> None:
        result = self.optimize("--select=blocking-transfer")
        self.assertGreater(result["speedup"]["low"], 1)
        self.assertEqual([entry["changes"] for entry in result["kept"]], ["nothing"])
        self.assertEqual(result["builds"], 4)
        self.assertIsNone(result["gpu"])
        # The program seeds by the clock.
        self.assertTrue(result["checked"]["deterministic"])
        self.assertGreater(result["checked"]["steps"], 5)
        self.assert_untouched()
        subprocess.run(["patch", "-p1", "-i", "trainlint.patch"], cwd=self.project, check=True)
        self.assertIn("trainlint::upload(data[step], device)", self.source.read_text())
        self.assertNotIn("trial", self.source.read_text())

    def test_applies(self) -> None:
        output, errors = self.finish(self.start("--select=blocking-transfer", "--apply"))
        self.assertRegex(output, r"^train: [\d.]+x faster")
        self.assertIn("used no GPU", output)
        self.assertIn("3 builds", output)
        self.assertIn("checkpoints", errors.split("[0:00]")[0])
        self.assertIn("trainlint::upload", self.source.read_text())
        self.assertEqual(self.pace(), "fast")

    def test_rejects_planted_faults(self) -> None:
        for fault in ("skipped-update", "frozen-counter", "doubled-gradient"):
            with self.subTest(fault):
                result = self.optimize("--select=sync-in-step", FAULT=fault)
                self.assertIsNone(result["patch"])
                self.assertRegex(result["dropped"][0]["reason"], "the (mean )?loss of step")

    def test_holds_a_change_to_its_promise_of_the_same_numbers(self) -> None:
        result = self.optimize("--select=blocking-transfer", FAULT="wrong-batch")
        self.assertIn("should keep the numbers", result["dropped"][0]["reason"])
        self.assert_untouched()

    def test_goes_on_after_a_crash(self) -> None:
        self.assert_only_clipping_is_dropped("out of memory", FAULT="memory")

    def test_shows_what_fails_before_any_edit(self) -> None:
        _, errors = self.finish(self.start("--build=echo no compiler; exit 3"), 2)
        self.assertRegex(errors, "the build exited with code 3.*\n  no compiler")
        _, errors = self.finish(self.start("--", "sh", "-c", "echo no data; exit 1"), 2)
        self.assertRegex(errors, "the program exited with code 1.*\n  no data")
        _, errors = self.finish(self.start("--build=true", BOTH_RULES), 2)
        self.assertIn("the program did not change", errors)
        self.assert_untouched()

    def test_locks_and_restores_after_ctrl_c(self) -> None:
        process = self.hold_in_trial()
        _, errors = self.finish(self.start(), 2)
        self.assertIn("another 'trainlint optimize' is at work", errors)
        os.killpg(process.pid, signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.assert_untouched()

    def test_restores_after_a_kill_and_keeps_later_edits(self) -> None:
        process = self.hold_in_trial()
        process.kill()
        self.finish(process, -signal.SIGKILL)
        self.source.write_text(self.source.read_text().replace("Trains under", "Learns by"))
        lint = subprocess.run(
            [TRAINLINT, self.project], capture_output=True, text=True, check=False
        )
        self.assertIn("run it again to restore them", lint.stderr)
        _, errors = self.finish(self.start("--build=false"), 2)
        self.assertIn("which an earlier call had left edited", errors)
        self.assertEqual(
            self.source.read_text(), self.original.replace("Trains under", "Learns by")
        )


class Slow(Scenario):
    def test_goes_on_after_a_compiler_error(self) -> None:
        self.assert_only_clipping_is_dropped("does not compile.*clip", FLAGS="-DWITHOUT_CLIP")

    def test_tries_the_real_remedies_in_a_cmake_project(self) -> None:
        shutil.rmtree(self.project)
        shutil.copytree(INPUTS / "project", self.project)
        (self.project / ".trainlint.yaml").touch()
        flags = f"-DFLAGS=-pthread;-include;{WORK}/libtorch.h"
        configure = ["cmake", "-B", "build", f"-DLIBTORCH={Path(LIBTORCH).resolve().parent}", flags]
        subprocess.run(configure, cwd=self.project, check=True, stdout=subprocess.DEVNULL)
        build = "--build=cmake --build build"
        result = self.optimize(build, "--precision=tf32", "--", "build/train")
        tried = {entry["rule"]: entry for entry in result["kept"] + result["dropped"]}
        # Whether they gain depends on the machine. They must have been built, run and checked.
        for rule in ("unfused-optimizer", "tf32-disabled"):
            self.assertTrue("adds" in tried[rule] or "no gain" in tried[rule]["reason"], tried)
        self.assertIn("--precision", tried["missing-autocast"]["reason"])
        self.assertLessEqual(result["builds"], 4)
        subprocess.run(["diff", "-r", INPUTS / "project/src", self.project / "src"], check=True)

    def test_goes_on_after_a_hang(self) -> None:
        self.assert_only_clipping_is_dropped("was not done after", FAULT="hang")

    def test_goes_on_after_nan(self) -> None:
        self.assert_only_clipping_is_dropped("NaN", FAULT="nan")

    def test_compares_inference_by_its_outputs(self) -> None:
        arguments = ("--select=eval-without-no-grad", "--boundary=forward", "--", "./train", "run")
        result = self.optimize(*arguments)
        self.assertEqual(result["checked"]["what"], "outputs")
        self.assertEqual(len(result["kept"]), 1)
        result = self.optimize(*arguments, FAULT="other-weights")
        self.assertIn("the output of step 2", result["dropped"][0]["reason"])

    def test_leaves_code_alone_that_did_not_run(self) -> None:
        result = self.optimize("--select=blocking-transfer,eval-without-no-grad")
        self.assertIn("did not run", result["dropped"][0]["reason"])
        self.assertNotIn("NoGradGuard", (self.project / "trainlint.patch").read_text())

    def test_judges_by_the_slowest_rank(self) -> None:
        ranks = "export WORLD_SIZE=2; RANK=0 ./train & RANK=1 ./train; wait"
        result = self.optimize("--select=blocking-transfer", "--", "sh", "-c", ranks)
        self.assertEqual(result["processes"], 2)
        self.assertGreaterEqual(result["before"]["step_ms"], 40)

    def test_stops_for_an_edit_made_meanwhile(self) -> None:
        edit = "if grep -q trainlint_trial train.cpp; then sed -i s/Trains/Learns/ train.cpp; fi"
        _, errors = self.finish(self.start(BOTH_RULES, f"--build={BUILD}{edit}"), 2)
        self.assertIn("was edited meanwhile", errors)
        self.original = self.original.replace("Trains", "Learns")
        self.assert_untouched()

    def test_says_when_the_time_is_too_short(self) -> None:
        _, errors = self.finish(self.start(BOTH_RULES, "--budget=0.5", HOLD="1"), 2)
        self.assertIn("--budget", errors)
        self.assertEqual(self.source.read_text(), self.original)


if __name__ == "__main__":
    unittest.main()
