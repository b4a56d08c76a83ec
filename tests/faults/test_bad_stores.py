"""A store that cannot be used gives one clear sentence at every face, and is left as it was."""

import json
import resource
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import pytest

from sayso import Node, SaysoError
from sayso_router.store.layout import FORMAT
from tests.faults import privilege
from tests.node.interfaces.http.client import Client
from tests.support import held, run, until

PAGE = 4096
CLAIMS = [(f"s{number}", "p", f"value {number}") for number in range(3)]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs prlimit or capset")


def opened(home):
    return Node(home, actor="tester", role="operator")


@pytest.fixture
def home(make_node, tmp_path):
    """A closed node, with a backup beside it."""
    with make_node("home") as node:
        for each in CLAIMS:
            node.claim(*each)
        node.backup(tmp_path / "backup")
    yield node.home
    node.home.chmod(0o700)


def files_of(home):
    return {each.name: each.read_bytes() for each in home.iterdir() if each.name != "serve.lock"}


def execute(home, script):
    with closing(sqlite3.connect(home / "sayso.db")) as connection:
        connection.executescript(script)


def rewritten(change):
    return lambda home: (store := home / "sayso.db").write_bytes(change(store.read_bytes()))


def overwrite(home, *tables):
    with closing(sqlite3.connect(home / "sayso.db")) as connection:
        pages = dict(connection.execute("SELECT name, rootpage FROM sqlite_master"))
    with (home / "sayso.db").open("r+b") as store:
        for table in tables:
            store.seek((pages[table] - 1) * PAGE)
            store.write(b"\xaa" * PAGE)


def make_read_only(home):
    for each in home.iterdir():
        each.chmod(0o400)
    home.chmod(0o500)


class Fault(NamedTuple):
    cause: Callable
    code: str
    remedy: str


