"""Machines, the network between them, and what their users and operators do."""

import random
import tempfile
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

from sayso_router.wire.emission import Heading
from tests.simulation.liars import Liar
from tests.simulation.machine import ACTOR, EVERYTHING, Machine
from tests.simulation.network import Network
from tests.simulation.record import Erasure, Mail, Record, Revocation, Shown
from tests.simulation.sealing import repeatable_sealing
from tests.simulation.timeline import DAY, SECOND, START, Timeline
from tests.support import shared_rows

# Crashes are simulated above the file system, so waiting for a real disk would prove nothing.
_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None
_TEND = 50 * SECOND


@contextmanager
def cluster(seed, kind=None):
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="sayso-", dir=_MEMORY))
        stack.enter_context(repeatable_sealing())
        made = (kind or Cluster)(seed, Path(folder))
        stack.callback(made.stop)
        yield made


class Cluster:
    machine_kind, record_kind = Machine, Record

    def __init__(self, seed, folder):
        self._seed, self.folder = seed, folder
        self.chance, self.timeline = random.Random(seed), Timeline()
        self.record = self.record_kind()
        self.network = Network(self.timeline, self.chance, self.record)
        self.machines = []
        self.run = self.timeline.run

    @property
    def honest(self):
        return [each for each in self.machines if not each.liar]

    def tell(self, text):
        self.record.story.append(f"{(self.timeline.now - START) / SECOND:10.3f}  {text}")

    def add(self, name, *, hub=False, lying=False):
        machine = self.machine_kind(
            name, self.folder, self._seed, self.timeline, self.record, hub=hub
        )
        if lying:
            machine.liar = Liar(machine, self.chance, self.record)
        self.machines.append(machine)
        self.network.add(machine)

        def tend():
            if machine.up:
                machine.tend()
            self.timeline.after(self.chance.randint(_TEND // 2, _TEND), tend)

        self.timeline.after(0, tend)
        return machine

    def link(self, dialler, listener, ours=EVERYTHING, theirs=EVERYTHING):
        self.tell(f"{dialler.name} {tuple(ours)} dials {listener.name} {tuple(theirs)}")
        dialler.link(listener, ours, uplink=True)
        listener.link(dialler, theirs)
        self.network.connect(dialler, listener)

    def stop(self):
        for machine in self.machines:
            machine.stop()

    def set_link(self, machine, peer, areas):
        self.tell(f"{machine.name} gives {peer.name} {tuple(areas)}")
        machine.links[peer.name] = areas
        machine.node.link_set(
            peer.address, read=areas.read or ["none"], write=areas.write or ["none"]
        )

    def unlink(self, machine, peer):
        self.tell(f"{machine.name} unlinks {peer.name}")
        del machine.links[peer.name]
        machine.node.unlink(peer.address)

    def claim(self, machine, subject, value, area="general"):
        claimed = machine.node.claim(subject, "is", value, area=area)
        self.tell(f"{machine.name} claims {subject} is {value} in {area}: {claimed.proposal[:8]}")
        machine.note_journal()
        return bytes.fromhex(claimed.proposal)

    def announce(self, machine, area, lifetime):
        """Writes something that will be pruned."""
        heading = Heading("org.example.notice", ACTOR, area=area, expires=machine.now() + lifetime)
        notice = machine.router.emit(heading, {"text": "back soon"})
        self.tell(f"{machine.name} announces in {area}: {notice.id.hex()[:8]}")
        machine.note_journal()
        return notice.id

    def erase(self, machine, claim):
        self.tell(f"{machine.name} erases {claim.hex()[:8]}")
        machine.note_journal()
        targets = frozenset(map(bytes.fromhex, machine.node.erase(claim.hex()).erased))
        for each in self._written(machine, "erasure"):
            self.record.erasures.append(Erasure(each, targets))

    def send(self, sender, recipient, lifetime=7 * DAY):
        text = f"letter {len(self.record.mail)} from {sender.name} to {recipient.name}."
        sent = sender.node.send(recipient.address, text, ttl=timedelta(milliseconds=lifetime))
        self.tell(f"{text} {sent.id[:8]}, for {lifetime // SECOND} s")
        mail_id, expires = bytes.fromhex(sent.id), sender.now() + lifetime
        self.record.mail.append(
            Mail(mail_id, sender.name, sender.life, recipient.name, text, expires)
        )
        sender.note_journal()
        return mail_id

    def read(self, machine, *, acknowledge=True):
        messages = machine.node.inbox().messages
        if messages and acknowledge:
            machine.node.ack([each.id for each in messages])
        ids = tuple(bytes.fromhex(each.id) for each in messages)
        texts = tuple(each.text for each in messages)
        self.record.events.append(Shown(machine.name, ids, texts, acknowledge))
        return list(texts)

    def rotate(self, machine):
        self.tell(f"{machine.name} rotates")
        machine.note_journal()
        key = machine.key
        kept = self._held_under(machine, key, lambda row: row.standing or row.here)
        machine.node.key_rotate(root=machine.root_file)
        written = frozenset(self._written(machine, "revocation"))
        self.record.revocations.append(Revocation(written, key, kept))

    def revoke(self, machine, victim, cut):
        """From another node, as after a theft. `cut` is the first of the thief's to get here."""
        self.tell(f"{machine.name} revokes {victim.name}'s keys, from {cut.hex()[:8]}")
        machine.note_journal()
        [first_lost] = machine.router.journal.entries_for([cut])
        revoked = machine.node.key_revoke(root=victim.root_file, cut=cut.hex())
        written = frozenset(self._written(machine, "revocation"))
        for key in (bytes.fromhex(each.key) for each in revoked.keys):
            kept = self._held_under(machine, key, lambda row: row.pos < first_lost.pos)
            self.record.revocations.append(Revocation(written, key, kept))

    def _written(self, machine, kind):
        return [each for each in machine.note_journal() if self.record.facts[each].kind == kind]

    def _held_under(self, machine, key, condition):
        lasting = (e for e in shared_rows(machine.router) if e.kind != "card" and e.expires is None)
        held = filter(condition, lasting)
        return frozenset(each.id for each in held if self.record.facts[each.id].key == key)
