"""Each checker of groups has to catch a node that was broken on purpose."""

from contextlib import suppress

import pytest

from sayso import SaysoError
from sayso_router import upkeep
from sayso_router.group_rules import keeper, roster
from sayso_router.groups import writing
from sayso_router.store.directory import Directory
from sayso_router.store.group_records import GroupRecords
from sayso_router.store.groups import GroupTable
from sayso_router.store.sealed_rows import SealedRows
from sayso_router.wire import sealed_bodies
from tests.simulation.groups import checkers, scenario
from tests.simulation.groups.liar import LyingHub
from tests.simulation.groups.record import AREAS
from tests.simulation.groups.thief import Thief
from tests.simulation.scripting import MOMENT


def admits_without_proof(patch):
    patch(keeper, "_is_proven", lambda *arguments: True)


def opens_nothing_that_came_ahead_of_its_key(patch):
    again = SealedRows.open_again
    patch(SealedRows, "open_again", lambda self, area, after=0: after and again(self, area, after))


def retracts_nothing(patch):
    emit = writing.emit
    patch(writing, "emit", lambda r, s, heading, c: emit(r, s, heading._replace(withdraws=()), c))


def keeps_dropped_claims(patch):
    vouch = SealedRows.vouch_for
    patch(SealedRows, "vouch_for", lambda self, area, who: vouch(self, area, dict.fromkeys(who)))


def withholds_the_last_key(patch):
    owed = roster.epochs_owed
    patch(roster, "epochs_owed", lambda *given: owed(*given) if len(given[3]) < 3 else {})


def keeps_the_epoch_after_a_removal(patch):
    patch(keeper, "needs_new_epoch", lambda *arguments: False)


def seals_though_its_list_lacks_a_removal(patch):
    patch(roster.Roster, "is_current", property(lambda self: self.best is not None))


def passes_on_any_epoch(patch):
    patch(roster, "allows_sending", lambda *arguments: True)
    every_epoch = "SELECT name, key FROM epochs"
    patch(GroupTable, "listed_epochs", lambda self, area: dict(self._db.rows(every_epoch)))


def leaves_the_area_beside_the_seal(patch):
    seal = sealed_bodies.seal
    patch(sealed_bodies, "seal", lambda *given: {**seal(*given), "area": given[-1].area})


def keeps_the_epoch_after_a_revocation(patch):
    patch(GroupRecords, "revoked_generations", lambda self, nodes: {})


def sends_keys_under_a_revoked_card(patch):
    patch(Directory, "drop_card", lambda *arguments: None)
    patch(keeper, "floor", lambda *arguments: 1)


def signs_a_list_at_every_upkeep(patch):
    def sign(router, mailer):
        with router.db.writing():
            for area in router.groups.table.followed() if router.db.has_groups else ():
                router.groups.table.note(area, needs_epoch=True)
                router.groups.settle(area)

    patch(upkeep, "run_maintenance", sign)


FAULTS = [
    (checkers.membership, admits_without_proof),
    (checkers.agreement, opens_nothing_that_came_ahead_of_its_key),
    (checkers.expectation, retracts_nothing),
    (checkers.expectation, keeps_dropped_claims),
    (checkers.writing, withholds_the_last_key),
    (checkers.leavers, keeps_the_epoch_after_a_removal),
    (checkers.leavers, seals_though_its_list_lacks_a_removal),
    (checkers.leavers, passes_on_any_epoch),
    (checkers.outsiders, admits_without_proof),
    (checkers.wires, leaves_the_area_beside_the_seal),
    (checkers.thieves, keeps_the_epoch_after_a_revocation),
    (checkers.thieves, sends_keys_under_a_revoked_card),
    (checkers.quiet, signs_a_list_at_every_upkeep),
]


def eventful_day(team):
    """Gives each fault its chance, in less time than a search through seeds would take."""
    kim, ann, bob, cat, eve = team.assemble("kim", "ann", "bob", "cat", "eve")
    team.run(MOMENT)
    invitation, _ = team.invite(ann)
    team.admit(ann, bob, cat)
    team.join(eve, invitation._replace(key=bytes(16)), None)
    team.take_back(bob, team.say(bob, "subject-0", AREAS[1]))
    team.say(cat, "subject-1")
    team.run(MOMENT)

    liar = LyingHub(team)
    liar.treat(ann, {"group-list": 1, "group-removal": 1})
    liar.treat(bob, {"group-list": 1, "group-keys": 1})
    team.remove(cat, drop=True)
    team.say(kim, "subject-2")
    team.run(MOMENT)
    with suppress(SaysoError):
        team.say(bob, "subject-3")

    liar.treat(kim, {"card": 1})
    Thief(team, ann).revoke()
    team.run(MOMENT)
    scenario.heal(team)
    scenario.finish(team)
    return team.record


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(scenario, "_MOST_ROUNDS", 2)


def test_no_checker_complains_of_a_sound_node(team):
    assert checkers.check(eventful_day(team)) == []


@pytest.mark.parametrize(("checker", "fault"), FAULTS)
def test_a_checker_catches_its_fault(checker, fault, team, monkeypatch):
    fault(monkeypatch.setattr)
    assert list(checker(eventful_day(team)))


def test_every_checker_has_a_fault_to_catch():
    assert {checker for checker, _ in FAULTS} == set(checkers.CHECKERS)
