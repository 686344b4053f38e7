"""Fixes random trainers, then builds and runs them on the CPU before and after.

Fixes that keep the numbers must print the same. With all fixes, and the CPU's autocast in place of
CUDA's, a trainer must still run to its end and print finite numbers.
"""

import argparse
import math
import random
import subprocess
import sys
from pathlib import Path

from trainer_parts import PARTS, PRELUDE, trainer

KEEP_THE_NUMBERS = [
    "sync-in-step",
    "unsynced-timer",
    "blocking-transfer",
    "cpu-tensor-then-move",  # On the CPU, the generator stays the same.
    "eval-without-no-grad",
    "conv-not-channels-last",
    "redundant-sync",
    "loop-invariant-tensor",
    "unfused-optimizer",
    "missing-cuda-graph",
    "per-parameter-loop",
    "hand-written-attention",
]
VERSIONS = {
    "original": [],
    "same": KEEP_THE_NUMBERS,
    "all": [*KEEP_THE_NUMBERS, "missing-autocast", "conv-bias-before-norm"],
}
ROUNDING = 1e-4
TRAINERS_PER_FILE = 7  # Some hazards withhold a fix in their whole file.

Output = list[tuple[str, float]]


def write_version(trainlint: str, version: str, files: dict[str, str]) -> None:
    folder = Path(version)
    folder.mkdir()
    (folder / ".trainlint.yaml").touch()
    for name, code in files.items():
        (folder / name).write_text(code)
    rules = VERSIONS[version]
    if not rules:
        return
    options = ["--fix", "--unsafe-fixes", "--strict", "--fail-on=never"]
    command = [trainlint, *options, "--select=" + ",".join(rules), version]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    Path(f"{version}.log").write_text(log)
    if idle := [rule for rule in rules if f"[{rule}]" not in log]:
        sys.exit(f"No fix was made for {idle}, so they were not tested; see {version}.log")


def build(compiler: list[str], files: list[str], names: list[str]) -> None:
    """All versions share one translation unit, since LibTorch's headers take most of the time."""
    remedies = Path("all/trainlint_remedies.h").read_text()
    on_cpu = remedies.replace("device = at::kCUDA", "device = at::kCPU")
    assert on_cpu != remedies
    Path("remedies_on_cpu.h").write_text(on_cpu)
    # Include guards keep the headers out of the namespaces.
    lines = ['#include "remedies_on_cpu.h"', "#include <iostream>", "#include <sstream>"]
    lines += [f'namespace {v} {{\n#include "{v}/{f}"\n}}' for v in VERSIONS for f in files]
    lines.append("int main() {")
    for version in VERSIONS:
        for name in names:
            lines.append(
                f'std::cout << "# {version} {name}\\n"; try {{ {version}::{name}::train(); }}'
                'catch (const c10::Error& error) { std::cout << "threw nan\\n";'
                f'std::cerr << "{version} {name}: " << error.what_without_backtrace() << "\\n"; }}'
            )
    Path("main.cpp").write_text("\n".join([*lines, "}"]))
    # The linter did not see the code under this macro.
    subprocess.run([*compiler, "program", "-DHIDDEN", "main.cpp"], check=True)


def run() -> dict[tuple[str, str], Output]:
    outputs = {}
    printed = subprocess.run(["./program"], check=True, stdout=subprocess.PIPE, text=True).stdout
    for section in printed.split("# ")[1:]:
        version, name, *words = section.split()
        outputs[version, name] = list(zip(words[::2], map(float, words[1::2]), strict=True))
    return outputs


def is_sound(version: str, output: Output, original: Output) -> bool:
    if [label for label, _ in output] != [label for label, _ in original]:
        return False
    if version == "same":
        pairs = zip(output, original, strict=True)
        return all(math.isclose(a, b, rel_tol=ROUNDING, abs_tol=1e-4) for (_, a), (_, b) in pairs)
    return all(math.isfinite(value) for _, value in output)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trainlint")
    parser.add_argument("compiler", nargs="+", help="takes the output, then the sources")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mixtures", type=int, default=15, help="trainers with several parts")
    parser.add_argument("--without", nargs="*", default=[], choices=PARTS, metavar="PART")
    arguments = parser.parse_args()

    chance = random.Random(arguments.seed)
    parts = [part for part in PARTS if part not in arguments.without]
    # Each part also comes alone, since another may withhold the fix that it would break.
    recipes = [[part] for part in parts]
    recipes += [chance.sample(parts, chance.randint(2, 6)) for _ in range(arguments.mixtures)]
    trainers = {f"trainer_{number}": recipe for number, recipe in enumerate(recipes)}
    files: dict[str, str] = {}
    for number, (name, recipe) in enumerate(trainers.items()):
        file = f"trainers_{number // TRAINERS_PER_FILE}.cpp"
        files[file] = files.get(file, PRELUDE) + trainer(name, recipe, chance)
    for version in VERSIONS:
        write_version(arguments.trainlint, version, files)
    build(arguments.compiler, list(files), list(trainers))

    outputs = run()
    failures = 0
    for name, recipe in trainers.items():
        original = outputs["original", name]
        for version in VERSIONS:
            if not is_sound(version, outputs[version, name], original):
                failures += 1
                print(f"{version}: {name}, made of {recipe}")
                print(f"  before: {original}\n  after:  {outputs[version, name]}")
    print(f"{len(trainers)} trainers, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
