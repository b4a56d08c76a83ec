"""A spell with a wrong clock passes: once the clock is right, little of it is left."""

import os
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest

from sayso import SaysoError
from sayso.common.processes import Process
from sayso.features.pulse.signal_journal import SignalJournal
from sayso.features.pulse.signals import Owner
from sayso.interfaces.hook import guard
from tests.support import Clock, carry, held, router_of

HOUR = 3600
DAY = 24 * HOUR
YEAR = 365 * DAY


class Clocks:
    """Ann's clock can be wrong, and Bob's is right. Commands read the real time, as both start."""

    def __init__(self):
        self.ann, self.bob = Clock(), Clock()
        self.ann.now = self.bob.now = int(time.time() * 1000)

    def advance(self, seconds):
        self.ann.advance(seconds)
        self.bob.advance(seconds)

    @contextmanager
    def wrong_by(self, seconds):
        self.ann.advance(seconds)
        yield
        self.ann.advance(-seconds)


@pytest.fixture
def clocks():
    return Clocks()


@pytest.fixture
def ann(make_node, clocks):
    with clocks.wrong_by(-10 * DAY):
        return make_node("ann", clocks.ann)


@pytest.fixture
def bob(make_node, clocks, ann):
    bob = make_node("bob", clocks.bob)
    bob.trust(ann.id)
    ann.trust(bob.id)
    carry(bob, ann)
    return bob


def clock_checks(cli, node, status=0):
    report = cli.json(node.home, "doctor", "--offline", status=status)
    return [each for each in report["checks"] if each["check"] == "clock"]


def rows_of(node, kind):
    return router_of(node).journal.latest(kind=kind)


def test_a_claim_from_a_fast_clock_is_believed_here_and_after_redating_by_peers(
    ann, bob, clocks, cli
):
    with clocks.wrong_by(YEAR):
        port = ann.acting_as("clerk").claim("db", "port", 1)
        ann.propose("db", "state", "up", evidence=[port.proposal])
        ann.note("restart it twice", about="db")
    ann.claim("db", "host", "a")
    everything = held(ann)
    assert len(everything) == 4
    carry(ann, bob)
    assert held(bob) == [("db", "host", "a")]
    assert "3 claims" in clock_checks(cli, ann)[-1]["text"]
    assert "retract --redate" in clock_checks(cli, ann)[-1]["remedy"]

    with pytest.raises(SaysoError, match="operator"):
        ann.acting_as("clerk", role="agent").retract_redate()
    assert "Would give 3 claims" in cli(ann.home, "retract", "--redate", "--dry-run").out
    redated = cli.json(ann.home, "retract", "--redate")["claims"]
    assert [each["actor"] for each in redated] == ["clerk", "tester", "tester"]
    carry(ann, bob)
    assert held(bob) == held(ann) == everything
    assert bob.pending().pending == ann.retract_redate().claims == []


def test_claiming_or_noting_the_same_again_replaces_it(ann, bob, clocks):
    def say():
        ann.claim("db", "port", 1)
        ann.note("restart it twice", about="db")

    with clocks.wrong_by(YEAR):
        say()
    assert len(held(ann)) == 2
    say()
    carry(ann, bob)
    assert (len(held(bob)), bob.pending().pending) == (2, [])


def test_a_clock_that_is_set_back_loses_no_belief_and_believes_no_new_future(ann, bob, clocks):
    bob.claim("db", "port", 1)
    carry(bob, ann)
    ann.claim("db", "host", "a")
    with clocks.wrong_by(-20 * YEAR):
        bob.claim("db", "user", "late")
        carry(bob, ann)
        assert held(ann) == [("db", "host", "a"), ("db", "port", 1)]
    assert len(held(ann)) == 3


def test_a_claim_from_a_fast_clock_is_not_the_latest_for_a_year(ann, clocks):
    ann.ontology_predicate("load", latest=True)
    ann.acting_as("first").claim("api", "load", 1)
    with clocks.wrong_by(YEAR):
        ann.acting_as("second").claim("api", "load", 2)
    assert held(ann) == [("api", "load", 2)]
    clocks.advance(1)
    ann.acting_as("third").claim("api", "load", 3)
    assert held(ann) == [("api", "load", 3)]
    clocks.advance(1)
    ann.retract_redate()
    assert held(ann) == [("api", "load", 3)]


def test_doctor_reports_a_step_back_for_a_day_and_then_trusts_the_clock(make_node, clocks, cli):
    clocks.advance(-3 * DAY)
    node = make_node("lab", clocks.ann)
    with clocks.wrong_by(YEAR):
        node.observe("db", "port", 1)
    [check] = clock_checks(cli, node)
    assert (check["status"], "gone back by 362 days" in check["text"]) == ("warning", True)
    node.observe("db", "port", 2)
    assert [each["status"] for each in clock_checks(cli, node)] == ["ok"]


