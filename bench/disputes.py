"""Scores four ways of settling disputes against known answers: `python -m bench.disputes FOLDER`.

Each subfolder has claims.csv (subject, predicate, value, actor) and truth.csv (subject, value).
A tie among k values that include the truth scores 1/k. Dawid-Skene is tried at several
smoothings, and is compared at the one with the best mean over the sets. On the manual's four
sets that is 0.1. With the best smoothing for each set, its mean would be 89.1%.

Each crowd worker is one voice. Sayso's constants are the same for every set, but were chosen on
those four, so this is no held-out test.
"""

import argparse
import csv
import math
import tempfile
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

from bench.nodes import new_node
from sayso import Node

# Subject, actor and value, in the order of the file.
Answers = Sequence[tuple[str, str, str]]
# The values that tie for first place, by subject.
Verdicts = Mapping[str, Sequence[str]]
# Accuracy in percent, by set and then by column.
Table = dict[str, dict[str, float]]

_ROUNDS = 30
# What Dawid-Skene adds to every count. It matters most where each actor gives few answers.
_SMOOTHINGS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2)


def last_write(answers: Answers) -> Verdicts:
    return {subject: [value] for subject, _, value in answers}


def majority(answers: Answers) -> Verdicts:
    return {subject: _best(counts) for subject, counts in _votes(answers).items()}


def dawid_skene(answers: Answers, smoothing: float) -> Verdicts:
    """Expectation-maximisation over a confusion table for each actor, started from the vote."""
    labels = sorted({value for *_, value in answers})
    truths = {
        subject: {label: counts[label] / counts.total() for label in labels}
        for subject, counts in _votes(answers).items()
    }
    for _ in range(_ROUNDS):
        said: dict[tuple[str, str, str], float] = defaultdict(lambda: smoothing)
        asked: dict[tuple[str, str], float] = defaultdict(lambda: smoothing * len(labels))
        for subject, actor, value in answers:
            for label, chance in truths[subject].items():
                said[actor, label, value] += chance
                asked[actor, label] += chance
        priors = {k: math.log(sum(t[k] for t in truths.values()) + smoothing) for k in labels}
        logs = {subject: dict(priors) for subject in truths}
        for subject, actor, value in answers:
            for label in labels:
                logs[subject][label] += math.log(said[actor, label, value] / asked[actor, label])
        truths = {subject: _normalised(each) for subject, each in logs.items()}
    return {subject: _best(chances) for subject, chances in truths.items()}


def sayso(claims: Path) -> tuple[Verdicts, Verdicts]:
    """What a node believes with one voice for each actor, before and after `policy learn`."""
    with tempfile.TemporaryDirectory() as folder, new_node(Path(folder) / "judge") as node:
        node.trust("self", each_actor=True)
        node.import_file(claims)
        before = _beliefs(node)
        node.policy_learn()
        return before, _beliefs(node)


def measure(folders: Sequence[Path]) -> tuple[Table, Table]:
    """The scores of each method, and those of Dawid-Skene at each smoothing."""
    methods: Table = {}
    sweep: Table = {}
    for folder in folders:
        answers = [(r["subject"], r["actor"], r["value"]) for r in _rows(folder / "claims.csv")]
        truth = {row["subject"]: row["value"] for row in _rows(folder / "truth.csv")}
        plain, learned = sayso(folder / "claims.csv")
        methods[folder.name] = {
            "Last write wins": _score(last_write(answers), truth),
            "Majority vote": _score(majority(answers), truth),
            "Sayso": _score(plain, truth),
            "Sayso, learned": _score(learned, truth),
        }
        sweep[folder.name] = {str(s): _score(dawid_skene(answers, s), truth) for s in _SMOOTHINGS}
    best = _best(means(sweep))[0]
    for name, row in methods.items():
        row["Dawid-Skene"] = sweep[name][best]
    return methods, sweep


def means(table: Table) -> dict[str, float]:
    rows = list(table.values())
    return {column: mean(row[column] for row in rows) for column in rows[0]}


def _beliefs(node: Node) -> Verdicts:
    return {
        each.subject: [each.value]
        if each.status == "believed"
        else [rival.value for rival in each.dissent if rival.weight == each.dissent[0].weight]
        for each in node.beliefs(all=True).beliefs
    }


def _score(verdicts: Verdicts, truth: Mapping[str, str]) -> float:
    tied = ((value, verdicts.get(subject, ())) for subject, value in truth.items())
    return 100 * mean(1 / len(first) if value in first else 0 for value, first in tied)


def _votes(answers: Answers) -> dict[str, Counter[str]]:
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for subject, _, value in answers:
        votes[subject][value] += 1
    return votes


def _best(scores: Mapping[str, float]) -> list[str]:
    return [value for value, score in scores.items() if score == max(scores.values())]


def _normalised(logs: Mapping[str, float]) -> dict[str, float]:
    top = max(logs.values())
    odds = {label: math.exp(each - top) for label, each in logs.items()}
    total = sum(odds.values())
    return {label: each / total for label, each in odds.items()}


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _print_table(table: Table) -> None:
    last = means(table)
    print("| Set | " + " | ".join(last) + " |\n" + "|---" * (len(last) + 1) + "|")
    for name, row in [*table.items(), ("Mean", last)]:
        print(f"| {name} | " + " | ".join(f"{each:.1f}" for each in row.values()) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    sets = sorted(each.parent for each in parser.parse_args().folder.glob("*/claims.csv"))
    if not sets:
        parser.error("that folder has no subfolder with a claims.csv")
    methods, sweep = measure(sets)
    _print_table(methods)
    print("\nDawid-Skene by smoothing. The table above has the column with the best mean.\n")
    _print_table(sweep)
    each_best = mean(max(row.values()) for row in sweep.values())
    print(f"\nWith the best smoothing for each set, its mean is {each_best:.1f}.")


if __name__ == "__main__":
    main()
