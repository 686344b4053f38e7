"""Edits Inputs/project through trainlint-clangd, from an empty cache and with no database.

Usage: session.py CLANGD plugin|relay
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from editor import Editor, Json, offset, position

clangd, route = sys.argv[1:]
# Under the build folder, clangd would find trainlint's own database.
scratch = Path(tempfile.mkdtemp()).resolve()
root = shutil.copytree(Path(__file__).parent / "Inputs/project", scratch / "my prøject")
train, meter, header = root / "src/train.cpp", root / "src/meter.cpp", root / "include/meter.h"
os.environ["TRAINLINT_CACHE_DIR"] = str(scratch / "cache")
options = [f"--clangd={clangd}", "--log=error", "--background-index=false"]
editor = Editor(["trainlint-clangd", *options], root, scratch / "log")


def findings(path: Path) -> list[Json]:
    return [each for each in editor.diagnostics(path) or [] if each.get("source") == "trainlint"]


def marked(path: Path, finding: Json) -> str:
    text, place = editor.texts[path], finding["range"]
    return text[offset(text, place["start"]) : offset(text, place["end"])]


def expect(path: Path, *words: str) -> None:
    """Waits until trainlint marks exactly these words."""
    editor.wait(
        lambda: (
            editor.diagnostics(path) is not None
            and sorted(marked(path, each) for each in findings(path)) == sorted(words)
        )
    )


def finding_on(path: Path, word: str) -> Json:
    return next(each for each in findings(path) if marked(path, each) == word)


def lints() -> list[str]:
    return re.findall(r"trainlint: linted .*", editor.log.read_text())


def edit_and_lint(path: Path, old: str, new: str) -> str:
    """Returns the log's line on the analysis that follows the edit."""
    before = len(lints())
    editor.replace(path, old, new)
    editor.wait(lambda: len(lints()) > before)
    return lints()[-1]


def at(path: Path, word: str) -> Json:
    text = editor.texts[path]
    return {"textDocument": {"uri": path.as_uri()}, "position": position(text, text.index(word))}


def cross_file_findings_appear_without_typing() -> None:
    editor.open(train)
    expect(train, "add", "peak")
    assert ("with the plugin" in editor.log.read_text()) == (route == "plugin")
    finding = finding_on(train, "add")
    assert (finding["code"], finding["severity"]) == ("sync-in-step", 2), finding
    assert finding["message"].startswith("in meter.cpp:4: ") and "\nhelp: " in finding["message"]
    places = [note["location"] for note in finding["relatedInformation"]]
    lines = [(place["uri"], place["range"]["start"]["line"]) for place in places]
    assert lines == [(meter.as_uri(), 3), (train.as_uri(), 9)], lines


def clangd_gets_the_inferred_flags() -> None:
    assert (
        editor.request("textDocument/definition", at(train, "Meter"))[0]["uri"] == header.as_uri()
    )
    assert "Optimizer" in json.dumps(editor.request("textDocument/hover", at(train, "zero_grad")))


def findings_follow_the_unsaved_buffer() -> None:
    editor.replace(train, "meter.add(loss);", "/* gone */")
    expect(train, "peak")
    editor.replace(train, "// more", "/* é🔥 */ loss.item<float>();")
    expect(train, "peak", "item")
    editor.replace(train, "/* gone */", "meter.add(loss);")
    expect(train, "add", "peak", "item")
    assert "// more" in train.read_text()


def the_plugin_spares_the_second_parse() -> None:
    # The two parsers must have met on one text before clangd's is trusted.
    for attempt in range(10):
        editor.request("textDocument/hover", at(train, "zero_grad"))
        line = edit_and_lint(train, "Meter meter;", f"Meter meter; int unused{attempt};")
        if route == "relay" or "0 parsed, 1 from clangd" in line:
            break
    assert ("0 parsed, 1 from clangd" in line) == (route == "plugin"), line
    expect(train, "add", "peak", "item")


def a_new_instance_of_a_headers_template_is_read() -> None:
    editor.replace(train, "meter.peak(loss);", "read<int>(loss);")
    expect(train, "add", "read", "item")
    editor.replace(train, "read<int>(loss);", "meter.peak(loss);")
    expect(train, "add", "peak", "item")


