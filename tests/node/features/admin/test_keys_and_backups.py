import os
import shutil
import stat
import time
from datetime import UTC, datetime
from itertools import permutations

import pytest

from sayso import Node
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso_router.home import Home
from sayso_router.router import Environment
from sayso_router.store import whole_file
from sayso_router.wire.verify import verify_all
from tests.node.features.refusals import code
from tests.support import carry, files_holding, router_of, shared_rows


def beliefs(node):
    return {each.subject: each.value for each in node.beliefs(all=True).beliefs}


def shared_since(node, position):
    journal = router_of(node).journal
    rows = shared_rows(router_of(node), position)
    return [journal.emission(each.id).item for each in rows]


@pytest.fixture
def clock(clock):
    """Restored nodes read the real clock, and must not seem to come from the future."""
    clock.now = time.time_ns() // 1_000_000
    return clock


@pytest.fixture
def ann(make_node, clock):
    return make_node("ann", clock)


@pytest.fixture
def bob(make_node, clock, ann):
    bob = make_node("bob", clock)
    bob.trust(ann.id)
    return bob


@pytest.fixture
def root(ann, tmp_path):
    ann.key_export_root(tmp_path / "root")
    return tmp_path / "root"


@pytest.fixture
def steal(ann, clock, tmp_path):
    """Opens a copy of Ann's node as it is now, on a clock that is some days slow."""
    opened = []

    def copy(days_back=0):
        home = Home(tmp_path / "thief")
        home.path.mkdir()
        whole_file.copy(router_of(ann).db, home.store)
        router = home.open(Environment(now=lambda: clock.now - days_back * 86_400_000))
        opened.append(
            with_context(Node, Context(Caller(home.path, "tester", None, "operator"), router))
        )
        return opened[-1]

    yield copy
    for each in opened:
        each.close()


def test_rotating_changes_both_keys_and_keeps_the_id(ann, bob):
    ann.claim("a", "is", 1)
    before = ann.id, ann.why("a", "is").proposals[0].signer.key
    seal = router_of(ann).keyring.sealing_key()
    rotated = ann.key_rotate()
    assert (ann.id, rotated.revoked) == before
    assert rotated.key != rotated.revoked and router_of(ann).keyring.sealing_key() != seal
    ann.claim("b", "is", 2)
    carry(ann, bob)
    assert beliefs(bob) == {"a": 1, "b": 2}


def test_the_old_signing_key_leaves_the_disk(ann):
    secret = router_of(ann).keyring.signer().key.seed
    ann.key_rotate()
    ann.close()
    assert not any(secret in each.read_bytes() for each in ann.home.iterdir() if each.is_file())


@pytest.mark.slow
def test_an_exported_root_is_off_the_machine_and_needed_to_rotate(ann, bob, root, tmp_path):
    assert files_holding(ann.home, "sayso-root-") == []
    assert code(ann.key_rotate) == "no-root"
    bob.key_export_root(tmp_path / "other", keep=True)
    assert code(ann.key_rotate, root=tmp_path / "other") == "wrong-root"
    assert code(bob.key_export_root, root) == "file"
    assert ann.key_rotate(root=root).generation > 1
    assert bob.key_rotate().generation > 1


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.splitlines()[-1].upper().replace("A", " A\n").encode(),
    ],
    ids=["from Notepad", "from PowerShell", "from paper"],
)
def test_a_root_survives_retyping(ann, root, retype):
    root.write_bytes(retype(root.read_text()))
    assert ann.key_rotate(root=root).generation > 1


def test_a_mistyped_root_is_refused(ann, root):
    text = root.read_text()
    root.write_text(text[:-9] + ("a" if text[-9] != "a" else "b") + text[-8:])
    assert code(ann.key_rotate, root=root) == "bad-root"


def test_every_file_with_a_key_is_private(make_node, tmp_path):
    previous = os.umask(0)
    try:
        ann = make_node("ann")
        ann.claim("a", "is", 1)
        ann.backup(tmp_path / "backup")
        ann.key_export_root(tmp_path / "root", keep=True)
        restored = Node.restore(tmp_path / "backup", tmp_path / "restored")
    finally:
        os.umask(previous)
    with restored:
        files = [tmp_path / "backup", tmp_path / "root", ann.home, restored.home]
        files += [*ann.home.iterdir(), *restored.home.iterdir()]
        assert {"root.key", "sayso.db", "sayso.db-wal"} <= {each.name for each in files}
        assert [each for each in files if stat.S_IMODE(each.stat().st_mode) & 0o077] == []


def test_a_lost_node_keeps_its_history_and_carries_on(ann, bob, root, steal, clock, tmp_path):
    honest = ann.claim("a", "is", "honest")
    carry(ann, bob)
    thief = steal()
    clock.advance(60)
    stolen = thief.claim("b", "is", "stolen")
    thief.erase(honest.proposal)
    carry(thief, bob)
    assert beliefs(bob) == {"b": "stolen"}

    [key] = bob.key_revoke(root=root, cut=stolen.observation, dry_run=True).keys
    assert (key.kept, key.lost, key.cut[0].id) == (2, 3, stolen.observation)
    assert beliefs(bob) == {"b": "stolen"}
    bob.key_revoke(root=root, cut=stolen.observation)
    assert beliefs(bob) == {"a": "honest"}

    with Node.init(tmp_path / "new", name="ann", root=root, actor="tester") as again:
        assert again.id == ann.id
        carry(bob, again)
        assert again.claim("a", "is", "newer").replaced == ["honest"]
        carry(again, bob)
        assert beliefs(bob) == beliefs(again) == {"a": "newer"}
        assert not (again.home / "root.key").exists()