RESTORE, REBUILD = "`sayso restore FILE --force`", "`sayso rebuild`"
FAULTS = {
    "read-only": Fault(make_read_only, "read-only", "check its owner"),
    "truncated": Fault(rewritten(lambda data: data[: len(data) // 2]), "corrupt", REBUILD),
    "emptied": Fault(rewritten(lambda data: b""), "corrupt", RESTORE),
    "not SQLite": Fault(rewritten(lambda data: b"a,b\n" * 5000), "corrupt", REBUILD),
    "overwritten": Fault(lambda home: overwrite(home, "journal"), "corrupt", REBUILD),
    "garbled": Fault(
        rewritten(lambda data: data.replace(b'{"format"', b'{"form\0\0\0')), "corrupt", REBUILD
    ),
    "newer": Fault(
        lambda home: execute(home, f"PRAGMA user_version = {FORMAT + 1}"),
        "newer-format",
        "upgrade Sayso",
    ),
}


def assert_explained(text, home, remedy):
    assert len(text.splitlines()) == 1 and str(home) in text and remedy in text, text


def failure_of(home, action):
    with pytest.raises(SaysoError) as caught, opened(home) as node:
        action(node)
    return caught.value


@linux_only
@pytest.mark.parametrize("name", FAULTS)
def test_the_library_and_the_command_line_explain_and_change_nothing(name, home, cli):
    fault = FAULTS[name]
    fault.cause(home)
    before = files_of(home)
    # test_read_only.py has the reads of a read-only store, which work.
    reads, refuses = name != "read-only", fault.remedy != REBUILD
    for action in [Node.beliefs] * reads + [lambda node: node.claim("s", "p", "v")]:
        error = privilege.without(failure_of, home, action)
        assert error.code == fault.code
        assert_explained(error.text, home, fault.remedy)
    for command in ["status"] * reads + ["claim s p v", "note text"] + ["rebuild"] * refuses:
        printed = privilege.without(cli, home, "--json", *command.split(), status=1)
        assert json.loads(printed.out)["code"] == fault.code
        assert_explained(printed.err, home, fault.remedy)
    assert privilege.without(cli.json, home, "doctor", status=1)["failed"]
    privilege.without(cli, home, "init", "--name", "other", status=1)
    assert files_of(home) == before


@linux_only
@pytest.mark.parametrize("name", FAULTS)
def test_serve_does_not_start(name, home):
    FAULTS[name].cause(home)
    before = files_of(home)
    done = run(home, "serve", "--http", "0", status=1, preexec_fn=privilege.give_up)
    assert_explained(done.stderr, home, FAULTS[name].remedy)
    assert files_of(home) == before


@linux_only
def test_a_store_that_is_made_writable_again_works(home):
    store = home / "sayso.db"
    store.chmod(0o400)
    error = privilege.without(failure_of, home, lambda node: node.claim("s", "p", "v"))
    assert error.code == "read-only"
    store.chmod(0o600)

    def claim():
        with opened(home) as node:
            return node.claim("s", "p", "v")

    assert privilege.without(claim).proposal


@pytest.mark.parametrize("name", [name for name in FAULTS if FAULTS[name].code == "corrupt"])
def test_a_restore_brings_the_node_back_and_keeps_the_damaged_file(name, home, cli, tmp_path):
    FAULTS[name].cause(home)
    damaged = (home / "sayso.db").read_bytes()
    cli(home, "restore", tmp_path / "backup", "--force")
    with opened(home) as node:
        assert held(node) == CLAIMS
    assert [each.read_bytes() for each in home.glob("replaced-*/sayso.db")] == [damaged]


@pytest.mark.parametrize("table", ["links", "keys"])
def test_a_backup_of_a_damaged_store_does_not_replace_a_good_one(table, home, tmp_path):
    good = (tmp_path / "backup").read_bytes()
    overwrite(home, table)
    error = failure_of(home, lambda node: node.backup(tmp_path / "backup"))
    assert_explained(error.text, home, REBUILD)
    assert (tmp_path / "backup").read_bytes() == good
    assert sorted(each.name for each in tmp_path.iterdir()) == ["backup", "home"]


def test_text_that_is_no_longer_utf8_is_damage(home):
    rewritten(lambda data: data.replace(b"value 1", b"val\xff\xfe 1"))(home)
    assert failure_of(home, Node.beliefs).code == "corrupt"
    with opened(home) as node:
        # From 3.46, SQLite also reports the search index, at place 0.
        assert len([each for each in node.verify().faults if each.place]) == 2


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE search_data SET block = x'ffffffffffffffffff' WHERE id > 10",
        "UPDATE search_data SET block = x'ffffffffffffffffff'",
        "DELETE FROM search_data",
        "DELETE FROM search_config",
    ],
)
def test_a_damaged_search_index_is_mended_by_a_rebuild(damage, home, cli):
    execute(home, damage)
    before = files_of(home)
    assert_explained(cli(home, "recall", "value", status=1).err, home, "`sayso rebuild`")
    assert "sayso rebuild" in cli(home, "doctor", status=1).out
    assert files_of(home) == before
    cli(home, "rebuild")
    assert len(cli.json(home, "recall", "value")["beliefs"]) == len(CLAIMS)
    with closing(sqlite3.connect(home / "sayso.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_verify_and_backup_do_not_take_a_damaged_index_for_a_damaged_store(home, cli, tmp_path):
    execute(home, "DELETE FROM search_data")
    with opened(home) as node:
        codes = {each.code for each in node.verify().faults}
        node.backup(tmp_path / "backup")
    assert codes == {"corrupt-index"}
    assert "only the search index" in cli(home, "verify", status=1).err
    with Node.restore(tmp_path / "backup", tmp_path / "restored", role="operator") as restored:
        restored.rebuild()
        assert len(restored.recall("value").beliefs) == len(CLAIMS)
        assert restored.verify().faults == []


def test_an_unreadable_index_is_mended_under_open_nodes_and_after_an_interruption(home):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with opened(home) as reader:
        assert reader.recall("value").beliefs
        execute(home, "DELETE FROM search_config")
        with opened(home) as mender:
            with pytest.raises(KeyboardInterrupt):
                mender.rebuild(progress=interrupt)
            assert failure_of(home, lambda node: node.recall("value")).code == "corrupt-index"
            mender.rebuild()
        reader.claim("another", "p", "value")
        assert len(reader.recall("value").beliefs) == len(CLAIMS) + 1


def leave_room(process, size):
    """No file of the process may grow past this size, which is how a full disk behaves."""
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@linux_only
def test_a_running_node_outlives_a_full_disk_and_a_newer_format(home, make_node, serve):
    server = serve(home, "--listen", "127.0.0.1:0", "--http", "0")
    peer = make_node("peer")
    with opened(home) as node:
        client = Client(server.ready["http"], node.token_create("ember").token)
        peer.join(node.invite().ticket)
        node.trust("peer")
        peer.claim("heard", "p", "v")

        leave_room(server.process, (home / "sayso.db-wal").stat().st_size)
        answer = client.post("claim", subject="lost", predicate="p", value="v")
        assert answer.failure == (503, "disk-error")
        assert_explained(answer.json["error"], home, "free some space")
        assert peer.sync().peers[0].code == "unavailable"
        assert peer.links().links[0].behind > 0
        assert held(node) == CLAIMS

        leave_room(server.process, resource.RLIM_INFINITY)
        assert peer.sync().peers[0].error is None
        client.call("claim", subject="later", predicate="p", value="v")
        assert held(node) == [("heard", "p", "v"), ("later", "p", "v"), *CLAIMS]

        before = node.log(all=True)
        FAULTS["newer"].cause(home)
        peer.claim("unheard", "p", "v")
        answer = client.post("claim", subject="lost", predicate="p", value="v")
        assert answer.failure == (503, "newer-format")
        assert peer.sync().peers[0].code == "unavailable"
        until(lambda: "upgrade Sayso" in server.log(), "the log to say so")
        assert node.log(all=True) == before
        assert node.verify().invalid == 0
    server.stop()


@linux_only
def test_http_explains_damage_and_a_folder_that_turned_read_only(home, serve):
    with opened(home) as node:
        token = node.token_create("ember").token
    overwrite(home, "beliefs")
    server = serve(home, "--http", "0", preexec_fn=privilege.give_up)
    client = Client(server.ready["http"], token)
    for answer in client.post("beliefs"), client.post("claim", subject="s", predicate="p", value=1):
        assert answer.failure == (503, "corrupt")
        assert_explained(answer.json["error"], home, REBUILD)
    (home / "tokens").chmod(0o500)
    answer = client.post("sign-out")
    assert answer.failure == (503, "file")
    assert_explained(answer.json["error"], home, "permission denied")
    server.stop()


@linux_only
@pytest.mark.parametrize("command", ["backup", "pack"])
def test_a_file_that_does_not_fit_leaves_the_earlier_one(command, home, tmp_path):
    with opened(home) as node:
        node.claim("large", "p", "v" * 60_000)
    before = files_of(home), (tmp_path / "backup").read_bytes()
    done = run(home, command, tmp_path / "backup", status=1, preexec_fn=little_room)
    assert_explained(done.stderr, tmp_path, "")
    assert (files_of(home), (tmp_path / "backup").read_bytes()) == before
    assert sorted(each.name for each in tmp_path.iterdir()) == ["backup", "home"]


def little_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
