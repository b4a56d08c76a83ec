"""Someone with a copy of a node's store: its signing key, and its place in each stream."""

import random
from typing import NamedTuple

from sayso import Node
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso_router.home import Home
from sayso_router.router import Environment
from sayso_router.store import whole_file
from sayso_router.wire.verify import verify_all
from tests.simulation.machine import ACTOR, note_fact
from tests.simulation.timeline import DAY
from tests.support import shared_rows


class Loot(NamedTuple):
    """The thief's emissions."""

    emissions: list

    def plant(self, machine, share=slice(None)):
        machine.router.admit(verify_all([each.item for each in self.emissions[share]]), None)
        machine.note_journal()


def steal(cluster, victim, claims):
    """Overrules and erases what the victim said, with a clock that may be set a year back."""
    chance, home = cluster.chance, Home(cluster.folder / f"stolen-{len(cluster.record.stolen)}")
    home.path.mkdir()
    whole_file.copy(victim.router.db, home.store)
    time = victim.now() - chance.choice((0, 365 * DAY))
    router = home.open(Environment(lambda: time, random.Random(chance.random()).randbytes))
    with with_context(Node, Context(Caller(home.path, ACTOR, None, "operator"), router)) as node:
        start = router.journal.tip().pos
        for area in ("general", "ops.db"):
            node.claim("s0", "is", "stolen", area=area)
        for each in router.journal.entries_for(claims):
            router.erase([each.id], each.area, ACTOR)
        written = shared_rows(router, start)
        emissions = [router.journal.emission(each.id) for each in written]
    chance.shuffle(emissions)
    for each in emissions:
        note_fact(cluster.record, each)
        cluster.record.stolen.add(each.id)
    return Loot(emissions)
