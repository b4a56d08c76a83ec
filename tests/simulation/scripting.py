"""Small networks for scripted tests."""

from itertools import pairwise

from sayso_router.wire.verify import verify_all
from tests.simulation.timeline import SECOND
from tests.support import shared_rows

# Time enough to connect and pass everything on, and too little for a ping or a retry.
MOMENT = 3 * SECOND


def line(world, *names):
    """Each dials the next. Names that start with `hub` are hubs; the others trust each other."""
    machines = [world.add(name, hub=name.startswith("hub")) for name in names]
    for pair in pairwise(machines):
        world.link(*pair)
    trust_each_other(*(each for each in machines if not each.hub))
    world.run(MOMENT)
    return machines


def trust_each_other(*machines):
    for machine in machines:
        for other in machines:
            if other is not machine:
                machine.node.trust(other.address)


def beliefs(machine):
    return {each.subject: each.value for each in machine.node.beliefs(all=True).beliefs}


def holds(machine, ids):
    return machine.router.journal.held(ids).keys() == set(ids)


def statuses(machine):
    return [each.status for each in machine.node.outbox(all=True).messages]


def shareable(machine, after=0):
    """The items that a machine holds in shared areas, past a position."""
    rows = shared_rows(machine.router, after)
    return [machine.router.journal.emission(each.id).item for each in rows]


def hand(machine, items):
    """Gives a machine one item at a time, and lets it think about each."""
    for item in items:
        machine.router.admit(verify_all([item]), None)
        machine.node.digest()
