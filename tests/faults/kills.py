"""Rounds of `kill -9` on nodes at work: `python -m tests.faults.kills ROUNDS`.

Each victim is forked from this process, which is warm and has no thread or open store. It works
without a pause, and reports each step on a pipe when the library has returned from it.
"""

import json
import mmap
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sayso import Node
from sayso_router.store.sqlite import SqliteDatabase
from tests.support import PATIENCE, carry, files_holding, free_port, held, import_rows, router_of

# Later rounds work on what earlier kills left behind. A limit keeps `verify` cheap.
ROUNDS_PER_HOME = 10
_ROWS = 5


class Kill(NamedTuple):
    """Whether it fell inside the call under test, and inside a transaction short of its commit."""

    in_the_work: bool
    in_a_transaction: bool


def opened(home):
    return Node(home, actor="tester", role="operator")


class Victim:
    def __init__(self, home, steps, watched=()):
        """`steps(node)` yields what has been acknowledged. `watched` names methods of `Node`."""
        self.acknowledged = []
        self._watched = watched
        # How many watched calls, and how many transactions, are open. It outlives the victim.
        self._open = mmap.mmap(-1, 2)
        reading, writing = os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            os.close(reading)
            signal.alarm(PATIENCE)  # In case we do not live to kill it.
            try:
                self._work(home, steps, writing)
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        os.close(writing)
        self._pipe = os.fdopen(reading)

    def _work(self, home, steps, pipe):
        writing = SqliteDatabase.writing

        @contextmanager
        def counted(slot):
            self._open[slot] += 1
            try:
                yield
            finally:
                self._open[slot] -= 1

        @contextmanager
        def transaction(db, **options):
            with writing(db, **options), counted(1):
                yield

        SqliteDatabase.writing = transaction
        for name in self._watched:
            setattr(Node, name, counted(0)(getattr(Node, name)))
        for step in steps(opened(home)):
            os.write(pipe, f"{json.dumps(step)}\n".encode())

    def wait_for_a_step(self):
        line = self._pipe.readline()
        assert line, "the victim failed"
        self.acknowledged.append(json.loads(line))

    def landing(self):
        return Kill(self._open[0] > 0, self._open[1] > 0)

    def kill(self):
        os.kill(self._pid, signal.SIGKILL)
        _, status = os.waitpid(self._pid, 0)
        assert os.waitstatus_to_exitcode(status) == -signal.SIGKILL, "the victim failed"
        with self._pipe:
            self.acknowledged += map(json.loads, self._pipe)


def assert_clean(node):
    checked = node.verify()
    assert (checked.invalid, checked.forks, checked.gaps) == (0, 0, 0), checked
    assert router_of(node).db.column("PRAGMA integrity_check") == ["ok"]


class Work:
    """One node, whose steps each claim a subject of their own."""

    def __init__(self, folder, chance):
        self.folder, self.chance, self.round = folder, chance, 0
        self.home = self.create("victim")
        self.kept = set()

    def create(self, name):
        with Node.init(self.folder / name, name=name, actor="tester", role="operator") as node:
            return node.home

    def subjects(self, prefix="s"):
        return (f"{prefix}-{self.round}-{number}-" for number in count())

    def play(self):
        self.round += 1
        victim = Victim(self.home, self.steps, self.watched)
        self.let_work(victim)
        victim.kill()
        with opened(self.home) as node:
            self.check(node, victim.acknowledged)
            assert self.kept <= {subject for subject, _, _ in held(node)}
            assert_clean(node)
        return victim.landing()

    def let_work(self, victim):
        """Start-up is over after the first step. The next two show how long steps take just now."""
        victim.wait_for_a_step()
        started = time.monotonic()
        victim.wait_for_a_step()
        victim.wait_for_a_step()
        time.sleep(self.chance.uniform(0, min(time.monotonic() - started, 0.5)))

    def finish(self):
        """A node that never crashed comes to the same beliefs from the same emissions."""
        with opened(self.home) as node, opened(self.create("witness")) as witness:
            node.claim("last", "p", "v")
            assert_clean(node)
            assert carry(node, witness)[0].refused == 0
            witness.trust(node.id)
            assert held(witness) == held(node)
            assert node.digest().digest == node.rebuild().digest


class Writing(Work):
    watched = ("claim", "import_file")

    def steps(self, node):
        for subject in self.subjects():
            node.claim(subject, "p", "v")
            yield subject
            import_rows(node, [(f"{subject}rows", f"p{row}", "v" * 3000) for row in range(_ROWS)])
            yield f"{subject}rows"

    def check(self, node, acknowledged):
        self.kept.update(acknowledged)
        rows = Counter(subject for subject, _, _ in held(node) if subject.endswith("rows"))
        assert set(rows.values()) == {_ROWS}, "an import is all or nothing"
        kinds = Counter(each.kind for each in node.log(area="general", all=True).emissions)
        assert kinds["observation"] == kinds["proposal"], "a claim is both halves or neither"


