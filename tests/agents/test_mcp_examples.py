"""The programs in examples/, with the real frameworks, a real `sayso serve` and no network."""

import json
import os
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

from sayso.interfaces.mcp import DAILY_TOOLS
from tests.agents import namespace
from tests.agents.agent import Agent
from tests.agents.model import LAST_WORDS, strings
from tests.agents.steps import call
from tests.support import LONG, command

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(each.parent.name for each in ROOT.glob("examples/*/agent.py"))
NOTE = "Staging's database is restarted nightly by the job reboot-7"


class Example(Agent):
    """All of them use the Responses API, without streaming."""

    asks_for_summary = "no example compacts its conversation"

    def __init__(self, name, node, folder):
        environment = {"HOME": str(folder), "PATH": os.defpath, "LANG": "C.UTF-8"}
        super().__init__(SimpleNamespace(environment=environment, project=folder))
        self.name, self.home = name, node.home
        self.python = ROOT / f".venv-{name}" / "bin" / "python"
        self.variables = {
            "SAYSO_TOKEN": node.token_create("ember").token,
            "SAYSO_TOP_PID": os.environ["SAYSO_TOP_PID"],
            "OPENAI_BASE_URL": f"{namespace.MODEL_URL}/v1",
            "OPENAI_API_KEY": "dummy",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
        }

    def command(self, prompt, resume, options):
        """The server has to be in the same network namespace. Its first line says it is ready."""
        serve = shlex.join(command(self.home, "serve", "--json", "--http", "7451"))
        script = f'exec 3< <({serve}); read -r -u 3 && exec "$@"'
        return ["bash", "-c", script, "-", self.python, ROOT / "examples" / self.name / "agent.py"]

    def prompts(self, body):
        return strings(body["input"])

    def tools_offered(self, body):
        return [each["name"] for each in body["tools"]]

    def reply(self, path, call, number):
        assert path == "/v1/responses"
        if call:
            item = {"type": "function_call", "call_id": f"call_{number}", "name": call.name}
            item["arguments"] = json.dumps(call.arguments)
        else:
            words = {"type": "output_text", "text": LAST_WORDS, "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [words]}
        done = {"id": f"id_{number}", "status": "completed"}
        about = {"object": "response", "created_at": 1, "model": "scripted"}
        return done | about | {"output": [done | item]}


def end_of_turn(agent):
    return [None]


@pytest.mark.parametrize("name", EXAMPLES if LONG else ["openai-agents"])
def test_a_note_is_written_and_comes_back_in_a_new_conversation(name, make_node, tmp_path):
    reason = namespace.obstacle()
    if not (ROOT / f".venv-{name}" / ".installed").exists():
        reason = f"there is no .venv-{name}: `make test` makes it"
    if reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    node = make_node("ada")
    steps = [call("note", {"text": NOTE}), end_of_turn, call("recall", {"query": "staging"})]
    run = Example(name, node, tmp_path).run(None, steps)
    first, _, asked, answered = run.requests
    assert sorted(first.tools) == sorted(DAILY_TOOLS)
    assert NOTE not in asked.text and NOTE in answered.text
    assert run.output.count(LAST_WORDS) == 2 and "Traceback" not in run.output
    assert [each.value for each in node.beliefs().beliefs] == [NOTE]
    assert [each.actor for each in node.log(kind="proposal").emissions] == ["ember"]
