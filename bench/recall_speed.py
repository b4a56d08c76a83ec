"""Recall among 100,000 notes, and writing a note on a subject that has many.

To compare with another release, name its Python in SAYSO_BENCH_BASELINE. Each contender is a
process with a warm node of its own, and they take turns at every measurement.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from statistics import median

from bench.command import judge, started
from bench.model import using_model
from bench.nodes import new_node
from bench.recall import rows_of
from sayso import Node

_SUBJECTS = 500
_FEW, _MANY = 200, 1700
_BASELINE, _WORDS, _MODEL = "the baseline", "by words", "with the model"
# It uses only what every release has.
_CONTENDER = """
import json, sys, time
from sayso import Node
with Node(sys.argv[1], actor="bench", role="operator") as node:
    for line in sys.stdin:
        method, text, options = json.loads(line)
        began = time.perf_counter()
        getattr(node, method)(text, **options)
        print(time.perf_counter() - began, flush=True)
"""

Timer = Callable[..., float]
# Median milliseconds, by act and then by contender.
Figures = dict[str, dict[str, float]]


def measure(folder: Path, notes: int, samples: int, baseline: str | None = None) -> Figures:
    rows = [*rows_of("everyday-development"), *rows_of("reworded-development")]
    words, chance = " ".join(note for _, note, _ in rows).split(), random.Random(0)

    def prose() -> str:
        return " ".join(chance.choices(words, k=14))

    subjects = [f"topic-{n % _SUBJECTS}" for n in range(notes)]
    subjects += ["few"] * min(notes, _FEW) + ["many"] * min(notes, _MANY)
    _fill(folder, [(each, prose()) for each in subjects], baseline is not None)
    pythons = {_BASELINE: baseline, _WORDS: sys.executable, _MODEL: sys.executable}
    with ExitStack() as stack:
        timers = {
            name: stack.enter_context(_contender(python, folder / name, name == _MODEL))
            for name, python in pythons.items()
            if python
        }
        questions = [question for *_, question in rows[:samples]]
        pairs = [" ".join(chance.sample(sorted({*words}), 2)) for _ in range(samples)]
        acts = {
            "recall, a question": [("recall", each, {}) for each in questions],
            "recall, two words": [("recall", each, {}) for each in pairs],
            f"note, beside {_FEW:,}": [("note", prose(), {"about": "few"}) for _ in pairs],
            f"note, beside {_MANY:,}": [("note", prose(), {"about": "many"}) for _ in pairs],
        }
        taken = {act: {name: [] for name in timers} for act in acts}
        for turn in zip(*acts.values(), strict=True):
            # In any fixed order, one act would always wait for the same other's disk writes.
            steps = list(product(zip(acts, turn, strict=True), timers.items()))
            for (act, call), (name, timer) in chance.sample(steps, len(steps)):
                taken[act][name].append(1000 * timer(*call))
    return {act: {name: median(ms) for name, ms in each.items()} for act, each in taken.items()}


def _fill(folder: Path, notes: Sequence[tuple[str, str]], has_baseline: bool) -> None:
    rows = ({"subject": s, "predicate": "note", "value": v, "also": True} for s, v in notes)
    (file := folder / "notes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with new_node(home := folder / "notes") as node:
        node.import_file(file)
    for name in (_WORDS, *[_BASELINE] * has_baseline):
        shutil.copytree(home, folder / name)
    with using_model(True), Node(home.rename(folder / _MODEL), role="operator") as indexed:
        indexed.model_install()


@contextmanager
def _contender(python: str, home: Path, has_model: bool) -> Iterator[Timer]:
    with using_model(has_model):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen([python, "-c", _CONTENDER, home], cwd=home, text=True, **pipes)

    def seconds(method: str, text: str, options: dict[str, str]) -> float:
        print(json.dumps([method, text, options]), file=process.stdin, flush=True)
        return float(process.stdout.readline())

    with process:
        seconds("recall", "warm up", {})
        yield seconds


def main() -> None:
    with started(__doc__, notes=100_000, samples=60) as (folder, options):
        baseline = os.environ.get("SAYSO_BENCH_BASELINE")
        figures = measure(folder, options.notes, options.samples, baseline)
    for act, times in figures.items():
        print(f"{act}: {', '.join(f'{ms:.1f} ms {name}' for name, ms in times.items())}")
    *recalls, few, many = figures.items()
    for name in (_WORDS, _MODEL):
        for act, times in recalls if baseline else ():
            judge(f"{act}, {name}, over the baseline", times[name] / times[_BASELINE], most=2)
        judge(f"{many[0]} over {few[0]}, {name}", many[1][name] / few[1][name], most=1.2)


if __name__ == "__main__":
    main()
