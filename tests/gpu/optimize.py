#!/usr/bin/env python3
"""Runs 'trainlint optimize' on the examples, and checks its results by their own clocks."""

import json
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from harness import EXAMPLES, ROOT, Host, Json, argument_parser, gpu_host, losses, run, step_times

NAMES = ("small_resnet", "launch_bound", "naive_conv", "gpu_bound", "costly_wait")
ROUNDS = 3
LARGEST_ERROR = 0.10  # Of the stated speed-up.
LONGEST_SECONDS = 300


def optimize(host: Host, trainlint: Path, folder: Path) -> Json:
    """Leaves the patched program in `folder` as 'train', and the original as 'before'."""
    source = folder / f"{folder.name}.cpp"
    build = host.compile_command(source, folder / "train")
    run(*build)
    shutil.copy(folder / "train", folder / "before")
    options = [f"--build={shlex.join(build)}", f"--libtorch={host.libtorch}", "--format=json"]
    command = [str(trainlint), "optimize", ".", *options, "--apply", "--", "./train"]
    output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    (folder / "result.json").write_text(output.stdout)
    result: Json = json.loads(output.stdout)
    return result


def check(name: str, folder: Path, result: Json) -> bool:
    """Prints a row of the table."""
    rounds = [[run(folder / program) for program in ("before", "train")] for _ in range(ROUNDS)]
    # The first block of steps holds the warm-up.
    before, after = (
        statistics.median(statistics.mean(step_times(output)[1:]) for output in outputs)
        for outputs in zip(*rounds, strict=True)
    )
    stated = result["speedup"]["factor"]
    kept = ", ".join(entry["rule"] for entry in result["kept"]) or "nothing"
    last_losses = ", then ".join(losses(output)[-1] for output in rounds[0])
    print(
        f"| {name} | {before:.2f}, then {after:.2f} | {before / after:.2f}x | {stated:.2f}x"
        f" | {last_losses} | {kept} | {result['seconds']:.0f} s |"
    )
    is_true = not result["kept"] or abs(stated * after / before - 1) <= LARGEST_ERROR
    return bool(is_true and result["seconds"] <= LONGEST_SECONDS)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--trainlint", default=ROOT / "build" / "bin" / "trainlint", type=Path)
    parser.add_argument("--only", choices=NAMES, help="measure one example")
    arguments = parser.parse_args()
    host = gpu_host(arguments)
    print("| Example | ms per step | By its clock | Stated | Last loss | Kept | Took |")
    passes = []
    for name in [arguments.only] if arguments.only else NAMES:
        folder = host.work / "optimize" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / ".trainlint.yaml").touch()
        for source in (EXAMPLES / f"{name}.cpp", *EXAMPLES.glob("*.h")):
            shutil.copy(source, folder)
        passes.append(check(name, folder, optimize(host, arguments.trainlint.resolve(), folder)))
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
