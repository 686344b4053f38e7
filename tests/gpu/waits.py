#!/usr/bin/env python3
"""Checks which calls make the host wait against LibTorch's sync debug mode. Exits with 1 if
programs/waits.cpp, and so the linter's table, is wrong about one."""

import subprocess
import sys

from harness import PATTERNS, ROOT, argument_parser, gpu_host


def main() -> int:
    host = gpu_host(argument_parser(__doc__).parse_args())
    host.build({"waits": PATTERNS.with_name("waits.cpp")}, with_probe=False)
    return subprocess.run([host.program("waits")], cwd=ROOT, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
