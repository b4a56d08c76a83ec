"""The sample is a home before and after release 1.0.0 set up all four agents in it."""

import json
from pathlib import Path

import pytest

from tests.node.interfaces.setup.homes import AGENTS, save, tree

SAMPLE = json.loads(Path(__file__).with_name("release-1.0.json").read_text())


@pytest.mark.parametrize("upgraded", [AGENTS, ["codex"], ["claude-code"], []], ids=str)
def test_a_setup_of_release_1_0_is_upgraded_and_undone(user, setup, upgraded):
    for name, text in SAMPLE["before"].items():
        save(user / name, text)
    (user / ".codex/AGENTS.md").symlink_to("../.claude/CLAUDE.md")
    original = tree(user)
    for name, text in SAMPLE["after"].items():
        save(user / name, text)
    for agent in upgraded:
        assert "left as it is" not in "".join(setup(agent, "--guard")["advice"])
    if upgraded == AGENTS:
        assert not any(each and b"/usr/bin/sayso" in each for each in tree(user).values())
        assert b"\n" not in (user / ".codex/config.toml").read_bytes().replace(b"\r\n", b"")
    setup("claude-code", "--undo")
    assert "## Sayso" in (user / ".codex/AGENTS.md").read_text()
    for agent in AGENTS[1:]:
        setup(agent, "--undo")
    assert tree(user) == original
