"""One seed: found a group, let a storm loose on it, heal it, and record how it comes to rest."""

from contextlib import suppress

from sayso import SaysoError
from sayso_router.wire.emission import Item
from sayso_router.wire.verify import verify_all
from tests.simulation.cluster import cluster
from tests.simulation.groups.history import History
from tests.simulation.groups.liar import LyingHub
from tests.simulation.groups.storm import GroupStorm
from tests.simulation.groups.team import Team
from tests.simulation.record import Told
from tests.simulation.timeline import SECOND

_TURNS = 36
_ROUND, _MOST_ROUNDS = 3 * SECOND, 20
# Longer than it takes every node to do its upkeep, and to dial again.
_WATCH = 65 * SECOND


def simulate(seed, size=None):
    """`size` counts the hub, the keeper, and those whom the keeper invites."""
    with cluster(seed, Team) as team:
        try:
            _play(team, size or 4 + seed % 2)
        except Exception as error:
            error.add_note("\n".join([f"seed {seed}:", *team.record.story]))
            raise
        return team.record


def _play(team, size):
    chance = team.chance
    names = [f"member{n}" for n in range(size - 2)] + ["stranger"] * (chance.random() < 0.3)
    keeper, *people = team.assemble("keeper", *names, hosted=chance.random() < 0.65)
    stranger = people.pop() if "stranger" in names else None
    team.network.lag = chance.choice((5, 50, 300))
    team.run(30 * team.network.lag + SECOND)
    if chance.random() < 0.5:
        team.back_up(keeper)
    team.admit(*people[: chance.randint(1, len(people))])
    if chance.random() < 0.5:
        LyingHub(team)
    storm = GroupStorm(team, people, stranger)
    storm.rage(_TURNS)
    heal(team, storm.robbed.values())
    # A latecomer has to be given the whole history, whatever has become of its keys.
    outside = [each for each in people if each not in team.members()]
    if outside and chance.random() < 0.5:
        with suppress(SaysoError):  # The checkers will say that the keeper cannot write.
            team.admit(chance.choice(outside))
    finish(team)


def heal(team, thieves=()):
    team.tell("all is healed")
    team.network.cut_off, team.network.lag = set(), 20
    for machine in team.machines:
        machine.start()
    for thief in thieves:
        thief.revoke()
    if team.hub.liar:
        team.hub.liar.reform()
    _carry_revocations(team)
    for machine in team.machines:  # A connection that is half open would last 90 seconds.
        team.network.hang_up(machine)
    _settle(team)


def _carry_revocations(team):
    """A leaver has no link by which to tell of a theft, so its operator brings a packet."""
    history, written = History(team.record), team.record.written
    for theft in team.record.thefts:
        news = (written[each.id] for each in history.revocations_of(theft.key))
        team.hub.router.admit(verify_all([Item(each.envelope, each.body) for each in news]), None)
    team.hub.note_journal()


def _settle(team):
    """Runs until nothing changes. If something never stops, the checkers will say what."""
    before = None
    for _ in range(_MOST_ROUNDS):
        for line in team.network.lines:
            line.hurry()
        team.run(_ROUND)
        for machine in team.machines:
            machine.tend()
        stored = [each.router.journal.tip() for each in team.machines]
        if stored == before and not _advise(team):
            return
        before = stored


def _advise(team):
    """Does what the manual asks of operators, and says whether there was anything."""
    for machine in team.machines:
        is_revoked = team.hub.router.revocations.number(machine.id, machine.key)
        if is_revoked or machine.router.is_revoked() or machine.router.is_key_outdated():
            team.rotate(machine)
            return True
        was_robbed = any(each.victim == machine.name for each in team.record.thefts)
        if was_robbed and machine.obstacle == "leaving":  # Its request came after the cut.
            team.leave(machine)
            return True
    # A revocation cancels the removals that its heads miss, so the list has to be checked.
    history = History(team.record)
    for machine in team.members():
        for removal in filter(history.cancelled_at, history.removals_of(machine.name)):
            if not history.rejoined_at(removal):
                team.note("is removed again, after a revocation", machine)
                team.remove(machine)
                return True
    return False


def finish(team):
    record = team.record
    _settle(team)
    for machine in team.members():
        record.last_words[machine.name] = None
        if machine.following:
            with suppress(SaysoError):
                record.last_words[machine.name] = team.say(machine, "subject-last").id
    team.run(_ROUND)
    record.outlooks = {e.name: team.outlook(e) for e in team.machines if e.following}
    record.survivors = team.hub.held
    _listen(team)
    for machine in team.machines:
        files = (each for each in machine.home.path.rglob("*") if each.is_file())
        record.files[machine.name] = b"".join(each.read_bytes() for each in files)
    record.tally["is readmitted"] += len(History(record).undone)


def _listen(team):
    record = team.record
    written, events = len(record.written), len(record.events)
    team.network.hang_up(team.keeper)
    team.run(_WATCH)
    for each in list(record.written)[written:]:
        record.noise.append(f"{record.written[each].machine} wrote a {record.facts[each].kind}")
    for event in record.events[events:]:
        if isinstance(event, Told) and event.bodies:
            record.noise.append(f"{event.machine} sent {event.peer} {len(event.bodies)} bodies")
