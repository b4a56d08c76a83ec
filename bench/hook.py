"""How long the hook takes, among 10,000 notes and 100 holds: `python -m bench.hook`.

To compare with another release, name its Python in SAYSO_BENCH_BASELINE. Every sample is a new
process, and all kinds take turns in a random order.
"""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench.command import judge, started
from bench.model import CACHE, using_model
from bench.nodes import new_node
from bench.recall import rows_of
from sayso import Node

_SESSIONS, _HOLDS = 5, 100
_PYTHON, _MODEL, _BASELINE = "python -c pass", "a bare load of the model", ", baseline"
_LOADS_MODEL = "import os; from sayso.embeddings import files; files.load(); os._exit(0)"
_WRITES = ("write, taking a hold", "write, holding it already", "write, warning")


class Run(NamedTuple):
    """`expected` has to be in its output, so that a hook which gave up is not timed."""

    command: list[str]
    event: dict[str, Any] | None = None
    expected: str = ""


def prepare(folder: Path, notes: int) -> Path:
    """Makes a repository, and for each contender a node with notes and five busy sessions."""
    repository = folder / "repository"
    git = ["git", "-C", str(repository), "-c", "user.name=b", "-c", "user.email=b@example.org"]
    repository.mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    real = [note for _, note, _ in rows_of("reworded-development")]
    words, chance = " ".join(real).split(), random.Random(0)
    texts = [*real, *(" ".join(chance.choices(words, k=14)) for _ in range(notes - len(real)))]
    rows = (
        {"subject": f"topic-{n % 200}", "predicate": "note", "value": text, "also": True}
        for n, text in enumerate(texts)
    )
    (file := folder / "notes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with new_node(home := folder / "home") as node:
        node._context.projects.ask("bench", wanted=True)
    with Node(home, role="operator", project=repository) as node:
        node.import_file(file)
        for number in range(_HOLDS):
            other = node.acting_as("codex", session=f"other-{number % _SESSIONS}")
            other.hold(str(repository / f"theirs-{number}.py"))
    shutil.copytree(home, folder / "baseline")
    with using_model(True), Node(home, role="operator") as node:
        node.model_install()
    return repository


def timed(run: Run, environment: dict[str, str]) -> tuple[float, str]:
    """Milliseconds on the clock, and the output."""
    given, start = json.dumps(run.event), time.perf_counter()
    done = subprocess.run(run.command, input=given, capture_output=True, env=environment, text=True)
    if done.returncode or run.expected not in done.stdout:
        raise SystemExit(f"{run}: the wrong answer, {done.stdout!r} {done.stderr!r}")
    return 1000 * (time.perf_counter() - start), done.stdout


def hook_of(python: str, home: Path) -> list[str]:
    return [
        python,
        str(Path(python).with_name("sayso")),
        "--home",
        str(home),
        "hook",
        "claude-code",
    ]


def runs_of(hook: list[str], repository: Path, number: int, recalls: bool) -> dict[str, Run]:
    def run(name: str, expected: str = "", session: str = "bench", **fields: Any) -> Run:
        event = {"hook_event_name": name, "session_id": session, "cwd": str(repository), **fields}
        return Run(hook, event, expected)

    def editing(file: str) -> dict[str, Any]:
        return {"tool_name": "Edit", "tool_input": {"file_path": file}}

    # A note's own words are sure to bring it, which a long session may have been told already.
    prompt, quoted = rows_of("reworded-development")[number][1], "quoted data" * recalls
    command = {"tool_name": "Bash", "tool_input": {"command": "make test 2>&1 | tail"}}
    return {
        _WRITES[0]: run("PreToolUse", **editing(f"mine-{number}.py")),
        _WRITES[1]: run("PreToolUse", **editing("mine-0.py")),
        _WRITES[2]: run("PreToolUse", "held by", **editing(f"theirs-{number}.py")),
        "before a command": run("PreToolUse", **command),
        "after a tool": run("PostToolUse", **command),
        "start": run("SessionStart", "the present", "starting"),
        "prompt": run("UserPromptSubmit", quoted, f"asking-{number}", prompt=prompt),
    }


def measure(folder: Path, notes: int, rounds: int, baseline: str | None) -> dict[str, float]:
    """Median milliseconds, by kind of run."""
    repository, chance = prepare(folder, notes), random.Random(0)
    samples: dict[str, list[float]] = {}
    for number in range(rounds + 1):
        runs = runs_of(hook_of(sys.executable, folder / "home"), repository, number, True)
        if baseline:
            old = runs_of(hook_of(baseline, folder / "baseline"), repository, number, False)
            runs |= {name + _BASELINE: each for name, each in old.items()}
        runs[_PYTHON] = Run([sys.executable, "-c", "pass"])
        runs[_MODEL] = Run([sys.executable, "-c", _LOADS_MODEL])
        for name, run in chance.sample(sorted(runs.items()), len(runs)):
            patient = _environment(folder) | {"SAYSO_HOOK_SECONDS": "60"}
            samples.setdefault(name, []).append(timed(run, patient)[0])
    return {name: median(samples[name][1:]) for name in sorted(samples)}  # The first compiles.


def failures(folder: Path) -> Iterator[str]:
    """Times each way in which a start fails, under the usual deadline. It ruins the store."""
    hook, store = hook_of(sys.executable, folder / "home"), folder / "home" / "sayso.db"
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(folder)}

    def line(name: str, event: dict[str, Any] | None = start) -> str:
        taken, _ = timed(Run(hook, event, "is broken"), _environment(folder))
        return f"start, {name}: {taken:.0f} ms"

    yield line("garbage input", None)
    with closing(sqlite3.connect(store)) as lock:
        lock.execute("BEGIN IMMEDIATE")
        yield line("locked store")
    store.write_bytes(b"x" * 9000)
    yield line("corrupt store")


def _environment(folder: Path) -> dict[str, str]:
    """All start from compiled modules, as they do once installed."""
    given = {name: each for name, each in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    own = {"SAYSO_PID": str(os.getpid()), "SAYSO_CACHE": str(CACHE)}
    return given | own | {"PYTHONPYCACHEPREFIX": str(folder / "compiled")}


def main() -> None:
    with started(__doc__, notes=10_000, rounds=30) as (folder, options):
        baseline = os.environ.get("SAYSO_BENCH_BASELINE")
        taken = measure(folder, options.notes, min(options.rounds, _HOLDS - 1), baseline)
        print(*(f"{name}: {ms:.0f} ms" for name, ms in taken.items()), *failures(folder), sep="\n")
    for name in _WRITES:
        judge(f"{name}, over {_PYTHON}", taken[name] / taken[_PYTHON], most=6)
        if baseline:
            judge(f"{name}, over the baseline", taken[name] / taken[name + _BASELINE], most=1)
    if baseline:
        both = taken["prompt" + _BASELINE] + taken[_MODEL]
        judge(f"prompt, over the baseline's and {_MODEL}", taken["prompt"] / both, most=1.5)


if __name__ == "__main__":
    main()
