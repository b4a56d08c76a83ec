"""The hook's command, as it is written for the shells that the agents use on Windows."""

import json
import sys

import pytest

from sayso.interfaces.setup.agents import AGENT_FILES, Launcher

PLAIN = Launcher([r"C:\venv\Scripts\sayso.exe"], ["--home", r"D:\node"])
SPACED = Launcher([r"C:\Ann O'Neil\sayso.exe"], ["--home", "D:\\$ann\u2019s"])


def written(agent, launcher, folder):
    """The hook at a session's start. The settings must be recognised again, to be undone."""
    edit = next(iter(AGENT_FILES[agent](launcher, folder).edits.values()))
    found = edit.survey("{}")
    text = edit.install("{}", found)
    assert "sayso" not in edit.undo(text, found)
    [entry] = next(iter(json.loads(text)["hooks"].values()))
    return entry.get("hooks", [entry])[0]


@pytest.mark.parametrize("agent", AGENT_FILES)
def test_a_hook_suits_every_shell_or_else_powershell(agent, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "win32")
    rest = f"hook {agent} --timeout 30"
    plain, spaced = (written(agent, each, tmp_path) for each in (PLAIN, SPACED))
    assert plain["command"] == f"C:/venv/Scripts/sayso.exe --home D:/node {rest}"
    assert spaced["command"] == f"& 'C:/Ann O''Neil/sayso.exe' --home 'D:/$ann\u2019\u2019s' {rest}"
    assert "shell" not in plain
    assert spaced.get("shell") == ("powershell" if agent == "claude-code" else None)
