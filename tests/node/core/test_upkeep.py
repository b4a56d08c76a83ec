"""With no server, ordinary use prunes the node, and every side table has a bound."""

import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import timedelta
from itertools import pairwise

import pytest

from sayso import Node
from sayso.features.pulse.registry import Registry
from sayso_router import upkeep
from sayso_router.errors import StoreError
from sayso_router.store.journal import Point
from sayso_router.store.links import Areas
from sayso_router.store.sqlite import SqliteDatabase
from sayso_router.wire.emission import Heading
from tests.support import carry, context_of, held, router_of, run

DAY = 86_400


def rows(node, table, where="1"):
    return router_of(node).db.value(f"SELECT count(*) FROM {table} WHERE {where}")


def expiring(node):
    return rows(node, "journal", "kind = 'org.example.tick'")


def emit_expiring(node, count, area="general"):
    router = router_of(node)
    heading = Heading("org.example.tick", "tester", area=area, expires=router.now() + 1000)
    with router.db.writing():
        return [router.emit(heading, {}).id for _ in range(count)]


def maintain(node):
    upkeep.run_maintenance(router_of(node), context_of(node).mailer)


@pytest.fixture
def node(make_node, clock):
    clock.now = int(time.time() - DAY) * 1000  # Some tests go on with the real clock.
    return make_node("home", clock)


def test_calls_prune_a_little_at_a_time_and_only_now_and_then(node, clock):
    emit_expiring(node, 700)
    clock.advance(DAY)
    node.status()
    assert 0 < (left := expiring(node)) < 700
    node.status()
    assert expiring(node) == left
    clock.advance(10)
    node.beliefs()
    assert expiring(node) == 0


def test_a_clock_that_was_fast_does_not_put_upkeep_off(node, clock):
    clock.advance(365 * DAY)
    node.identity()
    clock.advance(-365 * DAY)
    emit_expiring(node, 1)
    clock.advance(DAY)
    node.identity()
    assert expiring(node) == 0


def hook(event, **fields):
    given = {"hook_event_name": event, "session_id": "s", **fields}
    return ("hook", "claude-code"), json.dumps(given)


def mcp():
    client = {"name": "test", "version": "1"}
    start = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    calls = {"initialize": start, "tools/call": {"name": "recall", "arguments": {"query": "x"}}}
    messages = ({"jsonrpc": "2.0", "id": m, "method": m, "params": p} for m, p in calls.items())
    return ("mcp",), "".join(f"{json.dumps(each)}\n" for each in messages)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("use", "left"),
    [
        (hook("SessionStart"), 0),
        (hook("UserPromptSubmit", prompt="hello"), 0),
        (hook("PreToolUse", tool_name="Edit", tool_input={"file_path": "a.py"}), 3),
        (mcp(), 0),
    ],
    ids=["start", "prompt", "but not before a write", "mcp"],
)
def test_hooks_and_tools_prune(node, clock, tmp_path, use, left):
    emit_expiring(node, 3)
    environment = os.environ | {"SAYSO_HOOK_SECONDS": "60"}
    assert not run(node.home, *use[0], input=use[1], cwd=tmp_path, env=environment).stderr
    assert expiring(node) == left


