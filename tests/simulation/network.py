"""Stands in for `sayso_router.net`: it steps real connections, over wires that lag and break."""

from functools import partial
from hashlib import sha256

import cbor2

from sayso_router.link.connection import Connection
from sayso_router.link.handshake import Dial
from sayso_router.link_host import LinkHost
from tests.simulation.record import Told
from tests.simulation.timeline import SECOND

_CERTIFICATE = bytes(32)
# How long a server takes to notice a commit.
_NOTICE = 25
_FIRST_REDIAL, _MAX_REDIAL = SECOND // 2, 30 * SECOND
# What honest peers may end a connection with. Any other code means that one broke the protocol.
_ORDINARY_ENDS = ("timeout", "link-changed", "not-linked", "revoked", "unavailable", "disk-full")


def split(data):
    """Frames, read by other code than wrote them."""
    found = []
    while data:
        end = 4 + int.from_bytes(data[:4])
        found.append(cbor2.loads(data[4:end]))
        data = data[end:]
    return found


class Network:
    def __init__(self, timeline, chance, record):
        self.timeline, self.chance, self.record = timeline, chance, record
        self.lines = []
        # The names on one side of a partition.
        self.cut_off = set()
        self.lag = 40
        self._ends = {}
        self._heard = {}

    def add(self, machine):
        self._ends[machine.name], self._heard[machine.name] = [], set()
        machine.on_commit, machine.on_stop = self.wake, self._lose_power

    def connect(self, dialler, listener):
        self.lines.append(Line(self, dialler, listener))

    def show(self, ticket, dialler, listener):
        """A connection that ends with its handshake. Returns the code that it failed with."""
        if not (listener.up and self.reaches(dialler, listener)):
            return "unreachable"
        joining = LinkHost(dialler.router, dialler.post, (ticket, None))
        dial = Dial(listener.id, ticket.secret)
        near = Connection(joining, _CERTIFICATE, dialler.now(), dial, pair_only=True)
        far = Connection(LinkHost(listener.router, listener.post), _CERTIFICATE, listener.now())
        answer = b""
        while not (near.peer or near.failure):
            said = near.step(answer, dialler.now())
            answer = far.step(said, listener.now())
            self.record.note_traffic(self.timeline.now, said + answer)
        listener.note_journal()
        return near.failure and near.failure.code

    def hang_up(self, machine):
        for end in list(self._ends[machine.name]):
            end.close()

    def reaches(self, one, other):
        return (one.name in self.cut_off) == (other.name in self.cut_off)

    def ends(self, machine):
        return self._ends[machine.name]

    def wake(self, machine):
        for end in self._ends[machine.name]:
            end.step_within(_NOTICE)

    def _lose_power(self, machine):
        for end in list(self._ends[machine.name]):
            end.close(tell=self.chance.random() < 0.7)

    def overhear(self, machine, peer, received, said):
        """Records what an honest machine gives away."""
        heard = self._heard[machine.name]
        heard.update((peer.name, each) for each in received)
        read = machine.links[peer.name].read if peer.name in machine.links else None
        for frame in said:
            items = frame.get("items", ())
            ids = [*frame.get("ids", ()), *(sha256(envelope).digest() for envelope, _ in items)]
            if frame["type"] == "want":  # It is no news to the peer that it has what it offered.
                ids = [each for each in ids if (peer.name, each) not in heard]
            if ids or read is None:
                bodies = [sha256(envelope).digest() for envelope, body in items if body]
                self.record.events.append(
                    Told(machine.name, peer.name, read, frame["type"], tuple(ids), tuple(bodies))
                )


