"""Runs the .cpp and .test files under tests/. lit supplies `config` and `lit_config`."""

import os
import shutil
from pathlib import Path

import lit.formats

build = Path(config.build_folder)
libtorch = Path(lit_config.params.get("libtorch", config.libtorch))

config.name = "trainlint"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cpp", ".test"]
config.excludes = ["Inputs", "unit", "probe", "gpu", "fuzz"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(build / "tests")

tools = [str(Path(config.filecheck).parent), config.llvm_tools, str(build / "bin")]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
# One cache serves all tests, so LibTorch is precompiled once.
config.environment["TRAINLINT_CACHE_DIR"] = str(build / "tests" / "cache")
# The same LibTorch wherever the tests run, and no CUDA toolkit.
config.environment["Torch_DIR"] = str(libtorch)
config.environment["CUDA_HOME"] = str(build / "no-cuda-toolkit")
config.environment["HOME"] = str(build / "tests" / "home")

config.substitutions += [
    ("%trainlint", str(build / "bin" / "trainlint")),
    ("%libtorch", str(libtorch)),
    ("%checkout", str(Path(__file__).parent.parent)),
    ("%build", str(build)),
    ("%python", config.python),
    ("%cxx", config.cxx),
]

autocast_header = libtorch / "ATen" / "autocast_mode.h"
if autocast_header.is_file() and "set_autocast_enabled" in autocast_header.read_text():
    config.available_features.add("autocast-device-api")
if lit_config.params.get("full"):
    config.available_features.add("full")
if shutil.which("pre-commit"):
    config.available_features.add("pre-commit")
