"""A node after a year of a team's work, beside one after a month: `python -m bench.year`.

Each person has a node, and no server runs. On five days a week each has two sessions, and each
session holds four files and keeps a note. Every fifth note corrects an earlier one, every tenth
session claims a fact and makes an announcement, and one in ten dies without saying so.

One node gets everyone's work over links with no sockets, and never runs `sync`, so only ordinary
use prunes it. A first month is played on its own, and both runs end at the present with their last
sessions open. The two nodes then take turns, in a random order. The target is twice the first
month's times.
"""

import os
import random
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench.command import judge, started
from bench.hook import Run, hook_of, timed
from bench.recall import rows_of
from sayso import Node
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso_router.store.links import Areas
from tools import loopback

_HOUR_MS, _DAY_MS = 3_600_000, 86_400_000
_MONTH_DAYS = 30
_SESSIONS_A_DAY, _HOLDS, _FILES, _TOPICS = 2, 4, 400, 50
_ROWS = rows_of("reworded-development")
_WORDS = " ".join(note for _, note, _ in _ROWS).split()


class Played(NamedTuple):
    """The measured node, and at each month's end its size and the rows of each of its tables."""

    home: Path
    repository: Path
    months: list[dict[str, int]]


class Person:
    def __init__(self, folder: Path, number: int, clock: loopback.Clock) -> None:
        self.end = loopback.Node(folder, f"person-{number}", clock)
        caller = Caller(folder / self.end.name, "person", None, "operator")
        self.node = with_context(Node, Context(caller, self.end.router))
        self._chance, self._sessions = random.Random(number), 0
        self._notes: list[str] = []

    def begin_session(self, repository: Path, *, reads: bool) -> Node:
        chance, self._sessions = self._chance, self._sessions + 1
        session = self.node.acting_as("claude-code", session=f"session-{self._sessions}")
        if reads:
            session.boot()
            session.recall(chance.choice(_ROWS)[2])
        for number in chance.sample(range(_FILES), _HOLDS):
            session.hold(str(repository / f"file-{number}.py"))
        if self._sessions % 5:
            noted = session.note(_text(chance), about=f"topic-{chance.randrange(_TOPICS)}")
        else:
            wrong = self._notes.pop(chance.randrange(len(self._notes)))
            noted = session.note(_text(chance), replaces=wrong)
        self._notes.append(noted.proposal)
        if self._sessions % 10 == 0:
            session.claim(f"service-{chance.randrange(_TOPICS)}", "version", self._sessions)
            session.announce(_text(chance))
        return session


def play(folder: Path, days: int, people: int) -> Played:
    """Plays so many days that end now, with the last sessions still open.

    The colleagues' work reaches the first person over links with no sockets, and not by `sync`,
    which prunes. So that node has only the upkeep of ordinary use. Nothing is sent back.
    """
    repository = _new_repository(folder / "repository")
    clock, chance, end = loopback.Clock(), random.Random(0), time.time_ns() // 1_000_000
    clock.now = end - days * _DAY_MS
    months = []
    with ExitStack() as stack:
        me, *colleagues = team = [Person(folder, number, clock) for number in range(people)]
        for each in team:
            stack.enter_context(each.node)
        for each in colleagues:
            ticket = me.end.invite(Areas(read=(), write=("*",)))
            loopback.Pair(each.end.join(ticket), me.end.listen(), clock).settle()
            me.node.trust(each.node.id)
        for left in reversed(range(days)):
            for later in reversed(range(_SESSIONS_A_DAY if left % 7 < 5 else 0)):
                clock.now = end - left * _DAY_MS - later * 4 * _HOUR_MS
                sessions = [each.begin_session(repository, reads=each is me) for each in team]
                for session in sessions if left or later else ():
                    if chance.randrange(10):
                        session.leave()
                for each in colleagues:
                    loopback.Pair(each.end.dial(me.end.id), me.end.listen(), clock).settle()
            if left % _MONTH_DAYS == 0:
                me.node.status()  # It judges what has arrived.
                months.append(_sizes(me.node.home))
    return Played(me.node.home, repository, months)


