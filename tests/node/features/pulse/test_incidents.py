"""Four things that went wrong among concurrent sessions, replayed with real processes."""

import os
import shutil
import subprocess
import sys

import pytest

from tests import support
from tests.node.features.pulse.standins import context, edit, git, shell

pytestmark = pytest.mark.slow


def test_37_orphaned_sessions(node, agent, tmp_path):
    attended = agent()
    (tmp_path / "bin").mkdir()
    program = tmp_path / "bin" / "claude"
    program.symlink_to(shutil.which("bash"))
    # They end when the pipe closes, so none has to be signalled.
    reading, writing = os.pipe()
    script = f'for n in $(seq 37); do "$0" -c "read -u {reading}" >/dev/null & echo $!; done'
    try:
        launcher = subprocess.run(
            ["bash", "-c", script, program],
            pass_fds=[reading],
            start_new_session=True,
            stdout=subprocess.PIPE,
            check=True,
        )
        pids = set(map(int, launcher.stdout.split()))
        assert len(pids) == 37

        def flagged():
            return {each.pid for each in node.who(all=True).sessions if each.orphaned}

        support.until(lambda: pids <= flagged(), "the orphans to be flagged")
        assert attended.pid not in flagged()
        reply = attended.hook("SessionStart")
        for told in (context(reply), reply["systemMessage"]):
            assert int(told.partition(" orphaned sessions")[0].split()[-1]) >= 37
    finally:
        os.close(reading)
        os.close(writing)
    support.until(lambda: pids.isdisjoint(flagged()), "the orphans to go")


def test_a_commit_that_takes_in_another_sessions_edits(agent, repo):
    first, second = agent(session="first"), agent(session="second")
    for each, name in ((first, "src/a.py"), (second, "src/b.py")):
        assert each.hook("PreToolUse", **edit(repo / name)) == {}
        each.run(f"echo edited >> {name}")
    assert second.hook("PreToolUse", **shell("git add src/b.py && git commit -m mine")) == {}
    warning = context(second.hook("PreToolUse", **shell("git commit -am 'all of it'")))
    assert '`git commit` takes in uncommitted work on "src/a.py"' in warning
    assert "session first" in warning and "src/b.py" not in warning
    git(repo, "commit", "-qam", "the warning was right")
    assert "src/a.py" in git(repo, "show", "--name-only")


def test_a_belief_that_a_dead_service_is_up(node, agent):
    listen = "import socket as s; l = s.create_server(('127.0.0.1', 0)); print(l.getsockname()[1])"
    command = [sys.executable, "-uc", f"{listen}; input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
        node.probe_add("api", "status", port=f"127.0.0.1:{int(service.stdout.readline())}")
        node.claim("api", "status", "running")
        assert node.boot().divergences == []
        service.kill()
    reply = agent().hook("SessionStart")
    heading, alarm = context(reply).splitlines()[:2]
    assert heading.startswith("!!! DIVERGENCE")
    assert 'api status is believed to be "running"' in alarm and 'found "down"' in alarm
    assert "DIVERGENCE" in reply["systemMessage"]
    seen = [each.content for each in node.log(kind="observation").emissions]
    found = [each["statement"]["value"] for each in seen if each["method"] == "probe"]
    assert sorted(found) == ["down", "up"]


def test_three_sessions_start_the_same_repair_in_different_words(agent):
    first = agent("claude").sayso("hold", "--task", "restart the dead embedding service")
    second = agent("codex").sayso("hold", "--task", "Embeddings server is down, bring it back")
    third = agent("gemini")
    assert third.sayso("hold", "--task", "write the release notes")["collisions"] == []
    collisions = third.sayso("hold", "--task", "fix the crashed embedding daemon")["collisions"]
    assert [each["id"] for each in second["collisions"]] == [first["hold"]]
    assert [each["author"] for each in collisions] == ["claude-code@home", "codex@home"]


def test_a_hold_warns_a_session_on_a_linked_node(node, make_node, serve, agent, repo, tmp_path):
    far = make_node("far")
    git(tmp_path, "clone", "-q", repo, "clone")
    far.join(node.invite(endpoints=[serve(node.home, "--listen", "127.0.0.1:0").endpoint]).ticket)
    here, there = agent(session="here"), agent(home=far.home, folder=tmp_path / "clone")
    here.hook("PreToolUse", **edit(repo / "src/a.py"))
    far.sync()
    untrusted = context(there.hook("PreToolUse", **edit("src/a.py")))
    assert '"src/a.py" is held by a stranger on home' in untrusted
    far.trust("home")
    trusted = context(there.hook("PreToolUse", **edit("src/a.py")))
    assert "held by claude-code@home (session here)" in trusted
    [reported] = (each for each in far.who().sessions if each.reported)
    assert (reported.session, reported.pid) == ("here", None)

    here.crash()
    node.who()
    far.sync()
    assert there.hook("PreToolUse", **edit("src/a.py")) == {}
