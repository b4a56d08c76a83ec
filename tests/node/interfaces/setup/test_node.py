import shlex
import socket

import pytest

from sayso import Node
from sayso_router.store.links import Areas
from tests.node.interfaces.setup.homes import save, tree
from tests.support import context_of, router_of


@pytest.fixture
def home(tmp_path):
    return tmp_path / "a node"


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("laptop.example.com", "laptop"),
        ("Zoë's Mac (2).local", "Zo-s-Mac-2"),
        ("_" + "x" * 60, "x" * 32),
        ("计算机", "node"),
        ("", "node"),
    ],
)
def test_a_new_node_is_named_after_the_host(setup, cli, home, monkeypatch, host, name):
    monkeypatch.setattr(socket, "gethostname", lambda: host)
    done = setup("codex")
    assert done["node"] == "created" and f"Created the node {name} in" in done["remarks"][0]
    assert cli.json(home, "status")["name"] == name
    assert setup("codex")["node"] == "unchanged"


@pytest.mark.parametrize("role", ["operator", "agent"])
def test_the_last_undo_removes_a_node_that_was_only_read(user, setup, cli, role):
    home = user / "deep/down/node"
    for agent in ("codex", "cursor"):
        setup(agent, "--role", role, home=home)
    for command in ("recall x", "status", "beliefs", "who", "project", "rebuild"):
        cli(home, *command.split())
    assert setup("codex", "--undo", home=home)["node"] == "kept"
    assert cli.json(home, "project")["projects"]
    before = tree(user)
    assert setup("cursor", "--undo", "--print", home=home)["node"] == "removed"
    assert tree(user) == before
    # The undo finds the node without being told of it again.
    assert setup("cursor", "--undo", "--role", role)["node"] == "removed"
    assert tree(user) == {}


@pytest.mark.parametrize(
    "command",
    [
        "note kept",
        "announce kept",
        "trust bot@self",
        "send bot@self kept",
        "invite --endpoint 127.0.0.1:1",
        "quota --link-per-second 500",
        "card --name other",
        "token create bot",
        "key rotate",
    ],
)
def test_a_node_with_anything_in_it_is_kept(setup, cli, home, command):
    setup("codex")
    cli(home, *command.split())
    before = cli.json(home, "status")
    done = setup("codex", "--undo")
    assert done["node"] == "kept" and "stored or set" in done["remarks"][0]
    assert cli.json(home, "status") == before
    assert not cli.json(home, "project")["projects"]


def test_a_node_in_use_is_kept(setup, cli, home):
    setup("codex")
    cli(home, "--session", "running", "boot")
    assert "still using it" in setup("codex", "--undo")["remarks"][0]


def test_a_node_that_was_there_is_kept_and_so_are_other_files(setup, cli, home, tmp_path):
    cli(home, "init", "--name", "mine")
    setup("codex")
    assert "did not create it" in setup("codex", "--undo")["remarks"][0]
    save(tmp_path / "other/mine.txt", "mine")
    for flags in ((), ("--undo",)):
        setup("codex", *flags, home=tmp_path / "other")
    assert tree(tmp_path / "other") == {"mine.txt": b"mine"}


def test_a_damaged_node_stops_a_setup_but_not_an_undo(user, setup, home):
    setup("codex")
    save(home / "sayso.db", "damaged" * 1000)
    assert "sayso rebuild" in setup("cursor", status=1)["error"]
    assert "left as it is" in setup("codex", "--undo")["warnings"][0]
    assert tree(user) == {} and (home / "sayso.db").exists()


def test_no_projects_is_for_the_whole_node(setup, cli, home):
    assert setup("codex")["projects"] and cli.json(home, "project")["projects"]
    setup("cursor", "--no-projects", "--print")
    assert cli.json(home, "project")["projects"]
    assert "off for the whole node" in setup("cursor", "--no-projects")["remarks"][0]
    assert not cli.json(home, "project")["projects"]


def test_a_hub_is_left_as_it_is_with_a_warning(setup, cli, home):
    with Node.init(home, name="hub") as node:
        context_of(node).become_hub()
    done = cli.json(home, "setup", "codex")
    assert (done["projects"], done["model"]) == (False, "unchanged")
    assert "is a hub" in done["warnings"][0]
    assert setup("codex", "--undo")["node"] == "kept"


def test_peers_that_projects_would_cut_off_are_named_with_a_remedy(setup, cli, make_node):
    node, peer = make_node("mine"), make_node("peer")
    router = router_of(node)
    with router.db.writing():
        router.links.put(router_of(peer).node, Areas(("general", "ops"), ("*",)), router.now())
    cli(node.home, "trust", peer.id, "--area", "general")
    cli(node.home, "trust", f"good@{peer.id}")
    cli(node.home, "block", "bad@self", "--area", "general")
    assert setup("codex", "--no-projects", home=node.home)["warnings"] == []
    warnings = setup("codex", home=node.home)["warnings"]
    assert len(warnings) == 3
    for words in ("will not cross", "will not be believed", "will be believed"):
        [warning] = [each for each in warnings if words in each]
        cli(node.home, *shlex.split(warning.partition("Run `sayso ")[2].partition("`")[0]))
    assert setup("codex", home=node.home)["warnings"] == []
    assert cli.json(node.home, "links")["links"][0]["read"] == ["general", "ops", "project.*"]
