import os

import pytest

from tests.agents import namespace
from tests.agents.claude_code import ClaudeCode
from tests.agents.codex import Codex
from tests.agents.gemini_cli import GeminiCli
from tests.agents.user import PROGRAMS, User
from tests.support import LONG

AGENTS = {each.name: each for each in (ClaudeCode, Codex, GeminiCli)}


def usually_only(name):
    """Runs a test in one agent, and in all of them only in the long run."""
    return pytest.mark.parametrize("agent", [*AGENTS] if LONG else [name], indirect=True)


@pytest.fixture(scope="session")
def agents_can_run():
    if not (PROGRAMS.parent / ".installed").exists():
        reason = "the coding agents are not there: `make test` installs them, with npm"
    elif obstacle := namespace.obstacle():
        reason = f"the coding agents run only in a network namespace, but {obstacle}"
    else:
        return
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def user(agents_can_run, tmp_path_factory):
    # A short name, as the agents make sockets under it and a socket's path is limited.
    return User(tmp_path_factory.mktemp("user"))


@pytest.fixture(params=AGENTS)
def agent(request, user):
    """Each in turn. For fewer, use `parametrize("agent", ["codex"], indirect=True)`."""
    return AGENTS[request.param](user)
