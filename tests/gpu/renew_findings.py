#!/usr/bin/env python3
"""Lints the probe's examples and keeps the findings, so that a GPU host needs no linter."""

import argparse
import json

from harness import EXAMPLES, FINDINGS, run
from variants import NAMES

# The rules whose verdicts the examples show.
RULES = (
    "sync-in-step,unsynced-timer,missing-autocast,fp32-cast-in-autocast,conv-not-channels-last,"
    "redundant-sync,elementwise-host-access,blocking-transfer,cpu-tensor-then-move,"
    "empty-cache-in-step,tf32-disabled"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linter", nargs=argparse.REMAINDER, help="its command (default: trainlint)")
    linter = parser.parse_args().linter or ["trainlint"]
    sources = [EXAMPLES / f"{name}{twin}.cpp" for name in NAMES for twin in ("", "_fixed")]
    lint = json.loads(
        run(*linter, *sources, f"--select={RULES}", "--format=json", "--fail-on=never")
    )
    kept = {key: lint[key] for key in ("files", "findings", "version")}
    FINDINGS.write_text(json.dumps(kept, indent=2) + "\n")


if __name__ == "__main__":
    main()
