"""Claude Code, and the Messages API."""

import json

from tests.agents.agent import Agent
from tests.agents.model import LAST_WORDS
from tests.agents.namespace import MODEL_URL
from tests.agents.steps import Call


class ClaudeCode(Agent):
    name = "claude-code"
    asks_for_summary = "CRITICAL: Respond with TEXT ONLY"

    def __init__(self, user):
        super().__init__(user)
        self.variables = {
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def command(self, prompt, resume, options):
        allowed = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
        return ["claude", "-p", prompt, *allowed, *["--continue"] * resume, *options]

    def wait_for_mcp(self):
        self.variables |= {"MCP_CONNECTION_NONBLOCKING": "false", "MCP_CONNECT_TIMEOUT_MS": "30000"}

    def tool(self, name, arguments):
        return [Call(f"mcp__sayso__{name}", arguments)]

    def shell(self, command):
        return [Call("Bash", {"command": command})]

    def read(self, path):
        return [Call("Read", {"file_path": str(self.folder / path)})]

    def write(self, path, text):
        return [Call("Write", {"file_path": str(self.folder / path), "content": text})]

    def edit(self, path, old, new):
        change = {"file_path": str(self.folder / path), "old_string": old, "new_string": new}
        return [*self.read(path), Call("Edit", change)]

    def subagent(self, prompt, steps):
        task = {"description": "Help", "prompt": prompt, "run_in_background": False}
        return [Call("Agent", task, (prompt, steps))]

    def prompts(self, body):
        for message in body["messages"]:
            if isinstance(message["content"], str):
                yield message["content"]
            else:
                yield from (part.get("text", "") for part in message["content"])

    def tools_offered(self, body):
        """MCP tools are not among them: Claude Code lists those in the text, to load on demand."""
        return [each["name"] for each in body.get("tools", ())]

    def reply(self, path, call, number):
        if "count_tokens" in path:
            return {"input_tokens": 100}
        if call:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": call.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS}
        usage = {"input_tokens": call.tokens if call else 100, "output_tokens": 1}
        message = {"id": f"msg_{number}", "role": "assistant", "model": "scripted", "content": []}
        stop = {"stop_reason": "tool_use" if call else "end_turn"}
        return [
            {"type": "message_start", "message": {"type": "message", "usage": usage, **message}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]
