#!/usr/bin/env python3
"""Joins parts/*.h into trainlint_remedies.h, the one file that users copy."""

import argparse
import re
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
HEADER = FOLDER / "trainlint_remedies.h"
# What users call, in the header's order. Each brings the parts that it includes.
PUBLIC_PARTS = (
    "autocast.h",
    "channels_last.h",
    "gradient_norm.h",
    "running_values.h",
    "late_reads.h",
    "early_read.h",
    "timing.h",
    "upload.h",
    "prefetch.h",
    "parameter_updates.h",
    "optimizers.h",
    "grad_scaler.h",
    "graphed.h",
)
OPENING = """\
// What LibTorch's C++ frontend lacks for fast training. It works without a GPU and in a CPU build,
// from LibTorch 1.13 and C++14 on. Generated from trainlint's rules/remedies/parts; copy it, and
// change your copy freely.

// Not '#pragma once': a project may hold several copies.
#ifndef TRAINLINT_REMEDIES_H
#define TRAINLINT_REMEDIES_H
"""
# What a part starts with. Conditional includes come later, and stay where they are.
PREAMBLE = re.compile(r"#pragma once\n(?:#include .*\n|\n)*")


def add_part(name: str, bodies: dict[str, str], includes: set[str]) -> None:
    if name in bodies:
        return
    text = (FOLDER / "parts" / name).read_text()
    preamble = PREAMBLE.match(text)
    assert preamble, f"{name} must start with '#pragma once'"
    includes.update(re.findall(r"#include <.+>", preamble[0]))
    for needed in re.findall(r'#include "(.+)"', preamble[0]):
        add_part(needed, bodies, includes)
    bodies[name] = text[preamble.end() :]


def assemble() -> str:
    bodies: dict[str, str] = {}
    includes: set[str] = set()
    for name in PUBLIC_PARTS:
        add_part(name, bodies, includes)
    libtorch = {line for line in includes if line.endswith(".h>")}
    blocks = ["\n".join(sorted(group)) + "\n" for group in (libtorch, includes - libtorch)]
    blocks += [f"// --- {name} ---\n\n{body}" for name, body in bodies.items()]
    return "\n".join([OPENING, *blocks, "#endif  // TRAINLINT_REMEDIES_H\n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the header is out of date")
    if not parser.parse_args().check:
        HEADER.write_text(assemble())
    elif HEADER.read_text() != assemble():
        print(f"{HEADER} is out of date: edit parts/ and run {__file__}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
