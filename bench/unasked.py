"""What the hook adds to a prompt: `python -m bench.unasked [--held-out]`.

Each prompt is the first of a session that has been told nothing, in a project with all of one
team's notes. The text is that which the hook sends, within its budget. Each row has 60
unrelated prompts, such as "continue" and "explain quicksort".
"""

import argparse
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from bench.model import using_model
from bench.nodes import new_node
from bench.recall import note_all, rows_of
from sayso import Node
from sayso.briefing import memory
from sayso.interfaces.hook.telling import MEMORY_BUDGET


class Score(NamedTuple):
    """Shares of the questions and of the unrelated prompts, and notes for each question."""

    brought: float
    needless: float
    shown: float


def score(node: Node, asked: Sequence[tuple[str, str]], unrelated: Sequence[str]) -> Score:
    """`asked` has each note with the prompt that it bears on."""

    def added(prompt: str) -> list[object]:
        return [
            each.value for each in memory.for_prompt(node._context, prompt, MEMORY_BUDGET).beliefs
        ]

    answers = [(note, added(prompt)) for note, prompt in asked]
    return Score(
        mean(note in notes for note, notes in answers),
        mean(bool(added(each)) for each in unrelated),
        mean(len(notes) for _, notes in answers),
    )


def prompts_of(part: str, name: str) -> tuple[dict[str, list[tuple[str, str]]], list[str]]:
    """By set, the prompts that should bring a note of this team's; and those that should not."""
    rows = rows_of(f"{name}-{part}")
    sets = {f"{name}-{part}": [(note, question) for _, note, question in rows]}
    if (name, part) == ("reworded", "development"):
        tasks = rows_of("tasks-development")
        sets["tasks-development"] = [(rows[int(line) - 1][1], task) for line, task in tasks]
    return sets, [prompt for (prompt,) in rows_of(f"unrelated-{part}")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="also the sets not tuned on")
    parts = ["development", *["held-out"] * parser.parse_args().held_out]
    print("| Prompts | Bring their note | Unrelated bring any | Notes shown | The two by words |")
    print("|---|---|---|---|---|")
    for part, name in ((part, name) for part in parts for name in ("reworded", "everyday")):
        with tempfile.TemporaryDirectory() as folder, new_node(Path(folder) / "home") as node:
            with using_model(True):
                note_all(node, rows_of(f"{name}-{part}"))
            sets, unrelated = prompts_of(part, name)
            for label, asked in sets.items():
                with using_model(True):
                    both = score(node, asked, unrelated)
                with using_model(False):
                    words = score(node, asked, unrelated)
                print(
                    f"| {label}, {len(asked)} | {both.brought:.0%} | {both.needless:.0%}"
                    f" | {both.shown:.1f} | {words.brought:.0%}, {words.needless:.0%} |"
                )
    if "held-out" in parts:
        _print_mixed()


def _print_mixed() -> None:
    with tempfile.TemporaryDirectory() as folder, new_node(Path(folder) / "home") as node:
        sets, unrelated = prompts_of("held-out", "reworded")
        with using_model(True):
            for name, part in product(("reworded", "everyday"), ("development", "held-out")):
                note_all(node, rows_of(f"{name}-{part}"))
            found = score(node, sets["reworded-held-out"], unrelated)
    print(f"\nreworded-held-out, among all 500: {found.brought:.0%}, {found.needless:.0%}")


if __name__ == "__main__":
    main()
