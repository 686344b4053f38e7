#!/usr/bin/env python3
"""Time trainlint beside clang-tidy on the same files, flags and cores, and print the ratios."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
FILES = 20


@dataclass
class Cost:
    seconds: float
    mebibytes: float  # The peak of the largest process.


def measure(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"exit code {process.returncode}: {' '.join(command)}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def write_project(folder: Path, libtorch: Path) -> None:
    """Copies the example trainers until there are enough, and writes their database."""
    examples = CHECKOUT / "docs" / "examples"
    for header in examples.glob("*.h"):
        (folder / header.name).write_bytes(header.read_bytes())
    trainers = sorted(examples.glob("*.cpp"))
    flags = ["-std=c++20", f"-isystem{libtorch}", f"-isystem{libtorch}/torch/csrc/api/include"]
    commands = []
    for number in range(FILES):
        name = f"trainer{number}.cpp"
        (folder / name).write_bytes(trainers[number % len(trainers)].read_bytes())
        commands.append(
            {"directory": str(folder), "file": name, "arguments": ["c++", *flags, name]}
        )
    (folder / "compile_commands.json").write_text(json.dumps(commands))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    build = parser.parse_args().build.resolve()
    cores = str(len(os.sched_getaffinity(0)))
    checks = ["-p", ".", "-checks=-*,performance-*"]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_project(folder, (build / "share" / "trainlint" / "libtorch").resolve())

        def lint(path: str, cache: str) -> Cost:
            options = ["--strict", "--fail-on=never", "-j", cores, f"--cache-dir={cache}"]
            return measure([str(build / "bin" / "trainlint"), *options, path], folder)

        tidy_one = measure(["clang-tidy-22", *checks, "trainer0.cpp"], folder)
        first_one = lint("trainer0.cpp", ".one")
        unchanged = lint("trainer0.cpp", ".one")
        with (folder / "trainer0.cpp").open("a") as source:
            source.write("// edited\n")
        edited = lint("trainer0.cpp", ".one")
        first_all = lint(".", ".all")
        unchanged_all = lint(".", ".all")
        tidy_all = measure(["run-clang-tidy-22", *checks, "-j", cores], folder)

    print(f"{'':32}{'trainlint':>12}{'clang-tidy':>12}{'ratio':>8}")
    for case, ours, theirs, unit in [
        ("First run, one file", first_one.seconds, tidy_one.seconds, "s"),
        (f"First run, {FILES} files", first_all.seconds, tidy_all.seconds, "s"),
        ("One edited file", edited.seconds, tidy_one.seconds, "s"),
        ("Nothing changed, one file", unchanged.seconds, tidy_one.seconds, "s"),
        (f"Nothing changed, {FILES} files", unchanged_all.seconds, tidy_all.seconds, "s"),
        ("Peak memory of a process", first_all.mebibytes, tidy_all.mebibytes, "M"),
    ]:
        print(f"{case:32}{ours:10.2f} {unit}{theirs:10.2f} {unit}{theirs / ours:7.1f}x")


if __name__ == "__main__":
    main()
