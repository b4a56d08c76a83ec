"""A database that is down, restored or a standby, and a replica that has frozen."""

import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import pytest

from sayso import Node
from sayso_router import faults
from sayso_router.errors import StoreError
from sayso_router.shared_home import database_at
from tests.node.interfaces.http.client import Client
from tests.postgres.looking import ask, claims, connected, has_card, link_to
from tests.support import PATIENCE, router_of, until

ANYWHERE = ("--listen", "127.0.0.1:0")


def test_with_the_database_down_a_replica_acknowledges_nothing_and_then_recovers(
    own_postgres, make_hub, make_node, serve, serving, quick_redialling
):
    url = own_postgres.new_database()
    hub, ann, bob = make_hub(url), make_node("ann"), make_node("bob")
    server = serve(hub.home, "--database", url, *ANYWHERE, "--http", "0")
    web = Client(server.ready["http"], hub.token_create("tester").token)
    for each in (ann, bob):
        each.join(hub.invite().ticket)
        serving(each)
    until(lambda: has_card(ann, bob) and not link_to(ann, hub).behind, "the first sync")
    assert web.get("/healthz").status == 200

    own_postgres.stop()
    claimed = ann.claim("thing", "is", 1)
    ann.send(bob.id, "hello")
    assert web.get("/healthz").failure == web.post("status").failure == (503, "database-down")
    assert [each.code for each in ann.sync().peers] != [None]
    until(lambda: not connected(ann) | connected(bob), "both connections to end")
    until(lambda: "cannot reach postgresql://" in server.log(), "the log to name the cause")
    assert link_to(ann, hub).behind == 2
    assert len(router_of(ann).custody.unsent_since(router_of(ann).now())) == 1

    own_postgres.start()
    until(
        lambda: claimed.proposal in claims(bob) and bob.inbox().messages, "the claim and the mail"
    )
    assert web.get("/healthz").status == 200
    until(lambda: not web.call("status")["warnings"], "the faults to pass")
    server.stop()
    assert own_postgres.password not in server.log()


def test_a_replica_stops_cleanly_while_the_database_is_down(own_postgres, make_hub, serve, cli):
    url = own_postgres.new_database()
    hub = make_hub(url)
    server = serve(hub.home, "--database", url, *ANYWHERE)
    own_postgres.kill()
    server.stop()
    assert cli.json(hub.home, "--database", url, "serve", status=1)["code"] == "database-down"


def test_a_database_that_hangs_fails_the_health_check(own_postgres, make_hub, serve):
    hub = make_hub(url := own_postgres.new_database())
    web = Client(serve(hub.home, "--database", url, "--http", "0").ready["http"], "")
    first = psutil.Process(own_postgres.pid)
    first.suspend()
    with ExitStack() as thaw:
        thaw.callback(first.resume)
        for each in first.children():
            with suppress(psutil.NoSuchProcess):
                each.suspend()
                thaw.callback(each.resume)
        assert web.get("/healthz").failure == (503, "busy")
    # The hub may have given its connection up meanwhile, and has to make another.
    until(lambda: web.get("/healthz").status == 200, "the hub to recover")


def test_calls_that_follow_a_time_out_do_not_each_wait_for_their_own():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/hub?connect_timeout=2"
        with closing(database_at(url)) as db:
            for _ in range(3):
                with pytest.raises(StoreError, match="timeout"):
                    db.rows("SELECT 1")
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_lasting_fault_shows_again_after_another_replica_has_started(hub):
    def fail():
        raise StoreError("disk-full", "no room")

    failing = faults.FaultLog(router := router_of(hub))
    failing.attempt(faults.MAINTENANCE, fail)
    with router.db.writing():
        faults.FaultLog(router).clear()
    failing.attempt(faults.MAINTENANCE, fail)
    assert faults.MAINTENANCE in faults.recorded(router, is_served=True)


def test_a_leader_that_freezes_with_the_lock_is_replaced_and_then_rejoins(
    hub, url, make_node, serve, serving
):
    peer, ann = make_node("peer"), make_node("ann")
    serving(peer, "127.0.0.1:0")
    hub.join(peer.invite().ticket)
    leader = serve(hub.home, "--database", url)
    until(lambda: connected(hub) == {"peer"}, "the leader to dial")
    ann.join(hub.invite(endpoints=[serve(hub.home, "--database", url, *ANYWHERE).endpoint]).ticket)
    serving(ann)

    # Each process has one writer at a time, so with two waiting, one is the leader's.
    with router_of(hub).db.writing():
        waiting = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        until(lambda: len(ask(url, waiting)) == 2, "both replicas to wait for the lock")
        leader.process.send_signal(signal.SIGSTOP)
    claimed = ann.claim("thing", "is", 1)
    until(lambda: claimed.proposal in claims(peer), "the other replica to dial")

    leader.process.send_signal(signal.SIGCONT)
    until(lambda: len(ask(url, "SELECT id FROM replicas")) == 2, "the frozen one to rejoin")
    until(lambda: peer._context.mailer.online.total() == 1, "it to give up its connection")
    until(lambda: connected(hub) == {"peer", "ann"}, "both links to show")


