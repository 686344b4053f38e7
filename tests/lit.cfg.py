"""Runs the .cpp and .test files under tests/. lit supplies `config` and `lit_config`."""

import os
import shlex
import shutil
from pathlib import Path

import lit.formats
from lit.TestingConfig import SubstituteCaptures

build = Path(config.build_folder)
libtorch = Path(lit_config.params.get("libtorch", config.libtorch))

config.name = "trainlint"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cpp", ".test"]
config.excludes = ["Inputs", "unit", "probe", "gpu", "remedies_test.cpp"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = lit_config.params.get("output", str(build / "tests"))

tools = [str(Path(config.filecheck).parent), config.llvm_tools, str(build / "bin")]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
# One cache serves all tests, so LibTorch is precompiled once.
config.environment["TRAINLINT_CACHE_DIR"] = str(build / "tests" / "cache")
# The same LibTorch wherever the tests run, and no CUDA toolkit.
config.environment["Torch_DIR"] = str(libtorch)
config.environment["CUDA_HOME"] = str(build / "no-cuda-toolkit")
config.environment["HOME"] = str(build / "tests" / "home")

inputs = Path(__file__).parent / "Inputs"
# %check{RULES} splits a test into its files, lints them and compares the first line of each finding
# with the test's CHECK comments. Any other finding fails it, and so does code with errors.
# %check_broken{RULES} allows those.
check = (
    "rm -rf %t && split-file --leading-lines %s %t && cd %t && touch .trainlint.yaml && "
    r"%trainlint STRICT --fail-on=never --no-group --select='\1' . > %t.out 2> %t.err "
    "|| { cat %t.err; false; } && "
    "sed -nE '/^[^ ]+: (error|warning|advice):/p' %t.out | "
    "FileCheck %s --allow-empty --implicit-check-not='{{error|warning|advice}}:'"
)

# %why splits a test into its files, and checks the answer to --why on each line with a WHY comment.
why = (
    "rm -rf %t && split-file --leading-lines %s %t && cd %t && touch .trainlint.yaml && "
    "%trainlint --strict --fail-on=never . && %inputs/check-why %trainlint"
)

# %fix{RULES} makes all fixes of those rules, and checks the edited files and then the summary.
fix = SubstituteCaptures(
    "rm -rf %t && split-file %s %t && cd %t && touch .trainlint.yaml && cp %inputs/training.h . && "
    "mkdir aid && cp %checkout/rules/remedies/*.h aid && "
    r"%trainlint --fix --unsafe-fixes --strict --fail-on=never --select='\1' . "
    "2> %t.err > %t.out && cat *.cpp %t.err | FileCheck %s"
)

# What ./dev needs to find its caches, which lie under the real HOME. ccache hashes the locale.
for_dev = {
    "CCACHE_DIR": str(Path.home() / ".cache" / "ccache"),
    "TRAINLINT_DEPS": str(Path.home() / ".local" / "share" / "trainlint-dev"),
}
for name in [*for_dev, "TRAINLINT_TOOLCHAIN", "LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES"]:
    if name in os.environ:
        for_dev[name] = os.environ[name]

config.substitutions += [
    (r"%fix\{([^}]*)\}", fix),
    ("%compile", "CXX=%cxx %inputs/build-program %libtorch"),
    (r"%check\{([^}]*)\}", SubstituteCaptures(check.replace("STRICT", "--strict"))),
    (r"%check_broken\{([^}]*)\}", SubstituteCaptures(check.replace("STRICT", ""))),
    ("%why", why),
    # The first two enter a new folder of the test's own.
    ("%fresh", "rm -rf %t && mkdir -p %t && cd %t"),
    ("%split", f"rm -rf %t && split-file %s %t && cd %t && cp {inputs}/loop.h ."),
    ("%sync", "%trainlint --select=sync-in-step"),
    ("%exits", f"{inputs}/exits"),
    ("%inputs", str(inputs)),
    ("%trainlint", str(build / "bin" / lit_config.params.get("program", "trainlint"))),
    # Naming the system's own include folder again breaks the standard library's #include_next.
    ("%torch_headers", "" if libtorch == Path("/usr/include") else f"-isystem {libtorch}"),
    ("%libtorch", str(libtorch)),
    ("%checkout", str(Path(__file__).parent.parent)),
    ("%build", str(build)),
    ("%python", config.python),
    ("%cxx", config.cxx),
    ("%dev_environment", shlex.join(f"{name}={value}" for name, value in for_dev.items())),
]

autocast_header = libtorch / "ATen" / "autocast_mode.h"
if autocast_header.is_file() and "set_autocast_enabled" in autocast_header.read_text():
    config.available_features.add("autocast-device-api")
if lit_config.params.get("full"):
    config.available_features.add("full")
if older := lit_config.params.get("older_libtorch"):
    config.available_features.add("older-libtorch")
    config.substitutions.append(("%older_libtorch", older))
if conda := lit_config.params.get("conda"):
    config.available_features.add("conda")
    config.substitutions += [("%conda", conda), ("%deps", for_dev["TRAINLINT_DEPS"])]
if Path(for_dev["TRAINLINT_DEPS"], "debian-11").is_dir() and shutil.which("bwrap"):
    config.available_features.add("debian-11")
if Path("/usr/include/ATen").is_dir():
    config.available_features.add("system-libtorch")
if libtorch != Path("/usr/include"):
    config.available_features.add("own-libtorch")
if Path("/usr/include/opencv4").is_dir():
    config.available_features.add("opencv")
if shutil.which("pre-commit"):
    config.available_features.add("pre-commit")
