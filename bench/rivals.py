"""Whether one subject with thousands of rival claims costs more than linear time.

Each claim has a voice and a value of its own. From 2,500 claims to 10,000, linear time would grow 4
times and quadratic 16. The target allows 5, for sorting and noise.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path

from bench.command import judge, started
from bench.load import EMISSIONS_PER_CLAIM, make_load
from bench.nodes import new_node

_GROWTH = 4


def measure(folder: Path, rivals: int) -> dict[str, float]:
    """CPU seconds. Every claim has an actor, and so a voice, and a value of its own."""
    load = make_load(folder, rivals * EMISSIONS_PER_CLAIM, subject="disputed")
    rows = (
        {"subject": "own", "predicate": "state", "value": n, "actor": f"a{n}"}
        for n in range(rivals)
    )
    (file := folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with new_node(folder / f"judge-{rivals}") as node:
        for author in load.authors:
            node.trust(author, each_actor=True)
        acts: dict[str, Callable[[], object]] = {
            "receiving and judging": lambda: load.put_into(node),
            "importing": lambda: node.import_file(file),
            "one more claim": lambda: node.claim("disputed", "state", "another"),
            "beliefs": lambda: node.beliefs("disputed"),
            "why": lambda: node.why("disputed", "state"),
            "recall": lambda: node.recall("disputed"),
            "flipbook": lambda: node.flipbook(["disputed"]),
            "rebuild": node.rebuild,
        }
        seconds = {}
        for name, act in acts.items():
            began = time.process_time()
            act()
            seconds[name] = time.process_time() - began
        if len(node.beliefs("disputed").beliefs[0].dissent) <= rivals:
            raise SystemExit("some rivals are missing")
    return seconds


def main() -> None:
    with started(__doc__, rivals=10_000) as (folder, options):
        few, many = (measure(folder, n) for n in (options.rivals // _GROWTH or 1, options.rivals))
    print(f"With {_GROWTH} times the rivals, linear is {_GROWTH} and quadratic {_GROWTH**2}.")
    for name in few:
        # A quarter over, for sorting and for noise.
        judge(f"{name}, {many[name]:.2f} s", many[name] / few[name], most=1.25 * _GROWTH)


if __name__ == "__main__":
    main()
