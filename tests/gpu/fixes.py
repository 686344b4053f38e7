#!/usr/bin/env python3
"""Times two examples before and after --fix, by the patches that the linter wrote for them."""

import shutil
import statistics
import sys
from pathlib import Path

from harness import EXAMPLES, ROOT, Host, argument_parser, gpu_host, losses, run, step_times

ROUNDS = 3
LEAST_SPEEDUPS = {"naive_conv": 2.0, "small_resnet": 4.0}
# Of the first loss printed. A fixed model may draw other initial weights, having no conv bias.
LARGEST_LOSS_GAP = 0.15


def build(host: Host, examples: list[str]) -> None:
    folder = host.work / "fixes"
    folder.mkdir(exist_ok=True)
    shutil.copy(ROOT / "rules" / "remedies" / "trainlint_remedies.h", folder)
    sources: dict[str, Path] = {}
    for name in examples:
        shutil.copy(EXAMPLES / f"{name}.cpp", folder)
        run("patch", "-d", folder, "-p1", "-i", EXAMPLES / f"{name}.patch")
        sources |= {name: EXAMPLES / f"{name}.cpp", f"{name}_fixed": folder / f"{name}.cpp"}
    host.build(sources, with_probe=False)


def gains(host: Host, example: str) -> bool:
    names = (example, f"{example}_fixed")
    rounds = [[run(host.program(name)) for name in names] for _ in range(ROUNDS)]
    times, curves = [], []
    for name, outputs in zip(names, zip(*rounds, strict=True), strict=True):
        # The first block of steps holds the warm-up.
        times.append(statistics.median(t for output in outputs for t in step_times(output)[1:]))
        curves.append([float(loss) for loss in losses(outputs[0])])
        print(f"| {name} | {times[-1]:.2f} ms | {' '.join(f'{x:.3f}' for x in curves[-1])} |")
    speedup = times[0] / times[1]
    gap = max(abs(before - after) for before, after in zip(*curves, strict=True)) / curves[0][0]
    print(f"{speedup:.2f}x faster; the losses differ by at most {gap:.1%} of the first")
    return speedup >= LEAST_SPEEDUPS[example] and gap <= LARGEST_LOSS_GAP


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=LEAST_SPEEDUPS, help="one example")
    arguments = parser.parse_args()
    host = gpu_host(arguments)
    examples = [arguments.only] if arguments.only else list(LEAST_SPEEDUPS)
    build(host, examples)
    passed = [gains(host, example) for example in examples]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
