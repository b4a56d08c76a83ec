"""Real routers, joined with no sockets, on a clock and a source of chance that can be replayed."""

from hashlib import sha256, shake_256
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sayso_router.home import Home
from sayso_router.link.connection import Connection
from sayso_router.link.handshake import Dial
from sayso_router.link_host import LinkHost
from sayso_router.mailer import Mailer
from sayso_router.router import Environment
from sayso_router.store.links import Areas
from sayso_router.wire import frames
from sayso_router.wire.tickets import SECRET_BYTES, Endpoint, Ticket

CERTIFICATE_HASH = sha256(b"the listener's certificate").digest()
EVERYTHING = Areas(("*",), ("*",))

_HOUR_MS = 3_600_000
_MAX_TURNS = 1000


class Clock:
    def __init__(self) -> None:
        self.now = 1_767_225_600_000  # 2026-01-01


class Node:
    def __init__(self, folder: Path, name: str, clock: Clock) -> None:
        draws = count()
        environment = Environment(
            now=lambda: clock.now,
            random=lambda size: shake_256(f"{name} {next(draws)}".encode()).digest(size),
        )
        self.name, self.clock = name, clock
        self.router = Home(folder / name).create(name, environment=environment)
        self.post = Mailer(self.router)
        self.id = self.router.node

    def close(self) -> None:
        self.router.db.close()

    def invite(self, areas: Areas = EVERYTHING) -> Ticket:
        secret, expires = self.router.random(SECRET_BYTES), self.clock.now + _HOUR_MS
        with self.router.db.writing():
            self.router.links.add_ticket(secret, areas, expires)
        return Ticket(self.id, (Endpoint("example.org", 7450),), secret, expires)

    def listen(self, certificate_hash: bytes = CERTIFICATE_HASH) -> Connection:
        return Connection(LinkHost(self.router, self.post), certificate_hash, self.clock.now)

    def dial(self, node: bytes) -> Connection:
        host = LinkHost(self.router, self.post)
        return Connection(host, CERTIFICATE_HASH, self.clock.now, Dial(node))

    def join(
        self, ticket: Ticket, areas: Areas = EVERYTHING, *, pair_only: bool = False
    ) -> Connection:
        host = LinkHost(self.router, self.post, (ticket, areas))
        dial = Dial(ticket.node, ticket.secret)
        return Connection(host, CERTIFICATE_HASH, self.clock.now, dial, pair_only=pair_only)


class Said(NamedTuple):
    by_dialler: bool
    frame: frames.Frame


def split(data: bytes) -> list[frames.Frame]:
    buffer = bytearray(data)
    found = list(iter(lambda: frames.take(buffer), None))
    assert not buffer, "a connection returns whole frames"
    return found


class Pair:
    """The two ends of one connection, and all that they have said."""

    def __init__(self, dialler: Connection, listener: Connection, clock: Clock) -> None:
        self.dialler, self.listener = dialler, listener
        self.transcript: list[Said] = []
        self._clock = clock

    def settle(self, chunk: int | None = None) -> list[Said]:
        """Runs both ends until they wait on the clock, delivering `chunk` bytes at a time."""
        start, data = len(self.transcript), b""
        ends = (self.dialler, self.listener)
        for _ in range(_MAX_TURNS):
            before = len(self.transcript)
            for end in ends:
                size = chunk or len(data) or 1
                pieces = [data[at : at + size] for at in range(0, len(data), size)] or [b""]
                data = b"".join(end.step(piece, self._clock.now) for piece in pieces)
                self.transcript += [Said(end is self.dialler, each) for each in split(data)]
            waiting = all(end.failure or end.deadline > self._clock.now for end in ends)
            if waiting and len(self.transcript) == before:
                return self.transcript[start:]
        raise AssertionError("the connection never falls quiet")

    def wait(self, milliseconds: int) -> list[Said]:
        """Lets time pass, waking the ends only at the deadlines that they ask for."""
        start, until = len(self.transcript), self._clock.now + milliseconds
        self.settle()
        while True:
            ends = (self.dialler, self.listener)
            wake = min((end.deadline for end in ends if not end.failure), default=until + 1)
            self._clock.now = min(wake, until)
            if wake > until:
                return self.transcript[start:]
            self.settle()
