#!/usr/bin/env python3
"""Measures the probe's verdicts, savings and overhead on docs/examples, and prints the tables of
docs/probe-accuracy.md. Exits with 1 if a target is missed."""

import json
import random
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import variants
from harness import FINDINGS, Host, Json, argument_parser, gpu_host, losses, run, step_times

# Every finding is real but this one, whose tensor is on the CPU.
REFUTED = "schedule[step].item"
FEWEST_RUNS_TO_RESAMPLE = 8


@dataclass(frozen=True)
class Plan:
    """How an example is run. It prints one time for each block of steps."""

    steps: int
    probed_steps: int
    window: int
    warm: slice  # The blocks after the warm-up.
    after: slice  # The blocks after the window has closed.
    overhead_limit: float
    rounds: int = 1


GPU_BOUND = Plan(
    steps=150,
    probed_steps=200,
    window=30,
    warm=slice(1, None),
    after=slice(2, None),
    overhead_limit=0.05,
)
# The host sets the pace here, and its speed varies far more than a GPU's.
LAUNCH_BOUND = Plan(
    steps=300,
    probed_steps=300,
    window=30,
    warm=slice(9, None),
    after=slice(9, None),
    overhead_limit=0.30,
    rounds=16,
)


def plan_for(example: str) -> Plan:
    return LAUNCH_BOUND if example.startswith("launch_bound") else GPU_BOUND


@dataclass
class Samples:
    """For each program, one entry for each round."""

    examples: list[str]
    plain: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    probed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    reports: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))


def programs_beside(example: str) -> list[str]:
    """Those whose speed is compared with the example's."""
    mended = {name for (owner, _), name in variants.MENDED.items() if owner == example}
    added = set(variants.ADDED) if f"{example}_fixed" == variants.SOUND else set()
    return sorted(mended | added | {f"{example}_fixed"})


def collect(host: Host, examples: list[str], findings: Path, rounds: int) -> Samples:
    """Takes turns between the programs, so that a slow spell of the host hits all alike."""
    samples = Samples(examples)

    def record(name: str, lint: Path, *options: str) -> None:
        plan = plan_for(name)
        trace = host.work / f"{name}.{len(samples.reports[name])}.trace"
        command = (host.program(name), str(plan.probed_steps))
        samples.probed[name].append(host.record(trace, command, f"--steps={plan.window}", *options))
        samples.reports[name].append(host.report(trace, lint))

    for example in examples:
        plan = plan_for(example)
        for _ in range(rounds * plan.rounds):
            for name in (example, *programs_beside(example)):
                samples.plain[name].append(run(host.program(name), str(plan.steps)))
                if name in variants.ADDED:
                    record(name, variants.write_finding(host.work, name), "--stop")
            record(example, findings)
        (host.work / "samples.json").write_text(json.dumps(vars(samples)))
    return samples


def step_ms(name: str, outputs: list[str], probed: bool = False) -> float:
    blocks = plan_for(name).after if probed else plan_for(name).warm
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
    for example in samples.examples:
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
        if example in samples.examples:
            finding, runs = next(j for j in judged(samples, example) if line in j[0]["source"])
            stated = [runtime["saving_ms_per_step"] for runtime in runs]
            row(f"`{example}.cpp:{finding['line']}`", example, mended, stated)
    if reports := samples.reports.get("two_waits"):
        both = [report["runtime"]["confirmed_waits_saving_ms_per_step"] for report in reports]
        row("`two_waits.cpp`, both", "two_waits", "two_waits_fixed", both)
    for name, fault in variants.ADDED.items():
        if reports := samples.reports.get(name):
            stated = [report["findings"][0]["runtime"]["saving_ms_per_step"] for report in reports]
            row(f"`{fault.rule}`, added", name, variants.SOUND, stated)
    return table.all_met


def timed_overhead(example: str, runs: list[tuple[str, float]]) -> float:
    """Each run is the output without the probe, and the trace's step time with it."""
    plain = step_ms(example, [output for output, _ in runs])
    return statistics.median(timed for _, timed in runs) / plain - 1


def standard_error(example: str, runs: list[tuple[str, float]]) -> float:
    """Resamples whole runs, since the steps of one run share the host's slow spells."""
    draw = random.Random(0)
    return statistics.stdev(
        timed_overhead(example, draw.choices(runs, k=len(runs))) for _ in range(2000)
    )


def overhead_table(samples: Samples) -> bool:
    table = Table("Example", "Bound by", "Timed steps", "After the window", "Noise", "Fixed twin")
    for example in samples.examples:
        outputs = samples.plain[example]
        plain = step_ms(example, outputs)
        processes = [report["runtime"]["processes"][0] for report in samples.reports[example]]
        runs = list(zip(outputs, (process["step_ms"] for process in processes), strict=True))
        timed = timed_overhead(example, runs)
        timed_cell = f"{timed:+.1%}"
        if len(runs) >= FEWEST_RUNS_TO_RESAMPLE:
            timed_cell += f" ± {100 * standard_error(example, runs):.1f}"
        after = step_ms(example, samples.probed[example], probed=True) / plain - 1
        noise = abs(step_ms(example, outputs[::2]) - step_ms(example, outputs[1::2])) / plain
        twin = step_ms(example, samples.plain[f"{example}_fixed"])
        table.row(
            timed <= plan_for(example).overhead_limit and after <= 0.02,
            f"`{example}.cpp`",
            ", ".join(sorted({process["bound"] for process in processes})),
            timed_cell,
            f"{after:+.1%}",
            f"{noise:.1%}",
            f"{plain / twin:.2f}x",
        )
    return table.all_met


def losses_are_unchanged(samples: Samples) -> bool:
    """Only the MLPs can be compared: cuDNN's convolutions differ from run to run."""
    examples = {"launch_bound", "costly_wait", "two_waits", "round_trips"} & set(samples.examples)
    if not examples:
        return True
    same = True
    for example in examples:
        # The last is a mean over all steps, and the probed runs are longer.
        plain = losses(samples.plain[example][0])[:-1]
        same &= all(losses(output)[: len(plain)] == plain for output in samples.probed[example])
    print(f"\nThe MLPs' losses under the probe are {'the same' if same else 'DIFFERENT'}.")
    return same


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--findings", type=Path, default=FINDINGS, help="the linter's JSON")
    parser.add_argument("--rounds", type=int, default=2, help="runs of each program, at least 2")
    parser.add_argument(
        "--only", action="append", choices=variants.NAMES, help="an example (default: all)"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 2:
        parser.error("--rounds must be at least 2, to measure the noise")
    host = gpu_host(arguments)
    examples = list(arguments.only or variants.NAMES)
    sources = variants.write_sources(host.work)
    programs = [name for example in examples for name in (example, *programs_beside(example))]
    host.build({name: sources[name] for name in programs})
    samples = collect(host, examples, arguments.findings.resolve(), arguments.rounds)
    versions = samples.reports[examples[0]][0]["runtime"]["processes"][0]["versions"]
    print(", ".join(f"{key} {value}" for key, value in versions.items()))
    checks = (verdict_table, saving_table, overhead_table, losses_are_unchanged)
    results = [check(samples) for check in checks]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
