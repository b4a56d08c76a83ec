from datetime import timedelta

import pytest

from tests.node.features.refusals import code
from tests.support import carry, until


@pytest.fixture
def hub(make_node, clock):
    hub = make_node("hub", clock)
    with hub.serving(listen="127.0.0.1:0", router_only=True):
        yield hub


def test_a_ticket_gives_one_node_its_areas_until_it_expires(hub, make_node, clock):
    ann, bob = make_node("ann"), make_node("bob")
    ticket = hub.invite(read=["ops.*"], write=["none"]).ticket
    ann.join(ticket)
    [link] = hub.links().links
    assert (link.name, link.read, link.write) == ("ann", ["ops.*"], [])
    assert ann.links().links[0].uplink
    assert code(bob.join, ticket) == "ticket-used"
    hub.unlink("ann")
    assert code(ann.join, ticket) == "ticket-used"
    brief = hub.invite(ttl=timedelta(seconds=5)).ticket
    clock.advance(6)
    assert code(bob.join, brief) == "ticket-expired"


def test_link_set_changes_only_what_it_is_given(hub, make_node):
    make_node("ann").join(hub.invite(areas=["ops.*"]).ticket)
    hub.link_set("ann", rate=5)
    [link] = hub.link_set("ann", write="hr.*").links
    assert (link.read, link.write, link.rate) == (["ops.*"], ["hr.*"], 5)
    assert code(hub.link_set, "ann", read=["Ops!"]) == "bad-pattern"
    assert code(hub.link_set, "ann", read=["*"], rate=-1) == "bad-quota"
    assert code(hub.link_set, "ann", endpoints=["0.0.0.0:1"]) == "bad-endpoint"
    assert code(hub.link_set, "self", read=["*"]) == "not-linked"
    assert hub.links().links[0].read == ["ops.*"]


def test_sync_reports_what_a_quota_put_off_and_fetches_it_later(hub, make_node):
    ann, bob = make_node("ann"), make_node("bob")
    for each in (ann, bob):
        each.join(hub.invite().ticket)
    for number in range(5):
        ann.observe("db", "load", number)
    ann.sync()
    bob.quota(author_per_hour=2)
    assert bob.sync().postponed == 3
    bob.quota(author_per_hour=1_000_000)
    until(lambda: bob.sync().postponed == 0, "the quota to refill")
    assert len(bob.log(kind="observation").emissions) == 5


def test_a_suggested_name_displaces_none(make_node):
    ann, bob, other = make_node("ann"), make_node("bob"), make_node("other")
    other.card(name="bob")
    carry(bob, ann)
    carry(other, ann)
    names = {each.node: each.name for each in ann.nodes().nodes}
    assert (names[bob.id], names[other.id]) == ("bob", f"bob-{other.id[:4]}")
    assert code(ann.nick, other.id, "bob") == "name-taken"
    assert ann.nick(other.id, "carol").nodes[0].name == "carol"


def test_links_and_quotas_are_the_operators(make_node):
    agent = make_node("ann").acting_as("helper", role="agent")
    assert agent.quota().author_per_hour == 1_000_000
    assert {
        code(agent.invite, endpoints=["127.0.0.1:1"]),
        code(agent.link_set, "bob"),
        code(agent.unlink, "bob"),
        code(agent.quota, author_per_hour=1),
        code(agent.card, transit=True),
    } == {"operator-only"}
