"""Reads do not pay for what strangers and blocked nodes write. SQLite's steps are counted."""

import json
import random
import sqlite3
import time
from contextlib import closing
from itertools import count

import pytest

from sayso.interfaces.hook.dialects import HookCall
from sayso.interfaces.hook.events import handle
from sayso_router.wire import bodies, emission, keys, names
from sayso_router.wire.emission import Heading, Slot
from tests import support
from tests.node.features.pulse import standins
from tests.node.projection.test_growth import steps_of

__all__ = ["steps_of"]

# Of each kind. Even the first is more than is read.
FEW, MORE = 260, 400
HOLD = {"path": "a.py", "shape": "file", "repository": ["ab" * 16]}
STATEMENT = {"subject": "db", "predicate": "port", "value": 1}


def signer_of(number):
    seeds = random.Random(number)
    return keys.grant(*(keys.KeyPair(seeds.randbytes(32)) for _ in range(2)), 1)


def flood(node, signers):
    """Each signer writes one emission of each kind."""
    now, items = time.time_ns() // 1_000_000, []
    passing = {"area": "general", "session": "s", "expires": now + 3_600_000}
    for signer in signers:
        for kind, fields, content in [
            ("presence", passing, {}),
            ("hold", passing, HOLD),
            ("announcement", passing, {"text": "buy now"}),
            ("proposal", {"area": "general"}, {"statement": STATEMENT, "evidence": ["00" * 32]}),
        ]:
            body, slot = bodies.write(random.randbytes(16), content), Slot(random.randbytes(16))
            items.append(emission.sign(signer, Heading(kind, "x", **fields), slot, now, body).item)
    node.unpack(support.packet_of(node.home.with_suffix(".flood"), items))


def reads_of(node, folder):
    session, fresh = node.acting_as("ann", session="a1"), count()

    def hook(name, **fields):
        call = HookCall(["claude-code", "--home", str(node.home)])
        call.read_event(json.dumps(standins.event(name, "one", folder, **fields)).encode())
        handle(call)

    return {
        "start": lambda: hook("SessionStart"),
        "prompt": lambda: hook("UserPromptSubmit", prompt="which port has the db?"),
        "write": lambda: hook("PreToolUse", **standins.edit(folder / f"{next(fresh)}.py")),
        "after": lambda: hook("PostToolUse", **standins.shell("true")),
        "who": session.who,
        "boot": lambda: session.boot(task="mend the build"),
        "catchup": session.catchup,
        "inbox": session.inbox,
    }


def growing(reads, steps_of, floods):
    """The reads that take as much as one more step for each writing of the last flood."""
    taken = []
    for each in floods:
        each()
        taken.append({name: steps_of(read) for name, read in reads.items()})
    before, after = taken
    assert min(before.values()) > 0
    return {name: more for name in reads if (more := after[name] - before[name]) >= MORE}


@pytest.mark.parametrize("who", ["stranger", "blocked", "minted"])
def test_more_signals_and_claims_cost_no_more(steps_of, make_node, repo, who):
    node, numbers = make_node("home"), count()
    if who == "blocked":
        node.block(names.node_text(signer_of(0).node))

    def write(many):
        flood(node, (signer_of(next(numbers) * (who == "minted")) for _ in range(many)))

    floods = [lambda: write(FEW), lambda: write(MORE)]
    assert growing(reads_of(node, repo), steps_of, floods) == {}
    assert ("at least" in node.boot().text) == (who != "blocked")


@pytest.mark.parametrize("who", ["stranger", "blocked"])
def test_more_mail_costs_no_more(steps_of, make_node, repo, who):
    node, far = make_node("home"), make_node("far")
    support.carry(node, far)
    reads = reads_of(node, repo)
    if who == "blocked":
        node.block(far.id)
    else:
        del reads["inbox"]  # It shows a stranger's mail.

    def write(many):
        with support.router_of(far).db.writing():
            for _ in range(many):
                far.send(node.id, "buy now")
        support.carry(far, node)

    assert growing(reads, steps_of, [lambda: write(FEW), lambda: write(MORE)]) == {}
    assert len(node.inbox().messages) == (FEW + MORE) * (who == "stranger")


@pytest.mark.slow
def test_a_flood_hides_neither_a_trusted_node_nor_a_quiet_stranger(node, make_node):
    friend, quiet = make_node("friend"), make_node("quiet")
    node.trust(friend.id)
    friend.announce("the build is broken")
    for each in (friend, quiet):
        each.hold(task="mend the build")
        support.carry(each, node)
    flood(node, [signer_of(0)] * FEW)
    roster = node.who(all=True)
    assert {friend.id, quiet.id} < {each.node for each in roster.holds}
    assert ([a.text for a in roster.announcements], roster.more_withheld) == (
        ["the build is broken"],
        True,
    )


def test_a_store_without_the_indexes_gets_them(node):
    def run(sql):
        with closing(sqlite3.connect(node.home / "sayso.db")) as store:
            return store.execute(sql).fetchall()

    listing = "SELECT name FROM sqlite_master WHERE tbl_name = 'journal' ORDER BY name"
    node.announce("hello")
    whole = run(listing)
    for name in ("journal_by_kind", "journal_proposed_here"):
        run(f"DROP INDEX {name}")
    assert [each.text for each in node.who().announcements] == ["hello"]
    assert run(listing) == whole
