"""Both kinds of error of the task matcher: `python -m bench.task_matcher`.

The word lists and thresholds were chosen on the development set, which mostly has paraphrases. The
held-out set pairs a symptom with its fix. A near miss is a different task on the same subject.
"""

from itertools import combinations
from typing import NamedTuple

from bench.model import using_model
from bench.task_pairs import DEVELOPMENT, HELD_OUT
from sayso.embeddings import files
from sayso.embeddings.model import Model
from sayso.features.pulse.tasks import alike

Pair = tuple[str, str]


class Errors(NamedTuple):
    """The pairs of one sort that were judged wrongly, and how many there are of that sort."""

    wrong: list[Pair]
    total: int

    @property
    def rate(self) -> float:
        return len(self.wrong) / self.total

    def __str__(self) -> str:
        return f"{len(self.wrong)} of {self.total:,} ({self.rate:.1%})"


def errors(table: str, model: Model | None = None) -> tuple[Errors, Errors, Errors]:
    """Among pairs that are one task, that are near in their words, and that are unrelated."""
    rows = [line.split(" | ") for line in table.strip().splitlines()]
    same = [pair for row in rows for pair in combinations(row[:3], 2)]
    near = [(each, row[3]) for row in rows for each in row[:3]]
    apart = [(a, b) for one, other in combinations(rows, 2) for a in one for b in other]
    missed, confused, stray = (
        Errors([p for p in pairs if alike(*p, model and model.similarity(*p)) != truth], len(pairs))
        for pairs, truth in ((same, True), (near, False), (apart, False))
    )
    return missed, confused, stray


def main() -> None:
    with using_model(True):
        model = files.load()
    print("| Pairs | Same task, missed | Near miss, matched | Unrelated, matched |")
    print("|---|---|---|---|")
    for name, table in (("Development", DEVELOPMENT), ("Held out", HELD_OUT)):
        for how, used in (("with the model", model), ("by words", None)):
            print(f"| {name}, {how} | {' | '.join(map(str, errors(table, used)))} |")


if __name__ == "__main__":
    main()
