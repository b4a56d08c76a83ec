"""Codex, and the Responses API. Its model calls tools by writing JavaScript."""

import itertools
import json
import shlex
import subprocess
from contextlib import contextmanager

import tomlkit

from tests.agents.agent import Agent
from tests.agents.model import LAST_WORDS, strings
from tests.agents.namespace import MODEL_URL
from tests.agents.steps import Call
from tests.support import PATIENCE

_SETTINGS = f"""\
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{MODEL_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[analytics]
enabled = false

# The tests' home is under /tmp, where the sandbox would otherwise allow writing.
[sandbox_workspace_write]
exclude_slash_tmp = true
"""


class Codex(Agent):
    name = "codex"
    asks_for_summary = "CONTEXT CHECKPOINT COMPACTION"

    def __init__(self, user):
        super().__init__(user)
        self.variables = {"SCRIPTED_KEY": "dummy"}
        self.numbers = itertools.count(1)
        self.settings = user.home / ".codex" / "config.toml"
        self.settings.parent.mkdir()
        self.settings.write_text(_SETTINGS)

    def command(self, prompt, resume, options):
        again = ["resume", "--last"] * resume
        # The sandbox keeps .git read-only, where a user would approve each git command that writes.
        git = self.user.run("git", "rev-parse", "--absolute-git-dir", folder=self.folder).strip()
        sandbox = ["-s", "workspace-write", "--add-dir", git]
        return ["codex", "exec", *sandbox, *options, *again, prompt]

    def trust_hooks(self, folder=None):
        """Has Codex record its trust in the hooks that are there now, as `/hooks` does."""
        with self.app_server() as (ask, _):
            (found,) = ask("hooks/list", cwds=[str(folder or self.user.project)])["data"]
            state = {each["key"]: {"trusted_hash": each["currentHash"]} for each in found["hooks"]}
            ask("config/value/write", keyPath="hooks.state", value=state, mergeStrategy="upsert")

    @contextmanager
    def app_server(self):
        """Yields a function that puts a request to `codex app-server`, and the model's socket."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with self.start(["codex", "app-server"], **pipes) as (process, listener):

            def ask(method, **params):
                request = {"id": method, "method": method, "params": params}
                print(json.dumps(request), file=process.stdin, flush=True)
                reply = next(r for r in map(json.loads, process.stdout) if r.get("id") == method)
                assert "result" in reply, reply
                return reply["result"]

            ask("initialize", clientInfo={"name": "tests", "version": "1"})
            yield ask, listener

    def wait_for_mcp(self):
        settings = tomlkit.parse(self.settings.read_text())
        settings["mcp_servers"]["sayso"]["required"] = True
        self.settings.write_text(tomlkit.dumps(settings))

    def tool(self, name, arguments):
        return _script(f"mcp__sayso__{name}", arguments)

    def shell(self, command):
        return _script("exec_command", {"cmd": command})

    def read(self, path):
        return self.shell(shlex.join(["cat", path]))

    def write(self, path, text):
        return _patch(f"*** Add File: {path}", *_marked("+", text))

    def edit(self, path, old, new):
        return _patch(f"*** Update File: {path}", "@@", *_marked("-", old), *_marked("+", new))

    def subagent(self, prompt, steps):
        task = {"task_name": f"task_{next(self.numbers)}", "message": prompt, "fork_turns": "none"}
        wait = {"timeout_ms": PATIENCE * 1000}
        return [Call("spawn_agent", task, (prompt, steps)), Call("wait_agent", wait)]

    def prompts(self, body):
        return strings([each for each in body["input"] if "call_id" not in each])

    def tools_offered(self, body):
        """MCP tools are not among them: Codex's model finds those in `ALL_TOOLS`."""
        groups = [group for item in body["input"] for group in item.get("tools", ())]
        return [each["name"] for group in groups for each in group["tools"]]

    def reply(self, path, call, number):
        if call is None:
            words = {"type": "output_text", "text": LAST_WORDS}
            item = {"type": "message", "role": "assistant", "content": [words]}
        else:
            item = {"name": call.name, "call_id": f"call_{number}", **_arguments(call)}
        tokens = call.tokens if call else 100
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        return [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
        ]


def _arguments(call):
    if call.name == "exec":
        return {"type": "custom_tool_call", "namespace": "functions", "input": call.arguments}
    arguments = json.dumps(call.arguments)
    return {"type": "function_call", "namespace": "collaboration", "arguments": arguments}


def _script(tool, argument):
    return [Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")]


def _patch(*lines):
    return _script("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def _marked(mark, text):
    return [mark + line for line in text.splitlines()]
