import re
import shutil

import pytest

from sayso import Node, SaysoError
from sayso_router.store.links import Areas
from tests import support
from tests.node.features.pulse.standins import git, repository

pytestmark = pytest.mark.slow


@pytest.fixture
def inside(node):
    """The node with projects on, as a caller in some folder has it."""
    node._context.projects.ask("test", wanted=True)
    opened = []

    def open_in(folder, home=node.home, **more):
        opened.append(Node(home, project=folder, **more))
        return opened[-1]

    yield open_in
    for each in opened:
        each.close()


def test_a_node_that_never_asked_and_the_library_write_to_general(node, repo, cli):
    assert cli.json(node.home, "note", "one")["area"] == "general"
    assert "Projects are off" in cli(node.home, "project").out
    assert not (repo / ".git" / "sayso-area").exists()
    node._context.projects.ask("test", wanted=True)
    area = cli.json(node.home, "project")["area"]
    assert re.fullmatch(r"project\.[0-9a-f]{16}", area)
    assert cli.json(node.home, "note", "two")["area"] == area
    with Node(node.home) as library:
        assert library.note("three").area == "general"
    assert 'project "shop"' in cli(node.home, "beliefs").out


def test_projects_are_on_while_anyone_asks(node):
    projects = node._context.projects
    for asker in ("a", "b", "a"):
        projects.ask(asker, wanted=True)
    projects.ask("a", wanted=False)
    assert node.project().projects
    projects.ask("b", wanted=False)
    assert not node.project().projects


def test_the_area_outlasts_a_move_a_first_commit_an_origin_and_a_rewrite(inside, tmp_path):
    (folder := tmp_path / "new").mkdir()
    git(folder, "init", "-q")
    area = inside(folder).project().area
    folder = folder.rename(tmp_path / "moved")
    for change in (
        ("status",),
        ("commit", "--allow-empty", "-m", "first"),
        ("remote", "add", "origin", "git@example.org:a/b.git"),
        ("commit", "--allow-empty", "--amend", "-m", "other"),
    ):
        git(folder, *change)
        assert inside(folder).project().area == area
    git(folder, "worktree", "add", "-q", tmp_path / "tree")
    assert (inside(tmp_path / "tree").project().name) == "moved"
    git(tmp_path, "clone", "-q", folder, "clone")
    git(tmp_path / "clone", "remote", "set-url", "origin", "https://example.org/a/b")
    assert {inside(tmp_path / each).project().area for each in ("tree", "clone")} == {area}
    git(tmp_path, "init", "-q", "new")
    assert inside(tmp_path / "new").project().area != area


def test_clones_on_two_nodes_choose_one_area(inside, repo, make_node, tmp_path):
    far = make_node("far")
    far._context.projects.ask("test", wanted=True)
    git(tmp_path, "clone", "-q", repo, "clone")
    assert (
        inside(repo / "src").project().area == inside(tmp_path / "clone", far.home).project().area
    )


def test_another_repository_in_the_same_folder_is_another_project(inside, repo, tmp_path):
    area = inside(repo).project().area
    shutil.rmtree(repo / ".git")
    git(repo, "init", "-q")
    git(repo, "commit", "--allow-empty", "-m", "another")
    assert inside(repo).project().area != area
    assert inside(tmp_path).project().area == "general"


def test_a_project_file_names_the_area_in_every_worktree(inside, repo, tmp_path):
    earlier = inside(repo).note("The kiln runs at night").area
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    (tmp_path / "tree" / ".sayso.toml").write_text('area = "shop"\nread = ["ops.*"]\n')
    for folder in (repo, repo / "src", tmp_path / "tree"):
        shown = inside(folder).project()
        assert (shown.area, shown.reads) == ("shop", ["shop", earlier, "ops.*", "general"])
    (tmp_path / "tree" / ".sayso.toml").unlink()  # As on an older branch.
    assert inside(repo).project().reads == [earlier, "shop", "general"]