def test_the_links_of_a_killed_replica_show_as_down(hub, url, make_node, serve, serving):
    doomed, ann = serve(hub.home, "--database", url, *ANYWHERE), make_node("ann")
    ann.join(hub.invite().ticket)
    serving(ann)
    until(lambda: connected(hub) == {"ann"}, "the link")
    doomed.kill()
    ask(url, "UPDATE replicas SET heard = heard - interval '1 minute'")
    assert (hub.status().serving, connected(hub)) == (False, set())
    serving(hub)
    assert (hub.status().serving, connected(hub)) == (True, set())


@contextmanager
def frozen_in(work, url):
    """`work(db, freeze)` runs in a thread, and stays inside `freeze()` for the block."""
    is_frozen, thaw = threading.Event(), threading.Event()

    def freeze():
        is_frozen.set()
        thaw.wait(2 * PATIENCE)

    with closing(database_at(url)) as db, ThreadPoolExecutor(1) as thread:
        running = thread.submit(work, db, freeze)
        assert is_frozen.wait(PATIENCE), running.result()
        try:
            yield running
        finally:
            thaw.set()


def between_statements(db, freeze):
    with db.writing():
        db.run("INSERT INTO pruned VALUES (?, ?)", (-1, b""))
        freeze()


def while_sending_rows(db, freeze):
    def rows():
        yield -1, b""
        freeze()

    with db.writing():
        db.insert("pruned", "pos, chain", rows())


def in_a_pipeline(db, freeze):
    with db.writing(), db._thread.connection.pipeline():
        db.run("INSERT INTO pruned VALUES (?, ?)", (-1, b""))
        freeze()


@pytest.mark.parametrize("work", [between_statements, while_sending_rows, in_a_pipeline])
def test_a_writer_loses_the_lock_wherever_it_freezes(hub, url, work, monkeypatch):
    monkeypatch.setattr("sayso_router.store.postgres._FROZEN_SECONDS", 1)
    db = database_at(url, busy_seconds=20)
    with frozen_in(work, url) as running, closing(db), db.writing():
        db.run("INSERT INTO pruned VALUES (?, ?)", (-2, b""))
    with pytest.raises(StoreError, match="cannot reach"):
        running.result()
    assert ask(url, "SELECT pos FROM pruned WHERE pos < 0") == [-2]


def test_a_writer_that_is_only_slow_keeps_the_lock(hub, url, monkeypatch):
    monkeypatch.setattr("sayso_router.store.postgres._FROZEN_SECONDS", 1)

    def slow():
        with (db := router_of(hub).db).writing():
            return db.rows("SELECT 1 FROM pg_sleep(2.5)")

    with ThreadPoolExecutor(1) as thread, closing(database_at(url)) as other:
        running = thread.submit(slow)
        until(lambda: ask(url, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
        with pytest.raises(StoreError, match="locked"), other.writing(wait=False):
            pass
        with other.writing():
            assert running.result() == [(1,)]


def test_compact_gives_way_to_a_frozen_reader(hub, url, monkeypatch):
    """While it waits for a table, all who come later wait behind it."""
    monkeypatch.setattr("sayso_router.store.postgres._FROZEN_SECONDS", 1)

    def reading(db, freeze):
        with db.reading():
            db.rows("SELECT pos FROM journal")
            freeze()

    with frozen_in(reading, url), pytest.raises(StoreError, match="locked"):
        hub.compact()
    assert hub.compact().after > 0


def test_links_start_again_when_the_tables_go_back_under_a_running_replica(
    hub, url, make_node, serving, quick_redialling
):
    """As when a dump is restored, and no connection to the database is lost."""
    ann, bob = make_node("ann"), make_node("bob")
    serving(hub, "127.0.0.1:0")
    for each in (ann, bob):
        each.join(hub.invite().ticket)
        serving(each)
    until(lambda: has_card(ann, bob) and has_card(bob, ann), "the cards")
    [start] = ask(url, "SELECT max(pos) FROM journal")
    lost = {ann.claim(f"thing {n}", "is", n).proposal for n in range(3)}
    until(lambda: lost <= claims(bob), "the first claims")

    ask(url, "DELETE FROM journal WHERE pos > %s", start)
    later = ann.claim("later", "is", 1).proposal
    until(lambda: later in claims(bob), "a claim at a position that is used again")
    with Node(hub.home, database=url) as looking:
        until(lambda: claims(looking) == {*lost, later}, "the hub to get back what it lost")


def test_a_database_that_has_become_read_only_counts_as_down(hub, url, postgres):
    db = router_of(hub).db
    db.rows("SELECT set_config('default_transaction_read_only', 'on', false)")
    session = db.session
    with pytest.raises(StoreError, match="cannot reach"):
        hub.quota(link_per_second=5)
    assert db.session > session
    assert hub.quota(link_per_second=5).link_per_second == 5
