"""Faults of groups that the simulator has shown, each cut down to the events that matter."""

import pytest

from sayso import SaysoError
from sayso_router.store.links import Areas
from tests.simulation.groups import scenario
from tests.simulation.groups.checkers import check
from tests.simulation.groups.liar import LyingHub
from tests.simulation.groups.thief import Thief
from tests.simulation.scripting import MOMENT, beliefs
from tests.simulation.timeline import MINUTE


def gather(team, *names):
    keeper, *members = team.assemble("kim", *names)
    team.run(MOMENT)
    team.admit(*members)
    return keeper, *members


def assert_heals(team):
    scenario.heal(team)
    scenario.finish(team)
    assert check(team.record) == []


class TestARemovalOutlivesTheKeyThatSignedIt:
    """A restore leaves the earlier key unrevoked, so its last list is there to fall back on."""

    @pytest.fixture
    def members(self, team):
        kim, *members = gather(team, "ann", "bob")
        team.back_up(kim)
        team.rewind(kim, "restored")
        team.run(MOMENT)
        return members

    def test_for_the_leaver_who_is_sent_nothing_else(self, team, members):
        ann, _ = members
        team.network.cut_off = {ann.name}
        team.remove(ann)
        team.rotate(team.keeper)
        team.run(MOMENT)
        scenario.heal(team)
        assert ann.obstacle == "removed"

    def test_for_a_member_from_whom_the_hub_keeps_what_follows(self, team, members):
        ann, bob = members
        LyingHub(team).treat(bob, {"group-list": 1})
        team.remove(ann)
        team.rotate(team.keeper)
        team.run(MOMENT)
        with pytest.raises(SaysoError, match="needs a new key"):
            team.say(bob, "subject-0")
        assert_heals(team)


def test_a_forgotten_list_does_not_bring_back_an_epoch_that_a_thief_has(team):
    kim, ann = gather(team, "ann")
    team.back_up(kim)
    for _ in range(3):  # These lists have higher counters than the next that it signs.
        team.invite(ann)
    team.run(MOMENT)
    thief = Thief(team, ann)
    LyingHub(team).treat(kim, {"group-list": 1})
    team.rewind(kim, "rolled back")
    thief.revoke()
    team.run(MOMENT)
    assert_heals(team)


def test_a_member_whose_readmission_was_forgotten_keeps_its_link(team):
    kim, ann = gather(team, "ann")
    team.remove(ann)
    team.run(MOMENT)
    team.back_up(kim)
    team.admit(ann)
    LyingHub(team).treat(kim, {"group-list": 1})
    team.rewind(kim, "rolled back")
    for _ in range(3):
        team.invite(ann)
    team.run(MOMENT)
    assert ann.obstacle == "removed"
    ann.tend()
    assert_heals(team)
    assert ann.obstacle is None


@pytest.mark.parametrize("when", ["all was acknowledged", "an ack was lost", "it has heard"])
def test_a_leaver_that_rotates_keeps_its_claims(team, when):
    """The hub takes its revocation, but not what it has written in the group since its removal."""
    kim, ann = gather(team, "ann")
    team.hub.link(ann, Areas(("general",), ("general",)))  # So the link outlasts the group.
    ann.link(team.hub, Areas(("general",), ("general",)))
    team.run(MOMENT)
    kept = team.say(ann, "subject-0")
    while when == "an ack was lost" and kept.id not in team.hub.held:
        team.run(1)
    team.run(0 if when == "an ack was lost" else MOMENT)
    team.network.cut_off = {ann.name}
    team.run(MOMENT)
    team.remove(ann)
    team.say(ann, "subject-1")
    if when == "it has heard":
        scenario.heal(team)
    team.rotate(ann)
    assert_heals(team)
    assert team.hub.router.revocations.number(ann.id, team.record.facts[kept.id].key)
    assert beliefs(kim)["subject-0"] == kept.value


@pytest.mark.parametrize("wait", [0, MINUTE], ids=["at once", "once its invitation has expired"])
def test_a_joiner_that_leaves_before_it_has_heard_does_not_stay_a_member(team, wait):
    kim, ann = team.assemble("kim", "ann")
    team.run(MOMENT)
    invitation = team.invite(ann, MINUTE)
    team.run(MOMENT)
    kim.stop()
    team.join(ann, *invitation)
    team.run(MOMENT)
    team.network.cut_off = {ann.name}
    kim.start()
    team.run(wait)
    team.leave(ann)
    ann.tend()
    assert_heals(team)
    assert team.members() == [kim]
    assert not ann.is_linked(team.hub)


def test_leaving_twice_forgets_a_group_whose_hub_cannot_be_told(team):
    _, ann = team.assemble("kim", "ann")
    team.run(MOMENT)
    invitation = team.invite(ann)
    team.run(MOMENT)
    team.join(ann, *invitation)
    team.hub.stop()
    team.leave(ann)
    assert ann.obstacle == "left"
    team.leave(ann)
    assert not (ann.following or ann.is_linked(team.hub))


def test_a_request_to_leave_can_be_made_again_once_a_revocation_has_cut_it_off(team):
    kim, ann = gather(team, "ann")
    kim.stop()
    thief = Thief(team, ann)
    thief.strike("claims")
    team.run(MOMENT)
    team.leave(ann)
    thief.revoke()
    team.run(MOMENT)
    assert_heals(team)
    assert team.members() == [kim]
