#!/usr/bin/env python3
"""Measures each rule's fault against its remedy and runs the programs of docs/harm, as
docs/costs.md describes. Exits with 1 if a benchmark fails or a harm does not show."""

import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field

from harness import ROOT, Host, argument_parser, gpu_host, run

BENCHMARKS = {path.stem: path for path in sorted((ROOT / "tests/gpu/costs").glob("*.cpp"))}
# A GPU host seldom has OpenCV, and what needs it shows its harm on the CPU.
HARMS = {
    path.stem: path
    for path in sorted((ROOT / "docs/harm").glob("*.cpp"))
    if "opencv2/" not in path.read_text()
}
TOPICS = [*BENCHMARKS, "harm"]
# The arguments of each process, for the benchmark that takes one sample in each.
PROCESSES = {"start_up": [["fault"], ["remedy"]] * 3}


@dataclass
class Samples:
    fault: list[float] = field(default_factory=list)
    remedy: list[float] = field(default_factory=list)


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 99.5 else f"{value:.3g}"


def ratio(samples: Samples) -> str:
    """Of the medians, then the lowest and the highest of a round."""
    if min(samples.remedy) <= 0:
        return " | "
    rounds = [fault / remedy for fault, remedy in zip(samples.fault, samples.remedy, strict=False)]
    median = statistics.median(samples.fault) / statistics.median(samples.remedy)
    middle, low, high = (
        f"{value:.2f}" if value < 10 else figure(value)
        for value in (median, min(rounds), max(rounds))
    )
    return f"{middle} | {low} to {high}"


def print_rows(output: str) -> None:
    cases: dict[tuple[str, str, str], Samples] = defaultdict(Samples)
    for line in output.splitlines():
        rule, workload, unit, side, value = line.split("\t")
        getattr(cases[rule, workload, unit], side).append(float(value))
    for (rule, workload, unit), samples in cases.items():
        if samples.fault and samples.remedy:
            fault, remedy = (
                f"{figure(statistics.median(side))} {unit}"
                for side in (samples.fault, samples.remedy)
            )
            print(f"| `{rule}` | {workload} | {fault} | {remedy} | {ratio(samples)} |", flush=True)


@dataclass
class Runner:
    """Carries on after a failure, so that one broken program does not lose the others."""

    host: Host
    has_failed: bool = False

    def output(self, name: str, arguments: list[str]) -> str:
        command = [str(self.host.work / name), *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            self.has_failed = True
            print(f"{name} exited with {result.returncode}:\n{result.stderr}", file=sys.stderr)
        return result.stdout


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=TOPICS, default=TOPICS, help="topics to run")
    arguments = parser.parse_args()
    benchmarks = {name: path for name, path in BENCHMARKS.items() if name in arguments.only}
    harms = HARMS if "harm" in arguments.only else {}
    runner = Runner(gpu_host(arguments))
    runner.host.build(benchmarks | harms, with_probe=False)

    print(run("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"))
    if benchmarks:
        print(f"| Rule | Workload | Fault | Remedy | Ratio | Range |\n|{'---|' * 6}")
    for name in benchmarks:
        print_rows("".join(runner.output(name, words) for words in PROCESSES.get(name, [[]])))
    for name in harms:
        print(f"\n{name}.cpp\n{runner.output(name, [])}", end="", flush=True)
    sys.exit(1 if runner.has_failed else 0)


if __name__ == "__main__":
    main()
