"""Notes that several setups reach stay until the last of them is undone."""

import itertools
from pathlib import Path

import pytest

from tests.node.interfaces.setup.homes import save, tree

# Each setup's folder, arguments and notes.
SETUPS = [
    (".", ["claude-code"], ".claude/CLAUDE.md"),
    (".", ["cursor"], ".cursor/rules/sayso.mdc"),
    ("one", ["claude-code", "--project"], "one/CLAUDE.md"),
    ("two", ["claude-code", "--project"], "two/CLAUDE.md"),
]


@pytest.fixture
def setup_in(user, setup, monkeypatch):
    def run(folder, arguments, *flags):
        monkeypatch.chdir(user / folder)
        return setup(*arguments, *flags)

    return run


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 0, 1)], ids=str)
@pytest.mark.parametrize(
    ("link", "content"),
    [
        *itertools.product([Path.symlink_to, Path.hardlink_to], ["# Mine\r\nNo line break", ""]),
        (Path.symlink_to, None),
    ],
)
def test_linked_notes(user, setup_in, link, content, order):
    shared = user / "shared.md"
    if content is not None:
        save(shared, content)
    for _, _, notes in SETUPS:
        (user / notes).parent.mkdir(parents=True)
        link(user / notes, shared)
    before = tree(user)
    for folder, arguments, _ in SETUPS[1::-1] + SETUPS[2:]:
        setup_in(folder, arguments)
    for number in order:
        assert all((user / notes).read_text().count("## Sayso") == 1 for *_, notes in SETUPS)
        for _ in range(2):
            done = setup_in(*SETUPS[number][:2], "--undo")
        assert any("Kept the usage notes" in e for e in done["remarks"]) == (number != order[-1])
    assert tree(user) == before
    assert content is None or all(shared.samefile(user / notes) for *_, notes in SETUPS)


@pytest.mark.parametrize("first", [0, 1])
def test_the_same_path_for_the_user_and_a_project(user, setup_in, first):
    (user / ".codex").mkdir()
    setups = [(".", ["codex"]), (".codex", ["codex", "--project"])]
    for each in setups:
        setup_in(*each)
    setup_in(*setups[first], "--undo")
    assert "## Sayso" in (user / ".codex/AGENTS.md").read_text()
    setup_in(*setups[1 - first], "--undo")
    assert tree(user) == {".codex": False}


def test_notes_that_were_moved_behind_a_link_are_still_undone(user, setup):
    notes = user / ".claude/CLAUDE.md"
    save(notes, "Mine\n")
    setup("claude-code")
    notes.symlink_to(notes.rename(user / "moved.md"))
    setup("claude-code", "--undo")
    assert notes.read_text() == "Mine\n"