def test_it_does_not_wait_for_the_lock(node, clock):
    emit_expiring(node, 3)
    clock.advance(DAY)
    with closing(sqlite3.connect(node.home / "sayso.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        start = time.monotonic()
        for _ in range(20):
            node.identity()
        assert time.monotonic() - start < 3 and expiring(node) == 3
    node.identity()
    assert expiring(node) == 0


def test_a_failing_step_fails_no_call_but_compact(node, monkeypatch):
    monkeypatch.setattr(upkeep, "take_step", lambda *arguments: 1 / 0)
    assert node.identity().name == "home"
    with pytest.raises(ZeroDivisionError):
        node.compact()


def test_a_read_only_home_is_left_alone(node, clock, monkeypatch):
    emit_expiring(node, 3)
    monkeypatch.setattr(
        SqliteDatabase, "_why_unwritable", lambda self: StoreError("read-only", "no")
    )
    with Node(node.home) as reader:
        assert reader.status().emissions == 4
        assert expiring(reader) == expiring(node) == 3


def test_maintenance_takes_a_backlog_in_short_transactions(node, clock):
    emit_expiring(node, 1300)
    clock.advance(DAY)
    left = [1300]
    router_of(node).db.on_commit = lambda: left.append(expiring(node))
    maintain(node)
    assert left[-1] == 0 and max(a - b for a, b in pairwise(left)) < 600


def test_old_hashes_go_but_for_those_that_verify_and_the_links_need(node, clock, monkeypatch):
    monkeypatch.setattr("sayso_router.store.leftovers._RECENT_POSITIONS", 10)
    monkeypatch.setattr("sayso_router.store.leftovers._ROWS_PER_STEP", 16)
    router, points = router_of(node), {}
    for name in ("projection", "sent", "received", "nobody's"):
        emit_expiring(node, 20)
        points[name] = router.journal.tip()
        with router.db.writing():
            router.links.put(bytes(32), Areas(("*",), ("*",)), clock.now)
            if name == "projection":
                context_of(node).projection.catch_up()
            elif name == "sent":
                router.links.note_acknowledged(bytes(32), ("*",), points[name].pos)
            elif name == "received":
                router.links.keep_cursor(bytes(32), b"cursor")
    emit_expiring(node, 5)
    with router.db.writing():
        router.emit(Heading("org.example.lasting", "tester", area="general"), {})
    emit_expiring(node, 20)
    clock.advance(DAY)
    maintain(node)
    assert rows(node, "pruned") <= 17
    assert [name for name, point in points.items() if not router.journal.has(point)] == ["nobody's"]
    assert not router.journal.has(Point(points["sent"].pos, b"another hash"))
    assert router.links.cursor(bytes(32)) == b"cursor"
    assert (node.verify().invalid, node.verify().gaps) == (0, 0)


def test_changes_go_only_once_the_projection_has_seen_them(node, clock):
    router = router_of(node)
    claims = [node.claim(subject, "p", "v") for subject in "abc"]
    with router.db.writing():
        router.erasures.erase_here([bytes.fromhex(each.proposal) for each in claims], clock.now)
    clock.advance(2 * DAY)
    maintain(node)
    assert rows(node, "changes") == 3 and held(node) == []
    last = router.journal.last_change()
    clock.advance(2 * DAY)
    maintain(node)
    assert rows(node, "changes") == 1 and router.journal.last_change() == last


def test_mail_leaves_nothing_behind(node, make_node, clock, monkeypatch):
    monkeypatch.setattr("sayso_router.store.leftovers._RECENT_STREAMS", 0)
    peer = make_node("peer", clock)
    carry(peer, node)
    for actor in ("ann", "bob"):
        node.send(f"{actor}@peer", "hello")
        carry(node, peer)
        reader = peer.acting_as(actor)
        reader.ack([reader.inbox().messages[0].id])
    carry(peer, node)
    tables = ("inbox", "outbox", "receipts", "acknowledged", "custody", "lanes")
    assert all(rows(node, each) + rows(peer, each) for each in tables)
    clock.advance(70 * DAY)
    for each in (node, peer):
        each.claim("later", "p", "v")
        assert [name for name in tables[:-1] if rows(each, name)] == []
        clock.advance(2 * DAY)
        each.status()
        assert rows(each, "lanes", "lane GLOB '*@*'") == 0
        assert rows(each, "streams", "ref NOT IN (SELECT stream FROM journal)") == 0
    node.send("ann@peer", "again")
    carry(node, peer)
    assert [each.text for each in peer.acting_as("ann").inbox().messages] == ["again"]
    assert peer.verify().forks == 0


def test_a_local_erasure_goes_with_its_target_and_a_peers_waits_for_it(node, make_node, clock):
    peer = make_node("peer", clock)
    peer.observe("s", "p", "secret")
    peer.pack(late := peer.home.with_suffix(".late"))
    peer.erase_matching("secret")
    router = router_of(node)
    [erasure] = router_of(peer).journal.latest(kind="erasure")
    router.admit([router_of(peer).journal.emission(erasure.id)], None)
    with router.db.writing():
        router.erasures.erase_here(emit_expiring(node, 1), clock.now)
    clock.advance(100 * DAY)
    maintain(node)
    assert rows(node, "erasures") == 1
    node.unpack(late)
    assert [each.body for each in router.journal.latest(kind="observation")] == [None]


def test_old_keys_and_expired_tokens_go(node, clock):
    node.key_rotate()
    node.token_create("bot", ttl=timedelta(hours=1))
    clock.advance(100 * DAY)
    node.token_create("bot")
    assert rows(node, "keys") == len([*(node.home / "tokens").iterdir()]) == 1


def test_records_of_sessions_go_unless_they_are_registered(node, clock):
    registry = Registry(router_of(node))
    node.acting_as("bot", session="running").hold(task="a task")
    (folder := node.home / "sessions").mkdir()
    for name, age in (("pid1-a", 2 * DAY), ("pid1-a.0badf00d", 2 * DAY), ("pid2-b", 0)):
        (folder / name).write_text("gone")
        os.utime(folder / name, (clock.now / 1000 - age,) * 2)
    with router_of(node).db.writing():
        for session in ("running", "gone", None):
            registry.heard.put("bot", session, value=1)
    clock.advance(700)
    node.identity()
    assert [s for s in ("running", "gone", None) if registry.heard.get("bot", s)] == [
        "running",
        None,
    ]
    assert [each.name for each in folder.iterdir()] == ["pid2-b"]


def test_records_of_throw_away_clones_go(node, clock):
    settings, areas = router_of(node).settings, [f"project.{n:016x}" for n in range(300)]
    node.note("kept", area=areas[0])
    with router_of(node).db.writing():
        for area in areas:
            settings.set(f"repository {area}", [0, []])
            settings.set(f"project {area}", {"area": area, "name": "clone", "marks": []})
    for _ in range(2):
        clock.advance(700)
        node.identity()
    assert settings.under("repository") == []
    left = context_of(node).projects.names()
    assert len(left) <= 200 and areas[0] in left
