#!/usr/bin/env python3
"""Measures the probe's verdicts, savings and overhead on docs/examples, and prints the tables of
docs/probe-accuracy.md. Exits with 1 if a target is missed."""

import json
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import variants
from harness import FINDINGS, Host, Json, argument_parser, gpu_host, losses, run, step_times

# Every finding is real but this one, whose tensor is on the CPU.
REFUTED = "schedule[step].item"


@dataclass(frozen=True)
class Plan:
    """How an example is run. It prints one time for each block of steps."""

    steps: int
    window: int
    after: slice  # The blocks after the window has closed.
    overhead_limit: float
    rounds: int = 1


GPU_BOUND = Plan(steps=200, window=30, after=slice(2, None), overhead_limit=0.05)
# The host sets the pace here, and its speed varies far more than a GPU's.
LAUNCH_BOUND = Plan(steps=300, window=30, after=slice(8, None), overhead_limit=0.30, rounds=4)


def plan_for(example: str) -> Plan:
    return LAUNCH_BOUND if example.startswith("launch_bound") else GPU_BOUND


@dataclass
class Samples:
    """For each program, one entry for each round."""

    plain: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    probed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    reports: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))


def collect(host: Host, findings: Path, rounds: int) -> Samples:
    """Takes turns between the programs, so that a slow spell of the host hits all alike."""
    samples = Samples()
    for example in variants.NAMES:
        plan = plan_for(example)
        mended = {name for (owner, _), name in variants.MENDED.items() if owner == example}
        trace = host.work / f"{example}.trace"
        for _ in range(rounds * plan.rounds):
            for name in (example, *sorted(mended | {f"{example}_fixed"})):
                samples.plain[name].append(run(host.program(name), str(plan.steps)))
            command = (host.program(example), str(plan.steps))
            samples.probed[example].append(host.record(trace, command, f"--steps={plan.window}"))
            samples.reports[example].append(host.report(trace, findings))
    return samples


def step_ms(name: str, outputs: list[str]) -> float:
    blocks = plan_for(name).after
    return statistics.median(time for output in outputs for time in step_times(output)[blocks])


class Table:
    def __init__(self, *columns: str) -> None:
        self.all_met = True
        print(f"\n| {' | '.join(columns)} | Target |\n|{'---|' * (len(columns) + 1)}")

    def row(self, met: bool, *cells: str) -> None:
        self.all_met &= met
        print(f"| {' | '.join(cells)} | {'met' if met else 'MISSED'} |")


def judged(samples: Samples, example: str) -> list[tuple[Json, list[Json]]]:
    """Each finding in the example, with its runtime entry of each round."""
    rounds = [report["findings"] for report in samples.reports[example]]
    return [
        (same[0], [finding["runtime"] for finding in same])
        for same in zip(*rounds, strict=True)
        if Path(same[0]["file"]).stem == example
    ]


def verdict_table(samples: Samples) -> bool:
    table = Table("Line", "Rule", "Verdict in every run")
    for example in variants.NAMES:
        for finding, runs in judged(samples, example):
            verdicts = {runtime["verdict"] for runtime in runs}
            wanted = "refuted" if REFUTED in finding["source"] else "confirmed"
            line = f"`{example}.cpp:{finding['line']}`"
            table.row(verdicts == {wanted}, line, f"`{finding['rule']}`", ", ".join(verdicts))
    return table.all_met


def saving_table(samples: Samples) -> bool:
    table = Table("Fix", "Step, ms", "Stated saving, ms", "Measured gain, ms")

    def row(label: str, example: str, mended: str, stated: list[float]) -> None:
        before = step_ms(example, samples.plain[example])
        gain = before - step_ms(mended, samples.plain[mended])
        saving = statistics.median(stated)
        met = abs(saving - gain) <= max(0.25 * abs(gain), 0.02 * before)
        table.row(met, label, f"{before:.2f}", f"{saving:.2f}", f"{gain:.2f}")

    for (example, line), mended in variants.MENDED.items():
        finding, runs = next(j for j in judged(samples, example) if line in j[0]["source"])
        stated = [runtime["saving_ms_per_step"] for runtime in runs]
        row(f"`{example}.cpp:{finding['line']}`", example, mended, stated)
    both = [
        r["runtime"]["confirmed_waits_saving_ms_per_step"] for r in samples.reports["two_waits"]
    ]
    row("`two_waits.cpp`, both", "two_waits", "two_waits_fixed", both)
    return table.all_met


def overhead_table(samples: Samples) -> bool:
    table = Table("Example", "Bound by", "Timed steps", "After the window", "Noise", "Fixed twin")
    for example in variants.NAMES:
        outputs = samples.plain[example]
        plain = step_ms(example, outputs)
        processes = [report["runtime"]["processes"][0] for report in samples.reports[example]]
        timed = statistics.median(process["step_ms"] for process in processes) / plain - 1
        after = step_ms(example, samples.probed[example]) / plain - 1
        noise = abs(step_ms(example, outputs[::2]) - step_ms(example, outputs[1::2])) / plain
        twin = step_ms(example, samples.plain[f"{example}_fixed"])
        table.row(
            timed <= plan_for(example).overhead_limit and after <= 0.02,
            f"`{example}.cpp`",
            ", ".join(sorted({process["bound"] for process in processes})),
            f"{timed:+.1%}",
            f"{after:+.1%}",
            f"{noise:.1%}",
            f"{plain / twin:.2f}x",
        )
    return table.all_met


def losses_are_unchanged(samples: Samples) -> bool:
    """Only the MLPs can be compared: cuDNN's convolutions differ from run to run."""
    examples = ("launch_bound", "costly_wait", "two_waits")
    same = all(
        losses(output) == losses(samples.plain[example][0])
        for example in examples
        for output in samples.probed[example]
    )
    print(f"\nThe MLPs' losses under the probe are {'the same' if same else 'DIFFERENT'}.")
    return same


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--findings", type=Path, default=FINDINGS, help="the linter's JSON")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each program, at least 2")
    arguments = parser.parse_args()
    if arguments.rounds < 2:
        parser.error("--rounds must be at least 2, to measure the noise")
    host = gpu_host(arguments)
    host.build(variants.write_sources(host.work))
    samples = collect(host, arguments.findings.resolve(), arguments.rounds)
    (host.work / "samples.json").write_text(json.dumps(vars(samples)))
    versions = samples.reports["gpu_bound"][0]["runtime"]["processes"][0]["versions"]
    print(", ".join(f"{key} {value}" for key, value in versions.items()))
    checks = (verdict_table, saving_table, overhead_table, losses_are_unchanged)
    results = [check(samples) for check in checks]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
