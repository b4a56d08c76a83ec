"""Sayso's side of the comparison. Every signature is verified and every acknowledgement durable."""

import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from bench.load import EMISSIONS_PER_CLAIM, Load
from bench.nodes import disk_bytes, new_node, peak_megabytes, served
from sayso import Node

# Between live claims, so that each meets an idle link.
PAUSE_SECONDS = 0.02
# The first few wait for the link, and warm it.
WARM_UP = 10


class Ingest(NamedTuple):
    rate: float
    megabytes: float
    bytes_each: float


class Figures(NamedTuple):
    ingest: Ingest
    cold_sync: float
    live: list[float]


def ingest(home: Path, load: Load, database: str | None = None) -> Ingest:
    """A hub, in a process of its own, takes the load from one link."""
    with new_node(home, database) as hub:
        with served(hub, "--router-only") as server:
            rate = push(hub, load, home.with_name(f"{home.name}-sender"))
            megabytes = peak_megabytes(server.pid)
        held = hub.status().emissions
        in_database = hub._context.router.db.size() if database else 0
    return Ingest(rate, megabytes, (in_database or disk_bytes(home)) / held)


def push(served_node: Node, load: Load, home: Path) -> float:
    """Emissions a second, from dialling until the last acknowledgement."""
    with new_node(home) as sender:
        with sender.serving(router_only=True):
            pass  # From here on it judges nothing.
        sender.join(served_node.invite(read=["none"]).ticket)
        sender.sync()  # A new link's pass over the journal is no ingest. `scale` times it apart.
        load.put_into(sender)
        began = time.perf_counter()
        sent = sender.sync().sent
        seconds = time.perf_counter() - began
    if sent < load.claims * EMISSIONS_PER_CLAIM:
        raise SystemExit(f"only {sent} emissions were stored")
    return load.claims * EMISSIONS_PER_CLAIM / seconds


@contextmanager
def source_of(home: Path, load: Load) -> Iterator[Node]:
    with new_node(home) as source, served(source, "--router-only"):
        load.put_into(source)
        yield source


def cold_sync(home: Path, source: Node, load: Load) -> float:
    """Emissions a second, from dialling until all are adjudicated and projected."""
    with load.trusted_by(new_node(home)) as node:
        node.join(source.invite().ticket)
        return timed_sync(node, load)


def timed_sync(node: Node, load: Load) -> float:
    began = time.perf_counter()
    node.sync()
    believed = node.status().believed
    seconds = time.perf_counter() - began
    if believed != load.claims:
        raise SystemExit(f"{believed} of {load.claims} claims are believed")
    return load.claims * EMISSIONS_PER_CLAIM / seconds


@contextmanager
def live(folder: Path, *, embedded: bool) -> Iterator[Callable[[], float]]:
    """Times a delivery: from calling `claim` on a node until a watch on another has the belief.

    Each node is run by `sayso serve`, or if `embedded` by a thread of the program that uses it.
    """
    context, numbers = multiprocessing.get_context("spawn"), count()
    ours, theirs = context.Pipe()
    folder.mkdir()
    with new_node(folder / "speaker") as node, _running(node, embedded):
        arguments = (folder / "listener", node.invite().ticket, embedded, theirs)
        listener = context.Process(target=_listen, args=arguments, daemon=True)
        listener.start()
        theirs.close()
        ours.recv()

        def deliver() -> float:
            began = time.monotonic()
            node.claim(f"subject-{next(numbers)}", "state", "x" * 190)
            arrived: float = ours.recv()
            time.sleep(PAUSE_SECONDS)
            return arrived - began

        try:
            for _ in range(WARM_UP):
                deliver()
            yield deliver
        finally:
            listener.terminate()
            listener.join()


def _running(node: Node, embedded: bool) -> AbstractContextManager[object]:
    return node.serving(listen="127.0.0.1:0") if embedded else served(node)


def _listen(home: Path, ticket: str, embedded: bool, pipe: Connection) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that its server is stopped too.
    with new_node(home) as node:
        node.join(ticket, trust=True)
        with _running(node, embedded):
            watch = node.watch()
            pipe.send(None)
            for _ in watch:
                pipe.send(time.monotonic())
