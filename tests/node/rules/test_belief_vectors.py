import json
import random
from pathlib import Path

import pytest

import sayso_spec
from sayso_router.wire.emission import Item
from tests.support import packet_of

VECTORS = json.loads((Path(sayso_spec.__file__).parent / "vectors" / "beliefs.json").read_text())
FIELDS = ("area", "subject", "predicate", "status", "value")


def canonical(value):
    return json.dumps(value, sort_keys=True)


@pytest.mark.parametrize("shuffled", [False, True], ids=["in order", "shuffled, trusted last"])
@pytest.mark.parametrize("history", VECTORS["histories"], ids=lambda each: each["name"])
def test_the_node_agrees_with_the_spec(history, shuffled, make_node, clock, tmp_path):
    clock.now = VECTORS["now"]
    node = make_node("reader", clock)
    items = [
        Item(bytes.fromhex(each["envelope"]), each["body"] and bytes.fromhex(each["body"]))
        for each in history["items"]
    ]
    if shuffled:
        for item in random.Random(0).sample(items, len(items)):
            node.unpack(packet_of(tmp_path / "packet", [item]))
    for entry in history["trust"]:
        who = f"{entry['actor']}@{entry['node']}" if "actor" in entry else entry["node"]
        terms = {name: entry[name] for name in ("weight", "voice", "each_actor") if name in entry}
        (node.block if entry.get("block") else node.trust)(who, areas=[entry["area"]], **terms)
    assert node.unpack(packet_of(tmp_path / "packet", items)).refused == 0

    found = [
        ([getattr(b, name) for name in FIELDS], sorted(canonical(d.value) for d in b.dissent))
        for b in node.beliefs(all=True).beliefs
    ]
    expected = [
        ([b[name] for name in FIELDS], sorted(map(canonical, b["dissent"])))
        for b in history["beliefs"]
    ]
    assert sorted(map(canonical, found)) == sorted(map(canonical, expected))
    assert verdicts(node) == {v["proposal"]: (v["verdict"], v["rule"]) for v in history["verdicts"]}
    assert node.digest().digest == node.rebuild().digest == history["digest"]


def verdicts(node):
    proposals = node.log(kind="proposal", all=True).emissions
    stated = (each.content["statement"] for each in proposals if each.content)
    return {
        ground.proposal: (ground.verdict, ground.rule)
        for key in {(each["subject"], each["predicate"]) for each in stated}
        for ground in node.why(*key, all=True).proposals
        if ground.verdict
    }
