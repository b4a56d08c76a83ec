"""The roster, and which session a command is in."""

import json
import os
import shlex
import sys

import platformdirs
import pytest

from sayso import SaysoError
from sayso.common import agents, processes
from sayso.common.caller import Caller
from sayso.core.operation import as_json
from sayso.features.pulse.sessions import owner_of
from sayso.features.pulse.signal_journal import SignalJournal
from sayso_router.platforms import process_table
from tests import support
from tests.node.features.pulse.standins import edit
from tests.support import context_of, router_of


def register(node, area, process):
    """Ties the session to a chosen process, which no public method can do."""
    SignalJournal(router_of(node)).register(owner_of(context_of(node)), area, process)


def session_of(node, pid):
    return [each for each in node.who(all=True).sessions if each.pid == pid]


def as_server(agent, environment=""):
    """The actor, role and session of a server that the agent keeps running."""
    program = (
        "import sys; from sayso.common.caller import Caller, session_now;"
        " c = Caller.resolve(sys.argv[1]);"
        " print(c.actor, c.role, session_now(c.home))"
    )
    command = shlex.join([sys.executable, "-c", program, str(agent.home)])
    return agent.run(f"{environment} {command}").split()


def test_an_agent_that_never_registered_shows_and_a_crashed_one_goes(node, agent):
    running = agent("codex", arguments=["--api-key", "hunter2"])
    [found] = session_of(node, running.pid)
    assert (found.author, found.registered, found.project) == ("codex@home", False, "shop")
    running.sayso("hold", "--task", "tidy up")
    [found] = session_of(node, running.pid)
    assert (found.registered, found.task, found.orphaned) == (True, "tidy up", False)
    assert "hunter2" not in json.dumps(as_json(node.who()))
    assert support.files_holding(node.home, "hunter2") == []
    running.process.kill()  # It is not waited for, so it stays as a zombie.
    support.until(lambda: not session_of(node, running.pid))
    assert node.who().holds == []


def test_a_pid_that_is_used_again_is_not_the_session(node, ann):
    alive = processes.Process.of(os.getpid())
    register(ann, "general", alive._replace(start=alive.start - 1))
    assert not any(each.registered for each in node.who().sessions)


def test_a_process_in_another_table_is_not_taken_for_dead(node, ann):
    register(ann, "general", processes.Process(2**22, 1, table=1))
    assert [each.session for each in node.who().sessions if each.registered] == ["a1"]


def test_both_readers_of_the_process_table_agree():
    pid = os.getpid()
    assert process_table.info(pid)[:3] == process_table.portable_info(pid)[:3]
    assert process_table.info(2**22 + 1) is process_table.portable_info(2**22 + 1) is None


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        ("2.1.9", "claude --resume", "claude-code"),
        ("node", "node --no-warnings /lib/@anthropic-ai/claude-code/cli.js", "claude-code"),
        ("node", "/usr/bin/node /usr/local/bin/gemini", "gemini-cli"),
        ("codex.exe", "C:\\bin\\codex.exe", "codex"),
        ("vim", "vim claude", None),
        ("bash", "bash -c claude", None),
        ("python3", "python3 tool.py codex", None),
        ("cursor", "/opt/cursor/cursor", None),
    ],
)
def test_which_processes_are_agents(monkeypatch, name, words, expected):
    monkeypatch.setattr(process_table, "command_line", lambda pid: words.split())
    found = agents.recognise(process_table.ProcessInfo(7, 1, name, 0))
    assert (found and found.name) == expected


def test_a_plain_shell_is_the_operator_in_no_session(monkeypatch):
    monkeypatch.delenv("SAYSO_HOME")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    home, _, session, role, _ = Caller.resolve()
    assert (session, role) == (None, "operator")
    assert home == platformdirs.user_data_path("sayso", appauthor=False)


def test_a_command_inside_an_agent_has_the_agent_role(agent):
    inside = agent("gemini", CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="an-outer-agents")
    assert inside.sayso("probe", "add", "a", "b", "--", "true", status=1)["code"] == "operator-only"
    assert inside.sayso("--role", "operator", "probe", "add", "a", "b", "--file", "x")["kind"]
    actor, role, session = as_server(inside)
    assert (actor, role) == ("gemini-cli", "agent") and session.startswith(f"pid{inside.pid}-")


def test_hook_server_and_shell_agree_where_the_agent_sets_no_variable(node, agent):
    gemini = agent("gemini", session="named-by-the-hook")
    gemini.sayso("hold", "src")  # Before any hook has run.
    write = {"tool_name": "write_file", "tool_input": {"file_path": "src/a.py"}}
    assert gemini.hook("BeforeTool", **write) == {}
    assert gemini.sayso("hold", "src/*.py")["collisions"] == []
    assert as_server(gemini)[2] == "named-by-the-hook"
    assert [each.session for each in node.who().holds] == ["named-by-the-hook"] * 3
    assert len(session_of(node, gemini.pid)) == 1


def test_a_server_follows_a_clear_that_its_environment_missed(node, agent):
    claude = agent(session="before")
    claude.hook("PreToolUse", **edit("src/a.py"))
    claude.session = "after"
    claude.hook("SessionStart", source="clear")
    assert as_server(claude, "CLAUDE_CODE_SESSION_ID=before")[2] == "after"
    assert node.who().holds == []


def test_a_session_with_no_process_lapses_and_one_with_a_process_is_renewed(make_node, clock):
    node, far = make_node("near", clock), make_node("far", clock)
    far.trust(node.id)
    watched = node.acting_as("ann", session="watched")
    register(watched, None, processes.Process.of(os.getpid()))
    watched.hold(task="one thing")
    node.acting_as("ann", session="leased").hold(task="something else")
    clock.advance(3601)
    assert [each.session for each in node.who().holds] == ["watched"]
    support.carry(node, far)
    assert [each.session for each in far.who().holds] == ["watched"]
    clock.advance(3601)
    assert far.who().holds == []


def test_a_claim_does_not_replace_another_live_sessions_value(node, agent):
    first = agent()
    said = first.sayso("claim", "db", "port", "5432")
    second = node.acting_as("claude-code", session="second")
    result = second.claim("db", "port", "6543")
    assert (result.replaced, result.believed) == ([], False)
    assert [(e.value, e.proposal) for e in result.disagrees] == [("5432", said["proposal"])]
    assert [each.status for each in node.beliefs("db").beliefs] == ["contested"]
    first.crash()
    result = second.claim("db", "port", "7000")
    assert (result.replaced, result.disagrees, result.believed) == (["5432", "6543"], [], True)


def test_agreeing_first_gives_no_licence_to_replace_but_overruling_does(node, ann, cli):
    other = node.acting_as("ann", session="a2")
    ann.claim("db", "port", "1")
    assert other.claim("db", "port", "1").disagrees == []
    printed = cli(node.home, "--as", "ann", "--session", "a2", "claim", "db", "port", "2").out
    assert 'Session "a1", which is live, says "1"' in printed
    assert other.claim("db", "port", "2", overrule=True).believed


def test_leaving_needs_a_session(node):
    with pytest.raises(SaysoError, match="no session"):
        node.leave()
