"""Times an edit until its diagnostics: clangd alone, with trainlint's plugin, and with the relay.

Usage: benchmark.py BUILD_FOLDER [--clangd=PROGRAM] [--rounds=N]

The three servers stay open on copies of one project and take turns. Each edit writes a line with
a compiler warning and a new finding, and trainlint's clock runs until both have arrived.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from editor import Editor

WAITS = ("item<float>", "cpu")
WARM_UP_ROUNDS = 4


def processor_seconds(process: int) -> float:
    """Of a process and all that it has started."""
    try:
        fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
        lists = [task.read_text() for task in Path(f"/proc/{process}/task").glob("*/children")]
    except FileNotFoundError:
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(processor_seconds(int(child)) for child in " ".join(lists).split())


class Contender:
    def __init__(self, name: str, command: list[str], root: Path, libtorch: Path) -> None:
        self.name = name
        self.source = root / "src/train.cpp"
        shutil.copytree(Path(__file__).parent / "Inputs/project", root)
        (root / ".trainlint.yaml").write_text("")
        flags = ["-std=c++20", "-Iinclude", f"-isystem{libtorch}"]
        flags.append(f"-isystem{libtorch}/torch/csrc/api/include")
        entries = [
            {"directory": str(root), "file": str(file), "arguments": ["clang++", *flags, str(file)]}
            for file in root.glob("src/*.cpp")
        ]
        (root / "compile_commands.json").write_text(json.dumps(entries))
        options = ["--background-index=false", "--log=error"]
        self.editor = Editor([*command, *options], root, root.with_suffix(".log"))
        self.editor.open(self.source)
        self.editor.wait(lambda: self.editor.diagnostics(self.source) is not None)
        self.line = "// more"
        self.wall: list[float] = []
        self.processor: list[float] = []

    def has_diagnostics(self, wait: str) -> bool:
        messages = [each["message"] for each in self.editor.diagnostics(self.source) or []]
        has_finding = any(each.startswith(f"'{wait.split('<')[0]}'") for each in messages)
        return any("unused" in each for each in messages) and (has_finding or self.name == "clangd")

    def edit(self, number: int) -> None:
        wait = WAITS[number % 2]
        line = f"loss.{wait}(); step == {number};"
        processor, wall = processor_seconds(self.editor.server.pid), time.monotonic()
        self.editor.replace(self.source, self.line, line)
        self.line = line
        self.editor.wait(lambda: self.has_diagnostics(wait))
        self.wall.append(time.monotonic() - wall)
        time.sleep(0.3)  # Work that follows the diagnostics counts too.
        self.processor.append(processor_seconds(self.editor.server.pid) - processor)


def describe(own: list[float], plain: list[float]) -> str:
    own, plain = own[WARM_UP_ROUNDS:], plain[WARM_UP_ROUNDS:]
    ratio = statistics.median(one / other for one, other in zip(own, plain, strict=True))
    return f"{statistics.median(own) * 1000:6.0f} ms {ratio:5.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--clangd", default="clangd-22")
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    build = options.build.resolve()
    launcher = [str(build / "bin/trainlint-clangd"), f"--clangd={options.clangd}"]
    commands = {"clangd": [options.clangd], "plugin": launcher, "relay": [*launcher, "--no-plugin"]}
    libtorch = (build / "share/trainlint/libtorch").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        contenders = [
            Contender(name, command, Path(scratch) / name, libtorch)
            for name, command in commands.items()
        ]
        for number in range(WARM_UP_ROUNDS + options.rounds):
            for turn in range(len(contenders)):
                contenders[(number + turn) % len(contenders)].edit(number)
        print("         edit to diagnostics   processor time")
        for each in contenders:
            wall = describe(each.wall, contenders[0].wall)
            print(f"{each.name:8} {wall}     {describe(each.processor, contenders[0].processor)}")
            each.editor.quit()


if __name__ == "__main__":
    main()
