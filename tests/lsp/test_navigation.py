import pytest
from conftest import both_endings, covered

HERE, IMPORTED = "harbour.yaml", "registry.yaml"

# Where the cursor is, and the file and the text that it leads to.
DEFINITIONS = {
    "an imported operation": ('registry.get‸-ship\n          with: {', IMPORTED, "get-ship, method"),
    "an imported parameter": ('i‸mo: "{{vessel}}"', IMPORTED, "imo, in: path"),
    "an imported output": ("$.the-ship.be‸rth", IMPORTED, "berth, type: string"),
    "an import": ("import: sh‸ips", IMPORTED, "namespace: ships"),
    "an import's file": ("lib/reg‸istry.yaml", IMPORTED, "naftiko: "),
    "a function": ("ref: desk.fi‸nd", HERE, "find"),
    "a function's input": ("{{num‸ber}}", HERE, "number, type"),
    "an input after wide characters": ("{{ves‸sel}}", HERE, "vessel, type"),
    "an input from after wide characters": ("{{gree‸ting}}", HERE, "greeting, type"),
    "a step in a path": ("$.the-‸ship.berth", HERE, "the-ship"),
    "a step in a condition": ("the_‸ship.title", HERE, "the-ship"),
    "a step in a mapping": ("$.pl‸ace.depth", HERE, "place"),
    "an item": ("{{cr‸ane.reach}}", HERE, "crane"),
    "a bind": ("{{env.PORT‸_TOKEN}}", HERE, "PORT_TOKEN: HARBOUR_TOKEN"),
    "a schema": ("returns: Be‸rth", HERE, "Berth:"),
    "a prompt's argument": ("{{call‸sign}}", HERE, "callsign}]"),
}  # fmt: skip


@pytest.mark.parametrize("case", DEFINITIONS)
async def test_definition(harbour, case):
    place, file, start = DEFINITIONS[case]
    name, text = await harbour.edit(place).definition()
    assert name == file and text.startswith(start)


@both_endings
async def test_a_name_leads_where_the_resolver_took_it(harbour):
    harbour.edit("- name: place", "- name: greeting").edit("items: place.cranes", "items: greeting.cranes")
    assert await harbour.edit("é {{gree‸ting}}").definition() == (HERE, "greeting, type: string}")
    assert await harbour.edit("{{crane.reach}}", "{{gree‸ting.depth}}").definition() == (HERE, "greeting")
    harbour.edit("{{greeting.depth}}", "{{tools.gree‸ting}}")
    assert await harbour.definition() == (HERE, "greeting, type: string}")


async def test_text_that_looks_like_a_name_leads_nowhere(harbour):
    harbour.edit("🚢é {{greeting}}", "gree‸ting {{greeting}}")
    assert await harbour.definition() is None and await harbour.hover() is None
    assert await harbour.edit('imo: "{{vessel}}"', "imo: im‸o").definition() is None


@both_endings
async def test_hover_on_a_key_gives_its_help(harbour):
    hover = await harbour.edit('🏗", descr‸iption').hover()
    assert (hover.contents.value, covered(harbour.text, hover.range)) == ("What it does.", "description")
    assert "not in the official language" in (await harbour.edit("retu‸rns:").hover()).contents.value


async def test_hover_on_a_call_gives_its_signature(harbour):
    hover = await harbour.edit("regi‸stry.get-ship\n          with: {").hover()
    assert covered(harbour.text, hover.range) == "registry.get-ship"
    assert hover.contents.kind == "plaintext"
    assert hover.contents.value == (
        "operation registry.get-ship: GET /ships/{imo}\n\n🚢 Één schip\n\n"
        "Parameters:\n  imo: required, in path\n  lang: in query\n\nMembers:\n  title: string\n  berth: string"
    )


async def test_hover_on_names(harbour):
    for place, text in {
        "{{ves‸sel}}": "input vessel: string\n\n🔢 Which ship",
        "$.place.de‸pth": "member depth: number\n\nIn metres",
        "{{env.PORT‸_TOKEN}}": "bind env.PORT_TOKEN: HARBOUR_TOKEN in the environment",
        "{{cr‸ane.reach}}": "item crane: each of place.cranes\n\nMembers:\n  reach: number",
    }.items():
        assert (await harbour.edit(place).hover()).contents.value == text


async def test_it_works_beside_a_half_written_line(harbour):
    harbour.edit("label: Desk", 'label: "Des').edit("$.the-‸ship.berth")
    assert await harbour.definition() == (HERE, "the-ship")


async def test_every_request_is_answered_while_a_file_is_typed(harbour):
    whole = harbour.text
    for length in [*range(0, len(whole), 23), len(whole)]:
        harbour.write(whole[:length].removesuffix("\r") + "‸")
        await harbour.completions()
        await harbour.hover()
        # This fails for a range that is outside the text.
        marked = await harbour.marked() if await harbour.diagnostics() else []
    assert marked == []
