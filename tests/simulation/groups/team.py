"""A group on a hub, and what its operators and users do. It follows the commands' own steps."""

from sayso_router.groups import advice
from sayso_router.groups.acts import GroupActs
from sayso_router.store.links import Areas
from sayso_router.wire import groups
from sayso_router.wire.tickets import Ticket
from tests.simulation.cluster import Cluster
from tests.simulation.groups.record import NAME, GroupRecord, Joined, Outlook, Said
from tests.simulation.machine import EVERYTHING, Machine
from tests.simulation.timeline import DAY, SECOND

_BY_HAND = (EVERYTHING, Areas(("group.*",), ("group.*",)))


class Watched(Machine):
    """Keeps all that it signs, and every sealing secret, beyond what its node would."""

    def note_journal(self, peer=None):
        before = self._noted
        if new := super().note_journal(peer):
            self._record.note_written(self.name, self.router, before)
            self._record.secrets[self.name] |= self.router.keyring.sealing_secrets()
        return new

    @property
    def held(self):
        return set(self.router.db.column("SELECT id FROM journal"))

    @property
    def following(self):
        return GroupActs(self.router).named(NAME)

    @property
    def obstacle(self):
        return advice.obstacle(self.router, self.following) if self.following else "no group"


class Team(Cluster):
    machine_kind, record_kind = Watched, GroupRecord

    def note(self, event, machine, detail=""):
        self.record.tally[event] += 1
        self.tell(f"{machine.name}: {event} {detail}".strip())

    def assemble(self, *names, hosted=True):
        """The first is the keeper. Unless it is `hosted`, the hub knows nothing of the group."""
        self.hub, self._is_hosted = self.add("hub", hub=True), hosted
        self.keeper, *_ = people = [self.add(each) for each in names]
        self.record.keeper, self.record.area = names[0], groups.group_area(self.keeper.id, NAME)
        self.record.ids = {each.name: each.id for each in self.machines}
        for each in people:
            self.network.connect(each, self.hub)
            if not hosted:
                self.hub.link(each, self.chance.choice(_BY_HAND))
        self.note("hosts the group" if hosted else "is linked by hand", self.hub)
        self._ticket = Ticket(self.hub.id, (), b"", 0)
        if hosted:
            text = self.hub.node.invite(endpoints=["hub.invalid:1"], group=NAME).ticket
            assert not self.network.show(Ticket.read(text), self.keeper, self.hub)
        self.found()
        return people

    def found(self):
        self._prepare(self.keeper)
        GroupActs(self.keeper.router).found(NAME, self._ticket)
        self._dial(self.keeper)

    def _prepare(self, machine):
        if not (self._is_hosted or machine.is_linked(self.hub)):
            machine.link(self.hub, self.chance.choice(_BY_HAND), uplink=True)
        machine.home.raise_format(machine.router)

    def _dial(self, machine):
        machine.note_journal()
        for line in self.network.lines:
            if line.dialler is machine:
                line.hurry()

    def invite(self, guest, lifetime=7 * DAY):
        """Returns what `join` takes. There is no endpoint in it, so no command dials anything."""
        keeper = self.keeper
        invitation = GroupActs(keeper.router).invite(keeper.following, (), keeper.now() + lifetime)
        self.note("invites", keeper, guest.name)
        keeper.note_journal()
        return invitation, self.record.moment()

    def join(self, machine, invitation, invited):
        """`invited` is None for one that was not meant for this machine. Says if it got to ask."""
        acts = GroupActs(machine.router)
        acts.check_invitation(invitation)
        failure = self.network.show(invitation.ticket, machine, self.hub)
        is_linked = machine.is_linked(self.hub) or not self._is_hosted
        if failure and not (failure == "bad-ticket" and is_linked):
            self.note("is turned away by the hub", machine, failure)
            return False
        self.note("asks to join", machine)
        if invited is not None:
            self.record.joins.append(Joined(machine.name, invited, self.record.moment()))
        self._prepare(machine)
        acts.join(invitation)
        # A node that is rolled back to before it joined is not in the group, and has to join again.
        machine.backup = None
        self._dial(machine)
        return True

    def admit(self, *guests):
        """On a sound network."""
        invitations = [self.invite(each) for each in guests]
        self.run(6 * self.network.lag + SECOND)
        for guest, invitation in zip(guests, invitations, strict=True):
            self.join(guest, *invitation)
        self.run(30 * self.network.lag + 2 * SECOND)

    def remove(self, machine, *, drop=False):
        self.keeper.node.group_remove(NAME, machine.address, drop_claims=drop)
        self.note("removes, dropping claims" if drop else "removes", self.keeper, machine.name)
        self.keeper.note_journal()

    def leave(self, machine):
        machine.node.group_leave(NAME)
        self.note("leaves", machine)
        machine.note_journal()

    def claims_of(self, machine):
        """Those that it remembers making."""
        own = (each for each in self.record.said if each.machine == machine.name and each.value)
        return [each for each in own if each.id not in self.record.forgotten]

    def say(self, machine, subject, area=NAME):
        value = f"confidence {len(self.record.said)} of {machine.name}."
        claim = bytes.fromhex(machine.node.claim(subject, "is", value, area=area).proposal)
        ends = {e.id for e in self.claims_of(machine) if (e.area, e.subject) == (area, subject)}
        self.note("replaces" if ends else "claims", machine, f"{subject} in {area}: {value}")
        self.record.said.append(Said(machine.name, claim, area, subject, value, frozenset(ends)))
        machine.note_journal()
        return self.record.said[-1]

    def take_back(self, machine, claim, *, erase=False):
        (machine.node.erase if erase else machine.node.retract)(claim.id.hex())
        self.note("erases" if erase else "retracts", machine, claim.value)
        for each in filter(self.record.written.get, machine.note_journal()):
            self.record.said.append(claim._replace(id=each, value=None, ends=frozenset([claim.id])))

    def rotate(self, machine):
        machine.node.key_rotate(root=machine.root_file)
        self.note(f"{self._role(machine)} rotates", machine)
        machine.note_journal()

    def back_up(self, machine):
        self.note("is backed up", machine)
        machine.back_up()

    def rewind(self, machine, how):
        """`how` is `rolled back`, `restored` or, for the keeper, `rebuilt`."""
        before = machine.held
        machine.stop()
        self.run(2 * SECOND)  # A new key's generation is the time, in seconds.
        self.note(f"{self._role(machine)} is {how}", machine)
        if how == "rebuilt":
            machine.start_afresh()
            self.found()
        else:
            machine.roll_back() if how == "rolled back" else machine.restore()
        lost = before - machine.held
        written = self.record.written
        self.record.forgotten |= {
            each for each in lost if each in written and written[each].machine == machine.name
        }
        self._dial(machine)

    def _role(self, machine):
        return "keeper" if machine is self.keeper else "member"

    def members(self, machine=None):
        """As the keeper has them, or this machine."""
        [state] = (machine or self.keeper).node.groups().groups
        return [each for each in self.machines if each.address in state.member_nodes]

    def outlook(self, machine):
        beliefs = {
            (e.area, e.subject): (e.status, e.value, frozenset(d.value for d in e.dissent))
            for e in machine.node.beliefs(all=True).beliefs
        }
        members = frozenset(each.name for each in self.members(machine))
        return Outlook(members, machine.obstacle, beliefs, machine.router.keyring.sealing_secrets())