def test_a_hold_from_a_fast_clock_lasts_its_ttl_at_most(ann, bob, clocks):
    with clocks.wrong_by(YEAR):
        ann.hold(task="mend the build")
        ann.announce("the build is broken")
        carry(ann, bob)
    [hold] = bob.who().holds
    assert hold.expires - hold.time == timedelta(hours=8)
    assert hold.time.timestamp() == pytest.approx(clocks.bob.now / 1000, abs=1)
    assert len(bob.who().announcements) == 1
    clocks.advance(8 * HOUR)
    for node in (ann, bob):
        assert (node.who().holds, node.who().announcements) == ([], [])

    # A peer that goes by `expires` alone needs a release that lasts as long.
    [[taken], [release]] = rows_of(ann, "hold"), rows_of(ann, "release")
    assert (release.withdraws, release.expires) == ([taken.id], taken.expires)

    for node in (ann, bob):
        node.observe("db", "port", 1)
    clocks.advance(32 * DAY)
    for node in (ann, bob):
        node.who()
        assert rows_of(node, "hold") + rows_of(node, "announcement") == []


def test_a_released_hold_does_not_outlive_its_release_on_a_peer(ann, bob, clocks):
    with clocks.wrong_by(YEAR):
        taken = ann.hold(task="mend the build")
        clocks.advance(7 * HOUR)
        ann.release(taken.hold)
        carry(ann, bob)
    clocks.advance(2 * HOUR)
    assert bob.who().holds == []


def test_only_a_running_session_outlives_the_spell_and_it_keeps_its_holds(ann, bob, clocks):
    router = router_of(ann)
    with clocks.wrong_by(YEAR):
        running = Owner(router.node, "ann", "running")
        SignalJournal(router).register(running, None, Process.of(os.getpid()))
        for session in ("running", "gone"):
            ann.acting_as("ann", session=session).hold(task=session)
    assert [each.task for each in ann.who().holds] == ["running"]
    carry(ann, bob)
    [hold] = bob.who().holds
    assert (hold.task, hold.expires - hold.time) == ("running", timedelta(days=1))
    clocks.advance(HOUR)
    assert bob.who().holds == []


def test_a_moment_a_year_fast_destroys_nothing(ann, bob, clocks):
    ann.announce("carry on with the queue", handoff=True)
    ann.send("bob", "meet at noon")
    with clocks.wrong_by(YEAR):
        ann.sync()
        clocks.advance(HOUR)
        ann.sync()
    assert len(ann.who().announcements) == 1
    carry(ann, bob)
    assert [each.text for each in bob.inbox().messages] == ["meet at noon"]


def test_a_year_that_has_really_passed_is_believed_after_a_week(ann, clocks):
    ann.announce("carry on with the queue", handoff=True, ttl=timedelta(days=30))
    for pause, left in [(YEAR, 1), (7 * DAY, 0)]:
        clocks.advance(pause)
        ann.sync()
        assert len(rows_of(ann, "announcement")) == left


def test_a_body_that_was_hidden_during_the_spell_is_destroyed_after_the_grace(ann, bob, clocks):
    claimed = bob.claim("db", "password", "hunter2")
    carry(bob, ann)
    bob.erase(claimed.proposal)
    with clocks.wrong_by(YEAR):
        carry(bob, ann)
    for pause, is_kept in [(0, True), (ann.grace().seconds + 1, False)]:
        clocks.advance(pause)
        ann.sync()
        assert bool(router_of(ann).journal.containing(b"hunter2")) == is_kept


def test_a_token_and_the_guards_leave_do_not_last_a_year(ann, clocks):
    router = router_of(ann)

    def is_denied():
        with router.db.writing():
            return guard.denies(router, Owner(router.node, "a", "s"), [guard.Attempt((), True)])

    with clocks.wrong_by(YEAR):
        ann.token_create("brief", ttl=timedelta(hours=1))
        ann.token_create("lasting")
        assert is_denied()
    clocks.advance(2 * HOUR)
    assert is_denied()
    assert [each.actor for each in ann.token_list().tokens] == ["lasting"]


def test_a_probe_still_records_and_contradicts(ann, clocks, tmp_path):
    ann.probe_add("lock", "state", file=str(tmp_path / "none"))
    with clocks.wrong_by(YEAR):
        ann.claim("lock", "state", "present")
        first = ann.boot().divergences[0].observation
    ann.boot()
    assert [each.observation != first for each in ann.who().divergences] == [True]


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_the_timeline_keeps_its_shape(make_node, clocks, error):
    node = make_node("lab", clocks.ann)
    for seconds, wrong, rows in [(15, error, 20), (0, 0, 1), (20, 0, 8)]:
        clocks.advance(seconds)
        with clocks.wrong_by(wrong):
            for value in range(rows):
                node.observe("api", "load", value)
    clocks.advance(5)
    counts = node.timeline(spans=4).counts
    assert sum(counts) == len(node.log(all=True).emissions)
    assert counts[0] < 5 and counts[2] == 0 and counts[3] >= 8
