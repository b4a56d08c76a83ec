"""With no byte free, reading and a backup to another disk work, and writes say why they do not."""

import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from sayso import Node, SaysoError
from sayso_router import packet
from sayso_router.mailer import Mailer
from sayso_router.progress import quiet
from tests.faults.full_store import opened, pages_of, zero
from tests.faults.test_read_only import READS
from tests.support import files_holding, held, import_rows, router_of, run, run_json

BELIEVED = [("kiln", "owner", "me"), ("kiln", "state", "hot")]


@pytest.fixture
def source(make_node, tmp_path):
    """A closed node with catching up to do: a claim to judge, and a session that has ended."""
    with make_node("home") as node, make_node("peer") as peer, make_node("stranger") as stranger:
        node.claim("kiln", "state", "hot")
        node.send("self", "hello")
        node.trust(peer.id)
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as agent:
            inside_agent = os.environ | {"SAYSO_PID": str(agent.pid)}
            run(node.home, "--session", "gone", "claim", "kiln", "state", "hot", env=inside_agent)
        peer.claim("kiln", "owner", "me")
        for each in (peer, stranger):
            each.pack(tmp_path / "packet")
            router = router_of(node)
            packet.unpack(router, Mailer(router), tmp_path / "packet", ("*",), quiet)
    return node.home


@pytest.mark.parametrize("in_use", [False, True], ids=["closed", "open elsewhere"])
def test_every_read_and_a_backup_work(in_use, source, small_disk, cli, tmp_path):
    def on_full_disk():
        home = shutil.copytree(source, small_disk.path / "home")
        with ExitStack() as stack:
            if in_use:  # The log's index then exists, so the store opens, and a write fails later.
                stack.enter_context(opened(home))
            small_disk.leave_free(0)
            for line in READS:
                if "--dry-run" not in line:
                    cli(home, *line.split())
            assert "hot" in cli(home, "--session", "s", "boot", "--task", "kiln").out
            assert "hello" in cli(home, "--as", "tester", "catchup").out
            assert run_json(home, "digest")["believed"] == len(BELIEVED)
            assert cli.json(home, "export", tmp_path / "out.jsonl")["exported"] == len(BELIEVED)
            run(home, "backup", tmp_path / "backup")
            assert cli.json(home, "claim", "s", "p", "v", status=1)["code"] == "disk-full"
            small_disk.leave_free(8 << 20)
            assert cli.json(home, "verify")["forks"] == 0

    small_disk.run(on_full_disk)
    with Node.restore(tmp_path / "backup", tmp_path / "restored", role="operator") as restored:
        assert held(restored) == BELIEVED


@pytest.mark.parametrize("opened_first", [False, True], ids=["opened when full", "opened before"])
def test_an_open_node_writes_again_once_there_is_room(opened_first, source, small_disk):
    def on_full_disk():
        home = shutil.copytree(source, small_disk.path / "home")
        small_disk.leave_free(opened_first << 20)
        with opened(home) as node:
            small_disk.leave_free(0)
            assert held(node) == held(node) == BELIEVED
            with pytest.raises(SaysoError, match="free some space"):
                node.claim("lost", "p", "v")
            small_disk.leave_free(8 << 20)
            node.claim("later", "p", "v")
        with opened(home) as node:
            assert held(node) == [*BELIEVED, ("later", "p", "v")]
            assert (node.verify().invalid, node.verify().forks) == (0, 0)

    small_disk.run(on_full_disk)


def test_a_mend_that_does_not_fit_changes_nothing(source, small_disk, cli):
    def on_small_disk():
        home = shutil.copytree(source, small_disk.path / "home")
        zero(home, *pages_of(home)["beliefs"])
        before, size = (home / "sayso.db").read_bytes(), (home / "sayso.db").stat().st_size
        for room in (0, size // 2, size, size * 3 // 2):
            small_disk.leave_free(room)
            assert cli.json(home, "rebuild", status=1)["code"] in ("disk-full", "file")
            assert (home / "sayso.db").read_bytes() == before and not [*home.glob("replaced-*")]
        small_disk.leave_free(8 << 20)
        assert cli.json(home, "rebuild")["believed"] == len(BELIEVED)

    small_disk.run(on_small_disk)


@pytest.mark.parametrize("kib", [0, 100, 200, 400, 800])
def test_erase_says_what_it_did_and_who_had_it(kib, make_node, small_disk):
    with make_node("home") as made, make_node("peer") as peer:
        import_rows(made, [(f"s{n}", "p", "hush-hush" if n % 2 else "v") for n in range(300)])
        with peer.serving(listen="127.0.0.1:0"):
            made.join(peer.invite().ticket)
            made.sync()

    def erase_twice():
        with opened(shutil.copytree(made.home, small_disk.path / "home")) as node:
            small_disk.leave_free(kib * 1024)
            try:
                assert node.erase_matching("hush-hush").peers == ["peer"]
                assert len(held(node)) == 150
            except SaysoError as error:
                gone = 300 - len(held(node))
                assert gone < 150 and "free some space" in error.text
                assert (f"erased {2 * gone} emissions (already had by peer)" in error.text) == (
                    gone > 0
                )
            (small_disk.path / "filler").unlink()
            is_unfinished, again = len(held(node)) > 150, node.erase_matching("hush-hush")
            assert (again.peers, again.scrubbed) == (["peer"] * is_unfinished, True)
            assert files_holding(node.home, "hush-hush") == []

    small_disk.run(erase_twice)
