"""A hub is a router with no follower, whatever is asked of its home."""

from datetime import timedelta

import pytest

from sayso import SaysoError
from tests.support import carry, files_holding, held

SECRET = "correct-horse-battery"


def serve_once(node, **options):
    with node.serving(**options):
        return node


@pytest.fixture
def ann(make_node):
    return make_node("ann")


@pytest.fixture
def hub(make_node):
    return serve_once(make_node("hub"), router_only=True)


def test_it_judges_nothing_and_says_so(ann, hub):
    ann.claim("db", "port", 1)
    carry(ann, hub)
    before = hub.log(all=True)
    for act in (
        *(hub.beliefs, hub.pending, hub.digest, hub.rebuild, hub.watch),
        lambda: hub.recall("db"),
        lambda: hub.claim("db", "port", 2),
        lambda: hub.trust("ann"),
    ):
        with pytest.raises(SaysoError, match="without --router-only") as caught:
            act()
        assert caught.value.code == "hub"
    assert hub.log(all=True) == before


@pytest.mark.slow
def test_a_node_that_becomes_one_keeps_no_text_from_an_erasure_and_can_turn_back(ann, make_node):
    node = make_node("node")
    node.trust(ann.id)
    node.grace(period=timedelta())
    secret = ann.claim("db", "password", SECRET).proposal
    ann.claim("db", "port", 1)
    carry(ann, node)
    serve_once(node, router_only=True)
    ann.erase(secret)
    carry(ann, node)
    assert files_holding(node.home, SECRET) == []
    assert held(serve_once(node)) == [("db", "port", 1)]


@pytest.mark.slow
@pytest.mark.parametrize("by", ["observation", "proposal", "source"])
def test_its_operator_can_erase_a_claim_whole(ann, hub, by):
    claimed = ann.claim("db", "password", SECRET, source="the wiki")
    ann.claim("db", "port", 1)
    carry(ann, hub)
    if by == "source":
        erased = hub.erase_matching("the wiki")
    else:
        erased = hub.erase(getattr(claimed, by), local=True)
    assert sorted(erased.erased_here) == sorted([claimed.observation, claimed.proposal])
    assert files_holding(hub.home, SECRET) == []


@pytest.mark.slow
def test_it_keeps_its_mail_its_blocks_and_its_policy(ann, make_node, tmp_path):
    node = make_node("node")
    node.block(f"spam@{ann.id}")
    (file := tmp_path / "policy.toml").write_text(
        f'[subject.a]\nnote = "{SECRET}"\n[subject.b]\nnote = "stays"'
    )
    node.policy_import(file)
    carry(serve_once(node, router_only=True), ann)
    ann.send("node", "Hello")
    ann.acting_as("spam").send("node", "Buy")
    carry(ann, node)
    assert [each.text for each in node.inbox().messages] == ["Hello"]
    assert len(node.ack(all=True).acknowledged) == 1
    node.erase_matching(SECRET)
    assert files_holding(node.home, SECRET) == []
    assert [each.note for each in serve_once(node).ontology_show().subjects] == ["stays"]
