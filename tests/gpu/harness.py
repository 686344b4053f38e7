"""Builds the probe and LibTorch programs on a GPU host, and runs them."""

import argparse
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs" / "examples"
PATTERNS = ROOT / "tests" / "gpu" / "programs" / "patterns.cpp"
TRANSFERS = PATTERNS.with_name("transfers.cpp")
CHOICES = PATTERNS.with_name("choices.cpp")
CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
FINDINGS = ROOT / "tests" / "gpu" / "findings.json"  # Written by renew_findings.py.
SKIPPED = 77  # The exit code that CTest reports as a skipped test.

Json = dict[str, Any]


def run(*command: str | Path, check: bool = True) -> str:
    """Runs a command in the repository's root and returns its output."""
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if check and result.returncode != 0:
        words = " ".join(map(str, command))
        sys.exit(f"'{words}' exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def skip(reason: str) -> None:
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def has_gpu() -> bool:
    return shutil.which("nvidia-smi") is not None and "GPU" in run("nvidia-smi", "-L", check=False)


def installed_libtorch() -> Path | None:
    package = importlib.util.find_spec("torch")
    return Path(package.origin).parent if package and package.origin else None


@dataclass(frozen=True)
class Host:
    libtorch: Path
    work: Path

    @property
    def probe(self) -> Path:
        return self.work / "probe" / "bin" / "trainlint-probe"

    def program(self, name: str) -> Path:
        """Relative where possible, so that traces do not depend on the checkout's place."""
        path = self.work / name
        return path.relative_to(ROOT) if path.is_relative_to(ROOT) else path

    def build(self, sources: Mapping[str, Path], with_probe: bool = True) -> None:
        """Builds each source as the program of the given name."""
        stale = {name: source for name, source in sources.items() if self._is_stale(name, source)}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            jobs = [pool.submit(self._build_probe)] if with_probe else []
            # Precompiling takes as long as one program, so it pays only where programs must queue.
            flags = self._precompile_header() if len(stale) > (os.cpu_count() or 1) else []
            jobs += [pool.submit(self._compile, *entry, *flags) for entry in stale.items()]
            for job in jobs:
                job.result()

    def _build_probe(self) -> None:
        run("cmake", "-S", "runtime_probe", "-B", self.work / "probe")
        run("cmake", "--build", self.work / "probe", "--parallel", str(os.cpu_count()))

    def _is_stale(self, name: str, source: Path) -> bool:
        output = self.work / name
        inputs = (source, *source.parent.glob("*.h"), *EXAMPLES.glob("*.h"))
        newest = max(path.stat().st_mtime for path in inputs)
        return not output.exists() or output.stat().st_mtime <= newest

    def _compiler(self) -> list[str]:
        include = self.libtorch / "include"
        folders = (include, include / "torch/csrc/api/include", CUDA / "include")
        flags = ["-std=c++20", "-O2", "-g", f"-ffile-prefix-map={ROOT}=.", f"-I{EXAMPLES}"]
        flags += [f"-I{ROOT / 'rules' / 'remedies'}"]
        return [os.environ.get("CXX", "c++"), *flags, *(f"-isystem{f}" for f in folders)]

    def _precompile_header(self) -> list[str]:
        """Returns the flags that use it."""
        header = self.work / "libtorch.h"
        header.write_text("#include <torch/torch.h>\n")
        run(*self._compiler(), "-xc++-header", header, "-o", f"{header}.gch")
        return ["-include", str(header)]

    def _compile(self, name: str, source: Path, *flags: str) -> None:
        run(*self.compile_command(source, self.work / name, *flags))

    def compile_command(self, source: Path, output: Path, *flags: str) -> list[str]:
        lib = self.libtorch / "lib"
        linking = [f"-L{lib}", f"-Wl,-rpath,{lib},--no-as-needed"]
        linking += ["-ltorch", "-ltorch_cpu", "-ltorch_cuda", "-lc10", "-lc10_cuda", "-ldl"]
        linking += [f"-L{CUDA / 'lib64'}", f"-Wl,-rpath,{CUDA / 'lib64'}", "-lcudart"]
        return [*self._compiler(), *flags, str(source), "-o", str(output), *linking]

    def record(self, trace: Path, command: Sequence[str | Path], *options: str) -> str:
        return run(self.probe, "-o", trace, *options, "--", *command)

    def report(self, trace: Path, findings: Path | None = None) -> Json:
        options = [f"--findings={findings}"] if findings else []
        output = run(self.probe, "report", trace, "--format=json", "--fail-on=never", *options)
        report: Json = json.loads(output)
        return report


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--libtorch", type=Path, help="a CUDA build (default: Python's torch)")
    parser.add_argument("--work", type=Path, default=ROOT / "build-gpu", help="folder to build in")
    return parser


def gpu_host(arguments: argparse.Namespace) -> Host:
    """Ends the script as skipped where it cannot run."""
    if not has_gpu():
        skip("this host has no NVIDIA GPU")
    libtorch = arguments.libtorch or installed_libtorch()
    if libtorch is None or not (libtorch / "lib" / "libtorch_cuda.so").exists():
        skip("no CUDA build of LibTorch was found; name one with --libtorch")
    assert libtorch is not None
    arguments.work.mkdir(parents=True, exist_ok=True)
    return Host(libtorch.resolve(), arguments.work.resolve())


def step_times(output: str) -> list[float]:
    """The milliseconds per step that an example printed for each block of steps."""
    return [float(time) for time in re.findall(r"ms/step (\S+)", output)]


def losses(output: str) -> list[str]:
    return re.findall(r"loss (\S+)", output)
