import pytest
from conftest import both_endings, printed

IMO = 'imo: "{{vessel}}"'
CONDITION = "onlyIf: the_ship.title != ''"
LAST_STEP = "          mappings:"
BINDS = ["PORT_TOKEN", "env.PORT_TOKEN"]
INPUTS = ["vessel", "greeting"]
OPERATIONS = ["registry.get-ship", "port.get-berth"]

# What is replaced, what is typed, and all that is then offered.
OFFERS = {
    "a tool's call": ("ref: desk.find", "call: ‸", OPERATIONS),
    "a step's call": (LAST_STEP, "            - name: more\n              call: po‸\n" + LAST_STEP, [*OPERATIONS, "desk.find"]),
    "a ref": ("ref: desk.find", "ref: de‸", ["desk.find"]),
    "a schema": ("returns: Berth", "returns: ‸", ["Berth"]),
    "a word": ("method: GET", "method: ‸", ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]),
    "a flag": ("{name: note, in: query}", "{name: note, required: ‸}", ["true", "false"]),
    "the first key of with": (IMO, "‸", ["imo", "lang"]),
    "a further key of with": (IMO, IMO + "\n                l‸", ["lang"]),
    "with, in braces that are open": ('with: {imo: "{{number}}"}', "with: {imo: 1, ‸", ["lang"]),
    "with, for a function": ("ref: desk.find", "ref: desk.find\n          with:\n            ‸", ["number"]),
    "a template in the first step": (IMO, 'imo: "{{‸}}"', INPUTS + BINDS),
    "a template that is open": ("🚢é {{greeting}}", "🚢é {{‸", ["the-ship", *INPUTS, *BINDS]),
    "a template with no quotes": (IMO, "imo: {{‸", INPUTS + BINDS),
    "a template in a loop": ("{{crane.reach}}", "{{‸}}", ["the-ship", "place", "crane", *INPUTS, *BINDS]),
    "a template in a credential": ("{{env.PORT_TOKEN}}", "{{‸}}", BINDS),
    "a template in an operation": ("{name: note, in: query}", '{name: note, value: "{{‸}}"}', ["berth", "page[size]", "note", *BINDS]),
    "a template in a prompt": ("{{callsign}}", "{{‸}}", ["callsign"]),
    "a message, which may show no bind": (LAST_STEP, '            - {name: f, type: fail, message: "{{‸}}"}\n' + LAST_STEP, ["the-ship", "place", "each", *INPUTS]),
    "a claim": (IMO, 'imo: "{{auth.‸}}"', ["auth.claims"]),
    "an input by its prefix": (IMO, "imo: tools.‸", ["tools.vessel", "tools.greeting"]),
    "a path": ("$.the-ship.berth", "$.‸", ["$.the-ship", "$.vessel", "$.greeting"]),
    "the outputs of a step": ("$.the-ship.berth", "$.the-ship.‸", ["$.the-ship.title", "$.the-ship.berth"]),
    "what an operation returns": ("$.place.depth", "$.place.‸", ["$.place.depth", "$.place.cranes"]),
    "the members of an item": ("{{crane.reach}}", "{{crane.‸}}", ["crane.reach"]),
    "a condition": (CONDITION, "onlyIf: vessel != '🚢' && ‸", ["the_ship", *INPUTS, "outcome", "auth.claims"]),
    "an outcome's step": (CONDITION, "onlyIf: outcome.‸", ["outcome.the_ship"]),
    "an outcome": (CONDITION, "onlyIf: outcome.the_ship == '‸'", ["success", "not-found", "throttled", "unreachable", "failure"]),
    "a criterion": (CONDITION, "successCriteria:\n                - pl‸", ["the_ship", "place", *INPUTS, "outcome", "auth.claims"]),
    "a step that is not whole yet": (LAST_STEP, "            - type: choice\n              if: place.‸\n" + LAST_STEP, ["place.depth", "place.cranes"]),
    "prose": ("Where a ship lies", "Where a {{‸", []),
    "a comment": ("      port: 8000", "      port: 8000 # ‸", []),
}  # fmt: skip


@pytest.mark.parametrize("case", OFFERS)
async def test_what_is_offered(harbour, case):
    old, new, expected = OFFERS[case]
    assert list(await harbour.edit(old, new).completions()) == expected


