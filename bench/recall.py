"""How well recall finds what was meant: `python -m bench.recall [LOCOMO.json]`.

A team's notes are all written in one session, the worst case for counting a note's neighbours.
For LoCoMo, each turn is a note about its speaker, in its session, valid from its time. A question
scores the share of its evidence among the first ten beliefs.

The held-out notes were not tuned on, except that one threshold was changed after reading the
vehicle fleet's misses. The model is the limit: its cosine alone scores within two points of recall
on the fleet, the shop and the course platform. The framing around the notes costs about 40
characters for the answer, 40 for each author and 12 for each note.
"""

import argparse
import json
import tempfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from bench.model import using_model
from bench.nodes import new_node
from sayso import Node
from sayso.results import Recall

SETS = Path(__file__).with_name("team_notes")
# Large enough that the budget never decides which ten come first.
_AMPLE = 20_000


class TeamScore(NamedTuple):
    """Shares of the questions, and the share of recall's text that is not the notes' own."""

    first_three: float
    shown: float
    framing: float


def rows_of(name: str) -> list[list[str]]:
    lines = (SETS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [each.split(" | ") for each in lines]


def note_all(node: Node, rows: Iterable[Sequence[str]]) -> None:
    writer = node.acting_as("bench", session="one")
    for subject, note, _ in rows:
        writer.note(note, about=None if subject == "-" else subject)


def team_score(node: Node, rows: Sequence[Sequence[str]]) -> TeamScore:
    answers = [(note, node.recall(question)) for _, note, question in rows]
    return TeamScore(
        mean(note in _values(answer)[:3] for note, answer in answers),
        mean(note in _values(answer) for note, answer in answers),
        framing([answer for _, answer in answers]),
    )


def framing(answers: Sequence[Recall]) -> float:
    notes = sum(len(value) for answer in answers for value in _values(answer))
    return 1 - notes / sum(len(answer.text) for answer in answers)


def note_turns(node: Node, conversation: Any) -> dict[str, str]:
    """Returns the turn that each note's id stands for."""
    turns = {}
    for turn in conversation["turns"]:
        writer, time = node.acting_as("bench", session=turn["session"]), turn["time"]
        said = writer.note(
            turn["text"], about=turn["speaker"], valid_from=datetime.fromisoformat(time)
        )
        turns[said.observation] = turn["id"]
    return turns


def evidence_recall(
    node: Node, conversation: Any, turns: dict[str, str], budget: int = _AMPLE
) -> list[float]:
    scores = []
    for each in conversation["questions"]:
        first = {turns[b.id] for b in node.recall(each["question"], budget=budget).beliefs[:10]}
        scores.append(mean(turn in first for turn in each["evidence"]))
    return scores


def _values(answer: Recall) -> list[Any]:
    return [each.value for each in answer.beliefs]


def _print_teams(folder: Path, names: Sequence[str]) -> None:
    print(
        "| Team notes | Among the first three | By words alone | Anywhere in the answer | Framing |"
    )
    print("|---|---|---|---|---|")
    for name in names:
        with new_node(folder / name) as node:
            with using_model(True):
                note_all(node, rows := rows_of(name))
                both = team_score(node, rows)
            with using_model(False):
                words = team_score(node, rows)
        shares = both.first_three, words.first_three, both.shown, both.framing
        print(f"| {name}, {len(rows)} | {' | '.join(f'{each:.0%}' for each in shares)} |")


def _print_locomo(folder: Path, conversations: Sequence[Any]) -> None:
    print("\n| LoCoMo | With the model | By words alone | The same two, at the default budget |")
    print("|---|---|---|---|")
    rows: dict[str, list[list[float]]] = {}
    for number, conversation in enumerate(conversations, 1):
        with new_node(folder / f"conversation-{number}") as node:
            with using_model(True):
                turns = note_turns(node, conversation)
            row = rows[f"Conversation {number}"] = []
            for budget, wanted in ((_AMPLE, True), (_AMPLE, False), (2000, True), (2000, False)):
                with using_model(wanted):
                    row.append(evidence_recall(node, conversation, turns, budget))
    rows["All"] = [
        [s for scores in each for s in scores] for each in zip(*rows.values(), strict=True)
    ]
    for name, columns in rows.items():
        print("| {} | {:.3f} | {:.3f} | {:.3f}, {:.3f} |".format(name, *map(mean, columns)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", nargs="?", type=Path, help="conversations with their questions")
    parser.add_argument("--held-out", action="store_true", help="also the sets not tuned on")
    given = parser.parse_args()
    parts = ["development", *["held-out"] * given.held_out]
    with tempfile.TemporaryDirectory() as folder:
        _print_teams(Path(folder), [f"{k}-{p}" for p in parts for k in ("everyday", "reworded")])
        if given.locomo:
            _print_locomo(Path(folder), json.loads(given.locomo.read_bytes()))


if __name__ == "__main__":
    main()
