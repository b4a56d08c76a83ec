"""Founding a group, and getting into it."""

import time
from datetime import timedelta

import pytest

from sayso import Node, SaysoError
from sayso_router.wire.tickets import Invitation
from tests.node.features.groups.conftest import NO_WAIT, state, sync, values
from tests.support import carry, router_of, until


def refusal(act, *arguments, **options):
    with pytest.raises(SaysoError) as caught:
        act(*arguments, **options)
    return caught.value


def test_a_newcomer_believes_the_history_and_is_believed(team):
    bob = team.admit("bob")
    bob.claim("db", "port", 5433, area="acme.shop")
    sync(bob)
    cy = team.admit("cy")
    cy.claim("db", "host", "pg1", area="acme")
    sync(cy, bob, team.ann)
    assert len({each.digest().digest for each in (team.ann, bob, cy)}) == 1
    assert cy.digest().believed == 2
    assert state(bob).members == ["ann", "bob", "cy"]
    assert [each.who for each in cy.voices().entries] == ["cy"]


def test_a_joiner_is_told_what_it_waits_for(team):
    cy = team.make_node("cy")
    joined = cy.join(team.invitation(), wait=NO_WAIT)
    waiting = "ann's node has to come online once to admit you"
    assert (joined.name, joined.node, joined.group) == ("ann", team.ann.id, "acme")
    assert (joined.state, joined.reason, state(cy).reason) == ("waiting", waiting, waiting)
    before = cy.status().emissions
    for write in (cy.note, cy.announce, lambda text, area: cy.hold(task=text, area=area)):
        refused = refusal(write, "too early", area="acme.shop")
        assert refused.code == "no-key" and waiting in refused.text
    assert cy.status().emissions == before


def test_join_waits_for_a_keeper_that_is_online(team):
    team.ann.claim("db", "port", 5433, area="acme")
    with team.ann.serving():
        cy = team.make_node("cy")
        joined = cy.join(team.invitation(), wait=timedelta(seconds=60))
    assert (joined.state, joined.reason, joined.members) == ("member", None, ["ann", "cy"])
    assert values(cy) == [5433]


def test_joining_sends_nothing_but_the_group(team):
    cy = team.make_node("cy")
    cy.note("a side project")
    cy.note("written before joining", area="acme")
    team.admit(cy)
    kinds = {each.kind for each in team.hub.log(all=True).emissions}
    assert kinds <= {"card", "hosting", "group-list", "group-keys", "group-request"}
    assert values(team.ann) == []


def test_a_used_invitation_is_refused_and_leaves_nothing(team):
    invitation = team.invitation()
    bob, cy = team.ask("bob", invitation), team.make_node("cy")
    for _ in ("while it waits", "once it is admitted"):
        assert refusal(team.ask, cy, invitation).code == "ticket-used"
        team.ask(bob, invitation)
        sync(team.ann, bob)
    assert (cy.groups().groups, cy.links().links) == ([], [])
    assert state(bob).state == "member"


def test_an_expired_or_cancelled_invitation_is_refused(team):
    brief, cancelled = team.invitation(ttl=timedelta(seconds=1)), team.invitation()
    time.sleep(1)
    assert team.ann.group_invite("acme", cancel=True).ticket is None
    cy = team.make_node("cy")
    assert refusal(team.ask, cy, brief).code == "ticket-expired"
    assert refusal(team.ask, cy, cancelled).code == "ticket-used"


def test_a_joiner_whose_invitation_is_cancelled_stops_waiting(team):
    cy = team.ask("cy")
    team.ann.group_invite("acme", cancel=True)
    cy.sync()
    assert "ask ann for a new invitation" in state(cy).reason
    assert state(team.admit(cy)).reason is None


def test_an_invitation_that_expires_unanswered_says_so_and_its_link_lapses(team, monkeypatch):
    cy = team.ask("cy", team.invitation(ttl=timedelta(hours=1)))
    later = router_of(cy).now() + 7_200_000
    for each in (team.ann, cy, team.hub):
        monkeypatch.setattr(router_of(each), "now", lambda: later)
    sync(team.ann)
    assert state(team.ann).members == ["ann"]
    assert "expired" in state(cy).reason
    team.hub.sync()
    assert [each.name for each in team.hub.links().links] == ["ann"]
    assert cy.group_leave("acme").groups == cy.links().links == []


def test_a_mistyped_invitation_creates_no_node(team, cli, tmp_path):
    invitation = team.invitation()
    slip = invitation[:40] + ("a" if invitation[40] != "a" else "b") + invitation[41:]
    for text in (slip, invitation[:-9], invitation[:8], invitation[3:]):
        assert (
            cli.json(tmp_path / "cy", "join", text, "--name", "cy", status=1)["code"]
            == "bad-ticket"
        )
    assert not (tmp_path / "cy").exists()
    folded = f'"{invitation[:70]}\r\n  {invitation[70:].upper()}"\n'
    joined = cli.json(tmp_path / "cy", "join", folded, "--name", "cy", "--wait", "0s")
    assert (joined["group"], joined["name"]) == ("acme", "ann")


