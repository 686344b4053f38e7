#!/usr/bin/env python3
"""Time an unpacked archive beside the source build of the same commit, and print the ratios."""

import argparse
import shutil
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from cost import CHECKOUT, measure
from speed import write_project

REPEATS = 5  # Of the short runs, in each round.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the unpacked archive")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    prefixes = [options.prefix.resolve(), options.build.resolve()]
    seconds: dict[str, dict[Path, list[float]]] = defaultdict(lambda: defaultdict(list))

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        [name] = write_project(folder, (prefixes[1] / "share/trainlint/libtorch").resolve(), 1)

        def lint_with_each(case: str) -> None:
            # They take turns at going first, since a shared machine's speed drifts.
            turn = len(seconds[case][prefixes[0]]) % 2
            for side in (turn, 1 - turn):
                program = str(prefixes[side] / "bin" / "trainlint")
                cost = measure([program, "--strict", f"--cache-dir=.cache/{side}", name], folder, 1)
                seconds[case][prefixes[side]].append(cost.processor_seconds)

        for _ in range(options.rounds):
            lint_with_each("First run ever")
            for number in range(REPEATS):
                with (folder / name).open("a") as source:
                    source.write(f"// edit {number}\n")
                lint_with_each("After an edit")
                lint_with_each("Nothing changed")
            shutil.rmtree(folder / ".cache")

    print("| Case | Package | Source build | Ratio | Its range |\n|---|---|---|---|---|")
    for case, times in seconds.items():
        package, source_build = (times[prefix] for prefix in prefixes)
        ratios = [ours / theirs for ours, theirs in zip(package, source_build, strict=True)]
        print(
            f"| {case} | {statistics.median(package):.2f} s "
            f"| {statistics.median(source_build):.2f} s | {statistics.median(ratios):.2f} "
            f"| {min(ratios):.2f} to {max(ratios):.2f} |"
        )


if __name__ == "__main__":
    main()
