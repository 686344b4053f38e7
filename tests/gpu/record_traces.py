#!/usr/bin/env python3
"""Records the small traces that the tests of tests/probe read."""

import shutil
from pathlib import Path

import variants
from harness import FINDINGS, PATTERNS, ROOT, argument_parser, gpu_host


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "tests" / "probe" / "traces")
    arguments = parser.parse_args()
    host = gpu_host(arguments)
    names = (*variants.NAMES, "gpu_bound_fixed")
    commands: dict[str, list[str | Path]] = {name: [host.program(name), "49"] for name in names}
    commands["timers"] = [host.program("patterns"), "timers", "49"]
    host.build({**variants.write_sources(host.work), "patterns": PATTERNS})
    output = arguments.output.resolve()
    output.mkdir(parents=True, exist_ok=True)
    for name, command in commands.items():
        host.record(output / f"{name}.trace", command, "--warmup=20", "--steps=4", "--stop")
    # The tests' own copy, since the examples may change before the traces do.
    shutil.copy(FINDINGS, output / "findings.json")


if __name__ == "__main__":
    main()