class Rotating(Work):
    watched = ("key_rotate",)

    def steps(self, node):
        for subject in self.subjects():
            node.claim(subject, "p", "v")
            yield subject, node.key_rotate().generation

    def check(self, node, acknowledged):
        self.kept.update(subject for subject, _ in acknowledged)
        assert router_of(node).keyring.signer().generation >= acknowledged[-1][1]
        assert node.status().warnings == []


class Erasing(Work):
    watched = ("erase",)

    def steps(self, node):
        for subject in self.subjects():
            node.claim(subject, "kept", "v")
            secret = node.claim(subject, "password", f"hush{subject}")
            assert node.erase(secret.proposal).scrubbed
            yield subject

    def check(self, node, acknowledged):
        self.kept.update(acknowledged)
        for subject in acknowledged:
            assert files_holding(self.home, f"hush{subject}") == []
        # The erasure that was cut short can be asked for again.
        assert node.erase_matching("hush").scrubbed
        assert files_holding(self.home, "hush") == []


class Syncing(Work):
    """Both ends write while one syncs. Either is killed first, and then the other."""

    def __init__(self, folder, chance):
        super().__init__(folder, chance)
        self.listener, self.endpoint = self.create("listener"), f"127.0.0.1:{free_port()}"
        with opened(self.listener) as listener, opened(self.home) as dialler:
            listener.trust(dialler.id)
            self.ticket = listener.invite(endpoints=[self.endpoint]).ticket

    def listen(self, node):
        with node.serving(listen=self.endpoint):
            for subject in self.subjects("heard"):
                node.claim(subject, "p", "v")
                yield subject
                time.sleep(0.05)

    def dial(self, node):
        if self.round == 1:
            node.join(self.ticket, trust=True)
        for subject in self.subjects():
            import_rows(node, [(subject, f"p{row}", "v") for row in range(_ROWS)])
            yield "failed" if node.sync().peers[0].error else "synced", subject

    def play(self):
        self.round += 1
        listener = Victim(self.listener, self.listen)
        listener.wait_for_a_step()
        dialler = Victim(self.home, self.dial, ["sync"])
        self.let_work(dialler)
        first, second = self.chance.sample([listener, dialler], 2)
        first.kill()
        second.kill()
        synced = {subject for state, subject in dialler.acknowledged if state == "synced"}
        assert synced
        self.kept |= synced | set(listener.acknowledged)
        with opened(self.listener) as one, opened(self.home) as other:
            assert self.kept <= {subject for subject, _, _ in held(one)}
            for sender, receiver in ((one, other), (other, one)):
                [link] = router_of(sender).links.all()
                acknowledged = router_of(sender).db.column(
                    "SELECT id FROM journal WHERE area = 'general' AND pos <= ?",
                    (link.acknowledged,),
                )
                assert set(router_of(receiver).journal.held(acknowledged)) == set(acknowledged)
                assert_clean(sender)
        return Kill(dialler.landing().in_the_work, first.landing().in_a_transaction)

    def finish(self):
        """No cursor has run ahead of its data, so one more sync leaves nothing out."""
        listener = Victim(self.listener, self.listen_only)
        listener.wait_for_a_step()
        dialler = Victim(self.home, self.sync_only)
        dialler.wait_for_a_step()
        dialler.kill()
        listener.kill()
        with opened(self.listener) as one, opened(self.home) as other:
            assert held(one) == held(other)

    def listen_only(self, node):
        with node.serving(listen=self.endpoint):
            yield "listening"
            signal.pause()

    def sync_only(self, node):
        assert node.sync().peers[0].error is None
        yield "synced"
        signal.pause()


def main(rounds):
    """A kill that falls between calls is checked too, but is not counted as a round."""
    chance = random.Random(rounds)
    for kind in (Writing, Syncing, Rotating, Erasing):
        kills = []

        def wanted(kills=kills):
            return sum(each.in_the_work for each in kills) < rounds // 4

        while wanted():
            with tempfile.TemporaryDirectory() as folder:
                work = kind(Path(folder), chance)
                while wanted() and work.round < ROUNDS_PER_HOME:
                    kills.append(work.play())
                work.finish()
        landed = dict(zip(Kill._fields, map(sum, zip(*kills, strict=True)), strict=True))
        print(
            json.dumps({"work": kind.__name__.lower(), "kills": len(kills), **landed}), flush=True
        )


if __name__ == "__main__":
    main(int(sys.argv[1]))
