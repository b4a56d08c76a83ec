import json

import pytest

from sayso.interfaces.mcp.answers import MOST_CHARACTERS, format_result
from sayso.interfaces.mcp.tools import offered
from tests.support import carry, context_of

LARGE = {
    "text": "x " * 25_000,
    "hidden characters": "\U000e0041" * 12_000,
    "list": list(range(10_000)),
    "object": {f"k{number}": number for number in range(5000)},
    "long key": {"k " * 25_000: 1},
    "bushy": {f"a{i}": {f"b{j}": "c " * 15 for j in range(39)} for i in range(39)},
}


@pytest.mark.parametrize("value", LARGE.values(), ids=LARGE)
def test_a_large_value_is_cut_and_hides_no_other_belief(make_node, value):
    node = make_node("ada")
    node.claim("a", "p", value)
    node.claim("b", "p", "small")
    text = format_result(node.beliefs())
    frame, line = text.splitlines()
    assert len(text) <= MOST_CHARACTERS and line.isprintable()
    assert "cut to fit" in frame and "[cut: " in line
    assert [each["value"] == "small" for each in json.loads(line)["beliefs"]] == [False, True]


def test_a_full_inbox_gives_its_first_messages_whole(make_node):
    node = make_node("ada")
    texts = [f"{number} " * 2000 for number in range(8)]
    for text in texts:
        node.send("self", text)
    *shown, mark = json.loads(format_result(node.inbox(), whole_texts=True).splitlines()[1])[
        "messages"
    ]
    assert ([each["text"] for each in shown], mark) == (texts[:2], "[cut: 6 more]")


def test_a_recall_that_gives_nothing_says_why(make_node):
    node, stranger, recall = make_node("ada"), make_node("bob"), offered()["recall"]
    assert "sayso model install" in recall.call(context_of(node), {"query": "db"})
    assert recall.call(context_of(node), {"query": "db"}) == "No belief matches."
    stranger.claim("db", "port", 1)
    carry(stranger, node)
    assert "1 claim" in recall.call(context_of(node), {"query": "db"})
    node.trust("bob")
    assert "raise the budget" in recall.call(context_of(node), {"query": "db", "budget": 1})
