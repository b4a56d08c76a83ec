"""A hub with 500 links, a reader that stalls, and a node with nothing to do."""

import os
import random
import resource
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
import trio

from bench import ours
from bench.command import judge, started
from bench.load import make_load
from bench.nodes import core_percent, new_node, peak_megabytes, served
from sayso import Node
from sayso_router.errors import LinkFailure
from sayso_router.link.connection import Connection
from sayso_router.net.manager import ConnectionManager

_ROUNDS = 5
_PATIENCE = 600


class Crowd(NamedTuple):
    """Seconds, but for the memory."""

    connecting: float
    claim: float
    hub_cpu: float
    megabytes: float


async def crowd(folder: Path, count: int) -> Crowd:
    """All links dial at once, as after the hub's restart. Then one claim has to reach them all."""
    with ExitStack() as stack:
        hub = stack.enter_context(new_node(folder / "hub"))
        server = psutil.Process(stack.enter_context(served(hub, "--router-only")).pid)
        speaker, sleeper, *leaves = (
            stack.enter_context(new_node(folder / f"leaf-{n}")) for n in range(count + 2)
        )
        for node in (speaker, sleeper, *leaves):
            node.join(hub.invite().ticket)
        # Every leaf gets every card. One process holds them all, and cannot do that all at once.
        for node in (sleeper, *leaves, *leaves, speaker):
            node.sync()
        speaker.send(sleeper.id, "A hub nearly always holds some mail.")
        connected: set[Node] = set()
        async with trio.open_nursery() as nursery:
            began = time.perf_counter()
            for leaf in leaves:
                nursery.start_soon(_stay_connected, leaf, connected)
            await _until(lambda: len(connected) == count)
            connecting = time.perf_counter() - began
            rounds = [await _spread(speaker, leaves, server) for _ in range(_ROUNDS)]
            nursery.cancel_scope.cancel()
        return Crowd(
            connecting, *map(median, zip(*rounds, strict=True)), peak_megabytes(server.pid)
        )


async def _stay_connected(leaf: Node, connected: set[Node]) -> None:
    """A bare connection, as 500 servers in one process would measure mostly themselves."""

    async def watch(connection: Connection) -> bool:
        if connection.sender:
            connected.add(leaf)
        return False

    [link] = leaf._context.router.links.all()
    while leaf not in connected:
        try:
            await ConnectionManager(leaf._context.router, leaf._context.mailer).dial(
                link.peer, link.endpoints, watch
            )
        except LinkFailure:
            if leaf in connected:
                raise
            await trio.sleep(random.uniform(0.1, 1))


async def _spread(speaker: Node, leaves: list[Node], hub: psutil.Process) -> tuple[float, float]:
    """Seconds until a claim is on every leaf, and the hub's CPU seconds until it is idle again."""
    wanted = [bytes.fromhex(speaker.claim("subject", "state", time.time()).proposal)]
    began, spent = time.perf_counter(), sum(hub.cpu_times()[:2])
    await trio.to_thread.run_sync(speaker.sync)
    for leaf in leaves:
        await _until(partial(leaf._context.router.journal.held, wanted))
    seconds = time.perf_counter() - began
    await trio.sleep(seconds)
    return seconds, sum(hub.cpu_times()[:2]) - spent


async def _until(condition: Callable[[], object]) -> None:
    with trio.fail_after(_PATIENCE):
        while not condition():  # noqa: ASYNC110
            await trio.sleep(0.01)


def stall(folder: Path, emissions: int) -> float:
    """A reader's rate beside one that has stopped in mid-sync, over its rate alone."""
    load = make_load(folder, emissions)
    with (
        ours.source_of(folder / "free", load) as free,
        ours.source_of(folder / "burdened", load) as burdened,
        _stalled_reader(folder / "stalled", burdened),
    ):
        # Two hubs take turns, since a shared machine's speed drifts.
        return median(
            ours.cold_sync(folder / f"beside-{n}", burdened, load)
            / ours.cold_sync(folder / f"alone-{n}", free, load)
            for n in range(_ROUNDS)
        )


@contextmanager
def _stalled_reader(home: Path, hub: Node) -> Iterator[None]:
    with new_node(home) as reader:
        reader.join(hub.invite().ticket)
        with served(reader, "--router-only") as process:
            while reader._context.router.journal.tip().pos < 10:
                time.sleep(0.001)
            os.kill(process.pid, signal.SIGSTOP)
            yield


def idle(folder: Path, seconds: int) -> float:
    """The percentage of a core that a full node uses, with one link up."""
    with new_node(folder / "peer") as peer, served(peer), new_node(folder / "idler") as node:
        node.join(peer.invite().ticket)
        with served(node) as server:
            time.sleep(2)
            return core_percent(server.pid, seconds)


def main() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with started(__doc__, links=500, emissions=20_000, seconds=40) as (folder, options):
        judge("An idle node, % of a core", idle(folder, options.seconds), most=1)
        judge(
            "A reader beside a stalled one, over alone", stall(folder, options.emissions), least=0.9
        )
        found = trio.run(crowd, folder, options.links)
    print(
        f"{options.links} links connect in {found.connecting:.1f} s. A claim reaches them all in"
        f" {found.claim:.2f} s, and costs the hub {found.hub_cpu:.2f} s of CPU."
        f" The hub's peak is {found.megabytes:.0f} MB."
    )


if __name__ == "__main__":
    main()
