"""Gemini CLI, and the Gemini API."""

import json

from tests.agents.agent import Agent
from tests.agents.model import LAST_WORDS
from tests.agents.namespace import MODEL_URL
from tests.agents.steps import Call, call

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}


class GeminiCli(Agent):
    name = "gemini-cli"
    asks_for_summary = "<state_snapshot>"

    def __init__(self, user):
        super().__init__(user)
        self.variables = {
            "GOOGLE_GEMINI_BASE_URL": MODEL_URL,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        self.settings = user.home / ".gemini" / "settings.json"
        self.settings.parent.mkdir()
        self.settings.write_text(json.dumps(_SETTINGS, indent=2))

    def command(self, prompt, resume, options):
        allowed = ["--approval-mode", "auto_edit", "--allowed-tools", "run_shell_command"]
        again = ["--resume", "latest"] * resume
        return ["gemini", "-m", "gemini-2.5-flash", *allowed, *again, *options, "-p", prompt]

    def tool(self, name, arguments):
        return [Call(f"mcp_sayso_{name}", arguments)]

    def shell(self, command):
        return [Call("run_shell_command", {"command": command})]

    def read(self, path):
        return [Call("read_file", {"file_path": path})]

    def write(self, path, text):
        return [Call("write_file", {"file_path": path, "content": text})]

    def edit(self, path, old, new):
        change = {"file_path": path, "old_string": old, "new_string": new, "instruction": "Edit"}
        return [Call("replace", change)]

    def subagent(self, prompt, steps):
        finish = call("complete_task", {"result": {"response": LAST_WORDS}})
        task = {"agent_name": "generalist", "prompt": prompt}
        return [Call("invoke_agent", task, (prompt, [*steps, finish]))]

    def prompts(self, body):
        return (part.get("text", "") for each in body.get("contents", ()) for part in each["parts"])

    def tools_offered(self, body):
        groups = body.get("tools", ())
        return [each["name"] for group in groups for each in group.get("functionDeclarations", ())]

    def reply(self, path, call, number):
        if "countTokens" in path:
            return {"totalTokens": 100}
        part = {"text": LAST_WORDS}
        if call:
            part = {"functionCall": {"name": call.name, "args": call.arguments}}
        reply = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": call.tokens if call else 100},
        }
        return [reply] if "stream" in path else reply
