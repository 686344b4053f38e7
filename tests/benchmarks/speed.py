#!/usr/bin/env python3
"""Time trainlint beside clang-tidy on the same files, flags and cores, and print the ratios."""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cost import CHECKOUT, CORES, Cost, measure

REPEATS = 5


def write_project(folder: Path, libtorch: Path, files: int) -> list[str]:
    """Copies the example trainers until there are enough, and writes their database."""
    examples = CHECKOUT / "docs" / "examples"
    for header in examples.glob("*.h"):
        (folder / header.name).write_bytes(header.read_bytes())
    # clang-tidy cannot parse c10/cuda without the CUDA toolkit.
    trainers = sorted(path for path in examples.glob("*.cpp") if "c10/cuda" not in path.read_text())
    flags = ["-std=c++20", f"-isystem{libtorch}", f"-isystem{libtorch}/torch/csrc/api/include"]
    names = [f"trainer{number}.cpp" for number in range(files)]
    for number, name in enumerate(names):
        (folder / name).write_bytes(trainers[number % len(trainers)].read_bytes())
    commands = [
        {"directory": str(folder), "file": name, "arguments": ["c++", *flags, "-c", name]}
        for name in names
    ]
    (folder / "compile_commands.json").write_text(json.dumps(commands))
    return names


def median(costs: list[Cost]) -> Cost:
    return sorted(costs)[len(costs) // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    parser.add_argument("--files", type=int, default=20, help="the size of the project")
    parser.add_argument("--clang-tidy", default="clang-tidy-22")
    options = parser.parse_args()
    build = options.build.resolve()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        libtorch = (build / "share" / "trainlint" / "libtorch").resolve()
        names = write_project(folder, libtorch, options.files)

        def tidy(name: str) -> Cost:
            return measure(
                [options.clang_tidy, "-p", ".", "-checks=-*,performance-*", name], folder
            )

        def lint(path: str, cache: str) -> Cost:
            flags = ["--strict", f"-j{CORES}", f"--cache-dir={cache}"]
            return measure([str(build / "bin" / "trainlint"), *flags, path], folder, exit_code=1)

        def edit_and_lint(number: int) -> Cost:
            with (folder / names[0]).open("a") as source:
                source.write(f"int edit{number}() {{ return {number}; }}\n")
            return lint(".", ".all")

        # The tools take turns, since a shared machine's speed drifts.
        turns = [(tidy(names[0]), lint(names[0], f".one{turn}")) for turn in range(REPEATS)]
        tidy_one = median([theirs for theirs, _ in turns])
        first_one = median([ours for _, ours in turns])
        unchanged_one = median([lint(names[0], ".one0") for _ in range(REPEATS)])
        first_all = lint(".", ".all")
        unchanged_all = median([lint(".", ".all") for _ in range(REPEATS)])
        edited = median([edit_and_lint(number) for number in range(REPEATS)])
        start = time.perf_counter()
        with ThreadPoolExecutor(CORES) as pool:
            tidy_peak = max(cost.mebibytes for cost in pool.map(tidy, names))
        tidy_all = time.perf_counter() - start

    files = f"{options.files} files"
    print(
        f"{CORES} cores\n\n| Case | trainlint | clang-tidy | Ratio | Goal |\n|---|---|---|---|---|"
    )
    for case, ours, theirs, goal in [
        ("First run ever, one file", first_one, tidy_one.seconds, 1.7),
        (f"First run ever, {files}", first_all, tidy_all, 10),
        (f"One edited file of {options.files}", edited, tidy_one.seconds, 25),
        ("Nothing changed, one file", unchanged_one, tidy_one.seconds, 200),
        (f"Nothing changed, {files}", unchanged_all, tidy_all, 200),
    ]:
        ratio = theirs / ours.seconds
        print(f"| {case} | {ours.seconds:.2f} s | {theirs:.1f} s | {ratio:.1f}x | {goal}x |")
    peak = first_all.mebibytes
    ratio = tidy_peak / peak
    print(f"| Peak memory of a worker | {peak:.0f} MiB | {tidy_peak:.0f} MiB | {ratio:.1f}x | 2x |")


if __name__ == "__main__":
    main()
