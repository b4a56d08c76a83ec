"""Each sample is a home before and after a release set up all four agents in it."""

import json
from pathlib import Path

import pytest

from tests.node.interfaces.setup.homes import AGENTS, save, tree


@pytest.mark.parametrize("release", ["1.0", "1.1"])
@pytest.mark.parametrize("upgraded", [AGENTS, ["codex"], ["claude-code"], []], ids=str)
def test_a_releases_setup_is_upgraded_and_undone(user, setup, release, upgraded):
    sample = json.loads(Path(__file__).with_name(f"release-{release}.json").read_text())
    for name, text in sample["before"].items():
        save(user / name, text)
    (user / ".codex/AGENTS.md").symlink_to("../.claude/CLAUDE.md")
    original = tree(user)
    for name, text in sample["after"].items():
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
