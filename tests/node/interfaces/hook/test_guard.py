"""Stopping a tool before it harms another session's work, and telling sessions apart."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from sayso.interfaces.hook import guard
from sayso.interfaces.hook.dialects import HookCall
from tests import support
from tests.node.features.pulse.standins import context, edit, event, git, hook, shell

pytestmark = pytest.mark.slow


@pytest.fixture
def attempt(node, repo):
    """The reason for which a guarded hook denies a tool, if it does."""

    def make(tool, session="s", agent="claude-code", **fields):
        given = json.dumps(event("PreToolUse", session, repo, **tool, **fields))
        printed = support.run(node.home, "hook", agent, "--guard", input=given).stdout
        assert "allow" not in printed
        reply = json.loads(printed or "{}")
        reply = reply.get("hookSpecificOutput", reply)
        decision, reason = {
            "gemini-cli": ("decision", "reason"),
            "cursor": ("permission", "agent_message"),
        }.get(agent, ("permissionDecision", "permissionDecisionReason"))
        return reply[reason] if reply.get(decision) == "deny" else None

    return make


@pytest.fixture
def held(ann, repo):
    ann.hold("src/a.py", note="renaming things")
    (repo / "src/a.py").write_text("uncommitted")


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "cursor"])
def test_a_write_is_denied_once(node, held, attempt, agent):
    assert attempt(edit("src/b.py"), agent=agent) is None
    reason = attempt(edit("src/a.py"), agent=agent)
    assert "ann@home" in reason and '"renaming things"' in reason and "try again" in reason
    assert [each.path for each in node.who().holds if each.session == "s"] == ["src/b.py"]
    assert attempt(edit("src/a.py"), agent=agent) is None
    assert attempt(shell("rm src/a.py"), agent=agent)
    assert attempt(edit("src/a.py"), "another", agent)


def test_each_harmful_command_is_denied_once_and_no_other(held, attempt):
    for command in ("git reset --hard", "cd src && git restore a.py", "rm -r src"):
        assert "src" in attempt(shell(command))
        assert attempt(shell(command)) is None
    for command in ("git commit -am x", "git switch -c b", "git restore src/b.py", "cat src/a.py"):
        assert attempt(shell(command)) is None


def test_a_folder_with_no_held_work_in_it_may_go(ann, held, repo, attempt, tmp_path):
    ann.hold("**/*.md")
    (repo / "dist").mkdir()
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    assert attempt(shell("rm -rf dist ../tree")) is None


def test_a_compacted_session_is_denied_afresh(node, held, repo, attempt):
    assert attempt(shell("git reset --hard"))
    hook(node.home, event("SessionStart", "s", repo, source="compact"))
    assert attempt(shell("git reset --hard"))


def test_leave_to_destroy_runs_out_and_leave_to_write_does_not(make_node, clock):
    router = make_node("timed", clock)._context.router
    me = guard.Owner(router.node, "ann", "s")

    def denied(*names):
        with router.db.writing():
            return guard.denies(router, me, [guard.Attempt((n,), "reset" in n) for n in names])

    assert [denied("reset"), denied("write")] == [True, True]
    clock.advance(3000)  # The user was slow to agree.
    assert [denied("reset"), denied("reset"), denied("write")] == [False] * 3
    clock.advance(61)
    assert [denied("reset"), denied("write")] == [True, False]
    clock.advance(3601)  # This time the model obeyed.
    assert denied("reset")
    assert not denied("reset", "reset of a file that has just been edited")
    clock.advance(61)
    assert denied("reset")
    clock.advance(61)
    assert denied("reset", "reset of a file that was edited later")


def test_without_the_flag_or_from_a_stranger_it_only_warns(node, repo, make_node, attempt):
    far = make_node("far")
    far.hold("src/b.py")
    support.carry(far, node)
    assert attempt(edit("src/b.py")) is None
    node.trust(far.id)
    warned = hook(node.home, event("PreToolUse", "t", repo, **edit("src/b.py")))
    assert "held by" in context(warned) and "deny" not in json.dumps(warned)
    assert attempt(edit("src/b.py"), "u")


def test_it_fails_open(node, held, attempt, monkeypatch):
    monkeypatch.delenv("SAYSO_HOOK_SECONDS")
    with closing(sqlite3.connect(node.home / "sayso.db")) as lock:
        lock.execute("BEGIN IMMEDIATE")
        assert attempt(shell("git reset --hard")) is None
    node.close()
    (node.home / "sayso.db").write_bytes(b"x" * 9000)
    assert attempt(edit("src/a.py")) is None


def test_subagents_collide_and_hand_their_holds_to_their_session(node, repo, attempt):
    def paths():
        return sorted((each.session, each.path) for each in node.who().holds)

    attempt(edit("src/b.py"))
    (repo / "src/b.py").write_text("the parent's work")
    assert attempt(edit("src/b.py"), agent_id="one") is None
    assert "subagent one" in attempt(edit("src/b.py"), agent_id="two")
    assert "subagent one" in attempt(edit("src/b.py"))
    attempt(edit("src/a.py"), agent_id="one")
    hook(node.home, event("SubagentStop", "s", repo, agent_id="one"))
    assert paths() == [("s", "src/a.py"), ("s", "src/b.py")]
    for command in ("git stash", "rm -r src"):
        assert "(session s)" in attempt(shell(command), agent_id="two")
    attempt(edit("README.md"), agent_id="two")
    hook(node.home, event("SessionEnd", "s", repo))
    assert paths() == []


def test_cursor_running_claude_codes_hooks_is_one_session(node, repo, monkeypatch):
    given = {"conversation_id": "c", "cursor_version": "2", "cwd": str(repo), **edit("src/a.py")}
    for pid, agent, name in (
        (os.getpid(), "claude-code", "PreToolUse"),
        (os.getppid(), "cursor", "postToolUse"),
        (os.getpid(), "claude-code", "PostToolUse"),
    ):
        monkeypatch.setenv("SAYSO_PID", str(pid))
        assert hook(node.home, given | {"hook_event_name": name}, agent) == {}
    assert [each.author for each in node.who().holds] == ["cursor@home"]


def test_a_new_host_name_does_not_silence_git_warnings(node, ann, repo, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("sayso_router.platforms.host_name", lambda: "on-another-network")
        ann.hold("src/a.py")
    (repo / "src/a.py").write_text("uncommitted")
    assert "held by" in context(
        hook(node.home, event("PreToolUse", "s", repo, **shell("git stash")))
    )


def test_codex_daemons_are_no_sessions_and_their_threads_keep_apart(node, agent):
    daemon = agent("codex", "first", arguments=["app-server", "--managed-daemon"])
    assert daemon.pid not in [each.pid for each in node.who().sessions]
    daemon.hook("PreToolUse", **edit("src/a.py"))
    daemon.session = "second"
    assert "(session first)" in context(daemon.hook("SessionStart", source="clear"))
    threads = [
        each for each in node.who().sessions if each.author == "codex@home" and each.registered
    ]
    assert [(each.session, each.orphaned) for each in threads] == [
        ("first", False),
        ("second", False),
    ]
    as_subagent = "CODEX_SESSION_ID=first CODEX_THREAD_ID=sub"
    assert daemon.sayso("hold", "src/a.py", environment=as_subagent)["collisions"] == []


@pytest.mark.parametrize(
    ("flags", "name", "seconds"),
    [
        ("", "SessionStart", 4),
        ("--timeout 30", "UserPromptSubmit", 24),
        ("--timeout 30", "PreToolUse", 0.75),
        ("--timeout 30 --guard", "PreToolUse", 4),
        ("--timeout 30", "SessionEnd", 0.75),
    ],
)
def test_each_event_has_its_own_time(flags, name, seconds, monkeypatch):
    monkeypatch.delenv("SAYSO_HOOK_SECONDS")
    monkeypatch.setattr("time.monotonic", lambda: 0)
    call = HookCall(["hook", "codex", *flags.split()])
    call.read_event(json.dumps({"hook_event_name": name}).encode())
    assert call.time_left() == pytest.approx(seconds)


@pytest.mark.parametrize(("timeout", "expected"), [("60", "the build is red"), ("1", "no time")])
def test_a_slow_start_is_waited_for_and_never_called_broken(
    node, ann, repo, monkeypatch, timeout, expected
):
    monkeypatch.delenv("SAYSO_HOOK_SECONDS")
    ann.announce("the build is red")
    slowed = (
        "import os, time; from sayso.interfaces.cli import main;"
        "os.chdir = lambda _: time.sleep(1.5); main()"
    )
    arguments = ["--home", node.home, "hook", "codex", "--timeout", timeout]
    given = json.dumps(event("SessionStart", "s", repo))
    done = subprocess.run(
        [sys.executable, "-c", slowed, *arguments], input=given, capture_output=True, text=True
    )
    assert expected in context(json.loads(done.stdout)) and "broken" not in done.stdout
