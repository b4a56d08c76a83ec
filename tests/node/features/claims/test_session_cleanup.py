import pytest

from sayso import SaysoError
from tests.support import carry, held


@pytest.fixture
def bad(home):
    return home.acting_as("tester", session="bad")


def test_a_session_is_retracted_and_what_it_replaced_is_claimed_again(town, home, bad):
    town.tell(home, "api", "port", 80, method="probe", source="netstat", confidence=70)
    tag = town.tell(home, "api", "tag", "old", also=True)
    good = held(home)
    town.tell(bad, "api", "port", 1)
    during = town.later(5)
    town.tell(bad, "api", "port", 2)
    town.tell(bad, "junk", "is", "new", area="ops")
    bad.retract(tag.proposal)
    journal = home.log(all=True)

    planned = home.retract_session("bad", dry_run=True)
    assert home.log(all=True) == journal
    done = bad.retract_session("bad", reason="it went mad")
    assert [each.value for each in done.retracted] == [1, 2, "new"]
    assert (planned.retracted, planned.restored) == (done.retracted, done.restored)
    assert (held(home), town.values(at=during, predicate="port")) == (good, [])
    [seen] = home.why("api", "port").proposals[0].evidence
    assert (seen.method, seen.source, seen.confidence) == ("probe", "netstat", 70)

    peer = town.stranger("peer")
    carry(home, peer)
    peer.trust(home.id)
    assert peer.digest() == home.digest()
    again = home.retract_session("bad")
    assert (again.retracted, again.restored, held(home)) == ([], [], good)


def test_a_later_good_value_is_not_overwritten(town, home, bad):
    for speaker, value in ((home, "first"), (bad, "x"), (home, "second")):
        town.tell(speaker, "a", "mended", value)
        town.tell(speaker, "a", "twice", value)
    town.tell(bad, "a", "twice", "y")
    assert [each.value for each in home.retract_session("bad").restored] == ["second"]
    assert town.values() == ["second", "second"]


def test_an_erased_value_is_reported_as_lost(town, home, bad):
    first = town.tell(home, "a", "p", "first")
    town.tell(bad, "a", "p", "x")
    home.erase(first.proposal)
    assert (home.retract_session("bad").lost, town.values()) == (1, [])


def test_an_agent_cleans_up_only_after_its_own_actor(town, home, bad):
    town.tell(bad, "a", "p", "x")
    with pytest.raises(SaysoError, match="operator"):
        home.acting_as("other", role="agent").retract_session("bad")
    with pytest.raises(SaysoError, match="no session"):
        home.retract_session("typo")
    assert town.values() == ["x"]


def test_the_command_takes_the_session_only_from_its_flag(node, cli, monkeypatch):
    node.acting_as("tester", session="bad").claim("a", "p", "x")
    monkeypatch.setenv("SAYSO_SESSION", "bad")
    cli(node.home, "retract", status=2)
    assert "Would retract 1 claim" in cli(node.home, "retract", "--session", "bad", "--dry-run").out
    assert held(node) == [("a", "p", "x")]
    assert len(cli.json(node.home, "retract", "--session", "bad")["retracted"]) == 1
    assert held(node) == []


def test_a_block_can_keep_what_came_before_it(town, home):
    lab = town.peer("lab", weight=2)
    town.tell(lab, "a", "p", "good")
    kept = town.tell(lab, "b", "p", "good")
    assert home.block("lab", dry_run=True).total_changes == 2
    assert home.block("lab", keep_existing=True).total_changes == 0
    town.clock.advance(-3600)  # Back-dating does not help.
    lab.claim("a", "p", "bad")
    lab.claim("c", "p", "bad")
    lab.retract(kept.proposal)
    town.clock.advance(3600)
    town.hear(lab)
    home.block("lab", keep_existing=True)
    assert [(b.value, b.weight) for b in home.beliefs().beliefs] == [("good", 2)] * 2
    assert town.waiting() == []
    home.trust("lab")
    assert held(home) == [("a", "p", "bad"), ("c", "p", "bad")]


def test_a_plain_block_takes_the_place_of_one_that_keeps(town, home):
    town.tell(town.peer("lab"), "a", "p", "good")
    home.block("lab", keep_existing=True)
    home.block("lab")
    assert (town.values(), len(home.voices().entries)) == ([], 2)


@pytest.mark.parametrize("order", [("bad", "worse"), ("worse", "bad")])
def test_two_bad_sessions_are_cleaned_up_in_either_order(town, home, order):
    town.tell(home, "a", "p", "good")
    for session in ("bad", "worse"):
        town.tell(home.acting_as("tester", session=session), "a", "p", session, overrule=True)
    home.retract_session(order[0])
    assert town.values() == [order[1]]
    for _ in range(2):
        home.retract_session(order[1])
        home.retract_session(order[0])
        assert held(home) == [("a", "p", "good")]
    assert [each.state for each in home.why("a", "p").proposals].count("live") == 1


def test_a_value_rejected_by_hand_is_not_put_back(town, home, bad):
    home.decide(town.tell(home, "a", "p", "wrong").proposal, "reject")
    town.tell(bad, "a", "p", "x")
    assert (home.retract_session("bad").restored, town.values()) == ([], [])


def test_an_import_is_cleaned_up_for_every_actor_in_it(town, home, bad, save):
    town.tell(home.acting_as("ember"), "a", "p", "good")
    bad.import_file(save("rows.csv", "subject,predicate,value,actor\na,p,x,ember\nb,p,y,\n"))
    assert town.values() == ["x", "y"]
    home.retract_session("bad")
    assert [(b.value, b.author) for b in home.beliefs().beliefs] == [("good", "ember@home")]


def test_an_import_leaves_another_live_sessions_value_standing(town, home, bad, save):
    town.tell(home.acting_as("tester", session="live"), "a", "p", "mine")
    rows = save("rows.csv", "subject,predicate,value\na,p,theirs\n")
    imported = bad.import_file(rows)
    assert (imported.replaced, imported.disagreeing, town.values()) == (0, 1, ["contested"])
    assert (bad.import_file(rows, overrule=True).replaced, town.values()) == (1, ["theirs"])
    assert [each.session for each in town.tell(home, "a", "p", "third").disagrees] == ["bad"]
