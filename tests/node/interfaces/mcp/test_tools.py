"""Which operations are tools, and how they are described."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from sayso import SaysoError
from sayso.interfaces.mcp import DAILY_TOOLS
from sayso.interfaces.mcp.tools import instructions, offered
from sayso.operations import OPERATIONS
from tests.support import context_of


def test_there_are_at_most_twenty_tools_because_each_takes_room_in_every_prompt():
    assert len(offered()) <= 20


def test_the_manual_lists_every_tool():
    page = (Path(__file__).parents[4] / "docs" / "agents" / "mcp.md").read_text(encoding="utf-8")
    table = page.partition("| For | Daily | The rest |")[2].partition("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(offered())
    daily = " ".join(row.split("|")[2] for row in table.strip().splitlines())
    assert sorted(re.findall(r"`(\w+)`", daily)) == sorted(offered("daily")) == sorted(DAILY_TOOLS)


def test_a_tool_that_takes_a_budget_answers_with_the_text_that_fits_it():
    for tool in (each.tool for each in OPERATIONS.values() if each.tool):
        assert ("budget" in tool.parameters.split()) == (tool.answer in ("text", "recall"))


def test_the_daily_tools_name_no_other():
    daily = offered("daily")
    text = instructions(daily) + json.dumps([each.described for each in daily.values()])
    ordinary_words = {"who", "why", "beliefs"}
    for name in offered().keys() - daily.keys():
        assert (f"`{name}`" if name in ordinary_words else name) not in text
    assert "boot" in instructions(offered())


def test_every_schema_is_sound_and_every_parameter_names_a_type():
    for tool in offered().values():
        schema = tool.described["inputSchema"]
        jsonschema.Draft202012Validator.check_schema(schema)
        for each in schema["properties"].values():
            assert all("type" in kind for kind in each.get("anyOf", [each])), each


def test_null_and_geminis_parameter_are_accepted_and_a_mistyped_one_is_not(make_node):
    node, note = make_node("ada"), offered()["note"]
    note.call(context_of(node), {"text": "kept", "about": None, "wait_for_previous": True})
    with pytest.raises(SaysoError, match="no parameter 'abuot': this takes text, about"):
        note.call(context_of(node), {"text": "refused", "abuot": "x", "wait_for_previous": True})
    assert [each.value for each in node.beliefs().beliefs] == ["kept"]
