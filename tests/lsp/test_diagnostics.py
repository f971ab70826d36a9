import json
import os
from pathlib import Path

import pytest
import yaml
from conftest import Document, both_endings, covered, printed
from lsprotocol import types

SLIP = ("ref: desk.find", "ref: desk.fnid")


@both_endings
async def test_unsaved_text_is_checked_and_marked_after_wide_characters(harbour):
    assert await harbour.marked() == []
    harbour.edit("berth: $.the-ship.berth", "berth: $.the-shpi.berth")
    assert await harbour.marked() == [("unknown-step", "$.the-shpi.berth")]
    (found,) = await harbour.diagnostics()
    assert found.severity == types.DiagnosticSeverity.Error
    assert found.message == "no earlier step is named `the-shpi`\nhelp: did you mean `the-ship`?"
    harbour.edit("the-shpi", "the-ship")
    assert await harbour.marked() == []


async def test_a_byte_order_mark_moves_nothing(harbour):
    harbour.edit("naftiko: 1.0.0-alpha2", "\ufeffnaftiko: 1.0.0-alpah2")
    assert await harbour.marked() == [("unknown-version", "1.0.0-alpah2")]


HALF_WRITTEN = {
    "an open quote": ("description: Where a ship lies", 'description: "Where a sh', "yaml-syntax"),
    "an open template": ('imo: "{{vessel}}"', 'imo: "{{vess', "yaml-syntax"),
    "a key with no colon": ("      port: 8000", "      port: 8000\n      addr", "yaml-syntax"),
    "a first key with no colon": ("        - name: berth-of", "        - lab\n          name: berth-of", "yaml-syntax"),
    "an open brace": ("{name: greeting, type: string}", "{name: greeting, ty", "yaml-syntax"),
    "a template with no quotes": ('imo: "{{vessel}}"', "imo: {{vessel}}", "unquoted-template"),
    "a key twice": ("      port: 8000", "      port: 8000\n      port: 8001", "duplicate-key"),
    "a tab": ("      port: 8000", "      port: 8000\n\taddress: localhost", "yaml-syntax"),
}


@pytest.mark.parametrize("case", HALF_WRITTEN)
async def test_a_half_written_line_hides_no_other_mistake_and_adds_none(harbour, case):
    old, new, code = HALF_WRITTEN[case]
    marked = await harbour.edit(*SLIP).edit(old, new).marked()
    assert sorted(code for code, _ in marked) == sorted([code, "unknown-operation"])
    assert ("unknown-operation", "desk.fnid") in marked


@both_endings
async def test_several_lines_may_be_half_written(harbour):
    harbour.edit(*SLIP).edit("label: Desk", 'label: "Des').edit("      port: 8000", "      port: 8000\n      addr")
    harbour.edit("{name: greeting, type: string}", "{name: greeting, ty")
    assert await harbour.marked() == [
        ("yaml-syntax", 'label: "Des'),
        ("yaml-syntax", "addr"),
        ("unknown-operation", "desk.fnid"),
        ("yaml-syntax", "{name: greeting, ty"),
    ]


async def test_an_unsaved_edit_of_an_import_reaches_its_importer(editor, harbour):
    library = editor.open("lib/registry.yaml").edit("name: get-ship", "name: fetch")
    assert await harbour.marked() == [("unknown-operation", "registry.get-ship")] * 2
    assert await library.marked() == []
    library.close()
    assert await harbour.marked() == []


async def test_a_mistake_in_a_closed_import_is_marked_there_and_at_the_import(editor, harbour):
    assert await harbour.marked() == []
    (registration,) = editor.client.registered
    assert registration.method == "workspace/didChangeWatchedFiles"
    path = editor.folder / "lib/registry.yaml"
    text = path.read_bytes().decode().replace("method: GET", "method: GOT")
    path.write_bytes(text.encode())
    change = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))
    assert await harbour.marked() == [("invalid-value", "registry.yaml")]
    assert [covered(text, found.range) for found in await harbour.diagnostics(path.as_uri())] == ["GOT"]
    harbour.close()
    assert not await harbour.diagnostics() and not await harbour.diagnostics(path.as_uri())


async def test_a_library_alone_may_lean_on_its_importer(editor):
    text = "ikanos: 1.0.0-beta4\nexposes:\n  - {type: mcp, port: 1, tools: {a: {call: port.get-berth, lable: A}}}\n"
    assert await editor.open("lib/tools.yaml", text).marked() == [("unknown-key", "lable")]


async def test_a_text_with_no_file_is_checked(editor):
    document = Document(editor, "untitled:Untitled-1", "naftiko: 1.0.0-alpha2\ncapabilty: {}\n")
    assert await document.marked() == [("not-a-capability", "capabilty")]


async def test_json_is_checked(editor, harbour):
    text = json.dumps(yaml.safe_load(harbour.text.replace(*SLIP)), indent=2, ensure_ascii=False)
    assert await editor.open("harbour.json", text).marked() == [("unknown-operation", '"desk.fnid"')]


