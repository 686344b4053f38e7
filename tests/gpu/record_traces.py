#!/usr/bin/env python3
"""Records the small traces that the tests of tests/probe read."""

import shutil
from pathlib import Path

import variants
from harness import CHOICES, FINDINGS, PATTERNS, ROOT, TRANSFERS, argument_parser, gpu_host

ALLOCATORS = {
    "expandable": "expandable_segments:True",
    "async_allocator": "backend:cudaMallocAsync",
}
SCENARIOS = ("timers", "bursts", "folded", "kept-graphs", "line-search")
WORKLOADS = ("attention", "averaging", "loading", "small-inference", "tiny-mlp")
OPTIONS = {"bursts": ["--steps=8"], "small_inference": ["--boundary=forward"]}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "tests" / "probe" / "traces")
    parser.add_argument("names", nargs="*", help="the traces to record (default: all)")
    arguments = parser.parse_args()
    host = gpu_host(arguments)
    names = (*variants.NAMES, "gpu_bound_fixed", "round_trips_fixed", "transfers")
    commands = {name: [name, "49"] for name in names}
    commands |= {name: ["transfers", "49"] for name in ALLOCATORS}
    commands |= {name.replace("-", "_"): ["patterns", name, "49"] for name in SCENARIOS}
    commands |= {name.replace("-", "_"): ["choices", name] for name in WORKLOADS}
    if unknown := set(arguments.names) - set(commands):
        parser.error(f"no trace is named {', '.join(unknown)}; there are {', '.join(commands)}")
    commands = {name: commands[name] for name in arguments.names or commands}
    sources = {**variants.write_sources(host.work), "patterns": PATTERNS, "transfers": TRANSFERS}
    sources["choices"] = CHOICES
    host.build({program: sources[program] for program, *_ in commands.values()})
    output = arguments.output.resolve()
    output.mkdir(parents=True, exist_ok=True)
    for name, (program, *words) in commands.items():
        prefix = (
            ["env", f"PYTORCH_CUDA_ALLOC_CONF={ALLOCATORS[name]}"] if name in ALLOCATORS else []
        )
        command: list[str | Path] = [*prefix, host.program(program), *words]
        options = ("--warmup=20", "--steps=4", "--stop", *OPTIONS.get(name, []))
        host.record(output / f"{name}.trace", command, *options)
    # The tests' own copy, since the examples may change before the traces do.
    shutil.copy(FINDINGS, output / "findings.json")


if __name__ == "__main__":
    main()
