"""How long a writer waits during `trust`, `rebuild` and `erase --matching`, and how those grow.

The store holds the emissions of one stranger, so `trust` has every claim to judge again. The
erasure matches about one subject in 45. Meanwhile another process makes a claim every 50 ms, and
its wait is all the time that a claim takes. The longest wait should be under 1% of the run, and ten
times the store should take at most 13 times the CPU. A step takes as long in a small store, so
there the longest wait is a larger share.
"""

import multiprocessing
import time
from collections.abc import Callable
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from bench.command import judge, started
from bench.load import make_load
from bench.nodes import new_node
from sayso import Node

_PAUSE_SECONDS = 0.05
# Those subjects whose number starts with 77, which is about one in 45 at either size.
_ERASED = "subject-77"


class Run(NamedTuple):
    """`claims` were made by another process meanwhile, and the slowest took `longest_wait`."""

    seconds: float
    cpu_seconds: float
    claims: int
    longest_wait: float


def measure(folder: Path, emissions: int) -> dict[str, Run]:
    """One stranger has written all the store, so `trust` has every claim to judge again."""
    load = make_load(folder, emissions, authors=1)
    with new_node(folder / f"store-{emissions}") as node:
        load.put_into(node)
        load.packets[0].unlink()
        works: dict[str, Callable[[], object]] = {
            "trust": lambda: load.trusted_by(node),
            "rebuild": node.rebuild,
            "erase --matching": lambda: node.erase_matching(_ERASED).erased_here[0],
        }
        return {name: _beside_a_writer(node.home, work) for name, work in works.items()}


def _beside_a_writer(home: Path, work: Callable[[], object]) -> Run:
    ours, theirs = multiprocessing.Pipe()
    writer = multiprocessing.get_context("spawn").Process(target=_write, args=(home, theirs))
    writer.start()
    theirs.close()
    try:
        ours.recv()
        began, cpu_began = time.perf_counter(), time.process_time()
        work()
        spans = time.perf_counter() - began, time.process_time() - cpu_began
        ours.send("stop")
        waits = ours.recv()
    finally:
        writer.kill()
    return Run(*spans, len(waits), max(waits))


def _write(home: Path, parent: Connection) -> None:
    """A wait is all the time that a claim takes, its own work and fsync included."""
    with Node(home, actor="writer") as node:
        node.claim("writer", "state", "ready")
        parent.send("ready")
        waits = []
        for number in count():
            began = time.perf_counter()
            node.claim(f"fresh-{number}", "state", "up")
            waits.append(time.perf_counter() - began)
            if parent.poll(_PAUSE_SECONDS):
                break
    parent.send(waits)


def main() -> None:
    with started(__doc__, emissions=1_000_000) as (folder, options):
        small, large = (measure(folder, options.emissions // each) for each in (10, 1))
    print("\n| | Seconds | CPU seconds | At a tenth | Claims meanwhile | Longest, ms |")
    print("|---|---|---|---|---|---|")
    for name, run in large.items():
        times = f"{run.seconds:.1f} | {run.cpu_seconds:.1f} | {small[name].cpu_seconds:.1f}"
        print(f"| `{name}` | {times} | {run.claims:,} | {1000 * run.longest_wait:.0f} |")
    print()
    for name, run in large.items():
        judge(f"{name}, longest wait in % of the run", 100 * run.longest_wait / run.seconds, most=1)
        # Linear is 10, and quadratic 100. The rest allows for deeper trees and for noise.
        judge(f"{name}, growth of CPU time", run.cpu_seconds / small[name].cpu_seconds, most=13)


if __name__ == "__main__":
    main()