def test_the_hub_cannot_admit_itself(team):
    seen_by_hub = Invitation.read(team.invitation())._replace(key=bytes(16))
    team.ann.note("for members", area="acme")
    spy = team.admit("spy", invitation=str(seen_by_hub))
    assert (state(spy).state, state(team.ann).members, values(spy)) == ("waiting", ["ann"], [])


def test_a_node_has_one_group_of_a_name(team):
    other = team.make_node("other")
    other.group_create("acme", hub=team.hub.invite(group="acme").ticket)
    unused, bob = team.hub.invite(group="acme").ticket, team.admit("bob")
    invitation = other.group_invite("acme").ticket
    assert refusal(bob.group_create, "acme", hub=unused).code == "group-exists"
    assert refusal(team.ask, bob, invitation).code == "group-exists"
    # Neither was spent, and the two groups share the hub without meeting.
    team.make_node("third").group_create("acme", hub=unused)
    cy = team.ask("cy", invitation)
    team.ann.note("ours", area="acme")
    other.note("theirs", area="acme")
    sync(team.ann, other, bob, cy)
    assert (values(bob), values(cy)) == (["ours"], ["theirs"])
    assert refusal(team.hub.group_leave, "acme").code == "ambiguous"


@pytest.mark.parametrize("name", ["a.b", "Acme", "", "x" * 33, "general", "local", "group"])
def test_a_bad_name_is_refused(make_node, name):
    node = make_node("ann")
    assert refusal(node.group_create, name).code == "bad-group"
    assert refusal(node.invite, group=name, endpoints=["hub:1"]).code == "bad-group"
    assert not router_of(node).db.has_groups


def test_a_ticket_in_the_wrong_place_is_refused_unspent(team):
    bob, ticket = team.make_node("bob"), team.hub.invite(group="ops").ticket
    assert refusal(bob.join, ticket).code == "wrong-group"
    assert refusal(bob.group_create, "dev", hub=ticket).code == "wrong-group"
    assert refusal(bob.group_create, "dev", hub=team.invitation()).code == "bad-ticket"
    assert refusal(bob.join, team.invitation(), trust=True).code == "usage"
    assert refusal(team.ask, team.ann).code == "own-ticket"
    assert bob.group_create("ops", hub=ticket).groups[0].state == "member"


def test_under_review_a_later_member_waits_for_approval(team):
    bob = team.admit("bob")
    bob.note("from before", area="acme")
    cy, dan = team.admit("cy", review=True), team.admit("dan")
    dan.note("from after", area="acme")
    sync(bob, dan, cy)
    assert (values(cy), state(cy).unapproved) == (["from before"], ["dan"])
    assert cy.group_approve("acme", "dan").groups[0].unapproved == []
    assert values(cy) == ["from after", "from before"]
    team.ann.group_remove("acme", "dan", drop_claims=True)
    sync(cy)
    assert values(cy) == ["from before"]


def test_a_keeper_can_be_its_own_hub(make_node):
    ann, cy = make_node("ann"), make_node("cy")
    ann.group_create("acme")
    ann.note("no third machine", area="acme")
    assert refusal(ann.group_invite, "acme").code == "no-endpoint"
    with ann.serving(listen="127.0.0.1:0"):
        assert (
            cy.join(ann.group_invite("acme").ticket, wait=timedelta(seconds=60)).state == "member"
        )
        assert values(cy) == ["no third machine"]
        ann.group_remove("acme", "cy")
        until(lambda: cy.sync() and state(cy).state == "removed")


def test_on_a_hub_that_does_not_host_links_are_made_by_hand(team):
    plain = team.serve(team.make_node("plain"))
    bob, cy, dan = map(team.make_node, ("bob", "cy", "dan"))
    [warning] = bob.group_create("ops", hub=plain.invite().ticket).warnings
    assert "by hand" in warning
    invitation = bob.group_invite("ops").ticket
    assert "first pair with it" in refusal(team.ask, cy, invitation).text
    for each in (cy, dan):
        each.join(plain.invite().ticket)
    team.ask(cy, invitation)
    bob.note("by hand", area="ops")
    sync(bob, cy)
    assert values(cy) == ["by hand"]
    assert refusal(team.ask, dan, invitation).code == "ticket-used"
    assert (dan.groups().groups, dan.links().links[0].read) == ([], ["*"])
    assert router_of(plain).groups.table.areas() == set()


def test_an_invitation_that_the_hub_has_not_heard_of_can_be_used_later(team):
    team.ann.link_set("hub", endpoints=["none"])
    invitation = team.invitation(endpoints=team.hub.invite().endpoints)
    cy = team.make_node("cy")
    cy.join(team.hub.invite(areas=["other"]).ticket, areas=["other"])
    assert refusal(team.ask, cy, invitation).code == "bad-ticket"
    carry(team.ann, team.hub)
    team.ask(cy, invitation)
    carry(cy, team.ann)
    carry(team.ann, cy)
    assert state(cy).state == "member"


def test_only_an_operator_changes_a_group(team):
    with Node(team.ann.home, role="agent") as agent:
        assert agent.groups().groups[0].name == "acme"
        for act in (agent.group_create, agent.group_invite, agent.group_leave):
            assert "operator" in refusal(act, "acme").text
        for act in (agent.group_remove, agent.group_approve):
            assert "operator" in refusal(act, "acme", "ann").text
