"""The life of a group, and the mishaps among which it goes on."""

from sayso import SaysoError
from sayso_router.wire.verify import verify_all
from tests.simulation.groups.record import AREAS
from tests.simulation.groups.thief import DEEDS, Thief
from tests.simulation.scripting import shareable
from tests.simulation.timeline import DAY, SECOND

# What a user can be told in the course of a storm, and rightly.
_REFUSALS = ("no-key", "revoked", "not-a-member")

_WORK = {"say": 12, "take_back": 4, "invite": 5, "remove": 3}
_MISHAPS = {
    "leave": 1,
    "gatecrash": 1,
    "partition": 2,
    "crash": 2,
    "rotate": 2,
    "rotate_keeper": 2,
} | {"rob": 4, "rewind_member": 2, "rewind_keeper": 4, "rebuild_keeper": 1}
_LIES = {"change_tack": 6, "spill": 1}


class GroupStorm:
    """Each seed leaves some mishaps out. Each act picks its own machine among those that are up."""

    def __init__(self, team, people, stranger):
        self._team, self._chance = team, team.chance
        self._people, self._stranger = people, stranger
        self._weights = _WORK | {k: v for k, v in _MISHAPS.items() if self._chance.random() < 0.6}
        self._weights |= _LIES if team.hub.liar else {}
        self._invitations, self._thieves = [], []
        # Those whose key is stolen, and not yet revoked.
        self.robbed = {}
        self.is_over = False

    def rage(self, turns):
        chance = self._chance
        for _ in range(turns):
            [act] = chance.choices(list(self._weights), list(self._weights.values()))
            try:
                getattr(self, f"_{act}")()
            except SaysoError as error:
                if error.code not in _REFUSALS:
                    raise
                self._team.record.tally[f"an act is refused as {error.code}"] += 1
            self._team.run(chance.choice((0, 20, 100, SECOND, SECOND, 5 * SECOND)))
        self.is_over = True

    def _pick(self, machines):
        awake = [each for each in machines if each.up]
        return self._chance.choice(awake) if awake else None

    def _followers(self, *, keeper=True):
        people = [self._team.keeper] * keeper + self._people
        return [each for each in people if each.up and each.following]

    def _unrobbed(self):
        return self._pick(e for e in self._followers(keeper=False) if e.name not in self.robbed)

    def _later(self, work, most=20 * SECOND):
        self._team.timeline.after(self._chance.randint(0, most), work)

    def _say(self):
        if machine := self._pick(self._followers()):
            subject = f"subject-{self._chance.randrange(2)}"
            self._team.say(machine, subject, self._chance.choice(AREAS))

    def _take_back(self):
        if (machine := self._pick(self._followers())) and (own := self._team.claims_of(machine)):
            claim = self._chance.choice(own)
            self._team.take_back(machine, claim, erase=self._chance.random() < 0.5)

    def _invite(self):
        """Now and then it is for a member, who may use it once it has been removed."""
        team, chance = self._team, self._chance
        if not team.keeper.up:
            return
        members = team.members()
        outside = [each for each in self._people if each not in members]
        if outside or chance.random() < 0.4:
            guest = chance.choice(outside or self._people)
            invitation = team.invite(guest, chance.choice((7 * DAY, 7 * DAY, 7 * DAY, 5 * SECOND)))
            self._invitations.append(invitation[0])
            self._later(
                lambda: self.is_over or not guest.up or team.join(guest, *invitation),
                (3 if outside else 20) * SECOND,
            )

    def _gatecrash(self):
        """With all that the hub knows of an invitation."""
        if self._stranger and self._invitations:
            forged = self._invitations[-1]._replace(key=self._chance.randbytes(16))
            self._team.note("forges an invitation", self._stranger)
            self._team.join(self._stranger, forged, None)

    def _remove(self):
        if self._team.keeper.up:
            self._team.remove(self._chance.choice(self._people), drop=self._chance.random() < 0.3)

    def _leave(self):
        staying = (each for each in self._followers(keeper=False) if not each.following.has_left)
        if machine := self._pick(staying):
            self._team.leave(machine)

    def _partition(self):
        team = self._team
        machine = self._chance.choice([team.keeper, team.keeper, *self._people])
        team.note("is cut off", machine)
        team.network.cut_off = cut_off = {machine.name}
        self._later(lambda: (cut_off.clear(), team.network.hang_up(machine)))

    def _crash(self):
        if machine := self._pick([self._team.hub, self._team.keeper, *self._people]):
            self._team.note("crashes", machine)
            machine.stop()
            self._later(machine.start, 10 * SECOND)

    def _rotate(self):
        if machine := self._unrobbed():
            self._team.rotate(machine)

    def _rotate_keeper(self):
        if self._team.keeper.up:
            self._team.rotate(self._team.keeper)

    def _rob(self):
        """A theft, or its next chapter. A thief goes on after it has been revoked."""
        chance = self._chance
        if self.robbed and chance.random() < 0.5:
            if victim := self._pick(each.victim for each in self.robbed.values()):
                self.robbed.pop(victim.name).revoke()
            return
        if (not self._thieves or chance.random() < 0.3) and (victim := self._unrobbed()):
            self.robbed[victim.name] = Thief(self._team, victim)
            self._thieves.append(self.robbed[victim.name])
        if self._thieves and self._team.hub.up:
            self._thieves[-1].strike(chance.choice(DEEDS))

    def _rewind_member(self):
        self._rewind(self._unrobbed())

    def _rewind_keeper(self):
        self._rewind(self._pick([self._team.keeper]))

    def _rewind(self, machine):
        if machine and machine.backup and self._chance.random() < 0.75:
            self._team.rewind(machine, self._chance.choice(("rolled back", "restored")))
        elif machine:
            self._team.back_up(machine)

    def _rebuild_keeper(self):
        if self._team.keeper.up:
            self._team.rewind(self._team.keeper, "rebuilt")

    def _change_tack(self):
        if machine := self._pick([self._team.keeper, *self._people]):
            self._team.note("is shown other things", machine)
            self._team.hub.liar.change_tack(machine)

    def _spill(self):
        """A leaver's node stops dialling, so the hub brings it everything."""
        machine = self._pick(each for each in self._followers() if each.obstacle)
        if machine and self._team.hub.up:
            self._team.note("is handed everything", machine)
            items = shareable(self._team.hub)
            self._chance.shuffle(items)
            machine.router.admit(verify_all(items), None)
            machine.note_journal()
