from datetime import timedelta

import pytest

from sayso import SaysoError
from tests import support
from tests.node.features.pulse.standins import git, repository


def met(node, path):
    return [each.path for each in node.hold(str(path)).collisions]


def test_files_folders_and_globs(repo, ann, bob, monkeypatch):
    for path in ("src/a.py", "docs/new", "**/*.md", "app/[id].tsx"):
        ann.hold(path)
    assert met(bob, "src/b.py") == []
    assert met(bob, "docs/new/deep/page.html") == ["docs/new"]
    assert met(bob, "README.md") == ["**/*.md"]
    assert met(bob, "app/i.tsx") == []
    assert met(bob, "src/*.py") == ["src/a.py"]
    assert len(met(bob, ".")) == 4
    ann.hold("cafe\u0301.py")
    assert met(bob, "caf\u00e9.py") == ["caf\u00e9.py"]
    (repo / "link").symlink_to("src")
    monkeypatch.chdir("src")
    assert met(bob, "a.py") == met(bob, "../link/./a.py") == ["src/a.py"]


def test_worktrees_and_clones_meet_and_other_repositories_do_not(repo, ann, bob, tmp_path):
    git(repo, "commit", "-q", "--allow-empty", "-m", "second")
    git(repo, "remote", "add", "origin", "git@example.org:team/shop.git")
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    git(tmp_path, "clone", "-q", repo, "clone")
    git(tmp_path, "clone", "-q", "--depth", "1", repo.as_uri(), "shallow")
    git(tmp_path / "shallow", "remote", "set-url", "origin", "https://me:pw@example.org/team/shop")
    ann.hold("src/a.py")
    for name in ("tree", "clone", "shallow"):
        assert met(bob, tmp_path / name / "src/a.py") == ["src/a.py"], name
    assert met(bob, repository(tmp_path / "other") / "src/a.py") == []
    assert support.files_holding(ann.home, "example.org") == []


@pytest.mark.slow
def test_paths_outside_a_repository_or_before_its_first_commit(ann, bob, tmp_path):
    git(tmp_path, "init", "-q", "new")
    for path in (tmp_path / "loose.txt", tmp_path / "new" / "a.py"):
        ann.hold(str(path))
        assert len(met(bob, path)) == 1


def test_holding_again_renews_and_a_ttl_ends_it(make_node, clock, repo):
    node = make_node("timed", clock)
    node.hold("src/a.py")
    latest = node.hold("src/a.py", ttl=timedelta(minutes=5), note="nearly done")
    assert [(each.id, each.note) for each in node.who().holds] == [(latest.hold, "nearly done")]
    clock.advance(300)
    assert node.who().holds == []


def test_who_may_release_what(node, ann, bob, make_node, repo):
    mine, task = ann.hold("src").hold, ann.hold(task="mend it").hold
    with pytest.raises(SaysoError, match="operator role"):
        bob.release(mine)
    assert bob.release(all=True).released == []
    far = make_node("far")
    support.carry(node, far)
    with pytest.raises(SaysoError, match="only that node"):
        far.release(mine)
    assert node.release(mine[:8]).released == [mine]
    assert ann.release(mine).released == []
    assert ann.release(all=True).released == [task]
    assert [each.task for each in node.who().sessions if each.registered] == [None]


@pytest.mark.slow
def test_more_holds_than_one_release_can_name_end_with_their_session(node, ann, tmp_path):
    for number in range(300):
        ann.hold(f"file-{number}.py")
    assert (len(node.who().holds), node.who().omitted >= 200) == (100, True)
    assert len(ann.leave().released) == 300
    ann.boot()
    assert node.who().holds == []


def test_an_announcement_expires_and_a_handoff_waits(make_node, clock):
    node = make_node("timed", clock)
    ann = node.acting_as("ann", session="a1", role="agent")
    ann.announce("deploy at noon")
    handoff = ann.announce("half done: see branch x", handoff=True).announcement
    ann.leave()
    assert len(node.who().announcements) == 2
    clock.advance(4 * 3600)
    bob = node.acting_as("bob", session="b1", role="agent")
    assert "hand-off from ann@timed" in bob.boot().text
    assert bob.release(handoff).released == [handoff]
    assert node.who().announcements == []


