"""What slows down as a store grows tenfold, to a million emissions.

The two stores take turns at every measurement, since a shared machine's speed drifts.

Ingest is timed after a new link's first pass over the journal, which is reported by itself.
"""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import median

from bench import ours
from bench.command import judge, started
from bench.load import EMISSIONS_PER_CLAIM, make_load, vocabulary
from bench.nodes import core_percent, disk_bytes, new_node, peak_megabytes, served
from sayso import Node

_SAMPLES = 100
_PUSHES = 3
_INGEST, _HUB_MEMORY, _NODE_MEMORY = "ingest/s", "a hub's MB", "a full node's MB"
_DISK, _FIRST_PASS = "a hub's disk bytes each", "a new link's first sync, s"
_IDLE = "an idle full node, % of a core"

# Each figure, for each store.
Figures = dict[str, list[float]]


def measure(folder: Path, sizes: Sequence[int], idle_seconds: float = 20) -> Figures:
    """Each store is a hub first, and takes its last stretch over a link. Then it is a full node."""
    push = max(EMISSIONS_PER_CLAIM, min(sizes) // 5)
    with ExitStack() as stack:
        nodes = [stack.enter_context(new_node(folder / f"store-{size}")) for size in sizes]
        claims = [(size - _PUSHES * push) // EMISSIONS_PER_CLAIM for size in sizes]
        return _as_hubs(folder, nodes, claims, push) | _as_full_nodes(nodes, claims, idle_seconds)


def _as_hubs(folder: Path, nodes: Sequence[Node], claims: Sequence[int], push: int) -> Figures:
    with ExitStack() as stack:
        servers = []
        for node, many in zip(nodes, claims, strict=True):
            filling = make_load(folder, many * EMISSIONS_PER_CLAIM)
            servers.append(stack.enter_context(served(filling.trusted_by(node), "--router-only")))
            filling.put_into(node)
            filling.packets[0].unlink()
        loads = [make_load(folder, push, first=max(claims) + n * push) for n in range(_PUSHES)]
        rates = [
            [ours.push(node, load, folder / f"{node.home.name}-{n}") for node in nodes]
            for n, load in enumerate(loads)
        ]
        return {
            _INGEST: list(map(median, zip(*rates, strict=True))),
            _HUB_MEMORY: [peak_megabytes(each.pid) for each in servers],
            _DISK: [disk_bytes(each.home) / each.status().emissions for each in nodes],
        }


def _as_full_nodes(nodes: Sequence[Node], claims: Sequence[int], idle_seconds: float) -> Figures:
    with ExitStack() as stack:
        servers = [stack.enter_context(served(each)) for each in nodes]
        # The servers are left to do all the judging, since their memory is what is measured.
        while not all(map(_is_projected, nodes)):
            time.sleep(0.5)
        visitors = [stack.enter_context(_visitor_of(each)) for each in nodes]
        figures = {_FIRST_PASS: [_seconds(each.sync) for each in visitors]}
        acts = [dict(_acts(*each)) for each in zip(nodes, visitors, claims, strict=True)]
        spans: dict[tuple[str, int], list[float]] = defaultdict(list)
        for name in acts[0]:
            for _ in range(_SAMPLES):
                for store, each in enumerate(acts):
                    spans[name, store].append(1000 * _seconds(each[name]))
        figures |= {f"{n}, ms": [median(spans[n, s]) for s in range(len(nodes))] for n in acts[0]}
        figures[_IDLE] = [core_percent(each.pid, idle_seconds) for each in servers]
        return figures | {_NODE_MEMORY: [peak_megabytes(each.pid) for each in servers]}


def _is_projected(node: Node) -> bool:
    # A former hub has no point until its first batch is projected.
    saved = node._context.router.settings.get("projection")
    return bool(saved) and bytes.fromhex(saved["point"]) == bytes(
        node._context.router.journal.tip()
    )


def _seconds(act: Callable[[], object]) -> float:
    began = time.perf_counter()
    act()
    return time.perf_counter() - began


def _visitor_of(node: Node) -> Node:
    """It may read another area, so its first sync passes over the journal and takes nothing."""
    visitor = new_node(node.home.with_name(f"{node.home.name}-visitor"))
    visitor.join(node.invite(areas=["elsewhere"]).ticket)
    return visitor


def _acts(node: Node, visitor: Node, claims: int) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each fails if it finds nothing."""
    chance, words, fresh = random.Random(1), vocabulary(), count()

    def subject() -> str:
        return f"subject-{chance.randrange(claims)}"

    yield "a belief lookup", lambda: node.beliefs(subject()).beliefs[0]
    yield "why", lambda: node.why(subject(), "state").proposals[0]
    yield "recall", lambda: node.recall(" ".join([subject(), *chance.sample(words, 2)])).beliefs[0]
    yield "a reconnect", visitor.sync
    yield "a briefing", node.boot
    yield "a claim", lambda: node.claim(f"fresh-{next(fresh)}", "state", "x" * 190)


def main() -> None:
    with started(__doc__, emissions=1_000_000) as (folder, options):
        sizes = options.emissions // 10, options.emissions
        figures = measure(folder, sizes)
    print(f"\n| | {sizes[0]:,} | {sizes[1]:,} |\n|---|---|---|")
    for name, (small, large) in figures.items():
        digits = 0 if name in (_INGEST, _HUB_MEMORY, _NODE_MEMORY, _DISK) else 2
        print(f"| {name} | {small:,.{digits}f} | {large:,.{digits}f} |")
    print()
    judge("Ingest, large over small", figures[_INGEST][1] / figures[_INGEST][0], least=0.7)
    for name, (small, large) in figures.items():
        if name.endswith("ms"):
            judge(f"{name[:-4]}, large over small", large / small, most=2)
    judge("Memory, MB", max(figures[_HUB_MEMORY][1], figures[_NODE_MEMORY][1]), most=150)
    judge(_DISK, figures[_DISK][1], most=850)
    judge(_IDLE, figures[_IDLE][1], most=1)


if __name__ == "__main__":
    main()
