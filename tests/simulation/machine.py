"""A real node on a simulated machine, whose clock, disk and power the simulation controls."""

import random
import shutil
from contextlib import suppress
from typing import NamedTuple

from sayso import Node
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso_router import rekey, upkeep
from sayso_router.errors import StoreError
from sayso_router.home import Home
from sayso_router.link_host import LinkHost
from sayso_router.news import News
from sayso_router.router import Environment
from sayso_router.store.columns import columns
from sayso_router.store.journal import read_envelope
from sayso_router.store.links import Areas
from tests.simulation.record import Fact, Held, Rewound, Stored, View
from tests.support import context_of

ACTOR = "agent"
EVERYTHING = Areas(("*",), ("*",))


class _Backup(NamedTuple):
    events: int
    links: dict


class Machine:
    """`links` is what its operator asked for, by the peer's name."""

    def __init__(self, name, folder, seed, timeline, record, *, hub=False):
        self.name, self.hub = name, hub
        self.home = Home(folder / name)
        self.links = {}
        self.skew = 0
        self.disk_fails = False
        self.life = 0
        self.backup = None
        self.liar = None
        self.extensions = LinkHost.extensions
        self.on_commit = self.on_stop = lambda machine: None
        self._timeline, self._record = timeline, record
        self._chance = random.Random(f"{seed} {name}")
        self._lateness = random.Random(f"{seed} {name} news")
        self._environment = Environment(self.now, self._chance.randbytes)
        self._backup_file = folder / f"{name}.backup"
        self._noted = 0
        self._attach(self.home.create(name, environment=self._environment))
        self.id, self.address = self.router.node, self.node.id
        self.root_file = folder / f"{name}.root"
        shutil.copyfile(self.home.root_file, self.root_file)
        self._take_role()

    def now(self):
        return self._timeline.now + self.skew

    @property
    def up(self):
        return self.node is not None

    @property
    def key(self):
        return self.router.keyring.signer().key.public

    def _attach(self, router):
        self.router = router
        self.node = with_context(
            Node, Context(Caller(self.home.path, ACTOR, None, "operator"), router)
        )
        self.post = context_of(self.node).mailer
        self.news = News(router, self.post)
        self._changed = self._has_news = True
        router.db.on_commit = self._committed
        run = router.db.run

        def run_or_fail(*statement):
            if self.disk_fails and self._chance.random() < 0.3:
                raise StoreError("disk-full", "the simulated disk is full")
            return run(*statement)

        router.db.run = run_or_fail

    def _committed(self):
        self._changed = self._has_news = True
        self.on_commit(self)

    def read_news(self):
        """Returns whether the news is now up to date. At times it is left for later."""
        if self._has_news and self._lateness.random() < 0.8:
            self._has_news = False
            self.news.refresh()
        return not self._has_news

    def save_positions(self):
        if positions := self.news.take_positions():
            with suppress(StoreError), self.router.db.writing(durable=False):
                self.router.links.note_positions(positions)

    def _take_role(self):
        with self.router.db.writing():
            self.router.settings.set("hub", self.hub)
            self.router.refresh_card()

    def note_journal(self, peer=None):
        """Records the rows that are new, as brought by this peer, and returns their ids."""
        if not self._changed:
            return []
        self._changed = False
        rows = self.router.db.rows(
            f"SELECT pos, id, here, {columns(self.router.db).envelope} FROM journal"
            " WHERE pos > ? ORDER BY pos",
            (self._noted,),
        )
        for self._noted, emission_id, here, *envelope in rows:
            if emission_id not in self._record.facts:
                note_fact(self._record, read_envelope(*envelope))
            if not self.liar:
                via = None if here else peer
                write = self.links[via].write if via in self.links else None
                self._record.events.append(Stored(self.name, emission_id, via, write))
        return [row[1] for row in rows]

    def link(self, peer, areas, *, uplink=False):
        self.links[peer.name] = areas
        with self.router.db.writing():
            self.router.links.put(peer.id, areas, self.now())
            if uplink and not self.router.links.uplink():
                self.router.links.set_uplink(peer.id)

    def is_linked(self, peer):
        """By its operator, or for a group."""
        return peer.name in self.links or bool(self.router.links.groups_of(peer.id))

    def tend(self):
        """What a server does every few seconds."""
        with suppress(StoreError):
            upkeep.run_maintenance(self.router, self.post)
            if not self.hub:
                context_of(self.node).projection.catch_up()
        self.note_journal()

    def stop(self):
        if self.up:
            self.note_journal()
            self.on_stop(self)
            self.node.close()
            self.node = None

    def start(self):
        if not self.up:
            self._attach(self.home.open(self._environment))

    def back_up(self):
        self.node.backup(self._backup_file)
        self.backup = _Backup(len(self._record.events), dict(self.links))

    def roll_back(self):
        """Like a disk's snapshot: the node is not told."""
        self._wipe()
        self.home.path.mkdir()
        shutil.copyfile(self._backup_file, self.home.store)
        shutil.copyfile(self.root_file, self.home.root_file)
        self._resume(self.home.open(self._environment), self.backup)

    def restore(self):
        self._wipe()
        restored = self.home.restore(
            self._backup_file, None, replace=False, environment=self._environment
        )
        self._resume(restored, self.backup)

    def start_afresh(self):
        """Nothing is left but the root key."""
        self._wipe()
        self.backup = None
        root = rekey.read_root(self.root_file)
        self._resume(self.home.create(self.name, root, self._environment), _Backup(0, {}))
        self._take_role()

    def _wipe(self):
        self.stop()
        shutil.rmtree(self.home.path)

    def _resume(self, router, backup):
        self._record.events.append(Rewound(self.name, backup.events))
        self.links, self.life, self._noted = dict(backup.links), self.life + 1, 0
        self._attach(router)
        self.note_journal()

    def view(self):
        digest = None if self.hub else self.node.digest()
        self.note_journal()
        return View(
            journal={
                each.id: Held(bool(each.standing), each.body is not None)
                for each in self.router.journal.after(0)
            },
            links=dict(self.links),
            outbox={bytes.fromhex(m.id): m.status for m in self.node.outbox(all=True).messages},
            notices=frozenset(
                () if self.hub else (bytes.fromhex(n.id) for n in self.node.inbox(all=True).notices)
            ),
            digest=digest and digest.digest,
        )


def note_fact(record, emission):
    fields = (emission.kind, emission.area, emission.key, emission.stream, emission.expires)
    record.facts[emission.id] = Fact(*fields)
