"""The mishaps of one run, and the ordinary work that goes on among them."""

from sayso import SaysoError
from sayso_router.store.links import Areas
from tests.simulation import thief
from tests.simulation.timeline import DAY, HOUR, MINUTE, SECOND

AREAS = ("general", "general", "ops.db", "ops.web", "hr")
MOST_SKEW = 2 * HOUR
_PATTERNS = (("*",), ("*",), ("*",), ("general", "ops.*"), ("general", "hr"), ("*.db",), ())
# What a user can be told in the course of a storm, and rightly.
_REFUSALS = ("no-card", "revoked", "unknown-id")

_WORK = {"claim": 8, "send": 8, "read": 3, "announce": 2, "erase": 2, "retract": 1, "muse": 1}
_MISHAPS = (
    {"partition": 2, "crash": 3, "hang_up": 2, "fill_disk": 1, "skew": 2, "sleep": 1}
    | {"back_up": 3, "roll_back": 2, "restore": 1, "rotate": 2, "lose_laptop": 1}
    | {"set_link": 2, "unlink": 1, "throttle": 1}
)


def random_areas(chance):
    return Areas(chance.choice(_PATTERNS), chance.choice(_PATTERNS))


class Storm:
    """Each seed leaves some mishaps out, as a few in quantity find what all at once would mask."""

    def __init__(self, cluster, writers):
        self._cluster, self._chance, self._writers = cluster, cluster.chance, writers
        self._weights = _WORK | {k: v for k, v in _MISHAPS.items() if self._chance.random() < 0.6}
        self._claims = {each.name: [] for each in writers}
        self.lost = {}
        # A revocation that died with its writer's disk would have to be written again.
        self._revokers = set()

    def rage(self, turns):
        chance = self._chance
        for _ in range(turns):
            [act] = chance.choices(list(self._weights), list(self._weights.values()))
            among = self._writers if act in _WORK or chance.random() < 0.5 else self._cluster.honest
            machine = chance.choice(among)
            if machine.up and not machine.disk_fails:
                self.act(act, machine)
            self._cluster.run(chance.choice((0, 20, 100, SECOND, 8 * SECOND)))

    def act(self, act, machine):
        try:
            getattr(self, f"_{act}")(machine)
        except SaysoError as error:
            if error.code not in _REFUSALS:
                raise
            self._cluster.tell(f"{machine.name} cannot {act}: {error.code}")
        if machine.up:
            machine.note_journal()

    def _for_a_while(self, undo):
        self._cluster.timeline.after(self._chance.randint(SECOND, 40 * SECOND), undo)

    def _claim(self, machine):
        pick = self._chance.choice
        claim = self._cluster.claim(machine, pick(("s0", "s1", "s2")), pick("abc"), pick(AREAS))
        self._claims[machine.name].append(claim)

    def _muse(self, machine):
        machine.node.observe("s0", "is", "private", area="local.diary")

    def _erase(self, machine):
        if claims := self._claims[machine.name]:
            self._cluster.erase(machine, claims.pop(self._chance.randrange(len(claims))))

    def _retract(self, machine):
        if claims := self._claims[machine.name]:
            machine.node.retract(self._chance.choice(claims).hex())

    def _announce(self, machine):
        self._cluster.announce(machine, self._chance.choice(AREAS), MINUTE)

    def _send(self, machine):
        recipient = self._chance.choice(self._writers)
        for _ in range(self._chance.choice((1, 1, 3))):
            lifetime = self._chance.choice((20 * SECOND, 7 * DAY, 7 * DAY))
            self._cluster.send(machine, recipient, lifetime)

    def _read(self, machine):
        self._cluster.read(machine, acknowledge=self._chance.random() < 0.7)

    def _partition(self, machine):
        side = [each.name for each in self._cluster.machines if self._chance.random() < 0.3]
        self._cluster.tell(f"{machine.name} and {side} are cut off")
        self._cluster.network.cut_off = cut_off = {machine.name, *side}
        self._for_a_while(cut_off.clear)

    def _crash(self, machine):
        self._cluster.tell(f"{machine.name} crashes")
        machine.stop()
        self._for_a_while(lambda: machine.name in self.lost or machine.start())

    def _hang_up(self, machine):
        self._cluster.tell(f"{machine.name} drops its connections")
        for end in list(self._cluster.network.ends(machine)):
            end.close(tell=self._chance.random() < 0.5)

    def _fill_disk(self, machine):
        self._cluster.tell(f"{machine.name}'s disk is full")
        machine.disk_fails = True
        self._for_a_while(lambda: setattr(machine, "disk_fails", False))

    def _skew(self, machine):
        most = self._chance.choice((2 * MINUTE, MOST_SKEW))
        machine.skew = self._chance.choice((0, self._chance.randint(-most, most)))
        self._cluster.tell(f"{machine.name}'s clock is off by {machine.skew / SECOND} s")
        self._cluster.network.wake(machine)
        machine.tend()

    def _sleep(self, machine):
        self._cluster.tell("all sleep")
        self._cluster.timeline.skip(7 * MINUTE)

    def _back_up(self, machine):
        self._cluster.tell(f"{machine.name} is backed up")
        machine.back_up()

    def _roll_back(self, machine):
        if machine.backup:
            self._cluster.tell(f"{machine.name} is rolled back")
            self._last_look(machine)
            machine.roll_back()

    def _restore(self, machine):
        if machine.backup:
            self._cluster.tell(f"{machine.name} is restored")
            self._last_look(machine)
            machine.restore()

    def _last_look(self, machine):
        if not machine.hub:
            self._cluster.read(machine, acknowledge=False)

    def _rotate(self, machine):
        self._cluster.rotate(machine)

    def _lose_laptop(self, machine):
        """The owner finds out when the thief's first emission reaches a friend."""
        cluster = self._cluster
        friends = [m for m in cluster.honest if m.up and not m.disk_fails and m is not machine]
        revoked = any(each.key == machine.key for each in cluster.record.revocations)
        if machine.hub or revoked or self.lost or machine.name in self._revokers or not friends:
            return
        cluster.tell(f"{machine.name} is stolen")
        self._last_look(machine)
        loot = thief.steal(cluster, machine, self._claims.get(machine.name, ()))
        machine.stop()
        self.lost[machine.name] = loot
        for each in self._chance.sample(friends, min(len(friends), 2)):
            loot.plant(each, slice(self._chance.randrange(3), None, 2))

    def recover(self, name):
        """Revokes the stolen key from another node, and carries on under the same id."""
        cluster, loot = self._cluster, self.lost.pop(name)
        [victim] = (each for each in cluster.machines if each.name == name)
        friend = self._chance.choice([each for each in cluster.honest if each is not victim])
        friend.start()
        friend.disk_fails, friend.backup = False, None
        loot.plant(friend, slice(1))
        # The friend may also hold an earlier thief's work, and not yet know of its revocation.
        stolen = friend.router.journal.entries_for(sorted(cluster.record.stolen))
        first = min(e for e in stolen if e.node == loot.emissions[0].node and e.standing)
        cluster.revoke(friend, victim, first.id)
        self._revokers.add(friend.name)
        victim.start_afresh()
        loot.plant(self._chance.choice([m for m in cluster.honest if m.up and not m.disk_fails]))
        return victim

    def _peer(self, machine):
        peers = [each for each in self._cluster.machines if each.name in machine.links]
        return self._chance.choice(peers) if peers else None

    def _set_link(self, machine):
        if peer := self._peer(machine):
            self._cluster.set_link(machine, peer, random_areas(self._chance))

    def _unlink(self, machine):
        if peer := self._peer(machine):
            self._cluster.unlink(machine, peer)

    def _throttle(self, machine):
        self._cluster.tell(f"{machine.name} has tight quotas")
        machine.node.quota(link_per_second=3, author_per_hour=4, custody_per_link=2)