def measure(first: Played, last: Played, rounds: int) -> dict[str, tuple[float, float]]:
    """Median milliseconds on each of the two nodes. All kinds take turns in a random order."""
    chance = random.Random(0)
    samples: dict[str, tuple[list[float], list[float]]] = {}
    with Node(first.home, actor="bench") as young, Node(last.home, actor="bench") as old:
        for number in range(rounds + 1):
            acts = [
                (name, side, act)
                for side, (played, node) in enumerate(((first, young), (last, old)))
                for name, act in _acts(played, node, number).items()
            ]
            for name, _, _ in acts:
                samples.setdefault(name, ([], []))
            for name, side, act in chance.sample(acts, len(acts)):
                start = time.perf_counter()
                act()
                samples[name][side].append(1000 * (time.perf_counter() - start))
    return {name: (median(a[1:]), median(b[1:])) for name, (a, b) in samples.items()}


def _acts(played: Played, node: Node, number: int) -> dict[str, Callable[[], object]]:
    *sayso, _, _ = hook = hook_of(sys.executable, played.home)
    environment = {k: each for k, each in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"SAYSO_PID": str(os.getpid()), "SAYSO_HOOK_SECONDS": "60"}

    def command(expected: str, *words: str) -> Callable[[], object]:
        return partial(timed, Run([*sayso, *words], None, expected), environment)

    def event(name: str, expected: str, **fields: Any) -> Callable[[], object]:
        given = {"hook_event_name": name, "session_id": "bench", "cwd": str(played.repository)}
        return partial(timed, Run(hook, given | fields, expected), environment)

    chance, question = random.Random(number), _ROWS[number % len(_ROWS)][2]
    # A note's own words are sure to bring it, to a session that has not been told it.
    note = str(node.beliefs(predicate="note", offset=number, limit=1).beliefs[0].value)
    # So that a hook which gave up is not timed, the write is one that it has to warn of.
    held = [each.path for each in node.who().holds if each.node != node.id]
    edit = {"tool_name": "Edit", "tool_input": {"file_path": held[number % len(held)]}}
    return {
        "hook, at the start": event("SessionStart", "the present"),
        "hook, with a prompt": event(
            "UserPromptSubmit", "quoted data", prompt=note, session_id=f"asking-{number}"
        ),
        "hook, before a write": event("PreToolUse", "held by", **edit),
        "note, the call": partial(node.note, _text(chance), about="topic-0"),
        "note, the command": command("", "note", _text(chance), "--about", "topic-1"),
        "recall, the call": partial(node.recall, question),
        "recall, the command": command("topic-", "recall", note),
        "status, the call": node.status,
        "status, the command": command("believed", "status"),
    }


def _text(chance: random.Random) -> str:
    return " ".join(chance.choices(_WORDS, k=20))


def _new_repository(folder: Path) -> Path:
    git = ["git", "-C", str(folder), "-c", "user.name=b", "-c", "user.email=b@example.org"]
    folder.mkdir(parents=True)
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    return folder


def _sizes(home: Path) -> dict[str, int]:
    with closing(sqlite3.connect(home / "sayso.db")) as db:

        def number(sql: str) -> int:
            return int(db.execute(sql).fetchone()[0])

        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1")
        rows = {name: number(f"SELECT count(*) FROM {name}") for (name,) in tables.fetchall()}
        size = number("PRAGMA page_count") * number("PRAGMA page_size")
        return {"the store, in kB": size // 1000} | rows


def main() -> None:
    with started(__doc__, months=12, people=10, rounds=15) as (folder, options):
        # The month is played on its own, so that both nodes have live sessions when measured.
        last = play(folder / "last", options.months * _MONTH_DAYS, options.people)
        first = play(folder / "first", _MONTH_DAYS, options.people)
        print("Rows at the end of each month. Tables that stayed empty are left out.")
        for name in last.months[-1]:
            if any(counts := [month.get(name, 0) for month in last.months]):
                print(f"{name:<18}", *(f"{each:>6}" for each in counts))
        for name, (before, after) in measure(first, last, options.rounds).items():
            judge(f"{name}: {before:.1f} ms, then {after:.1f} ms, ratio", after / before, most=2)


if __name__ == "__main__":
    main()
