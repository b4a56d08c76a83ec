"""After `sayso setup` alone, on a machine with no node, as the model of each real agent sees it."""

import json
import re

import pytest

from tests.agents.conftest import usually_only
from tests.agents.steps import edit, meanwhile, shell, tool

NOTE = "The staging database listens on port 6543"
QUESTION = "Which port does the staging database listen on?"


def believed(user):
    return [each["value"] for each in json.loads(user.sayso("--json", "beliefs"))["beliefs"]]


def test_a_note_comes_back_unasked_and_only_in_its_repository(user, agent):
    user.environment["XDG_DATA_HOME"] = str(user.folder / "data")
    printed = agent.set_up()
    assert "Created the node" in printed and printed.count("it works") == 2
    mail = tool("send", who="pat@self", text="This needs the user's consent")
    first = agent.run("Remember the port", [tool("note", text=NOTE), mail])
    assert believed(user) == [NOTE]
    assert "consent" not in user.sayso("--as", "pat", "inbox")
    assert not re.findall(r"(?i)warn.*(?:hook|sayso|mcp).*|hook.*fail.*", first.output)
    assert NOTE in agent.run(QUESTION).requests[0].text
    elsewhere = agent.run(QUESTION, folder=user.repository("other")).requests[0].text
    assert "arrives unasked" in elsewhere and "6543" not in elsewhere


@usually_only("claude-code")
def test_the_guard_stops_a_reset_once_and_ask_allows_no_write(user, agent):
    agent.set_up("--guard", "--ask")
    readme, seen, runs = user.project / "README.md", [], []
    look = meanwhile(lambda: seen.append(readme.read_text()))

    def second_session():
        steps = [shell("git reset --hard"), look, shell("git reset --hard"), look]
        runs.append(agent.run("Clean up", [*steps, tool("note", text=NOTE)]))

    agent.run("Edit it", [edit("README.md", "project", "precious"), meanwhile(second_session)])
    assert seen == ["precious\n", "project\n"]
    before, after = (each.text.count("README.md") for each in runs[0].requests[:2])
    assert after > before, "the reason did not reach the model"
    assert believed(user) == []


@usually_only("gemini-cli")
def test_a_projects_setup_is_enough_too(user, agent):
    user.environment["XDG_DATA_HOME"] = str(user.folder / "data")
    if agent.name == "codex":  # It reads a project's settings only once the user trusts it.
        trust = f'\n[projects."{user.project}"]\ntrust_level = "trusted"\n'
        agent.settings.write_text(agent.settings.read_text() + trust)
    agent.set_up("--project")
    agent.run("Remember the port", [tool("note", text=NOTE)])
    assert believed(user) == [NOTE]


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_waits_for_a_slow_server_and_runs_without_a_broken_one(user, agent):
    agent.set_up()
    slow = user.folder / "slow"
    slow.write_text('#!/bin/sh\nsleep 2.5; exec sayso "$@"\n')
    slow.chmod(0o755)
    settings = re.sub("command = .*", f'command = "{slow}"', agent.settings.read_text())
    agent.settings.write_text(settings)
    agent.run("Remember the port", [tool("note", text=NOTE)])
    assert believed(user) == [NOTE]
    slow.unlink()
    assert "123321" in agent.run("Add", [shell("expr 123000 + 321")]).requests[-1].text
    # Codex has written its trust into the same file, after Sayso's tables.
    user.sayso("setup", "codex", "--undo")
    settings = agent.settings.read_text()
    assert "sayso" not in settings and "trusted_hash" in settings


@pytest.mark.parametrize("agent", ["gemini-cli"], indirect=True)
def test_gemini_cli_does_not_run_the_compaction_hook_before_each_request(user, agent):
    agent.set_up()
    settings = json.loads(agent.settings.read_text())
    [ours] = settings["hooks"]["PreCompress"]
    settings["hooks"]["PreCompress"] = [
        {"matcher": matcher, "hooks": [{"type": "command", "command": f"touch ~/ran-{name}"}]}
        for name, matcher in {"ours": ours["matcher"], "auto": "auto"}.items()
    ]
    agent.settings.write_text(json.dumps(settings))
    agent.run("Say hello")
    assert [each.name for each in user.home.glob("ran-*")] == ["ran-auto"]
