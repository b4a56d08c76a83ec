"""A store is raised to format 2 whole, after a backup, or not at all."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

from sayso import Node, SaysoError
from sayso_router.router import Environment
from tests.faults import test_read_only
from tests.faults.full_store import SECRET, opened, query
from tests.node.interfaces.http.client import Client
from tests.release.groups import ANYWHERE, admit
from tests.release.sample import NOW, recount
from tests.release.test_stored_formats import cut_to
from tests.support import files_holding, held, items_of, router_of, run, untar, until

RELEASED = Path(__file__).parents[1] / "release" / "format-1"
BELIEVED = [("safe", "code", SECRET)]


def format_of(home):
    return query(home, "PRAGMA user_version")[0][0]


def folders_in(home):
    return sorted(each.name for each in home.iterdir() if each.is_dir())


@pytest.fixture
def home(make_node):
    with make_node("ann") as node:
        node.claim(*BELIEVED[0])
    return node.home


@pytest.fixture
def keeper(make_node):
    with (node := make_node("keeper")).serving(listen=ANYWHERE):
        node.group_create("acme")
        yield node


def test_the_released_sample_follows_a_group_and_is_whole(make_node, clock, tmp_path):
    expected = json.loads((RELEASED / "expected.json").read_text(encoding="utf-8"))
    untar(RELEASED / "home.tar.gz", home := tmp_path / "home")
    clock.now, at_that_time = NOW, Environment(now=lambda: NOW)
    rows = "SELECT pos, id, chain, here, standing, erased, envelope, body FROM journal"
    rows += " WHERE kind != 'card'"
    keeper = make_node("keeper", clock)
    with test_read_only.opened(home, at_that_time) as node, keeper.serving(listen=ANYWHERE):
        node.digest()
        before = set(query(home, rows))
        keeper.group_create("acme")
        # Unlike `sync`, this dials none of the sample's own links.
        joined = node.join(keeper.group_invite("acme").ticket)
        assert (joined.state, format_of(home)) == ("member", 2)
        assert before <= set(query(home, rows))
        backup = Path(joined.backup)
        assert (format_of(backup.parent), set(query(backup.parent, rows))) == (1, before)
        for _ in ("as migrated", "as rebuilt"):
            found = recount(node.acting_as("ana"))
            found["links"] = [each for each in found["links"] if each[0] != keeper.id]
            others = [each for each in found["nodes"]["nodes"] if each["node"] != keeper.id]
            found["nodes"]["nodes"] = others
            assert cut_to(found, expected) == expected
            assert node.rebuild().mended is None
        assert node.verify().faults == []


@pytest.mark.parametrize("name", ["invite", "create", "join"])
def test_the_command_says_where_the_backup_is_and_only_once(name, home, keeper, cli):
    def command(group):
        if name == "join":
            keeper.group_create(group)
            return "join", keeper.group_invite(group).ticket
        hosting = "invite", "--group", group, "--endpoint", "127.0.0.1:1"
        return hosting if name == "invite" else ("group", "create", group)

    twin = shutil.copytree(home, home.with_name("twin"))
    printed = cli(twin, *command("first"))
    [backup] = twin.glob("replaced-*/sayso.db")
    assert str(backup) in printed.out + printed.err
    assert name != "invite" or len(printed.out.splitlines()) == 1
    backups = [cli.json(home, *command(each))["backup"] for each in ("second", "third")]
    assert backups == [*map(str, home.glob("replaced-*/sayso.db")), None]


def test_a_new_node_needs_no_backup(keeper, make_node):
    assert admit(keeper, "acme", node := make_node("new")).backup is None
    assert folders_in(node.home) == folders_in(keeper.home) == []


def test_the_backup_restores_in_place_and_the_root_key_stays(home, cli):
    before = cli.json(home, "digest")
    backup = cli.json(home, "group", "create", "acme")["backup"]
    assert Path(backup).stat().st_mode & 0o077 == 0
    cli(home, "restore", backup, "--force")
    assert (format_of(home), cli.json(home, "digest")) == (1, before)
    assert [each.parent for each in home.rglob("root.key")] == [home]
    cli(home, "verify")
    cli(home, "key", "rotate")


@pytest.mark.parametrize("by_text", [False, True])
def test_erase_reaches_the_backup(by_text, home):
    with opened(home) as node:
        backup = Path(node.group_create("acme").backup)
        assert len(files_holding(backup.parent, SECRET)) == 1
        [claim] = node.log(kind="proposal").emissions
        erased = node.erase_matching(SECRET) if by_text else node.erase(claim.id)
        assert erased.scrubbed and files_holding(home, SECRET) == []
    assert format_of(backup.parent) == 1


def test_what_is_refused_does_not_raise_the_format(home, keeper, make_node):
    used, cancelled = (keeper.group_invite("acme").ticket for _ in range(2))
    make_node("quick").join(used)
    keeper.group_invite("acme", cancel=True)
    expired = keeper.group_invite("acme", ttl=timedelta(milliseconds=1)).ticket
    make_node("other").group_create("club", hub=(spent := keeper.invite(group="club").ticket))
    with opened(home) as node:
        for code, act in [
            ("ticket-used", lambda: node.join(used)),
            ("ticket-used", lambda: node.join(cancelled)),
            ("ticket-expired", lambda: node.join(expired)),
            ("bad-ticket", lambda: node.join(used[:-3])),
            ("ticket-used", lambda: node.group_create("club", hub=spent)),
            ("wrong-group", lambda: node.group_create("other", hub=spent)),
            ("bad-group", lambda: node.group_create("general")),
            ("bad-group", lambda: node.invite(group="No", endpoints=["127.0.0.1:1"])),
        ]:
            with pytest.raises(SaysoError) as refusal:
                act()
            assert (refusal.value.code, format_of(home), folders_in(home)) == (code, 1, [])


# It dies as the function that it is given returns.
KILLED = """
import os, pkgutil, sys, sayso
owner, name = sys.argv[2].rsplit(".", 1)
owner = pkgutil.resolve_name(owner)
real = getattr(owner, name)
setattr(owner, name, lambda *given: (real(*given), os._exit(9)))
sayso.Node(sys.argv[1], role="operator").group_create("acme")
"""


@pytest.mark.parametrize(
    ("after", "left", "number"),
    [
        ("sayso_router.files.create_private", "unfinished", 1),
        ("sayso_router.store.whole_file.copy", "unfinished", 1),
        ("sayso_router.home.Home._copy_store", "replaced", 1),
        ("sayso_router.store.sqlite.SqliteDatabase.raise_format", "replaced", 1),
        ("sayso_router.home.Home.raise_format", "replaced", 2),
    ],
)
def test_a_kill_leaves_a_working_store_and_no_half_of_a_backup(after, left, number, home):
    assert subprocess.run([sys.executable, "-c", KILLED, home, after]).returncode == 9
    assert ([each.split("-")[0] for each in folders_in(home)], format_of(home)) == ([left], number)
    for name, act, believed in [
        ("again", lambda node: node.group_create("acme"), BELIEVED),
        ("upkeep", Node.sync, BELIEVED),
        ("erase", lambda node: node.erase_matching(SECRET), []),
    ]:
        with opened(copy := shutil.copytree(home, home.with_name(name))) as node:
            act(node)
        assert all(each.startswith("replaced-") for each in folders_in(copy))
        for each in (copy, *copy.glob("replaced-*")):
            with opened(each) as node:
                assert (held(node), node.verify().faults) == (believed, [])
    assert files_holding(copy, SECRET) == []


def test_a_full_disk_changes_nothing_and_the_invitation_still_works(home, keeper, small_disk):
    invitation, size = keeper.group_invite("acme").ticket, (home / "sayso.db").stat().st_size

    def on_small_disk():
        with opened(copy := shutil.copytree(home, small_disk.path / "home")) as node:
            failures = 0
            for room in range(0, 2 * size, 32 << 10):
                small_disk.leave_free(room)
                try:
                    node.join(invitation)
                except SaysoError as error:
                    assert error.code in ("disk-full", "file"), error.text
                    failures += 1
                small_disk.leave_free(8 << 20)
                assert held(node) == BELIEVED
                if router_of(node).db.has_groups:
                    break
                assert folders_in(copy) == []
            assert failures > size // (32 << 10) and len(folders_in(copy)) == 1
            assert (node.join(invitation).state, node.verify().faults) == ("member", [])
        with opened(copy / folders_in(copy)[0]) as backup:
            assert (held(backup), backup.verify().faults) == (BELIEVED, [])

    small_disk.run(on_small_disk)


def test_of_two_that_raise_it_at_once_one_makes_the_backup(home):
    with opened(home) as one, opened(home) as other, ThreadPoolExecutor() as threads:
        results = threads.map(Node.group_create, (one, other), ("acme", "club"))
        assert sorted(bool(each.backup) for each in results) == [False, True]
        assert (len(one.groups().groups), len(folders_in(home))) == (2, 1)


def test_those_that_have_the_store_open_seal_from_then_on(home, keeper, make_node, serve):
    """The peer may read everything, and is connected all the while."""
    keeper.claim("history", "p", "v", area="acme")
    server, peer = serve(home, "--listen", ANYWHERE, "--http", "0"), make_node("peer")
    with opened(home) as node:
        client, watch = Client(server.ready["http"], node.token_create("ember").token), node.watch()
        peer.join(node.invite().ticket, trust=True)
        with peer.serving():
            client.call("claim", subject="early", predicate="p", value="v", area="acme")
            until(lambda: held(peer, "early"), "the clear claim")
            run(home, "join", keeper.group_invite("acme").ticket)
            assert "history" in [each.subject for each in watch.poll()]
            node.claim("by library", "p", "hush-hush", area="acme")
            client.call("claim", subject="by server", predicate="p", value="hush-hush", area="acme")
            keeper.claim("news", "p", "hush-hush", area="acme")
            until(lambda: held(node, "news"), "the server to fetch a sealed claim")
            until(lambda: held(keeper, "by library") and held(keeper, "by server"), "it to send")
            node.claim("last", "p", "v")
            until(lambda: held(peer, "last"), "the peer to have all")
        assert len(peer.log(kind="sealed", all=True).emissions) >= 8
        assert files_holding(peer.home, "hush-hush") == []
        assert not any(b"hush-hush" in (each.body or b"") for each in items_of(node))
        assert len(client.call("beliefs", subject="news")["beliefs"]) == 1
        assert node.verify().faults == []
    server.stop()
