"""One seed: build a network, let a storm loose on it, heal it, and record how it comes to rest."""

from sayso_router.quotas import Limits
from tests.simulation.cluster import cluster
from tests.simulation.machine import EVERYTHING
from tests.simulation.storm import MOST_SKEW, Storm, random_areas
from tests.simulation.timeline import SECOND

_MOST_WRITERS = 4
# Longer than it takes to give up on a silent peer, to want a body again, and to reconnect.
_SILENCE, _ASKING, _ROUND = 95 * SECOND, 65 * SECOND, 20 * SECOND
_MOST_ROUNDS = 80


def size_of(seed):
    """Most faults need only a few nodes, and a small network takes a fraction of a second."""
    return 50 if seed % 250 == 0 else 12 if seed % 50 == 0 else 3 + seed % 3


def simulate(seed, size=None):
    with cluster(seed) as world:
        try:
            Scenario(world, size or size_of(seed)).play()
        except Exception as error:
            error.add_note("\n".join([f"seed {seed}:", *world.record.story]))
            raise
        return world.record


class Scenario:
    def __init__(self, world, size):
        self._world, self._chance = world, world.chance
        chance = world.chance
        liars = chance.choice((0, 1)) + size // 25 if size > 3 else 0
        hub_count = chance.randint(1, min(2 + size // 6, size - liars - 2))
        hubs = [world.add(f"hub{n}", hub=True) for n in range(hub_count)]
        leaves = [world.add(f"leaf{n}") for n in range(size - liars - hub_count)]
        # These links are mended in the end, and join the honest nodes by honest hubs.
        self._backbone = [(hub, chance.choice(hubs[:at])) for at, hub in enumerate(hubs) if at]
        self._backbone += [(leaf, chance.choice(hubs)) for leaf in leaves]
        pairs = [*self._backbone]
        pairs += [
            tuple(chance.sample(world.honest, 2)) for _ in range(chance.randint(0, size // 2))
        ]
        for number in range(liars):
            liar = world.add(f"liar{number}", hub=True, lying=True)
            pairs += [(each, liar) for each in chance.sample(world.honest, 3)]
        for dialler, listener in pairs:
            if listener.name not in dialler.links:
                narrow = chance.random() < 0.4
                areas = [random_areas(chance) if narrow else EVERYTHING for _ in range(2)]
                world.link(dialler, listener, *areas)
        self._writers = leaves[:_MOST_WRITERS]
        for leaf in leaves:
            self._trust_writers(leaf)
        world.network.lag = chance.choice((5, 50, 700))
        self.storm = Storm(world, self._writers)

    def _trust_writers(self, machine):
        for each in self._writers:
            if each is not machine:
                machine.node.trust(each.address)
        machine.note_journal()

    def play(self):
        world = self._world
        world.run(self._chance.choice((0, 10 * SECOND, 10 * SECOND)))
        for machine in world.honest:
            if self._chance.random() < 0.3:
                machine.back_up()
        for _ in range(2):
            self.storm.rage(9 + len(world.machines))
            self.replace_lost()
        self.finish()

    def replace_lost(self):
        for name in list(self.storm.lost):
            self._trust_writers(self.storm.recover(name))
            self._mend_links()

    def finish(self):
        world = self._world
        self._heal()
        world.record.healed = self._settle()
        for machine in world.honest:
            for peer in world.machines:
                if machine.links.get(peer.name, EVERYTHING) != EVERYTHING and not peer.liar:
                    world.set_link(machine, peer, EVERYTHING)
        world.record.opened = self._settle(final=True)
        self._digest_later()
        self._search_files()

    def _digest_later(self):
        """Nodes may differ on a claim from a fast clock until its time has come (POL-7)."""
        views = self._world.record.opened
        for machine in self._world.honest:
            if not machine.hub:
                machine.skew = MOST_SKEW
                digest = machine.node.digest().digest
                views[machine.name] = views[machine.name]._replace(digest=digest)
                machine.skew = 0

    def _heal(self):
        world = self._world
        world.tell("all is healed")
        world.network.cut_off = set()
        for machine in world.honest:
            machine.start()
            machine.skew, machine.disk_fails = 0, False
            machine.node.quota(**Limits()._asdict())
            world.network.wake(machine)
        self._mend_links()
        world.run(_SILENCE - _ROUND)

    def _mend_links(self):
        for pair in self._backbone:
            for machine, peer in (pair, pair[::-1]):
                if peer.name not in machine.links and machine.up and not machine.disk_fails:
                    self._world.tell(f"{machine.name} links {peer.name} again")
                    machine.link(peer, EVERYTHING, uplink=machine is pair[0])
        for line in self._world.network.lines:
            line.hurry()

    def _settle(self, *, final=False):
        """Runs until nothing changes. If something never stops, the checkers will say what."""
        world, before, pause = self._world, None, _ROUND
        for round_number in range(_MOST_ROUNDS):
            world.run(pause)
            self._follow_advice()
            views = {each.name: each.view() for each in world.honest}
            state = {name: _without_mail(world.record, view) for name, view in views.items()}
            waiting = final and any(
                status == "queued" and view.journal[each].standing
                for view in views.values()
                for each, status in view.outbox.items()
            )
            if state == before and not waiting:
                break
            before = state
            rows = (row for each in world.honest for row in each.router.journal.after(0))
            asking = final and any(row.body is None and row.erased is None for row in rows)
            pause = _ASKING if asking else _ROUND
            if waiting and round_number >= 2:
                self._sync_by_hand()
        return views

    def _follow_advice(self):
        """An operator who is told to rotate does so."""
        world = self._world
        for machine in world.honest:
            known_to_others = any(
                each.router.revocations.number(machine.id, machine.key) for each in world.honest
            )
            if known_to_others or machine.router.is_key_outdated():
                world.rotate(machine)
                self._mend_links()

    def _sync_by_hand(self):
        """Retries back off to an hour, and `sayso sync` makes them at once."""
        for machine in self._world.honest:
            with machine.router.db.writing():
                machine.router.custody.retry_now(machine.now())

    def _search_files(self):
        world = self._world
        for machine in self._writers:
            world.read(machine)
        world.record.end = world.timeline.now
        # The stores are still open, so their logs hold what has passed through and been deleted.
        for machine in world.machines:
            data = b"".join(each.read_bytes() for each in machine.home.path.iterdir())
            world.record.legible[machine.name] = {
                each.text for each in world.record.mail if each.text.encode() in data
            }


def _without_mail(record, view):
    return {each: held for each, held in view.journal.items() if record.facts[each].area}
