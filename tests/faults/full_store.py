"""A node with rows in every table, and ways to damage its file."""

import mmap
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

from sayso import Node
from sayso.projection.vectors import Vector
from sayso_router.store.pages import Pages
from sayso_router.wire.emission import Outcome
from tests.release.groups import join_groups
from tests.support import context_of, import_rows, items_of, packet_of, router_of

PAGE = 4096
SECRET = "correct-horse-battery"


def opened(home):
    return Node(home, actor="tester", role="operator")


def fill(ann, bob, eve, members=()):
    """Ann's store is the full one. Bob is her peer, and Eve a stranger with a revoked key.

    With the three other nodes of `join_groups` as `members`, the store is in format 2.
    """
    if members:
        join_groups(ann, *members)
    with bob.serving(listen="127.0.0.1:0"):
        ann.join(bob.invite().ticket)
        ann.trust("bob")
        bob.trust("ann")
        import_rows(ann, [(f"ann-{n}", "p", n) for n in range(20)])
        import_rows(bob, [(f"bob-{n}", "p", n) for n in range(20)])
        ann.claim("long", "p", "word " * 3000)
        ann.claim("diary", "p", "private", area="local.diary")
        withdrawn = ann.claim("gone", "p", SECRET)
        theirs = bob.claim("rumour", "p", SECRET)
        ann.sync()
        ann.send("bob", "to bob")
        for text in ("read", "unread"):
            bob.send("ann", text)
        ann.sync()
        ann.sync()
        ann.ack([ann.inbox().messages[0].id])
        ann.erase(withdrawn.proposal)
        ann.erase(theirs.proposal, local=True)
        ann.key_rotate()
        ann.sync()

    eve.claim("kept", "p", "v")
    stolen, waiting = eve.claim("stolen", "p", "v"), eve.claim("waiting", "p", "v", area="other")
    unseen = eve.observe("early", "p", "v", area="unseen").observation
    eve.propose("early", "p", "v", evidence=[unseen], area="unseen")
    *_, early = items_of(eve)
    eve.pack(eve.home / "packet", areas=["general", "other", "sayso.net"])
    ann.unpack(eve.home / "packet")
    ann.unpack(packet_of(eve.home / "packet", [early]))
    ann.trust("eve", areas=["general"])
    for verdict in ("accept", "reject"):
        ann.decide(waiting.proposal, verdict)
    ann.key_revoke(root=eve.home / "root.key", cut=stolen.observation)

    ann.send("bob", "still in custody")
    ann.invite(endpoints=["127.0.0.1:1"])
    ann.nick("bob", "robert")
    ann.card(transit=True)
    ann.announce("busy")
    ann.publish(areas=["published"])
    ann.ontology_same_as("ann-1", "first")
    ann.retract(ann.claim("retracted", "p", "v").proposal)
    ann.claim("soon", "p", "v", valid_until=datetime.now(UTC) + timedelta(days=1))
    ann.policy_rule("two", predicate="needs_two", voices=2)
    ann.claim("lonely", "needs_two", "v")
    doubted = ann.note("The kiln runs at night", cite=[__file__]).proposal
    ann.acting_as("other", role="agent").note("The kiln runs by day", replaces=doubted)
    ann.claim("torn", "p", 1)
    ann.acting_as("other").claim("torn", "p", 2)
    router, projection = router_of(ann), context_of(ann).projection
    with projection.writing():
        router.links.postpone(router_of(bob).node, [bytes(32)])
        router.links.note_refusals(None, [Outcome("refused", "expired", "too late")], router.now())
        pos = router.db.value("SELECT min(pos) FROM beliefs")
        projection.vectors.add([Vector(pos, 0, "general", False, bytes(384))])


def query(home, sql, *parameters):
    with closing(sqlite3.connect(home / "sayso.db", isolation_level=None)) as store:
        return store.execute(sql, parameters).fetchall()


def pages_of(home):
    """The pages of each table and index, with its root first."""
    roots = query(home, "SELECT name, rootpage FROM sqlite_master WHERE rootpage")
    with (home / "sayso.db").open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        pages = Pages(data)
        return {name: pages.tree(root).pages for name, root in [("sqlite_master", 1), *roots]}


def zero(home, *pages):
    with (home / "sayso.db").open("r+b") as store:
        for page in pages:
            store.seek((page - 1) * PAGE)
            store.write(bytes(PAGE))
