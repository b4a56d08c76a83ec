"""Hundreds of peers of a hub, so thin that a measurement is of the hub and not of them.

Each makes the real handshake, and then only acknowledges. It has no store and checks no emission.
"""

import os
import resource
import selectors
import socket
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import NamedTuple

import psutil

from bench.load import EMISSIONS_PER_CLAIM, Author
from sayso import Node
from sayso_router.link.handshake import Dial, Handshake
from sayso_router.net.tls import client_context
from sayso_router.store.links import Areas
from sayso_router.wire import frames
from sayso_router.wire.emission import STORED, Heading
from sayso_router.wire.frames import frame
from sayso_router.wire.tickets import Endpoint

_PATIENCE = 600
# Fewer than a hub lets wait in their handshakes.
_DIALLING_AT_ONCE = 100
# Long enough for a hub to save the acknowledgements, and for one that is slow to finish.
_QUIET_SECONDS = 0.3
_EVERYTHING = Areas(("*",), ("*",))


class Leaf:
    """It is also the `Host` of its own handshake."""

    extensions = ("mail",)

    def __init__(self, number: int) -> None:
        self.author = Author(1000 + number)
        self.is_linked, self.items, self._sends = False, 0, 0
        self._incoming = bytearray()

    def name(self) -> str:
        return "leaf"

    def signer(self) -> object:
        return self.author.signer

    def nonce(self) -> bytes:
        return os.urandom(32)

    def is_revoked(self, node: bytes, key: bytes) -> bool:
        return False

    def dial(self, hub: bytes, address: str) -> None:
        plain = socket.create_connection(Endpoint.read(address)[:2])
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = client_context().wrap_socket(plain)
        certificate = sha256(self.socket.getpeercert(binary_form=True)).digest()
        self._handshake = Handshake(self, certificate, Dial(hub))
        self.say(*self._handshake.opening())
        self.socket.setblocking(False)

    def say(self, *said: frames.Frame) -> None:
        self.socket.sendall(b"".join(map(frames.write, said)))

    def claim(self) -> None:
        self._sends += 1
        items = [each.item for each in self.author.claim(f"subject-{self._sends}", "x" * 190)]
        self.say(frame("send", number=self._sends, items=items))
        self.items += len(items)

    def write_elsewhere(self) -> None:
        """In an area that no leaf subscribes to."""
        self._sends += 1
        signed = self.author.sign(
            Heading("org.example.note", "bench", area="other"), {}, alone=True
        )
        self.say(frame("send", number=self._sends, items=[signed.item]))

    def answer(self) -> None:
        with suppress(ssl.SSLWantReadError):
            while True:
                if not (data := self.socket.recv(65_536)):
                    raise SystemExit("the hub hung up")
                self._incoming += data
        while heard := frames.take(self._incoming):
            match kind := heard["type"]:
                case "hello" | "auth":
                    self.say(*getattr(self._handshake, kind)(heard))
                case "subscribe":
                    self.say(frame("subscribe", areas=["general"]), frame("sync", token=1))
                case "synced":
                    self.is_linked = True
                case "offer":
                    self.say(frame("want", offer=heard["number"], ids=[]))
                case "send":
                    self.items += len(heard["items"])
                    self.say(frames.ack(heard["number"], [STORED] * len(heard["items"])))
                case "ping":
                    self.say(frame("pong", token=heard["token"]))
                case "error":
                    raise SystemExit(f"the hub says {heard['code']}: {heard['text']}")


class Spread(NamedTuple):
    """For one claim: the seconds until all have it, and the CPU seconds of each watched process."""

    seconds: float
    cpu: list[float]


class Crowd:
    def __init__(self, hub: Node, count: int) -> None:
        """Links the leaves to a hub, and leaves it some mail, as a hub nearly always has."""
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        router = hub._context.router
        self._hub, self._selector = router.node, selectors.DefaultSelector()
        *self.leaves, sleeper = map(Leaf, range(count + 1))
        with router.db.writing():
            for leaf in (*self.leaves, sleeper):
                router.links.put(leaf.author.signer.node, _EVERYTHING, router.now())
            heading = Heading(
                "org.example.note", "bench", to=sleeper.author.signer.node, expires=2**50
            )
            router.custody.take(router.emit(heading, {}), router.now())

    @contextmanager
    def connected(self, addresses: Sequence[str]) -> Iterator[float]:
        """The addresses take turns, as behind a load balancer. It gives the seconds taken."""
        began = time.perf_counter()
        try:
            for start in range(0, len(self.leaves), _DIALLING_AT_ONCE):
                batch = self.leaves[start : start + _DIALLING_AT_ONCE]
                for number, leaf in enumerate(batch, start):
                    leaf.dial(self._hub, addresses[number % len(addresses)])
                    self._selector.register(leaf.socket, selectors.EVENT_READ, leaf)
                self._answer_until(lambda: all(each.is_linked for each in batch))  # noqa: B023
            yield time.perf_counter() - began
        finally:
            for key in list(self._selector.get_map().values()):
                self._selector.unregister(key.fileobj).fileobj.close()

    def spread(self, pids: Sequence[int], rounds: int) -> Spread:
        """One leaf makes a claim in each round, and all the others get it."""
        self._spread_one()
        began = cpu_seconds(pids)
        seconds = sum(self._spread_one() for _ in range(rounds))
        spent = (after - before for before, after in zip(began, cpu_seconds(pids), strict=True))
        return Spread(seconds / rounds, [each / rounds for each in spent])

    def pass_by(self, rounds: int) -> None:
        """One leaf writes in each round, and none of the others is due it."""
        for _ in range(rounds):
            self.leaves[0].write_elsewhere()
            self.idle(_QUIET_SECONDS)

    def idle(self, seconds: float) -> None:
        until = time.perf_counter() + seconds
        self._answer_until(lambda: time.perf_counter() > until)

    def _spread_one(self) -> float:
        began, wanted = time.perf_counter(), self.leaves[0].items + EMISSIONS_PER_CLAIM
        self.leaves[0].claim()
        self._answer_until(lambda: all(each.items >= wanted for each in self.leaves))
        seconds = time.perf_counter() - began
        self.idle(_QUIET_SECONDS + seconds)
        return seconds

    def _answer_until(self, condition: Callable[[], bool]) -> None:
        give_up = time.perf_counter() + _PATIENCE
        while not condition():
            if time.perf_counter() > give_up:
                raise SystemExit("the hub has stopped answering")
            for key, _ in self._selector.select(0.01):
                key.data.answer()


def cpu_seconds(pids: Sequence[int]) -> list[float]:
    """Of each process with its children, such as a database's, whether or not they have ended."""
    processes = list(map(psutil.Process, pids))
    while True:
        with suppress(psutil.NoSuchProcess):  # A child has just ended, and its parent has its time.
            families = ([each, *each.children()] for each in processes)
            return [sum(sum(each.cpu_times()[:4]) for each in family) for family in families]
        if not all(each.is_running() for each in processes):
            raise SystemExit("a process that is being measured has ended")
