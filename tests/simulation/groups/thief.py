"""Someone with a copy of a member's store, to whom the hub hands all that it has."""

import random
from contextlib import contextmanager, suppress

from nacl.public import PrivateKey

from sayso import Node, SaysoError
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso_router.home import Home
from sayso_router.router import NODE_ACTOR, Environment
from sayso_router.store import whole_file
from sayso_router.wire.emission import Heading
from sayso_router.wire.verify import verify_all
from tests.simulation.groups.record import AREAS, NAME, Theft
from tests.simulation.machine import ACTOR, note_fact
from tests.simulation.scripting import shareable
from tests.support import context_of, shared_rows

DEEDS = ("claims", "claims", "erases", "writes a card", "writes a card", "asks to leave")


class Thief:
    def __init__(self, team, victim):
        self._team, self._record, self.victim = team, team.record, victim
        self._chance = random.Random(team.chance.random())
        self._home = Home(team.folder / f"stolen-{len(team.record.thefts)}")
        self._home.path.mkdir()
        router, self._signed = victim.router, set()
        whole_file.copy(router.db, self._home.store)
        epochs = frozenset(router.db.column("SELECT key FROM epochs"))
        self._theft = Theft(victim.name, victim.key, router.keyring.sealing_secrets(), epochs)
        team.record.thefts.append(self._theft)
        team.note("is robbed", victim)
        # Its owner would have to revoke the key again after going back to this backup.
        victim.backup = None

    @contextmanager
    def _node(self):
        router = self._home.open(Environment(self.victim.now, self._chance.randbytes))
        caller = Caller(self._home.path, ACTOR, None, "operator")
        with with_context(Node, Context(caller, router)) as node:
            yield node

    def strike(self, deed):
        """It ignores revocations, or its node would refuse to sign."""
        hub = self._team.hub
        with self._node() as node:
            router = context_of(node).router
            start = router.journal.tip().pos
            router.admit([e for e in verify_all(shareable(hub)) if e.kind != "revocation"], None)
            with suppress(SaysoError):
                self._do(deed, node, router)
                self._team.note(f"thief {deed}", self.victim)
            ids = self._record.note_written(None, router, start)
            emissions = [router.journal.emission(each) for each in ids]
        for each in emissions:
            note_fact(self._record, each)
        self._signed.update(ids)
        hub.router.admit(verify_all([each.item for each in emissions]), None)
        hub.note_journal()

    def _do(self, deed, node, router):
        if not node.groups().groups:  # It has left one that it was never admitted to.
            raise SaysoError("unknown-group", "there is nothing to be done with this store")
        if deed == "claims":
            node.claim("subject-0", "is", "the thief's word", area=self._chance.choice(AREAS))
        elif deed == "erases":  # Records too, which a hub without the profile will hide.
            own = [each.id for each in shared_rows(router) if each.node == router.node]
            router.erase(own, self._record.area, ACTOR)
        elif deed == "asks to leave":
            node.group_leave(NAME)
        elif held := router.directory.card(router.node):
            secret = PrivateKey(self._chance.randbytes(32))
            self._theft.secrets[bytes(secret.public_key)] = bytes(secret)
            card = held.card._replace(counter=held.card.counter + 9, seal=bytes(secret.public_key))
            router.emit(Heading("card", NODE_ACTOR, area="sayso.net"), card.content())

    def revoke(self):
        """The owner rotates, and cuts off whatever it holds of the thief's."""
        victim = self.victim
        victim.node.key_rotate(root=victim.root_file)
        held = victim.router.journal.entries_for(sorted(self._signed))
        if forged := [each for each in held if each.kind != "card"]:
            cut, key = min(forged).id.hex(), self._theft.key.hex()
            victim.node.key_revoke(root=victim.root_file, cut=cut, key=key)
        self._team.note("revokes a stolen key", victim)
        victim.note_journal()