class Line:
    """One machine dials another for as long as it has the link, backing off as a server does."""

    def __init__(self, network, dialler, listener):
        self.dialler, self.listener = dialler, listener
        self._network = network
        self._pause = _FIRST_REDIAL
        self._open = False
        self._turn = 0
        self.hurry()

    def hurry(self):
        self._pause = _FIRST_REDIAL
        self._plan()

    def _plan(self):
        self._turn += 1
        delay = self._network.chance.randint(self._pause // 2, self._pause)
        self._network.timeline.after(delay, partial(self._dial, self._turn))
        self._pause = min(2 * self._pause, _MAX_REDIAL)

    def _dial(self, turn):
        dialler, listener, network = self.dialler, self.listener, self._network
        if self._open or turn != self._turn:
            return
        awake = dialler.up and listener.up and network.reaches(dialler, listener)
        if not awake or not dialler.is_linked(listener):
            self._plan()
            return
        self._open = True
        near = End(network, dialler, listener, Dial(listener.id), self._closed)
        far = End(network, listener, dialler, None, lambda end: None)
        near.other, far.other = far, near

    def _closed(self, end):
        self._open = False
        if end.online and not (end.connection.failure and end.machine.disk_fails):
            self._pause = _FIRST_REDIAL
        self._plan()


class End:
    """One end of a connection."""

    def __init__(self, network, machine, peer, dial, on_close):
        self._network, self._timeline, self._on_close = network, network.timeline, on_close
        self.machine, self._peer = machine, peer
        host = LinkHost(machine.router, machine.post, news=machine.news)
        host.extensions = machine.extensions
        self._lie = machine.liar.enter(host) if machine.liar else None
        self.connection = Connection(host, _CERTIFICATE, machine.now(), dial)
        self.other = None
        self.online = self._closed = self._hung_up = self._severed = False
        self._arrived, self._named = b"", []
        self._step_at = self._awaits_sync = None
        self._clear_at = 0
        network.ends(machine).append(self)
        self.step_within(0)

    def step_within(self, delay):
        time = self._timeline.now + max(0, delay)
        if self._step_at is None or time < self._step_at:
            self._step_at = time
            self._timeline.after(delay, partial(self._step, time))

    def _step(self, planned):
        if self._closed or planned != self._step_at:
            return
        machine, connection, network = self.machine, self.connection, self._network
        data, named, self._arrived, self._named = self._arrived, self._named, b"", []
        self._step_at = None
        # Little room is what a slow reader causes.
        room = network.chance.choice((1, 2000, 1 << 20, 1 << 20))
        # A server's news can be behind its store, and then has to do no harm.
        if not machine.read_news():
            self.step_within(_NOTICE)
        output = connection.step_without_store(data, machine.now(), room)
        if output is None:
            output = connection.step(b"", machine.now(), room)
        machine.save_positions()
        machine.note_journal(self._peer.name)
        said = split(output)
        if self._lie:
            output, said = self._lie(said)
        else:
            network.overhear(machine, self._peer, named, said)
        if output:
            network.record.note_traffic(self._timeline.now, output)
            self._send(output, said)
        if connection.receiver and not self.online:
            self.online = True
            machine.post.online[self._peer.id] += 1
            network.wake(machine)
        if connection.sender and not connection.failure:
            self._catch_up()
        pause = connection.deadline - machine.now()
        if connection.failure and not (machine.liar or self._peer.liar):
            assert connection.failure.code in _ORDINARY_ENDS, (machine.name, connection.failure)
        if connection.failure or (self._hung_up and pause > 0):
            self.close()
        else:
            self.step_within(pause)

    def _catch_up(self):
        """As a server does for a keeper that signs nothing until it has synced (GRP-26)."""
        router, connection = self.machine.router, self.connection
        if self._awaits_sync is None:
            self._awaits_sync = router.db.has_groups and router.groups.awaiting_sync(self._peer.id)
            if self._awaits_sync:
                connection.request_sync()
        elif self._awaits_sync and connection.synced:
            self._awaits_sync = False
            router.groups.note_synced(self._peer.id)
            self.machine.note_journal()
            connection.request_sync()

    def _send(self, data, said):
        named = [each for frame in said for each in frame.get("ids", ())]
        named += [sha256(item[0]).digest() for frame in said for item in frame.get("items", ())]
        chance = self._network.chance
        cut = chance.randrange(len(data)) if chance.random() < 0.1 else 0
        for piece in filter(None, (data[:cut], data[cut:])):
            self._transmit(partial(self.other._receive, piece, named))

    def _transmit(self, arrive):
        """In order, as TCP has it. Once something is lost, so is all that follows."""

        def deliver():
            self._severed |= not self._network.reaches(self.machine, self._peer)
            if not self._severed:
                arrive()

        lag = self._network.chance.randint(1, self._network.lag)
        self._clear_at = max(self._clear_at, self._timeline.now + lag)
        self._timeline.after(self._clear_at - self._timeline.now, deliver)

    def _receive(self, data, named):
        self._arrived += data
        self._named += named
        self._hung_up |= not data
        self.step_within(0)

    def close(self, *, tell=True):
        """Without `tell`, the other end finds out only by the silence."""
        if self._closed:
            return
        self._closed = True
        machine, online = self.machine, self.machine.post.online
        self._network.ends(machine).remove(self)
        if self.online:
            online[self._peer.id] -= 1
            if not online[self._peer.id]:
                del online[self._peer.id]
            self._network.wake(machine)
        if tell:
            self._transmit(partial(self.other._receive, b"", []))
        self._on_close(self)
