"""Judging again, rebuilding and erasing go in steps, between which others read and write."""

import sqlite3
import subprocess
import threading
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from bench.load import make_load
from sayso import Node
from sayso.projection import tables
from sayso.projection.updater import Updater
from sayso.rules.trust import TrustSetting
from sayso_router.store.connections import Connections
from sayso_router.store.journal import Journal
from tests.node.projection.steps import Stopped, between_steps, stopped_after
from tests.support import carry, command, context_of, held, import_rows, router_of, until

SUBJECTS = [f"s{number}" for number in range(12)]


@pytest.fixture
def crowd(node, make_node):
    """A stranger with three actors. Were only some of them counted, other values would win."""
    crowd = make_node("crowd")
    for actor, value in ("a", "lone"), ("b", "shared"), ("c", "shared"):
        import_rows(crowd, [(each, "p", value, actor) for each in SUBJECTS])
    carry(crowd, node)
    return crowd


@pytest.fixture
def other(node):
    with Node(node.home, actor="other", role="operator") as other:
        yield other


def test_during_trust_each_key_is_as_before_or_as_after(node, crowd, other, tiny_steps):
    seen, fresh = [], count()

    def look_and_write():
        seen.append([held(other, each) for each in SUBJECTS])
        assert other.claim(f"own-{next(fresh)}", "p", "v").believed

    with between_steps(router_of(node).db, look_and_write):
        trusted = node.trust(crowd.id, each_actor=True)
    assert {value for step in seen for key in step for *_, value in key} == {"shared"}
    assert len({sum(map(len, step)) for step in seen}) > 5
    assert (trusted.total_changes, trusted.pending) == (len(SUBJECTS), 0)


def test_a_write_to_a_waiting_key_judges_the_rest_of_it_first(node, crowd, other, tiny_steps):
    with pytest.raises(Stopped), stopped_after(router_of(node).db, 6):
        node.trust(crowd.id, each_actor=True)
    assert context_of(other).projection.is_judging()
    assert not other.claim(SUBJECTS[-1], "p", "mine").believed


def test_a_reader_of_all_keys_waits_for_the_end(node, crowd, other, tiny_steps):
    digests, readers = [], []

    def start_reading():
        readers.append(threading.Thread(target=lambda: digests.append(other.digest())))
        readers[-1].start()

    with between_steps(router_of(node).db, start_reading):
        node.trust(crowd.id, each_actor=True)
    for each in readers:
        each.join()
    assert len(digests) > 5 and all(each == node.digest() for each in digests)


def test_status_says_that_an_edit_is_under_way(node, crowd, other, tiny_steps):
    said = []
    with between_steps(router_of(node).db, lambda: said.append(other.status().judging)):
        node.trust(crowd.id)
    assert (said[0], said[-1]) == (True, False)


def test_a_hook_leaves_abandoned_work_and_the_next_reader_finishes_it(
    node, crowd, other, tiny_steps
):
    with pytest.raises(Stopped), stopped_after(router_of(node).db, 2):
        node.trust(crowd.id, each_actor=True)
    context_of(other).projection.is_hurried = True
    assert held(other, SUBJECTS[-1]) == []
    assert held(node, SUBJECTS[-1]) == [(SUBJECTS[-1], "p", "shared")]


def test_during_a_rebuild_all_beliefs_stay_and_no_write_is_missed(node, crowd, other, tiny_steps):
    node.trust(crowd.id, each_actor=True)
    expected, number = dict.fromkeys(SUBJECTS, "shared"), count()

    def look_and_write():
        assert {subject: value for subject, _, value in held(other)} == expected
        if (step := next(number)) % 3 == 0:  # Less than the rebuild takes in meanwhile.
            expected[f"own-{step % 2}"] = step
            other.claim(f"own-{step % 2}", "p", step)

    with between_steps(router_of(node).db, look_and_write):
        node.rebuild()
    assert next(number) > 20
    assert {subject: value for subject, _, value in held(node)} == expected
    tables = router_of(node).db.column("SELECT name FROM sqlite_master")
    assert not [each for each in tables if each.startswith(("next_", "old_"))]


def test_short_processes_finish_a_first_build_between_them(node, crowd, tiny_steps):
    """As hooks do after an upgrade, each of which is stopped at its deadline."""
    node.trust(crowd.id)
    digest, router = node.digest(), router_of(node)
    with router.db.writing():
        router.settings.set("projection", router.settings.get("projection") | {"format": 0})
    stops = 0
    while stops < 100:
        try:
            with stopped_after(router.db, 3):
                assert node.digest() == digest
            break
        except Stopped:
            stops += 1
    assert 3 < stops < 100


