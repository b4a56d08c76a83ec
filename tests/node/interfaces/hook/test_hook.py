import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tests import support
from tests.node.features.pulse.standins import context, edit, event, git, hook, shell

pytestmark = pytest.mark.slow

KEYS = {"systemMessage", "hookSpecificOutput", "hookEventName", "additionalContext"}


def says_broken(reply, cause):
    """The reply has only words in it, and so no permission."""
    assert {*reply, *reply.get("hookSpecificOutput", ())} <= KEYS
    return "Sayso is broken" in reply["systemMessage"] and cause in reply["systemMessage"]


@pytest.mark.parametrize("damage", ["missing", "garbage", "truncated"])
def test_a_store_that_cannot_be_used(node, repo, damage):
    node.close()
    store = node.home / "sayso.db"
    if damage == "missing":
        store.unlink()
    else:
        store.write_bytes(b"x" * 9000 if damage == "garbage" else store.read_bytes()[:5000])
    started = hook(node.home, event("SessionStart", "s", repo))
    assert says_broken(started, "sayso init" if damage == "missing" else "sayso rebuild")
    assert context(started) == started["systemMessage"]
    assert hook(node.home, event("PreToolUse", "s", repo, **edit("src/a.py"))) == {}


def test_a_locked_store_is_not_waited_for_and_still_warns(node, ann, repo, monkeypatch):
    ann.hold("src/a.py")
    writing = event("PreToolUse", "s", repo, **edit("src/a.py"))
    with closing(sqlite3.connect(node.home / "sayso.db")) as lock:
        lock.execute("BEGIN IMMEDIATE")
        monkeypatch.delenv("SAYSO_HOOK_SECONDS")
        began = time.monotonic()
        assert says_broken(hook(node.home, event("SessionStart", "s", repo)), "locked")
        assert time.monotonic() - began < 30  # The store alone would wait for 60.
        for seconds in ("0.75", "4", "25"):  # A loaded machine may need longer to read.
            monkeypatch.setenv("SAYSO_HOOK_SECONDS", seconds)
            if reply := hook(node.home, writing):
                break
    assert "held by ann@home" in context(reply)


@pytest.mark.parametrize("given", [b"", b"\xff\xfe\x00", b"[]", b"[" * 100_000], ids=range(4))
def test_garbage(node, given):
    command = support.command(node.home, "hook", "claude-code")
    done = subprocess.run(command, input=given, capture_output=True, check=True)
    assert says_broken(json.loads(done.stdout), "not a JSON object")


@pytest.mark.parametrize(
    "fields",
    [{"tool_name": 1, "tool_input": []}, edit("a\0b"), edit("x/" * 3000), edit("\ud800")],
    ids=range(4),
)
def test_a_strange_event_is_let_through(node, repo, fields):
    assert hook(node.home, event("PreToolUse", "s", "/no/such", **fields)) == {}


@pytest.mark.parametrize(
    "arguments",
    [
        "hook",
        "hook nobody",
        "hook claude-code --bogus",
        "--bogus 1 hook claude-code",
        "--home hook claude-code",
        "hook claude-code --timeout soon",
    ],
)
def test_wrong_flags(node, repo, arguments):
    given = json.dumps(event("SessionStart", "s", repo))
    done = support.run(node.home, *arguments.split(), input=given)
    assert says_broken(json.loads(done.stdout), "has to be run as")


def test_the_word_hook_elsewhere_is_not_the_hook(node, cli):
    assert cli.json(node.home, "--as", "hook", "claim", "hook", "is", "hook")["believed"]
    assert "exits 0" in cli(node.home, "hook", "--help").out


def test_input_that_never_ends(node, monkeypatch):
    monkeypatch.delenv("SAYSO_HOOK_SECONDS")
    command = support.command(node.home, "hook", "codex")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as running:
        assert running.wait(support.PATIENCE) == 0


def test_the_pre_write_hook_loads_nothing_heavy(node, ann, repo):
    ann.hold("src")
    command = [sys.executable, "-X", "importtime", *support.command(node.home, "hook", "codex")[1:]]
    given = json.dumps(event("PreToolUse", "s", repo, **edit("src/a.py")))
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "held by" in done.stdout and "sqlite3" in loaded
    assert loaded.isdisjoint(
        ["argparse", "dataclasses", "jsonschema_rs", "sayso.core.context", "trio"]
    )


def test_a_session_from_start_to_end(node, ann, repo, tmp_path):
    def tell(name, **fields):
        return hook(node.home, event(name, "s", repo, **fields))

    ann.hold("src/a.py", note="renaming things")
    assert 'file "src/a.py" by ann@home' in context(tell("SessionStart"))
    assert 'file "src/a.py" by ann@home' in context(tell("UserPromptSubmit"))
    warned = tell("PreToolUse", **edit(repo / "src/a.py"))
    assert {*warned, *warned["hookSpecificOutput"]} == KEYS
    assert 'noting "renaming things"' in context(warned)
    assert "changes the branch" in context(tell("PreToolUse", **shell("git switch -c other")))
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    assert tell("PreToolUse", **shell("git -C ../tree switch -c other")) == {}
    assert tell("PreToolUse", tool_name="Read", tool_input={"file_path": "src/a.py"}) == {}
    tell("PreToolUse", **edit(tmp_path / "private.txt"))
    areas = [each.area for each in node.who().holds if each.session == "s"]
    assert sorted(areas) == ["general", "local.pulse"]
    assert tell("SessionEnd") == {}
    assert [each.session for each in node.who().holds] == ["a1"]


def test_codex_is_told_after_the_tool_even_of_a_commit(node, ann, repo):
    ann.hold("src/a.py")
    patch = "*** Begin Patch\n*** Add File: c.py\n+*** Add File: no\n*** Update File: src/a.py\n"
    patching = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    for tool, expected in ((patching, "is held"), (shell("git commit -am x"), "takes in")):
        before = hook(node.home, event("PreToolUse", "s", repo, **tool), "codex")
        assert list(before) == ["systemMessage"]
        if tool is patching:
            (repo / "src/a.py").write_text("edited")
        else:
            git(repo, "commit", "-am", "x")
        assert expected in context(
            hook(node.home, event("PostToolUse", "s", repo, **tool), "codex")
        )
    assert sorted(e.path for e in node.who().holds if e.session == "s") == ["c.py", "src/a.py"]


def test_gemini_and_cursor(node, ann, repo):
    ann.hold("src")
    replace = {"tool_name": "replace", "tool_input": {"file_path": "src/b.py"}}
    assert "ann@home" in context(
        hook(node.home, event("AfterTool", "g", repo, **replace), "gemini-cli")
    )
    given = {"hook_event_name": "postToolUse", "conversation_id": "c", **edit("src/b.py")}
    reply = hook(node.home, given | {"workspace_roots": [str(repo)]}, "cursor", cwd="/")
    assert list(reply) == ["additional_context"]
    assert "gemini-cli@home (session g)" in reply["additional_context"]


def test_a_relative_home_is_found_from_where_the_hook_is_run(make_node, tmp_path):
    make_node("ada").announce("the build is red")
    (elsewhere := tmp_path / "project").mkdir()
    reply = hook("ada", event("SessionStart", "s", elsewhere), cwd=tmp_path)
    assert "the build is red" in context(reply)