async def test_a_pipe_is_not_read(editor, harbour):
    os.mkfifo(editor.folder / "pipe.yaml")
    assert await harbour.edit("lib/registry.yaml", "pipe.yaml").marked() == [("unreadable-file", "pipe.yaml")]


@pytest.mark.parametrize("flags", [["--stdio", "--strict", "--allow", "unknown-operation"]])
async def test_strict_and_allow(harbour):
    marked = await harbour.edit(*SLIP).marked()
    assert ("not-official", "returns") in marked and "unknown-operation" not in dict(marked)


OTHER_FILES = {
    "compose.yaml": "services:\n  naftiko:\n    image: a\n    image: b\n",
    "values.yaml": "naftiko:\n  replicas: {{ .Values.count }}\n",
    "swagger.yaml": "swagger: '2.0'\nconsumes: [application/json]\n",
    "map.yaml": "kind: ConfigMap\ndata:\n  a.yaml: |\n    naftiko: 1.0.0-alpha2\n    capability:\n      exposes: []\n",
    "harbour.test.yaml": "cases:\n  - name: 'open\n",
    "package.json": '{"dependencies": {"naftiko": "1.0.0"}}\n',
    "empty.yaml": "",
}


async def test_other_files_are_left_alone(editor):
    for name, text in OTHER_FILES.items():
        other = editor.open(name, text).write("‸" + text)
        assert await other.diagnostics() is None, name
        assert await other.completions() == {} and await other.hover() is None, name


async def test_a_file_that_a_capability_only_serves_is_left_alone(editor, harbour):
    sample = editor.open("sample.yaml", 'a: "open\n').write("‸")
    harbour.edit('template: [{role: user, content: "Hail {{callsign}}"}]', "location: sample.yaml")
    assert await harbour.marked() == []
    assert await sample.write('‸\na: "open').diagnostics() is None and await sample.completions() == {}


async def test_it_reports_what_validate_does(editor):
    compared = 0
    for path in sorted((Path(__file__).parent.parent / "diagnostics").glob("*.yaml")):
        text = path.read_bytes().decode(errors="replace")
        if not text.isascii() or "\nnaftiko: 1." not in "\n" + text or "\ncapability:" not in text:
            continue
        own = [
            found
            for found in printed("validate", "--format", "json", path)["diagnostics"]
            if found["file"] == str(path)
        ]
        document = Document(editor, path.as_uri(), text)
        shown = {
            (it.code, it.range.start.line + 1, it.range.start.character + 1) for it in await document.diagnostics()
        }
        expected = {(it["code"], it["line"], it["column"]) for it in own}
        # `validate` stops at a mistake in the YAML itself, and names a mistake in an import only where it stands.
        if syntax := {"yaml-syntax", "duplicate-key", "unquoted-template"} & {it["code"] for it in own}:
            assert syntax <= {code for code, *_ in shown}, path.name
        else:
            assert expected <= shown if "import:" in text else expected == shown, path.name
        document.close()
        compared += 1
    assert compared > 40


FIXES = {
    "a key": ("description: Where", "descripton: Where"),
    "a required key": ("- name: get-berth", "- nmae: get-berth"),
    "a word": ("type: forEach", "type: forEch"),
    "an operation": ("''\n              call: port.get-berth", "''\n              call: port.get-breth"),
    "a namespace": ("ref: desk.find", "ref: dsek.find"),
    "a missing namespace": ("''\n              call: port.get-berth", "''\n              call: get-berth"),
    "a parameter": ('{{greeting}}", berth:', '{{greeting}}", breth:'),
    "an input": ("é {{greeting}}", "é {{greetnig}}"),
    "a step": ("$.the-ship.berth", "$.the-shpi.berth"),
    "a name in a condition": ("the_ship.title", "the_shpi.title"),
    "a bind": ("env.PORT_TOKEN", "env.PORT_TOKNE"),
    "an import": ("import: ships", "import: shisp"),
    "quotes": ('imo: "{{vessel}}"', "imo: {{vessel}}"),
}


@pytest.mark.parametrize("case", FIXES)
async def test_a_quick_fix_undoes_a_slip(harbour, case):
    right, wrong = FIXES[case]
    before = harbour.text
    (fix,) = await harbour.edit(right, wrong + "‸").fixes()
    assert fix.kind == types.CodeActionKind.QuickFix
    harbour.apply(fix.edit.changes[harbour.uri])
    assert harbour.text == before
    assert await harbour.marked() == []


@both_endings
async def test_a_quick_fix_changes_names_and_not_text(harbour):
    harbour.edit('"🚢é {{greeting}}"', '{a: [1, "greetnig 🚢 {{greetnig}}‸"]}')
    harbour.apply((await harbour.fixes())[0].edit.changes[harbour.uri])
    assert '{a: [1, "greetnig 🚢 {{greeting}}"]}' in harbour.line()
    harbour.edit("the_ship.title != ''", "the_shpi.title != 'the_shpi'‸")
    harbour.apply((await harbour.fixes())[0].edit.changes[harbour.uri])
    assert harbour.line() == "onlyIf: the_ship.title != 'the_shpi'"
