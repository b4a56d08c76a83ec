"""What `catchup`, `boot` and the reports of a node say of its groups."""

import pytest

from tests import support
from tests.node.features.groups.conftest import state, sync, team

__all__ = ["team"]

pytestmark = pytest.mark.slow


def session(node):
    reader = node.acting_as("reader", session="r1", role="agent")
    assert not reader.boot().group_changes
    return reader


def news(reader):
    return [(each.member, each.event) for each in reader.catchup().group_changes]


def test_changes_of_members_are_told_once(team):
    reader = session(team.ann)
    bob, _ = team.admit("bob"), team.admit("cy")
    assert sorted(news(reader)) == [("bob", "joined"), ("cy", "joined")]
    assert news(reader) == []
    bob.group_leave("acme")
    team.ann.group_remove("acme", "cy")
    told = reader.catchup().text
    assert "bob has left acme" in told and "cy was removed from acme" in told
    assert reader.catchup().text == "Sayso: nothing has changed."
    team.ann.group_remove("acme", "bob", drop_claims=True)
    assert "its claims there no longer count" in reader.catchup().text


def test_a_node_hears_of_its_admission_and_of_who_waits_for_it(team, cli):
    team.admit("bob")
    cy = team.ask("cy", review=True)
    reader = session(cy)
    assert "admit you" in reader.boot().text
    sync(team.ann, cy)
    assert news(reader) == [("cy", "joined")]
    (dee := team.admit("dee")).note("new here", area="acme")
    sync(dee, cy)
    assert news(reader) == [("dee", "unapproved")]
    assert "until your user approves" in cy.acting_as("later", session="l").boot().text
    assert "`sayso group approve acme dee`" in cli(cy.home, "pending").out
    cy.group_approve("acme", "dee")
    assert news(reader) == [("dee", "joined")]


def test_a_member_s_work_is_news(team):
    cy, reader = team.admit("cy"), session(team.ann)
    worker = cy.acting_as("worker", session="w1")
    worker.claim("db", "port", 1, area="acme")
    worker.hold(task="Mend the build", area="acme")
    sync(cy, team.ann)
    told = reader.catchup()
    assert ([each.values for each in told.changes], len(told.holds)) == ([[1]], 1)
    worker.leave()
    sync(cy, team.ann)
    told = reader.catchup()
    assert [each.author for each in (*told.ended, *told.released)] == ["worker@cy"] * 2


def test_what_a_leaver_takes_back_is_news(team):
    cy = team.admit("cy")
    withdrawn, erased = (cy.claim("db", each, 1, area="acme") for each in ("port", "host"))
    sync(cy)
    team.ann.group_remove("acme", "cy")
    sync(cy)
    reader = session(team.ann)
    cy.retract(withdrawn.proposal)
    cy.erase(erased.proposal)
    support.carry(cy, team.ann)
    told = reader.catchup()
    assert "cy, who is no longer in acme, has withdrawn 1 claim" in told.text
    assert "has erased 1 claim" in told.text
    assert [(each.predicate, each.values) for each in told.changes] == [("port", [])]
    assert news(reader) == []


def test_reports_say_who_waits_and_name_the_group(team, cli):
    def warnings(node):
        checks = cli.json(node.home, "doctor", "--offline")["checks"]
        return [each["text"] for each in checks if each["check"] == "groups"]

    bob = team.ask("bob")
    for node, cause in ((team.ann, "1 open invitation"), (bob, "come online once to admit you")):
        assert cause in cli(node.home, "status").out and cause in warnings(node)[0]
    sync(team.ann, bob)
    assert warnings(team.ann) == warnings(bob) == []
    for node, command in ((bob, "links"), (bob, "status"), (team.hub, "links")):
        said = cli(node.home, command).out
        assert "group acme" in said and state(bob).area not in said
    team.ann.group_remove("acme", "bob")
    sync(bob)
    for command in ("sync", "links", "status", "doctor"):
        said = cli(bob.home, command).out
        assert "no longer in acme" in said and "`sayso join" not in said