def a_quick_fix_silences_a_finding() -> None:
    place = finding_on(train, "item")["range"]
    request = {"textDocument": {"uri": train.as_uri()}, "range": place}
    actions = editor.request("textDocument/codeAction", request | {"context": {"diagnostics": []}})
    action = next(each for each in actions if each["title"].startswith("Silence sync-in-step"))
    (edit,) = action["edit"]["changes"][train.as_uri()]
    editor.change(train, edit["newText"], edit["range"])
    assert "\n    // NOLINTNEXTLINE(trainlint-sync-in-step)\n    /* é" in editor.texts[train]
    expect(train, "add", "peak")


def half_typed_code_keeps_both_kinds_of_diagnostics() -> None:
    whole = editor.texts[train]
    for end in range(whole.index("int main"), len(whole), 7):
        editor.change(train, whole[:end])
    editor.change(train, whole.replace("meter.peak(loss);", "meter.peak(loss); auto x = mete;"))
    editor.wait(lambda: any(each["severity"] == 1 for each in editor.diagnostics(train) or []))
    expect(train, "add", "peak")
    editor.change(train, whole)


def callees_and_headers_show_the_findings_of_a_loop_elsewhere() -> None:
    editor.open(meter)
    editor.open(header)
    expect(meter, "item")
    expect(header, "item")
    assert findings(meter)[0]["relatedInformation"][-1]["location"]["uri"] == train.as_uri()
    editor.replace(train, "meter.add(loss);", "/* gone */")
    expect(meter)
    editor.replace(train, "/* gone */", "meter.add(loss);")
    expect(meter, "item")
    editor.replace(header, "loss.item<double>()", "1.0")
    expect(header)
    expect(train, "add")
    editor.close(header)
    expect(train, "add", "peak")
    editor.close(meter)


def the_command_line_agrees() -> None:
    editor.save(train)
    run = subprocess.run(["trainlint", "--format=json", train], capture_output=True, check=False)
    messages = [
        f"in {Path(each['file']).name}:{each['line']}: {each['message']}"
        for each in json.loads(run.stdout)["findings"]
    ]
    assert sorted(messages) == sorted(each["message"].split("\n")[0] for each in findings(train))


def configure(text: str) -> None:
    path = root / ".trainlint.yaml"
    path.write_text(text)
    editor.notify(
        "workspace/didChangeWatchedFiles", {"changes": [{"uri": path.as_uri(), "type": 2}]}
    )


def the_configuration_applies_and_its_faults_show() -> None:
    (call,) = (each for each in editor.server_calls if each.get("id") == "trainlint/watch")
    (watcher,) = call["params"]["registrations"][0]["registerOptions"]["watchers"]
    watched = set(re.split("[{,}]", watcher["globPattern"]))
    assert {".trainlint.yaml", ".trainlint.yml", "*.cpp", "*.inl", "*.cmake"} <= watched
    configure("select: [sync-in-stepp]\n")
    editor.wait(lambda: [each["code"] for each in findings(train)] == ["not-analyzed"])
    assert "did you mean 'sync-in-step'" in findings(train)[0]["message"]
    configure("select: [sync-in-step]\nlevels: {sync-in-step: error}\n")
    editor.wait(lambda: [each["severity"] for each in findings(train)] == [1, 1])


try:
    for step in (
        cross_file_findings_appear_without_typing,
        clangd_gets_the_inferred_flags,
        findings_follow_the_unsaved_buffer,
        the_plugin_spares_the_second_parse,
        a_new_instance_of_a_headers_template_is_read,
        a_quick_fix_silences_a_finding,
        half_typed_code_keeps_both_kinds_of_diagnostics,
        callees_and_headers_show_the_findings_of_a_loop_elsewhere,
        the_command_line_agrees,
        the_configuration_applies_and_its_faults_show,
    ):
        print(step.__name__, flush=True)
        step()
    assert editor.quit() == 0
    assert "crashed" not in editor.log.read_text()
finally:
    editor.server.kill()
    print(editor.log.read_text())
    shutil.rmtree(scratch, ignore_errors=True)
