"""`sayso move`."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest

from sayso import Node
from sayso_router import rekey
from sayso_router.errors import StoreError
from sayso_router.link_host import LinkStoreView
from sayso_router.shared_home import database_at
from tests.postgres.filling import ODD_TEXT, opened
from tests.postgres.looking import ask, claims, statuses, texts
from tests.support import held, router_of, untar

OF_1_0 = Path(__file__).parents[1] / "release" / "format-1" / "home.tar.gz"


def differences(file, url):
    """The tables of which a row or a column did not arrive as it was."""
    differing = []
    with closing(sqlite3.connect(file)) as source, closing(database_at(url)) as target:
        for table in target.tables():
            if names := [row[1] for row in source.execute(f"PRAGMA table_info({table})")]:
                sql = f"SELECT {', '.join(names)} FROM {table}"
                sql += " WHERE name NOT LIKE 'projection%'" * (table == "settings")
                if set(source.execute(sql)) != set(target.rows(sql)):
                    differing.append(table)
    return differing


def move(cli, home, url, status=0):
    with mock.patch("sayso.core.upkeep._step_if_due"):  # Upkeep would change rows.
        return cli.json(home, "move", "--database", url, status=status)


def kept_file(moved):
    return Path(moved["kept"], "sayso.db")


@pytest.fixture
def offered(monkeypatch):
    """The ids that any node is offered from now on."""
    ids, lacking = [], LinkStoreView.lacking

    def noting(view, given):
        ids.extend(given)
        return lacking(view, given)

    monkeypatch.setattr(LinkStoreView, "lacking", noting)
    return ids


def test_a_hub_with_something_of_everything_carries_on(filled, url, cli, make_node, offered):
    home = filled.folder / "hub"
    with opened(home) as before:
        node, links = before.id, before.links()
    moved = move(cli, home, url)
    assert (moved["node"], differences(kept_file(moved), url)) == (node, [])
    for table in ("custody", "tickets", "hosted", "erasures", "revoked", "inbox", "outbox"):
        assert ask(url, f"SELECT 1 FROM {table}"), table

    ann, bob, cy = (opened(filled.folder / each) for each in ("ann", "bob", "cy"))
    with opened(home, url) as hub, ann, bob, cy:
        assert (hub.links(), texts(hub)) == (links, [ODD_TEXT])
        with hub.serving(listen=filled.endpoint):
            assert [each.error for each in (*ann.sync().peers, *bob.sync().peers)] == [None] * 2
            assert offered == []
            ann.claim("db", "host", "two", area="team")
            for each in (ann, bob, cy, cy, ann):
                each.sync()
            assert ("db", "host", "two") in held(bob)
            assert sorted(texts(cy)) == ["from the hub", "while you are away"]
            assert statuses(ann) == ["delivered"] * 2
            late = make_node("late")
            late.join(filled.ticket)
            late.sync()
            assert filled.kept in claims(late) and offered
        hub.key_rotate()
        checked = hub.verify()
        assert (checked.invalid, checked.gaps) == (0, 0)


def test_a_hub_in_format_1_keeps_its_cursors(make_node, url, cli, offered, monkeypatch):
    old, ann = make_node("old"), make_node("ann")
    with monkeypatch.context() as patch:
        patch.setattr("sayso.features.links.connecting._raise_hubs_format", lambda context: None)
        with old.serving(listen="127.0.0.1:0", router_only=True) as endpoint:
            ann.join(old.invite().ticket)
            first = ann.claim("first", "is", 1)
            ann.sync()
    assert not router_of(old).db.has_groups
    old.close()
    offered.clear()

    assert differences(kept_file(move(cli, old.home, url)), url) == []
    with opened(old.home, url) as hub, hub.serving(listen=endpoint):
        assert ([each.error for each in ann.sync().peers], offered) == ([None], [])
        second = ann.claim("second", "is", 2)
        ann.sync()
        assert claims(hub) == {first.proposal, second.proposal}


def test_a_hub_of_release_1_0_moves_whole(tmp_path, url, cli):
    home = tmp_path / "home"
    untar(OF_1_0, home)
    # The sample is a full node's. This makes it a hub, and leaves its tables as 1.0 wrote them.
    with closing(sqlite3.connect(home / "sayso.db")) as file, file:
        file.execute("REPLACE INTO settings VALUES ('hub', 'true')")
        [(rows,)] = file.execute("SELECT count(*) FROM journal")
    assert differences(kept_file(move(cli, home, url)), url) == []
    with opened(home, url) as hub:
        checked = hub.verify()
        assert (hub.status().emissions, checked.valid, checked.invalid) == (rows, rows, 0)
        hub.key_rotate()
        hub.compact()
        assert hub.verify().invalid == 0


def test_what_cannot_move_is_refused_and_stays_as_it_was(filled, url, cli, make_hub, postgres):
    home = filled.folder / "hub"
    assert move(cli, filled.folder / "ann", url, 1)["code"] == "not-a-hub"
    assert move(cli, filled.folder / "nobody", url, 1)["code"] == "no-node"
    assert cli.json(home, "move", status=2)["code"] == "usage"
    assert move(cli, home, postgres.url("missing"), 1)["code"] == "database-down"
    with opened(home) as hub, hub.serving(router_only=True):
        assert move(cli, home, url, 1)["code"] == "already-serving"
    assert ask(url, "SELECT to_regnamespace('sayso')") == [None]

    other = make_hub(url, "other")
    assert move(cli, home, url, 1)["code"] == "node-exists"
    assert (other.status().name, other.status().emissions) == ("other", 1)
    assert cli.json(home, "status")["in_custody"] == 2
    assert not (filled.folder / "nobody").exists()


def test_a_program_that_had_the_file_open_cannot_write_to_it_afterwards(make_node, url, cli):
    hub = make_node("hub")
    with hub.serving(router_only=True):
        pass
    cli(hub.home, "--database", url, "move")
    with pytest.raises(StoreError, match="moved to PostgreSQL"):
        hub.quota(link_per_second=5)


def test_the_folder_says_where_its_hub_has_gone(filled, url, cli):
    home = filled.folder / "hub"
    cli(home, "backup", filled.folder / "backup")
    database = move(cli, home, url)["database"]
    for command in (["status"], ["init", "--name", "x"], ["move", "--database", url]):
        failure = cli.json(home, *command, status=1)
        assert failure["code"] == "in-database" and database in failure["error"]
    cli(home, "restore", filled.folder / "backup", "--force")
    assert cli.json(home, "status")["database"] is None
    assert move(cli, home, url, 1)["code"] == "node-exists"


KILLED_AFTER = """
import os, signal, sys
from sayso.interfaces.cli import main
from sayso_router.shared_home import SharedHome
from sayso_router.store.postgres import PostgresDatabase

