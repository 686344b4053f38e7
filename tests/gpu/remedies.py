#!/usr/bin/env python3
"""Runs tests/remedies on a GPU, and times the remedies on two launch-bound examples."""

import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from harness import EXAMPLES, ROOT, Host, argument_parser, gpu_host, losses, run, step_times

CASES = ROOT / "tests" / "remedies"
ROUNDS = 3
LEAST_SPEEDUP = 4.0

CALL = "model->forward(features)"
GRAPHED_CALL = "trainlint::graphed(model)(features)"
GRAPH = [(CALL, GRAPHED_CALL)]
FUSED = [("torch::optim::Adam", "trainlint::FusedAdam")]
BF16 = [
    (GRAPHED_CALL, f"trainlint::autocast([&] {{ return {GRAPHED_CALL}; }})"),
    ("model->to(device);", "model->to(device);\n  trainlint::to_channels_last(model);"),
]
EDITS = {"plain": [], "graph": GRAPH, "graph_fused": GRAPH + FUSED, "all": GRAPH + FUSED + BF16}
# The first is deterministic; cuDNN's default kernels are not.
TIMED = ("launch_bound", "small_resnet")


def write_suites(folder: Path) -> dict[str, Path]:
    """A program for each file of cases, so that they compile side by side."""
    sources = {}
    for header in sorted(CASES.glob("*_cases.h")):
        sources[header.stem] = folder / f"{header.stem}.cpp"
        sources[header.stem].write_text(
            f'#include "{header.name}"\n'
            "int main(int argc, char** argv) { return remedies::run_cases(argc, argv); }\n"
        )
    return sources


def write_variants(folder: Path) -> dict[str, Path]:
    sources = {}
    for example in TIMED:
        for variant, edits in EDITS.items():
            text = (EXAMPLES / f"{example}.cpp").read_text()
            for old, new in edits:
                assert text.count(old) == 1, f"{example}.cpp must hold '{old}' once"
                text = text.replace(old, new)
            name = f"{example}_{variant}"
            sources[name] = folder / f"{name}.cpp"
            sources[name].write_text('#include "trainlint_remedies.h"\n' + text)
    return sources


def suite_passes(host: Host, name: str) -> bool:
    return subprocess.run([host.program(name)], cwd=ROOT, check=False).returncode == 0


def time_example(host: Host, example: str) -> tuple[float, bool]:
    """Prints a table. Gives the best speed-up, and whether the graph alone changed no loss."""
    rounds = [{v: run(host.program(f"{example}_{v}")) for v in EDITS} for _ in range(ROUNDS)]
    times = {}
    for variant in EDITS:
        # The first block of steps holds the warm-up.
        medians = [statistics.median(step_times(outputs[variant])[1:]) for outputs in rounds]
        times[variant] = statistics.median(medians)
        curve = losses(rounds[0][variant])
        print(
            f"| {example} | {variant} | {times[variant]:.2f} ms"
            f" ({min(medians):.2f}-{max(medians):.2f}) | {times['plain'] / times[variant]:.1f}x"
            f" | loss {curve[0]} to {curve[-1]} |"
        )
    same_losses = losses(rounds[0]["plain"]) == losses(rounds[0]["graph"])
    return times["plain"] / min(times.values()), same_losses


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--no-timing", action="store_true", help="only run the cases")
    arguments = parser.parse_args()
    host = gpu_host(arguments)
    folder = host.work / "remedies"
    folder.mkdir(exist_ok=True)
    for header in (*CASES.glob("*.h"), ROOT / "rules" / "remedies" / "trainlint_remedies.h"):
        shutil.copy(header, folder)
    suites = write_suites(folder)
    host.build(suites | ({} if arguments.no_timing else write_variants(folder)), with_probe=False)

    results = [suite_passes(host, name) for name in suites]
    if not arguments.no_timing:
        speedups, same_losses = zip(*(time_example(host, name) for name in TIMED), strict=True)
        print(f"the graph alone leaves {TIMED[0]}'s losses unchanged: {same_losses[0]}")
        results += [same_losses[0], max(speedups) >= LEAST_SPEEDUP]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
