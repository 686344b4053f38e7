#!/usr/bin/env python3
"""Compares the savings that the probe states with the gains of making each change, on the
workloads of programs/choices.cpp. Exits with 1 if a target is missed."""

import json
import re
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import CHOICES, Host, Json, argument_parser, gpu_host

PRECISION = ("tf32-disabled", "missing-autocast")
LAUNCHES = ("unfused-optimizer", "missing-cuda-graph")
CONV = ("conv-not-channels-last", "missing-autocast")

# The changes that each workload can take, by the rules that ask for them.
WORKLOADS = {
    "conv": (*CONV, *LAUNCHES),
    "deep-conv": (*CONV, *LAUNCHES),
    "wide-mlp": (*PRECISION, *LAUNCHES),
    "small-mlp": (*PRECISION, *LAUNCHES),
    "middle-mlp": (*PRECISION, *LAUNCHES),
    "tiny-mlp": ("cpu-may-be-faster", *LAUNCHES),
    "conv-inference": (*CONV, "missing-cuda-graph"),
    "small-inference": (*CONV, "missing-cuda-graph"),
    "attention": (*PRECISION, "hand-written-attention"),
    "loading": ("loader-no-workers", *LAUNCHES),
    "averaging": ("per-parameter-loop", *LAUNCHES),
    "noise": ("cpu-tensor-then-move",),
    "upload": ("blocking-transfer",),
    "elements": ("elementwise-host-access",),
}
# Gains that differ by less than this share of the step are taken as equal.
NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Outcome:
    workload: str
    rule: str
    step_ms: float
    gain_ms: float
    stated: tuple[float, float] | None  # None if the report does not advise the change.

    @property
    def holds(self) -> bool:
        if self.stated is None:
            return self.gain_ms < 0.05 * self.step_ms
        return self.stated[0] <= self.gain_ms <= self.stated[1]

    @property
    def is_narrow(self) -> bool:
        low, high = self.stated or (0, 0)
        return (low + high) / 2 <= 0.05 * self.step_ms or high <= 2 * low


def write_findings(workload: str, path: Path) -> Path:
    """Stands for the linter on the lines marked with a rule. The run finds the others itself."""
    findings = [
        {"rule": rule, "file": str(CHOICES), "line": number}
        for number, line in enumerate(CHOICES.read_text().splitlines(), start=1)
        for rule in WORKLOADS[workload]
        if line.endswith(f"site: {rule}")
    ]
    path.write_text(json.dumps({"version": 1, "findings": findings}))
    return path


def measure(host: Host, workload: str) -> None:
    command: list[str | Path] = [host.program("choices"), workload, *WORKLOADS[workload]]
    options = ["--boundary=forward"] if workload.endswith("inference") else []
    output = host.record(host.work / f"{workload}.trace", command, *options)
    (host.work / f"{workload}.txt").write_text(output)


def advice(report: Json) -> dict[str, tuple[float, float]]:
    """The report's next steps in order, each with its range."""
    steps = report["runtime"]["next_steps"]
    return {step["rule"]: tuple(step["saving_range_ms_per_step"]) for step in steps}


def outcomes(host: Host, workload: str) -> tuple[list[Outcome], str | None]:
    """Also returns the first advice, among the changes that the workload can take."""
    times = defaultdict(list)
    for change, ms in re.findall(
        r"(\S+) ms/step (\S+)", (host.work / f"{workload}.txt").read_text()
    ):
        times[change].append(float(ms))
    findings = write_findings(workload, host.work / "findings.json")
    stated = advice(host.report(host.work / f"{workload}.trace", findings))
    step_ms = statistics.median(times["none"])
    rules = WORKLOADS[workload]
    return [
        Outcome(workload, rule, step_ms, step_ms - statistics.median(times[rule]), stated.get(rule))
        for rule in rules
    ], next((rule for rule in stated if rule in rules), None)


def print_table(results: list[tuple[list[Outcome], str | None]]) -> bool:
    print("| Workload | Step, ms | Change | Stated, ms | Gain, ms | |\n|---|---|---|---|---|---|")
    rows = [row for group, _ in results for row in group]
    for row in rows:
        stated = "{:.2f} to {:.2f}".format(*row.stated) if row.stated else "Not advised"
        cells = (row.workload, f"{row.step_ms:.2f}", f"`{row.rule}`", stated, f"{row.gain_ms:.2f}")
        remark = "Missed" if not row.holds else "" if row.is_narrow else "Wide"
        print(f"| {' | '.join(cells)} | {remark} |")
    ranges = [row for row in rows if row.stated]
    held = sum(row.holds for row in ranges)
    print(f"\n{held} of {len(ranges)} ranges hold the gain.")
    all_first = True
    for group, first in results:
        best = max(group, key=lambda row: row.gain_ms)
        first_gain = next((row.gain_ms for row in group if row.rule == first), 0)
        if best.gain_ms - first_gain > NEGLIGIBLE * best.step_ms:
            print(f"{best.workload}: the first advice is {first}, and {best.rule} gains most.")
            all_first = False
    return held >= 0.9 * len(ranges) and all(row.is_narrow for row in rows) and all_first


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", action="append", choices=WORKLOADS, help="default: all")
    arguments = parser.parse_args()
    host = gpu_host(arguments)
    host.build({"choices": CHOICES})
    workloads = list(arguments.only or WORKLOADS)
    for workload in workloads:
        measure(host, workload)
    sys.exit(0 if print_table([outcomes(host, workload) for workload in workloads]) else 1)


if __name__ == "__main__":
    main()