def test_promotion_makes_a_lasting_claim_but_not_of_a_strangers_word(node, ann, make_node):
    said = ann.announce("staging needs the VPN").announcement
    far = make_node("far")
    support.carry(node, far)
    with pytest.raises(SaysoError, match="not trusted"):
        far.promote(said)
    ann.promote(said, about="staging")
    assert [each.value for each in node.beliefs("staging").beliefs] == ["staging needs the VPN"]
    assert node.who().announcements == []
    with pytest.raises(SaysoError, match="has ended"):
        ann.promote(said)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["hold", " "], "bad-path"),
        (["hold", "x" * 600], "bad-path"),
        (["hold", "--task", " "], "bad-text"),
        (["hold", "a", "--ttl", "31d"], "bad-duration"),
        (["hold", "--task", "rotate ghp_" + "a" * 36], "secret"),
        (["announce", "x" * 2001], "bad-text"),
        (["announce", "hi", "--area", "sayso.net"], "bad-area"),
        (["release", "ffffffff"], "unknown-id"),
        (["boot", "--budget", "10"], "bad-budget"),
        (["boot", "--timeout", "1h"], "bad-duration"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(node, cli, arguments, code):
    before = node.log().emissions
    assert cli.json(node.home, "--session", "s", *arguments, status=1)["code"] == code
    assert node.log().emissions == before


def test_exactly_one_thing_is_named(ann):
    for call in (ann.hold, ann.release, lambda: ann.hold("a", task="b")):
        with pytest.raises(SaysoError) as raised:
            call()
        assert raised.value.code == "usage"


def test_every_command_prints_for_people(node, ann, cli, repo):
    ann.hold("src", note="\x1b[2Jcleared")
    said = ann.announce("hello").announcement
    for expected, *arguments in [
        ('Collides with the folder "src" by ann@home', "hold", "src/a.py"),
        ("Left as a hand-off", "announce", "bye", "--handoff"),
        ("Added a command probe", "probe", "add", "a", "b", "--", "echo", "-n", "hi"),
        ("Held by others:", "boot"),
        ("echo -n hi", "probe", "list"),
        ("Removed", "probe", "remove", "a", "b"),
        ("Announcement: ann@home", "who"),
        ("Noted", "promote", said),
        ("Released", "release", "--all"),
        ("Sayso: ", "catchup"),
        ("has ended", "leave"),
    ]:
        printed = cli(node.home, "--session", "s", *arguments).out
        assert expected in printed and "\x1b" not in printed


def test_a_task_that_the_words_do_not_match_is_still_shown(ann, bob):
    ann.hold(task="the printer is jammed")
    held = bob.hold(task="clear the paper tray")
    assert held.collisions == []
    assert [each.task for each in held.other_tasks] == ["the printer is jammed"]


def test_with_the_model_a_task_in_other_words_collides(ann, bob, model):
    ann.hold(task="the printer is jammed")
    ann.hold(task="fix issue #412, the export crash")
    assert [c.task for c in bob.hold(task="paper stuck in the copier").collisions] == [
        "the printer is jammed"
    ]
    assert bob.hold(task="fix issue #413, the export crash").collisions == []
    assert bob.hold(task="translate the manual").collisions == []


def test_who_marks_the_holds_that_collide_and_lists_them_first(repo, ann, bob):
    folder, task = ann.hold("src/").hold, ann.hold(task="fix issue 12").hold
    file, same = bob.hold("src/a.py").hold, bob.hold(task="look into #12").hold
    for path in ("docs/a.md", "docs/"):  # One session's holds do not collide with each other.
        bob.hold(path)
    roster = ann.who(limit=4)
    assert {each.id: each.collides_with for each in roster.holds} == {
        folder: [file],
        file: [folder],
        task: [same],
        same: [task],
    }
    assert (roster.total_holds, {each.project for each in roster.holds}) == (6, {repo.name})