method, *arguments = sys.argv[1:]
owner = PostgresDatabase if method == "insert" else SharedHome
real = getattr(owner, method)

def dying(self, *given):
    real(self, *given)
    if method != "insert" or given[0] == "journal":
        os.kill(os.getpid(), signal.SIGKILL)

setattr(owner, method, dying)
main(arguments)
"""


@pytest.mark.parametrize(
    ("method", "is_file_usable", "is_committed"),
    [("insert", True, False), ("_leave_note", False, False), ("_copy", False, True)],
)
def test_a_move_that_is_killed_can_be_repeated(
    filled, url, cli, method, is_file_usable, is_committed
):
    home = filled.folder / "hub"
    arguments = [method, "--home", home, "move", "--database", url]
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER, *arguments])
    assert killed.returncode == -signal.SIGKILL
    assert ask(url, "SELECT to_regnamespace('sayso') IS NOT NULL") == [is_committed]
    if is_file_usable:
        cli(home, "unlink", "cy")
    else:  # What either copy gained now, the other would lack.
        for where in ([], ["--database", url]):
            assert cli.json(home, *where, "unlink", "cy", status=1)["code"] == "unfinished-move"
    assert differences(kept_file(move(cli, home, url)), url) == []


def test_a_hub_is_never_opened_in_the_folder_of_another_node(hub, url, make_node, cli):
    ann = make_node("ann")
    token = ann.token_create("ember")
    for command in (["token", "create", "x"], ["key", "export-root", ann.home / "exported"]):
        assert cli.json(ann.home, "--database", url, *command, status=1)["code"] == "node-exists"
    assert [each.id for each in ann.token_list().tokens] == [token.id]
    assert (ann.home / "root.key").exists()


def test_creating_a_hub_can_be_repeated_if_its_commit_was_lost(tmp_path, url, monkeypatch):
    home, write_root = tmp_path / "hub", rekey.write_root

    def then_failing(*given):
        write_root(*given)
        raise StoreError("database-down", "it is down")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(rekey, "write_root", then_failing)
        Node.init(home, name="hub", database=url)
    with Node.init(home, name="hub", database=url, role="operator") as hub:
        assert hub.key_rotate().generation > 1
