"""Removals, and what a hub does about them."""

import pytest

from sayso import SaysoError
from tests.node.features.groups.conftest import state, sync, values
from tests.support import carry, until


@pytest.fixture
def bob(team):
    return team.admit("bob")


@pytest.fixture
def cy(team, bob):
    cy = team.admit("cy")
    cy.note("cy knew", area="acme")
    sync(cy, bob)
    return cy


def test_a_leavers_knowledge_stays_and_it_reads_nothing_new(team, bob, cy):
    team.ann.group_remove("acme", "cy")
    cy.note("cy went on", area="acme")
    sync(bob)
    bob.note("after", area="acme")
    sync(bob, cy, team.ann)
    assert (state(cy).state, state(bob).members, state(bob).leavers) == (
        "removed",
        ["ann", "bob"],
        ["cy"],
    )
    # Not even with all that the members hold, and with a way to reach them.
    carry(bob, cy)
    carry(cy, bob)
    assert values(cy) == ["cy knew", "cy went on"]
    assert values(bob) == values(team.ann) == values(team.admit("dan")) == ["after", "cy knew"]
    assert [each.rule for each in bob.pending().pending] == ["stranger"]
    with pytest.raises(SaysoError, match="ann has removed this node"):
        cy.note("more", area="acme")


def test_the_link_ends_on_both_sides_once_the_leaver_has_heard(team, cy):
    team.ann.group_remove("acme", "cy")
    team.hub.sync()
    assert {each.name: len(each.read) for each in team.hub.links().links}["cy"] == 0
    sync(cy)
    assert cy.links().links == []
    until(lambda: team.hub.sync() and len(team.hub.links().links) == 2)


def test_dropping_claims_works_after_a_member_has_left(team, bob, cy):
    left = cy.group_leave("acme").groups[0]
    assert (left.state, "has to come online" in left.reason) == ("removed", True)
    sync(team.ann, bob)
    assert (state(bob).leavers, values(bob)) == (["cy"], ["cy knew"])
    team.ann.group_remove("acme", "cy", drop_claims=True)
    sync(bob)
    assert values(bob) == values(team.ann) == []


def test_a_leaver_can_still_take_back_its_own_words(team, bob, cy):
    second = cy.note("cy also knew", area="acme.shop")
    sync(cy)
    team.ann.group_remove("acme", "cy")
    sync(cy, bob)
    cy.retract(second.proposal, reason="only cy reads this")
    cy.erase_matching("cy knew")
    carry(cy, bob)
    assert values(bob) == values(cy) == []
    assert "only cy reads this" not in str(bob.log(all=True))


def test_a_leaver_comes_back_only_by_a_later_invitation(team, bob, cy):
    earlier = team.invitation()
    team.ann.group_remove("acme", "cy")
    team.ann.note("meanwhile", area="acme")
    with pytest.raises(SaysoError, match="used or cancelled"):
        team.ask(cy, earlier)
    sync(team.ann)
    assert (state(team.ann).members, state(team.ann).invitations) == (["ann", "bob"], 0)
    team.admit(cy)
    cy.note("back", area="acme")
    sync(cy, bob)
    assert values(bob) == values(cy) == ["back", "cy knew", "meanwhile"]
    assert (state(cy).state, state(bob).leavers) == ("member", [])


@pytest.mark.parametrize(
    ("who", "whom", "code"),
    [("bob", "cy", "not-keeper"), ("ann", "ann", "keeper"), ("ann", "hub", "not-a-member")],
)
def test_a_removal_that_cannot_be_made_says_why(team, bob, cy, who, whom, code):
    with pytest.raises(SaysoError) as caught:
        {"ann": team.ann, "bob": bob}[who].group_remove("acme", whom)
    assert caught.value.code == code


def test_a_keeper_leaves_last(team, bob):
    with pytest.raises(SaysoError, match="--take-over"):
        team.ann.group_leave("acme")
    team.ann.group_remove("acme", "bob")
    assert team.ann.group_leave("acme").groups[0].reason.endswith("acme --take-over`")
    assert team.ann.group_create("acme", take_over=True).groups[0].reason is None


def test_a_removal_made_offline_says_what_it_misses_and_can_be_widened(team, bob, cy):
    endpoints = team.ann.links().links[0].endpoints
    with team.make_node("elsewhere").serving(listen="127.0.0.1:0") as wrong:
        team.ann.link_set("hub", endpoints=[wrong])
        later, missed = team.ann.group_remove("acme", "cy").warnings
    assert "next `sayso sync`" in later and "run this again" in missed
    team.ann.link_set("hub", endpoints=endpoints)
    sync(team.ann, bob)
    assert (state(bob).leavers, values(bob)) == (["cy"], [])
    team.ann.group_remove("acme", "cy")
    sync(bob)
    assert values(bob) == ["cy knew"]
    with pytest.raises(SaysoError, match="not a member"):
        team.ann.group_remove("acme", "cy")


@pytest.mark.parametrize("is_still_linked", [True, False])
def test_a_member_is_told_when_its_hub_stops_carrying_the_group(team, bob, is_still_linked):
    if is_still_linked:
        bob.join(team.hub.invite(areas=["ops"]).ticket)
    team.hub.group_leave("acme")
    [warning] = bob.sync().warnings
    assert "hub no longer carries acme" in warning
    assert warning == state(bob).trouble and warning in bob.status().group_warnings
    team.ann.group_create("acme", hub=team.hub.invite(group="acme").ticket, take_over=True)
    assert bob.sync().warnings == []


def test_a_group_leaves_the_operators_patterns_alone(team, bob):
    area = state(bob).area

    def link():
        return {each.name: each for each in team.hub.links().links}.get("bob")

    with pytest.raises(SaysoError, match="is there for a group"):
        team.hub.unlink("bob")
    team.hub.link_set("bob", read=["ops.*"])
    assert (link().read, link().write) == (["ops.*", area], [area])
    team.hub.unlink("bob")
    assert link().read == [area]
    team.hub.link_set("bob", write=["ops"])
    team.ann.group_remove("acme", "bob")
    sync(bob)
    team.hub.sync()
    assert (link().read, link().write) == ([], ["ops"])


def test_a_hub_links_no_more_than_its_cap_and_can_stop_hosting(team):
    bob = team.make_node("bob")
    bob.group_create("ops", hub=team.hub.invite(group="ops", members=2).ticket)
    team.ask("cy", bob.group_invite("ops").ticket)
    with pytest.raises(SaysoError, match="no more members") as caught:
        team.ask("dan", bob.group_invite("ops").ticket)
    assert caught.value.code == "group-full"
    assert {e.name: (e.linked, e.cap) for e in team.hub.groups().hosted}["ops"] == (2, 2)
    team.hub.group_leave("ops")
    assert [each.name for each in team.hub.links().links] == ["ann"]
