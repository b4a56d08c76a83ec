"""Which operations are tools."""

import re
from pathlib import Path

from sayso.interfaces.mcp.tools import tools
from sayso.operations import OPERATIONS


def test_there_are_at_most_twenty_tools_because_each_takes_room_in_every_prompt():
    assert len(tools()) <= 20


def test_the_manual_lists_every_tool():
    page = (Path(__file__).parents[4] / "docs" / "agents.md").read_text(encoding="utf-8")
    table = page.partition("| For | Tools |")[2].partition("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(tools())


def test_a_tool_that_takes_a_budget_answers_with_the_text_that_fits_it():
    for tool in (each.tool for each in OPERATIONS.values() if each.tool):
        assert ("budget" in tool.parameters.split()) == (tool.answer in ("text", "recall"))