@pytest.mark.parametrize("text", ["read = 5", 'read = ["Ops"]', "read = [[]]", "area = []"])
def test_a_bad_project_file_is_named(inside, repo, text):
    (repo / ".sayso.toml").write_text(text)
    with pytest.raises(SaysoError, match=r"\.sayso\.toml: .* is not a valid"):
        inside(repo)


def test_one_projects_fact_neither_replaces_nor_passes_for_anothers(inside, repo, tmp_path):
    shop, blog = inside(repo), inside(repository(tmp_path / "blog"))
    shop.claim("tests", "runner", "pytest -x")
    assert blog.claim("tests", "runner", "npm test").replaced == []
    for number in range(300):  # More than a search takes as candidates, and all newer.
        blog.claim(f"tests {number}", "runner command", "the tests runner command")
    found = shop.recall("tests runner command")
    assert [(e.value, e.project, e.elsewhere) for e in found.beliefs[:1]] == [
        ("pytest -x", "shop", False)
    ]
    assert {(each.project, each.elsewhere) for each in found.beliefs[1:]} == {("blog", True)}
    assert [each.value for each in blog.recall("runner", area="shop").beliefs] == ["pytest -x"]
    headings = [each for each in found.text.splitlines() if each.endswith(":")]
    assert headings[0].startswith('project "shop"')
    assert headings[1].startswith(f'ANOTHER project "blog" ({blog.project().area})')


def test_a_session_hears_nothing_of_another_project(inside, repo, tmp_path):
    blog = inside(repository(tmp_path / "blog"), actor="bob", session="b")
    reader = inside(repo, actor="ann", session="a")
    reader.boot()
    blog.note("xyzzy note")
    blog.claim("xyzzy", "is", 1)
    blog.announce("xyzzy announcement")
    blog.hold(str(tmp_path / "blog" / "xyzzy.py"))
    blog.goal("xyzzy goal")
    blog.announce("xyzzy, in a teammate's project that was never opened here", area="theirs")
    blog.announce("the database restarts", area="general")
    reader.acting_as("cy", session="c").claim("queue", "state", "paused")
    for number in range(210):  # More than `catchup` looks back over.
        blog.claim(f"xyzzy {number}", "is", 1)
    blog.hold(task="restart the database")
    for told in (reader.catchup().text, reader.boot(task="xyzzy").text.replace('on "xyzzy"', "")):
        assert "xyzzy" not in told and '"paused"' in told and "project." not in told
        assert "the database restarts" in told and "restart the database" in told
    assert blog.boot().text.count("xyzzy") >= 5


def test_a_projects_own_value_hides_the_general_one(inside, node, repo):
    node.claim("db", "port", 5432)
    node.claim("db", "host", "old")
    inside(repo).claim("db", "port", 6543)
    assert [each.value for each in inside(repo).boot().beliefs] == [6543, "old"]


def test_each_project_has_its_own_probes(inside, repo, tmp_path):
    shop, blog = inside(repo), inside(repository(tmp_path / "blog"))
    for each, state in ((shop, "up"), (blog, "down")):
        each.claim("server", "state", "up")
        each.probe_add("server", "state", ["echo", state])
    shop.probe_add("queue", "state", ["no-such-program"])
    for each, divergences, failures in ((shop, 0, 1), (blog, 1, 0)):
        told = each.boot()
        assert (len(told.divergences), len(told.failed_probes)) == (divergences, failures)
    blog.probe_remove("server", "state")
    assert [len(each.probe_list().probes) for each in (shop, blog)] == [2, 0]


def test_project_says_who_gets_the_area(inside, node, repo, make_node):
    for name, pattern in (("all", "*"), ("some", "general")):
        peer = make_node(name)
        support.carry(peer, node)
        router = node._context.router
        with router.db.writing():
            router.links.put(peer._context.router.node, Areas((pattern,), ("*",)), router.now())
    assert inside(repo).project().sent_to == ["all"]
    assert node.project().sent_to == ["all", "some"]
