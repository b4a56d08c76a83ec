"""Sayso's MCP server inside the real agents."""

import json
import re

import pytest
import tomlkit

from sayso import Node
from sayso.interfaces.mcp import DAILY_TOOLS
from tests.agents.model import ScriptedModel
from tests.agents.steps import meanwhile, shell, tool
from tests.support import until

# What all the tools of release 1.0.0 took in a request of Gemini CLI's, counted as below.
CHARACTERS_IN_1_0_0 = 18_723


def only(*names):
    return pytest.mark.parametrize("agent", names, indirect=True)


@pytest.fixture
def node(user):
    with Node.init(user.home / ".local" / "share" / "sayso", name="laptop") as node:
        yield node


def give_codex_the_server(codex, **more):
    settings = tomlkit.parse(codex.settings.read_text())
    settings["mcp_servers"] = {"sayso": {"command": "sayso", "args": ["mcp"], **more}}
    codex.settings.write_text(tomlkit.dumps(settings))
    codex.wait_for_mcp()


def end_of_turn(agent):
    return [None]


@only("gemini-cli")
def test_gemini_pays_half_for_the_daily_tools_and_may_add_its_own_parameter(node, agent):
    server = {"command": "sayso", "args": ["mcp", "--tools", "daily"], "trust": True}
    settings = json.loads(agent.settings.read_text()) | {"mcpServers": {"sayso": server}}
    agent.settings.write_text(json.dumps(settings))
    noting = tool("note", text="Lint first", wait_for_previous=True)
    first = agent.run("Learn", [noting]).requests[0]
    assert [each.value for each in node.beliefs().beliefs] == ["Lint first"]

    [group] = first.body["tools"]
    ours = [each for each in group["functionDeclarations"] if each["name"].startswith("mcp_sayso")]
    assert len(ours) == len(DAILY_TOOLS)
    [instructions] = re.findall(r"start of server instructions]---\n(.+)\n---", first.text)
    characters = len(json.dumps(ours, separators=(",", ":"))) + len(instructions)
    assert characters <= CHARACTERS_IN_1_0_0 / 2


@only("codex")
def test_two_threads_in_one_codex_process_keep_their_own_sessions(user, node, agent):
    agent.set_up()
    give_codex_the_server(agent, default_tools_approval_mode="approve")
    turns = [(0, tool("hold", path="a.py")), (1, tool("hold", path="b.py"))]
    turns += [(0, tool("hold", path="c.py")), (1, tool("release", all=True))]
    model = ScriptedModel(agent, [each for _, step in turns for each in (step, end_of_turn)])
    holders = []
    with agent.app_server() as (ask, listener), model.serving(listener):
        threads = [ask("thread/start", cwd=str(user.project))["thread"]["id"] for _ in range(2)]

        def take_turn(thread):
            expected = len(model.scripts[None]) - 2
            ask("turn/start", threadId=thread, input=[{"type": "text", "text": "Go on"}])
            until(lambda: len(model.scripts[None]) == expected, "the model's last words")
            until(lambda: ask("thread/read", threadId=thread)["thread"]["status"]["type"] == "idle")

        for number, _ in turns:
            take_turn(threads[number])
            holders.append(sorted(threads.index(each.session) for each in node.who().holds))
    assert holders == [[0], [0, 1], [0, 0, 1], [0, 0]]
    # The sessions are not tied to the process that they shared, so they live by their lease.
    assert len(node.who().holds) == 2


@only("codex")
def test_a_hold_ends_with_codex_even_if_no_hook_runs(node, agent):
    give_codex_the_server(agent, default_tools_approval_mode="approve")
    during = []
    steps = [tool("hold", path="a.py"), meanwhile(lambda: during.extend(node.who().holds))]
    run = agent.run("Work", steps)
    assert [each.session for each in during] == re.findall(r"session id: (\S+)", run.output)
    until(lambda: node.who().holds == [], "the hold to end")


@only("codex")
def test_no_hint_lets_codex_write_without_the_users_leave(node, agent):
    give_codex_the_server(agent)
    run = agent.run("Learn", [tool("note", text="Lint first")])
    [result] = [each for each in run.requests[-1].body["input"] if "output" in each]
    assert "approval is unavailable" in json.dumps(result)
    assert node.beliefs().beliefs == []


@only("claude-code")
def test_a_continued_claude_code_has_one_session_for_its_tools_and_its_shell(node, agent):
    agent.set_up()
    agent.wait_for_mcp()
    for resume, words in ((False, "Lint first"), (True, "Deploy on Mondays")):
        steps = [tool("note", text=words), shell(f"sayso claim shell said '{words}'")]
        agent.run("Learn", steps, resume=resume, options=["--allowedTools", "mcp__sayso"])
    sessions = [each.session for each in node.log(kind="proposal").emissions]
    [transcript] = agent.user.home.glob(".claude/projects/*/*.jsonl")
    assert sessions == [transcript.stem] * 4
