"""Setup's check of its own work, with real processes."""

import os
import sys
from pathlib import Path

import pytest

from sayso import Node
from sayso.interfaces.setup import check
from tests.node.interfaces.setup.homes import save
from tests.support import router_of

pytestmark = pytest.mark.slow
SAYSO = Path(sys.executable).with_name("sayso")


@pytest.fixture
def project_with(checked_user, cli, tmp_path, monkeypatch):
    """Sets up a project, where the `sayso` on the PATH is a script."""

    def run(script, agent="claude-code", status=1):
        if script:
            save(tmp_path / "bin/sayso", f"#!/bin/sh\n{script}\n")
            (tmp_path / "bin/sayso").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}")
        home = os.environ["SAYSO_HOME"]
        done = cli.json(home, "setup", agent, "--project", "--no-model", status=status)
        return {each["name"]: each["problem"] for each in done["checks"]}

    return run


def test_it_passes_and_leaves_nothing_even_inside_an_agents_session(project_with, monkeypatch):
    home = Path(os.environ["SAYSO_HOME"])
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "the-agents-own")
    problems = project_with(f'exec {SAYSO} "$@"', "codex", status=0)
    assert problems == {"hook": None, "MCP server": None}
    with Node(home) as node:
        router = router_of(node)
        assert router.journal.kinds_after(0, addressed=True) == ["card"]
        assert [each for each in router.settings.names() if "check" in each] == []
    assert not (home / "sessions").exists()


def test_a_sayso_that_is_not_on_the_path_is_reported(project_with):
    assert "not on this PATH" in project_with(None, status=0)["PATH"]


def test_another_node_is_noticed(project_with, make_node):
    other = make_node("other").home
    problems = project_with(f'SAYSO_HOME={other} exec {SAYSO} "$@"')
    assert "did not reach the node" in problems["hook"]
    assert f"reaches the node in {other}" in problems["MCP server"]


def test_the_server_gets_only_the_variables_that_codex_passes(project_with, monkeypatch):
    monkeypatch.setenv("NEEDED", "1")
    problems = project_with(f'[ "$NEEDED" ] || SAYSO_HOME=/no/node; exec {SAYSO} "$@"', "codex")
    assert problems["hook"] is None and "no node in /no/node" in problems["MCP server"]


@pytest.mark.parametrize(
    ("script", "hook", "server"),
    [
        ("echo No module named sayso >&2; exit 1", "No module named", "No module named"),
        ("echo Welcome", "did not reach", "printed 'Welcome'"),
        ("sleep 60", "no answer", "no answer"),
    ],
)
def test_a_program_that_does_not_work_is_reported(project_with, monkeypatch, script, hook, server):
    if "sleep" in script:
        monkeypatch.setattr(check, "HOOK_SECONDS", 0.2)
    problems = project_with(script)
    assert hook in problems["hook"] and server in problems["MCP server"]
    assert "bin/sayso" in problems["hook"]
