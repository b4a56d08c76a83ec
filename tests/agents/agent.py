"""Runs a real coding agent, headless and cut off from the network, against the scripted model."""

import copy
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.agents.model import Request, ScriptedModel
from tests.agents.namespace import isolated
from tests.support import PATIENCE


@dataclass
class Run:
    # All that the model was sent, in order, with subagents and side jobs.
    all_requests: list[Request]
    # What the agent printed, on both streams.
    output: str

    @property
    def requests(self):
        """The main conversation. The first has the prompt, and the last every tool's result."""
        return self.requests_of(None)

    def requests_of(self, subagent):
        """The conversation of the subagent that had this prompt."""
        return [r for r in self.all_requests if r.subagent == subagent and not r.side_job]


class Agent:
    """A subclass has a method for each step, and for its API `prompts`, `tools_offered`, `reply`.

    It may edit and run commands in the working folder. MCP tools are for `sayso setup` to allow.
    """

    # As `sayso setup` knows it.
    name: str
    variables: dict
    # Words of the prompt with which it has the model compact a conversation.
    asks_for_summary: str

    def __init__(self, user):
        self.user = user

    def set_up(self, *options):
        """Runs `sayso setup`, does what that leaves to the user, and returns what it printed."""
        printed = self.user.sayso("setup", self.name, *options)
        self.trust_hooks()
        return printed

    def trust_hooks(self, folder=None):
        """Only Codex asks for this."""

    def wait_for_mcp(self):
        """After `set_up`, has the agent wait for Sayso's MCP server, which the model can outrun.

        Gemini CLI always waits.
        """

    def start(self, command, folder=None, **streams):
        environment = self.user.environment | self.variables
        return isolated(command, cwd=folder or self.user.project, env=environment, **streams)

    def run(self, prompt, steps=(), *, folder=None, resume=False, options=()):
        """One session, or with `resume` one more turn of the last. `options` go to the agent."""
        # A copy keeps the folder, as a step may start another run somewhere else.
        session = copy.copy(self)
        session.folder = Path(folder or self.user.project)
        model = ScriptedModel(session, steps)
        command = session.command(prompt, resume, options)
        with tempfile.TemporaryFile("w+") as printed:
            streams = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": printed}
            with self.start(command, folder, **streams) as (process, port), model.serving(port):
                status = _wait(process)
            printed.seek(0)
            output = printed.read()
        if model.errors:
            raise model.errors[0]
        assert status == 0, f"{self.name} ended with {status}:\n{output}"
        assert not any(model.scripts.values()), f"steps were left: {model.scripts}\n{output}"
        return Run(model.requests, output)


def _wait(process):
    try:
        return process.wait(PATIENCE)
    except subprocess.TimeoutExpired:
        return "a time-out"
