"""Has clangd parse broken versions of a file with the plugin loaded, under flags of its own."""

import json
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

from editor import Editor

libtorch = Path(sys.argv[1])
scratch = Path(tempfile.mkdtemp()).resolve()
root = shutil.copytree(Path(__file__).parent / "Inputs/project", scratch / "project")
meter = root / "src/meter.cpp"
command = ["clang++", "-std=c++20", "-Iinclude", f"-isystem{libtorch}", str(meter)]
entry = {"directory": str(root), "file": str(meter), "arguments": command}
(root / "compile_commands.json").write_text(json.dumps([entry]))
(root / ".clangd").write_text("CompileFlags: {Add: -DKEEP_LOSSES}\nIndex: {Background: Skip}\n")
editor = Editor(["trainlint-clangd", "--log=error"], root, scratch / "log")


def type_in(text: str) -> list[str]:
    """Returns trainlint's messages, once both it and clangd have read the text."""
    before = editor.log.read_text().count("linted")
    editor.change(meter, text)
    editor.wait(lambda: editor.log.read_text().count("linted") > before)
    editor.request("textDocument/documentSymbol", {"textDocument": {"uri": meter.as_uri()}})
    editor.wait(lambda: editor.diagnostics(meter) is not None)
    own = [each for each in editor.diagnostics(meter) or [] if each.get("source") == "trainlint"]
    return [each["message"] for each in own]


try:
    editor.open(libtorch / "c10/macros/Export.h")
    editor.open(meter)
    editor.wait(lambda: "linted" in editor.log.read_text())
    includes, body = editor.texts[meter].split("\n", 1)
    body += """
template <typename Step> struct Loop { Step step; void run() { for (int i : {1, 2}) step(i); } };
void fit(Meter& meter, at::Tensor loss) {
  auto step = [&](auto i) { if (i % 2 == 0) meter.add(loss * read<float>(loss)); };
  Loop<decltype(step)>{step}.run();
}
"""
    tokens = re.findall(r"\w+|\s+|.", body)
    generator = random.Random(1)
    for _ in range(60):
        at = generator.randrange(len(tokens))
        rest = generator.choice([[], tokens[at + 1 :], tokens[at + 4 :], tokens[at - 3 :]])
        type_in(includes + "\n" + "".join(tokens[:at] + rest))

    # Only clangd sees the call of cpu(), so its parse must not be used.
    for number in range(3):
        messages = type_in(f"{meter.read_text()}// {number}\n")
        assert not any(each.startswith("'cpu'") for each in messages), messages
    assert [each.split()[0] for each in messages] == ["'item'"], messages
    assert editor.quit() == 0
    log = editor.log.read_text()
    assert "with the plugin" in log and "crashed" not in log
    assert not re.search(r"linted .*Export\.h", log), "LibTorch's own headers are no project"
finally:
    editor.server.kill()
    print(editor.log.read_text())
    shutil.rmtree(scratch, ignore_errors=True)
