"""What the scripted model can do, in words that fit every agent.

A step is a function from an agent to the calls that it takes there, one to a request.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass
class Call:
    """A call of a tool, by the agent's own name for it."""

    name: str
    arguments: dict | str
    # For a call that starts a subagent: its prompt and its steps.
    subagent: tuple | None = None
    # What the reply reports as the size of the conversation.
    tokens: int = 100


@dataclass
class Pause:
    """The model runs this before it answers."""

    action: Callable


def tool(name, /, **arguments):
    """Calls one of Sayso's MCP tools."""
    return lambda agent: agent.tool(name, arguments)


def shell(command):
    return lambda agent: agent.shell(command)


def read(path):
    return lambda agent: agent.read(str(path))


def write(path, text):
    """Makes a new file."""
    return lambda agent: agent.write(str(path), text)


def edit(path, old, new):
    """Replaces whole lines. Where an agent demands it, the file is read first."""
    return lambda agent: agent.edit(str(path), old, new)


def subagent(prompt, *steps):
    """Runs a subagent to its end. Its requests are known by the prompt, so use that only once."""
    return lambda agent: agent.subagent(prompt, steps)


def compaction():
    """Reports a full context, so that the agent summarises it. It is not for a subagent's steps.

    Gemini CLI does so only at the next prompt: lower its `model.compressionThreshold`, and resume.
    """
    return lambda agent: [replace(each, tokens=980_000) for each in agent.shell("true")]


def meanwhile(action):
    """Calls a function in mid-turn, while the agent waits. It may run another agent."""
    return lambda agent: [Pause(action)]


def call(name, arguments):
    """Calls any tool, by the name that one agent has for it."""
    return lambda agent: [Call(name, arguments)]