def test_a_cut_by_time_goes_by_this_nodes_clock_and_can_be_corrected(ann, bob, root, steal, clock):
    ann.claim("a", "is", "honest")
    carry(ann, bob)
    thief, lost_at = steal(days_back=400), datetime.fromtimestamp(clock.now / 1000, UTC)
    clock.advance(60)
    thief.claim("b", "is", "stolen")
    carry(thief, bob)
    [key] = bob.key_revoke(root=root).keys
    assert beliefs(bob) == {"a": "honest", "b": "stolen"}
    assert code(bob.key_revoke, root=root) == "nothing-to-revoke"
    bob.key_revoke(root=root, key=key.key[:8], received_after=lost_at)
    assert beliefs(bob) == {"a": "honest"}


@pytest.mark.slow
@pytest.mark.parametrize("days_back", [0, 400])
def test_a_thief_loses_its_standing_in_any_order(ann, bob, root, steal, make_node, days_back):
    honest = ann.claim("a", "is", "honest")
    carry(ann, bob)
    thief = steal(days_back)
    stolen_at, revoked_at = (each.log(limit=1).emissions[0].position for each in (thief, bob))
    thief.claim("a", "is", "stolen")
    thief.erase(honest.proposal)
    *claim, erasure = shared_since(thief, stolen_at)
    bob.key_revoke(root=root)
    arrivals = [shared_since(ann, 0), claim, [erasure], shared_since(bob, revoked_at)]
    for number, order in enumerate(permutations(arrivals)):
        with make_node(f"reader{number}") as reader:
            reader.trust(ann.id)
            for items in order:
                router_of(reader).admit(verify_all(items), None)
                reader.digest()
            assert beliefs(reader) == {"a": "honest"}, number


def test_a_thiefs_mail_is_withheld(ann, bob, root, steal):
    carry(bob, ann)
    ann.send("bob", "from the owner")
    carry(ann, bob)
    thief = steal()
    bob.key_revoke(root=root)
    thief.send("bob", "from the thief")
    carry(thief, bob)
    inbox = bob.inbox()
    assert ([each.text for each in inbox.messages], inbox.withheld) == (["from the owner"], 1)


def test_a_restore_keeps_trust_verdicts_and_mail(ann, bob, make_node, tmp_path):
    eve = make_node("eve")
    ann.claim("trusted", "is", 1)
    rejected = ann.claim("rejected", "is", 2)
    accepted = eve.claim("accepted", "is", 3)
    eve.claim("pending", "is", 4)
    for each in (ann, eve):
        carry(each, bob)
    bob.decide(rejected.proposal, "reject")
    bob.decide(accepted.proposal, "accept")
    bob.send("self", "remember this")
    bob.backup(tmp_path / "backup")
    with Node.restore(tmp_path / "backup", tmp_path / "again", actor="tester") as again:
        assert (again.id, again.voices()) == (bob.id, bob.voices())
        assert again.rebuild() == bob.digest()
        assert beliefs(again) == {"trusted": 1, "accepted": 3}
        assert [each.text for each in again.inbox().messages] == ["remember this"]


def test_a_backup_without_the_root_restores_without_a_fork(ann, bob, root, tmp_path):
    ann.claim("a", "is", 1)
    assert not ann.backup(tmp_path / "backup").has_root
    ann.claim("b", "is", 2)
    carry(ann, bob)
    with Node.restore(tmp_path / "backup", tmp_path / "again") as again:
        again.claim("c", "is", 3)
        carry(again, bob)
    assert beliefs(bob) == {"a": 1, "b": 2, "c": 3}
    assert bob.verify().forks == 0


def test_a_restore_that_fails_loses_nothing(ann, tmp_path):
    ann.claim("a", "is", 1)
    backup, half = tmp_path / "backup", tmp_path / "half"
    ann.backup(backup)
    shutil.copyfile(backup, half)
    with half.open("r+b") as file:
        file.truncate(backup.stat().st_size // 2)
    assert code(Node.restore, backup, ann.home) == "node-exists"
    assert code(Node.restore, half, ann.home, force=True) == "bad-backup"
    assert code(ann.backup, ann.home / "sayso.db") == "file"
    assert beliefs(ann) == {"a": 1}


def test_keys_are_the_operators(ann, root, tmp_path):
    agent = ann.acting_as("helper", role="agent")
    assert {
        code(agent.key_rotate, root=root),
        code(agent.key_revoke, root=root),
        code(agent.key_export_root, tmp_path / "copy"),
        code(agent.backup, tmp_path / "copy"),
    } == {"operator-only"}
