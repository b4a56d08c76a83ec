"""Erasing in a store of some size: its cost, and the copies that SQLite leaves in its pages."""

import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from sayso import Node
from sayso.core.context import Context
from sayso.projection import index
from sayso_router.store import gaps, whole_file
from sayso_router.store.sqlite import SqliteDatabase
from tests.node.features.refusals import refusal
from tests.support import context_of, files_holding, import_rows, router_of, shared_rows

pytestmark = pytest.mark.slow


def fill_in_no_order(node):
    """Rows of uneven size make SQLite lay pages out anew, which leaves copies of some behind."""
    chance = random.Random(1)
    names = [f"hush-{chance.getrandbits(64):016x}" for _ in range(900)]
    import_rows(node, [(each + "x" * chance.randrange(200), "p", "v") for each in names])


@pytest.mark.parametrize("clears_gaps", [True, False])
def test_deleting_alone_leaves_copies_and_erasing_does_not(node, monkeypatch, clears_gaps):
    fill_in_no_order(node)
    whole_file.truncate_log(router_of(node).db)
    data = subprocess.check_output(["cat", node.home / "sayso.db"])
    unused = b"".join(data[first:end] for first, end in gaps._used_gaps(data, 4096, True))
    secret = re.search(b"hush-[0-9a-f]{16}", unused)[0].decode()
    monkeypatch.delattr(SqliteDatabase, "vacuum")
    if not clears_gaps:
        monkeypatch.setattr(gaps, "_used_gaps", lambda *_: ())
    assert node.erase_matching(secret).scrubbed
    node.claim(f"{secret[:-1]}!", "p", "v")  # Its page must not come back from a cache.
    assert bool(files_holding(node.home, secret)) != clears_gaps
    assert whole_file.damage(router_of(node).db) == [] and node.status().believed == 900


def test_another_process_writes_all_the_while_and_loses_nothing(node, monkeypatch):
    fill_in_no_order(node)
    monkeypatch.setattr(gaps, "_BYTES_PER_STEP", 64 * 1024)
    program = (
        "import sys, random, sayso\n"
        "node = sayso.Node(sys.argv[1], actor='busy'); print(flush=True)\n"
        "for n in range(400): node.claim(f'{random.random()} own', 'p', n)"
    )
    with subprocess.Popen([sys.executable, "-c", program, node.home], stdout=-1) as writer:
        writer.stdout.readline()
        gone = 0
        while writer.poll() is None:
            gone += len(node.erase_matching("hush-a").erased) // 2
    assert writer.returncode == 0 and node.status().believed == 1300 - gone < 1300
    assert whole_file.damage(router_of(node).db) == [] and node.verify().invalid == 0


def test_a_file_with_auto_vacuum_is_rewritten_instead(node, monkeypatch):
    claimed = node.claim("db", "password", "hush-hush")
    with closing(sqlite3.connect(node.home / "sayso.db")) as store:
        store.executescript("PRAGMA auto_vacuum = FULL; VACUUM")
    monkeypatch.delattr(gaps, "clear")
    assert node.erase(claimed.proposal).scrubbed
    assert files_holding(node.home, "hush-hush") == []


def test_in_a_big_store_one_erasure_leaves_the_clearing_for_later(node, monkeypatch, tiny_steps):
    import_rows(node, [(f"s{n}", "p", "v") for n in range(100)])
    claimed = node.claim("db", "password", "hushhush")
    monkeypatch.setattr("sayso.features.erasure.eraser._CLEARING_STEPS", 3)
    assert not node.erase(claimed.proposal).scrubbed
    assert node.beliefs(search="hushhush").beliefs == []
    node.compact()
    assert context_of(node).projection.tidy(steps=0)
    assert files_holding(node.home, "ushhush") == []
    assert len(node.beliefs(search="s7").beliefs) == 11


def test_many_matches_on_one_subject_are_each_read_a_few_times(node, monkeypatch):
    for _ in range(100):
        node.claim("db", "password", "hush-hush")
    read, calls = index.read_claim, []
    monkeypatch.setattr(index, "read_claim", lambda *given: calls.append(1) or read(*given))
    assert len(node.erase_matching("hush-hush").erased) == 200
    assert len(calls) < 5 * 200


def test_a_node_that_a_restore_has_replaced_writes_nothing_more(node, tmp_path):
    claimed = node.claim("db", "password", "hush-hush")
    node.backup(tmp_path / "backup")
    Node.restore(tmp_path / "backup", node.home, force=True, role="operator").close()
    assert "has been replaced" in refusal(node.erase, claimed.proposal).text
    assert "has been replaced" in refusal(node.claim, "db", "port", 1).text


def test_a_match_that_arrives_just_before_the_search_goes_too(node, make_node, monkeypatch):
    peer = make_node("peer")
    peer.claim("db", "password", "hush-hush")
    late = [router_of(peer).journal.emission(each.id) for each in shared_rows(router_of(peer))]

    @contextmanager
    def overtaken(context):
        context.projection.catch_up()
        context.router.admit(late, None)
        with context.router.db.reading():
            yield

    monkeypatch.setattr(Context, "reading", overtaken)
    assert len(node.erase_matching("hush-hush").erased_here) == 2