# What is replaced, what is typed, the item that is taken, and the line that results.
EDITS = {
    "a key": ("      port: 8000", "      port: 8000\n      addr‸", "address", "address:"),
    "a key that has its colon": ("description: Where", "desc‸ription: Where", "label", "label: Where a ship lies"),
    "a key after wide characters": ('🏗", description', '🏗", ta‸, description', "tags", 'info: {label: "⚓ Hafen 🏗", tags: , description: Berths and ships}'),
    "a key that needs quotes": ('berth: "{{crane.reach}}"', "pa‸", "page[size]", '"page[size]":'),
    "a call": ("ref: desk.find", "call: reg‸istry.old", "port.get-berth", "call: port.get-berth"),
    "an open template": (IMO, 'imo: "🚢 {{ve‸"', "vessel", 'imo: "🚢 {{vessel}}"'),
    "a closed template": (IMO, 'imo: "🚢 {{ ve‸ | upper }}"', "vessel", 'imo: "🚢 {{ vessel | upper }}"'),
    "a whole argument": (IMO, "imo: ve‸", "vessel", IMO),
    "the start of a path": ("$.place.depth", "$.pl‸.depth", "$.each", "- {targetName: depth, value: $.each.depth}"),
    "a name after a minus": (CONDITION, "onlyIf: 1-ve‸", "vessel", "onlyIf: 1-vessel"),
}  # fmt: skip


@pytest.mark.parametrize("case", EDITS)
async def test_what_is_written(harbour, case):
    old, new, label, line = EDITS[case]
    assert await harbour.edit(old, new).accept(label) == line


@both_endings
async def test_keys_follow_the_type_and_the_place(harbour):
    step = await harbour.edit("as: crane", "as: crane\n              ‸").completions()
    assert {"limit", "concurrency", "onlyIf"} <= set(step) and not {"as", "items", "call", "until"} & set(step)
    assert "How many items may run at once" in step["concurrency"].documentation.value
    tool = await harbour.edit("ref: desk.find", "ref: desk.find\n          ‸").completions()
    assert {"hints", "label", "steps"} <= set(tool) and not {"uri", "method", "semantics", "display"} & set(tool)
    upstream = list(await harbour.edit("  aggregates:", "    - ‸\n  aggregates:").completions())
    assert upstream[0] == "namespace" and "import" in upstream
    imported = await harbour.edit("as: registry}", "as: registry, ‸}").completions()
    assert list(imported) == ["description"]


async def test_keys_are_spelt_as_the_version_does(editor):
    document = editor.open("new.yaml", "").write("ikanos: ‸")
    assert await document.accept("1.0.0-beta4") == "ikanos: 1.0.0-beta4"
    start = "ikanos: 1.0.0-beta4\ncapability:\n  exposes:\n    - type: mcp\n      tools:\n        "
    assert await document.write(start + "‸").completions() == {}
    keys = await document.write(start + "find:\n          ‸").completions()
    assert "display" in keys and not {"label", "name"} & set(keys)


async def test_every_key_in_the_schema_is_offered(editor):
    schema = printed("schema")
    document = editor.open("new.yaml", "")
    document.write("naftiko: 1.0.0-alpha2\nconsumes:\n  - resources:\n      - operations:\n          - ‸")
    offered = await document.completions()
    described = schema["$defs"]["Operation"]["properties"]
    assert set(offered) == set(described) - {"display", "title"}
    assert all(item.documentation.value.startswith(described[key]["description"]) for key, item in offered.items())


@both_endings
async def test_a_mistake_elsewhere_is_no_obstacle(harbour):
    harbour.edit("label: Desk", 'label: "Des').edit(IMO, 'imo: "{{‸')
    assert list(await harbour.completions()) == INPUTS + BINDS


async def test_a_library_sees_the_names_of_its_importer(editor, harbour):
    library = editor.open("lib/registry.yaml").edit("registry.harbour.test", "{{‸")
    assert list(await library.completions()) == BINDS


async def test_other_kinds_of_upstream(editor):
    document = editor.open("library.yaml")
    assert await document.marked() == []
    assert list(await document.edit("call: db.find", "call: ‸").completions()) == ["db.find", "books.get"]
    document.edit("call: \n", "call: books.get\n          with: {‸}\n")
    assert list(await document.completions()) == ["id"]
    assert list(await document.edit("{{words}}", "{{‸}}").completions()) == ["words"]
    keys = await document.edit("      procedures:", "      ‸\n      procedures:").completions()
    assert "pool" in keys and "baseUri" not in keys
