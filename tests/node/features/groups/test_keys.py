"""Rotations, thefts, and keepers that are restored, lost or replaced."""

import shutil

import pytest

from sayso import Node, SaysoError
from tests.node.features.groups.conftest import state, sync, values
from tests.support import carry, router_of


@pytest.fixture
def bob(team):
    team.ann.note("history", area="acme")
    return team.admit("bob")


def epoch(node):
    return router_of(node).sealing("acme").epoch


def test_a_thief_reads_nothing_once_the_keeper_has_heard(team, bob, tmp_path):
    bob.backup(tmp_path / "stolen")
    shutil.copyfile(
        tmp_path / "stolen", (tmp_path / "thief").mkdir() or tmp_path / "thief/sayso.db"
    )
    bob.key_rotate()
    bob.note("while the keeper is away", area="acme")
    sync(bob, team.ann)
    team.ann.note("after", area="acme")
    sync(team.ann, bob)
    with Node(tmp_path / "thief", role="operator") as thief:
        thief.note("forged", area="acme")
        carry(thief, team.ann)
        carry(team.ann, thief)
        assert "history" in values(thief) and "after" not in values(thief)
    assert values(team.ann) == values(bob) == ["after", "history", "while the keeper is away"]


def test_a_keeper_rotates(team, bob):
    before = epoch(bob)
    team.ann.key_rotate()
    team.ann.note("new key", area="acme")
    sync(team.ann, bob)
    assert epoch(bob) not in (None, before)
    assert values(bob) == values(team.admit("cy")) == ["history", "new key"]


def test_a_restored_keeper_syncs_first_and_readmits_nobody(team, bob, tmp_path):
    cy, used = team.admit("cy"), team.invitation()
    team.ann.backup(tmp_path / "backup")
    dan = team.admit("dan", invitation=used)
    team.ann.group_remove("acme", "cy")
    team.ann.note("after cy", area="acme")
    sync(team.ann, bob)
    before = epoch(bob)
    with Node.restore(tmp_path / "backup", tmp_path / "restored", role="operator") as ann:
        with pytest.raises(SaysoError, match="run `sayso sync`"):
            ann.note("too early", area="acme")
        sync(ann, bob, dan)
        assert (state(bob).members, state(ann).invitations) == (["ann", "bob", "dan"], 0)
        assert epoch(ann) == epoch(bob) == epoch(dan) != before
        carry(ann, cy)
        assert (values(ann), values(cy)) == (["after cy", "history"], ["history"])


def test_a_lost_keeper_is_carried_on_from_its_root(team, bob, tmp_path):
    root = team.ann.home / "root.key"
    with Node.init(tmp_path / "again", name="ann", root=root, role="operator") as ann:
        ann.group_create("acme", hub=team.hub.invite(group="acme").ticket)
        assert (state(ann).members, values(ann)) == (["ann", "bob"], [])
        sync(bob, ann)  # Any member sends the old epochs to the new sealing key.
        cy = team.ask("cy", ann.group_invite("acme").ticket)
        sync(ann, cy)
        assert values(ann) == values(cy) == ["history"]


def test_members_choose_a_new_keeper(team, bob):
    cy, dan = team.admit("cy"), team.admit("dan")
    dan.note("dan knew", area="acme")
    sync(dan)
    team.ann.group_remove("acme", "dan")
    sync(bob, cy)
    with pytest.raises(SaysoError, match=f"invite --group {state(bob).area}"):
        bob.group_create("acme", hub=team.hub.invite(group="acme").ticket, take_over=True)
    bob.group_create("acme", hub=team.hub.invite(group=state(bob).area).ticket, take_over=True)
    invitation = bob.group_invite("acme").ticket
    with pytest.raises(SaysoError, match="--new-keeper"):
        team.ask(cy, invitation)
    team.ask(cy, invitation, new_keeper=True)
    bob.group_remove("acme", "ann")
    eve = team.ask("eve", bob.group_invite("acme").ticket)
    sync(bob, eve, cy)
    assert (state(cy).keeper, state(cy).members) == ("bob", ["bob", "cy", "eve"])
    assert values(eve) == values(cy) == ["dan knew", "history"]


def test_a_group_moves_to_another_hub_and_still_reaches_those_who_have_not(team, bob):
    other, _ = team.serve(team.make_node("other")), team.admit("cy")
    moved = team.ann.group_create("acme", hub=other.invite(group="acme").ticket, take_over=True)
    assert "members stay on hub" in moved.warnings[0]
    team.ann.group_remove("acme", "cy")
    sync(team.ann, bob)
    assert state(bob).leavers == ["cy"]
    team.ask(bob)
    team.ann.unlink("hub")
    bob.note("moved", area="acme")
    sync(bob, team.ann)
    assert [each.name for node in (bob, team.ann) for each in node.links().links] == ["other"] * 2
    assert values(team.ann) == ["history", "moved"]