@pytest.mark.parametrize(
    "preview",
    [
        lambda node, crowd: node.trust(crowd.id, dry_run=True).total_changes,
        lambda node, crowd: node.policy_rule("none", verdict="reject", dry_run=True).total_changes,
        lambda node, crowd: node.key_revoke(root=crowd.home / "root.key", dry_run=True).keys,
    ],
)
def test_a_preview_needs_no_write_lock(node, crowd, preview):
    node.claim("own", "p", "v")
    with closing(sqlite3.connect(node.home / "sayso.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with router_of(node).db.without_waiting():
            assert preview(node, crowd)


def test_a_step_back_of_the_clock_rebuilds_nothing(make_node, clock, monkeypatch):
    node, peer = make_node("ann", clock), make_node("bob", clock)
    node.trust(peer.id)
    soon = datetime.fromtimestamp(clock.now / 1000, UTC) + timedelta(seconds=60)
    node.claim("ending", "p", "v", valid_until=soon)
    node.claim("starting", "p", "v", valid_from=soon)
    clock.advance(360)
    peer.claim("ahead", "p", "v")
    peer.pack(peer.home / "packet")
    clock.advance(-360)
    node.unpack(peer.home / "packet")
    monkeypatch.delattr(Updater, "start")
    for step, believed in (0, ["ending"]), (120, ["ahead", "starting"]), (-120, ["ending"]):
        clock.advance(step)
        assert [subject for subject, *_ in held(node)] == believed


def test_a_verdict_that_others_get_is_signed_only_under_fsync(node, crowd, make_node, monkeypatch):
    node.publish(areas=["general"])
    append, modes = Journal.append, Counter()

    def noting_the_mode(journal, emissions, *arguments, **options):
        if any((each.kind, each.area) == ("adjudication", "general") for each in emissions):
            modes[journal._db.value("PRAGMA synchronous")] += 1
        append(journal, emissions, *arguments, **options)

    monkeypatch.setattr(Journal, "append", noting_the_mode)
    crowd.claim("late", "p", "v")
    carry(crowd, node)
    assert modes == {2: 1}  # FULL
    assert router_of(node).db.value("PRAGMA fullfsync")


@pytest.mark.slow
@pytest.mark.parametrize("work", ["trust", "rebuild"])
def test_real_work_survives_a_kill(work, node, make_node, tmp_path):
    load, control = make_load(tmp_path, 6000, authors=1), make_node("control")
    for each in (node, control):
        load.put_into(each)
    load.trusted_by(control)
    if work == "rebuild":
        load.trusted_by(node)
    settings, setting = router_of(node).settings, {"rebuild": "projection draft"}.get(work)
    arguments = ["trust", *load.authors] if work == "trust" else [work]
    with subprocess.Popen(command(node.home, *arguments), stdout=subprocess.DEVNULL) as process:
        until(lambda: settings.get(setting or "projection", {}).get("has_stale"))
        process.kill()
    assert settings.get(setting or "projection")["has_stale"]
    assert node.digest() == control.digest() == node.rebuild()


@pytest.mark.slow
@pytest.mark.parametrize("subject", [None, "notes"], ids=["many keys", "one key"])
def test_no_step_grows_with_the_store(subject, make_node, tmp_path, monkeypatch, tiny_steps):
    """It counts steps of SQLite's machine, and not seconds, so a busy host changes nothing."""
    ticks, connect, longest, whole = [0], Connections.connect, {}, {}
    measured = None

    def counting(pool):
        def tick():
            ticks[-1] += measured is not None and measured._thread.writing

        connection = connect(pool)
        connection.set_progress_handler(tick, 20)
        return connection

    monkeypatch.setattr(Connections, "connect", counting)
    for size in (150, 600):
        node, peer = make_node(f"node-{size}"), make_node(f"peer-{size}")
        measured = router_of(node).db
        rows = [(subject or f"s{n}", "p", f"secret {n}" if n % 2 else n) for n in range(size)]
        node.ontology_predicate("p", many=True)
        import_rows(peer, rows)
        carry(peer, node)
        for name, work in {
            "trust": lambda n=node, p=peer: n.trust(p.id),
            "rebuild": node.rebuild,
            "erase": lambda n=node: n.erase_matching("secret"),
        }.items():
            ticks[:] = [0]
            with between_steps(router_of(node).db, lambda: ticks.append(0)):
                work()
            longest[name, size], whole[name, size] = max(ticks), sum(ticks)
        assert node.status().believed == size // 2
    for name in ("trust", "rebuild", "erase"):
        growth = whole[name, 600] - whole[name, 150]
        assert longest[name, 600] - longest[name, 150] < growth / 20, longest
        assert whole[name, 600] < 5 * whole[name, 150], whole


def test_a_write_during_the_search_sees_one_policy(node, make_node, other, tiny_steps):
    """The peer outweighs this node before and after. Its old weight would lose to the new one."""
    peer = make_node("peer")
    import_rows(node, [(f"filler-{n}", "p", n) for n in range(60)])
    peer.claim("db", "port", 1)
    carry(peer, node)
    node.trust(peer.id, weight=5)
    context, seen = context_of(node), []
    with (
        between_steps(context.router.db, lambda: seen.append(other.claim("db", "port", 3))),
        context.projection.writing(),
    ):
        for each, weight in (peer, 9), (node, 7):
            entry = TrustSetting(router_of(each).node, None, "*", weight)
            context.projection.config.write_trust(context.caller, entry)
    assert context.projection.is_judging() and [each.believed for each in seen] == [False]


def test_big_tables_of_release_1_leave_their_index_names_free(node, crowd, tiny_steps):
    db = router_of(node).db
    with db.writing():
        db.run("CREATE INDEX claims_key ON claims (key)")
        router_of(node).settings.set("projection", None)
    context_of(node).projection.catch_up()
    assert tables.retired(db) and not db.has_table("claims_key")
