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
// from LibTorch 1.13 and C++14 on. From trainlint; copy and change it freely.

// Not '#pragma once': a project may hold several copies.
#ifndef TRAINLINT_REMEDIES_H
#define TRAINLINT_REMEDIES_H
"""
OWN_INCLUDE = re.compile(r'^#include "(.+)"\n', re.MULTILINE)


def add_part(name: str, texts: dict[str, str]) -> None:
    if name in texts:
        return
    text = (FOLDER / "parts" / name).read_text()
    for needed in OWN_INCLUDE.findall(text):
        add_part(needed, texts)
    text = OWN_INCLUDE.sub("", text.removeprefix("#pragma once\n"))
    texts[name] = re.sub(r"\n{3,}", "\n\n", text).strip()


def assemble() -> str:
    texts: dict[str, str] = {}
    for name in PUBLIC_PARTS:
        add_part(name, texts)
    sections = [f"// --- {name} ---\n\n{text}\n" for name, text in texts.items()]
    return "\n".join([OPENING, *sections, "#endif  // TRAINLINT_REMEDIES_H\n"])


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
