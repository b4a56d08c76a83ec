"""A hub with 500 links, a reader that stalls, and a node with nothing to do.

To compare the hub with another release's, name its Python in SAYSO_BENCH_BASELINE.

The peers are thin: each makes the real handshake, and then only acknowledges. They dial a hundred
at a time, and share the hub's cores. One claim to all should take a tenth of release 1.0's CPU.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import ours
from bench.command import judge, started
from bench.crowd import Crowd
from bench.load import make_load
from bench.nodes import core_percent, new_node, peak_megabytes, served
from sayso import Node

_ROUNDS = 5


class Figures(NamedTuple):
    """Seconds, but for the memory."""

    connecting: float
    claim: float
    hub_cpu: float
    megabytes: float


def fan_out(home: Path, links: int, rounds: int, python: str = sys.executable) -> Figures:
    """All links dial at once, as after the hub's restart. Then each claim has to reach them all."""
    with new_node(home) as hub:
        crowd = Crowd(hub, links)
        with (
            served(hub, "--router-only", python=python) as server,
            crowd.connected([server.address]) as connecting,
        ):
            seconds, [cpu] = crowd.spread([server.pid], rounds)
            return Figures(connecting, seconds, cpu, peak_megabytes(server.pid))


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
    with started(__doc__, links=500, claims=20, emissions=20_000, seconds=40) as (folder, options):
        judge("An idle node, % of a core", idle(folder, options.seconds), most=1)
        judge(
            "A reader beside a stalled one, over alone", stall(folder, options.emissions), least=0.9
        )
        hubs = {
            "This release": sys.executable,
            "The baseline": os.environ.get("SAYSO_BENCH_BASELINE"),
        }
        cpu = []
        for number, (name, python) in enumerate(each for each in hubs.items() if each[1]):
            found = fan_out(folder / f"hub-{number}", options.links, options.claims, python)
            cpu.append(found.hub_cpu)
            print(
                f"{name}: {options.links} links connect in {found.connecting:.1f} s. A claim"
                f" reaches them all in {1000 * found.claim:,.0f} ms, and costs the hub"
                f" {1000 * found.hub_cpu:,.0f} ms of CPU. Its peak is {found.megabytes:.0f} MB."
            )
    if len(cpu) == 2:
        judge("The hub's CPU for a claim, over the baseline's", cpu[0] / cpu[1], most=0.1)


if __name__ == "__main__":
    main()
