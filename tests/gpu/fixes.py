#!/usr/bin/env python3
"""Times docs/examples/naive_conv.cpp before and after --fix."""

import shutil
import statistics
import sys

from harness import EXAMPLES, ROOT, argument_parser, gpu_host, losses, run, step_times

ROUNDS = 3
LEAST_SPEEDUP = 2.0
# Of the first epoch's loss. The fixed model draws other initial weights, having no conv bias.
LARGEST_LOSS_GAP = 0.15


def main() -> int:
    host = gpu_host(argument_parser(__doc__).parse_args())
    sources = host.work / "fixes"
    sources.mkdir(exist_ok=True)
    for source in (
        EXAMPLES / "naive_conv.cpp",
        ROOT / "rules" / "remedies" / "trainlint_remedies.h",
    ):
        shutil.copy(source, sources)
    run("patch", "-d", sources, "-p1", "-i", EXAMPLES / "naive_conv.patch")
    host.build(
        {
            "naive_conv": EXAMPLES / "naive_conv.cpp",
            "naive_conv_fixed": sources / "naive_conv.cpp",
        },
        with_probe=False,
    )

    names = ("naive_conv", "naive_conv_fixed")
    rounds = [[run(host.program(name)) for name in names] for _ in range(ROUNDS)]
    times, curves = [], []
    for name, outputs in zip(names, zip(*rounds, strict=True), strict=True):
        # The first epoch holds the warm-up.
        times.append(statistics.median(t for output in outputs for t in step_times(output)[1:]))
        curves.append([float(loss) for loss in losses(outputs[0])])
        print(f"| {name} | {times[-1]:.1f} ms | {' '.join(f'{x:.3f}' for x in curves[-1])} |")
    speedup = times[0] / times[1]
    gap = max(abs(before - after) for before, after in zip(*curves, strict=True)) / curves[0][0]
    print(f"{speedup:.2f}x faster; the losses differ by at most {gap:.1%} of the first")
    return 0 if speedup >= LEAST_SPEEDUP and gap <= LARGEST_LOSS_GAP else 1


if __name__ == "__main__":
    sys.exit(main())
