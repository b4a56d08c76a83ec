import pytest

from sayso.interfaces.setup.agents import AGENT_FILES, Launcher
from tests.node.features.files.importers.reading import observed, read_rows, refusal
from tests.support import held

DEPLOYS = """\
---
Title: Deploys
tags: [ops, release]
version: 1.10
safe: no
owner:
---
# Deploying

## Before

Run the tests.

```sh
# not a heading

make
```

After
-----
Tell Zoë.
"""


def test_a_folder_becomes_notes_and_claims_with_their_sources(node, save):
    folder = save("notes/plain.md", "A lesson.\n").parent
    save("notes/ops/deploy.md", DEPLOYS.replace("\n", "\r\n").encode("utf-8-sig"))
    save("notes/ops/plain.MD", "Another.")
    for skipped in ("empty.md", ".trash/old.md", "node_modules/x/README.md", "photo.png"):
        save(f"notes/{skipped}", "" if skipped == "empty.md" else "Not a note.")
    node.import_file(folder)
    before = "# Deploying > Before\n\nRun the tests.\n\n```sh\n# not a heading\n\nmake\n```"
    assert observed(node) == [
        ("Deploys", "tags", "ops", "ops/deploy.md, line 3"),
        ("Deploys", "tags", "release", "ops/deploy.md, line 3"),
        ("Deploys", "version", "1.10", "ops/deploy.md, line 4"),
        ("Deploys", "safe", "no", "ops/deploy.md, line 5"),
        ("Deploys", "note", before, "ops/deploy.md, line 8"),
        ("Deploys", "note", "# Deploying > After\nTell Zoë.", "ops/deploy.md, line 20"),
        ("ops/plain", "note", "Another.", "ops/plain.MD, line 1"),
        ("plain", "note", "A lesson.", "plain.md, line 1"),
    ]
    assert node.digest().believed == 8
    assert node.import_file(folder).imported == 0


def test_an_imported_note_is_recalled_like_any_other(node, save):
    node.import_file(save("deploy.md", DEPLOYS))
    assert "Run the tests" in node.recall("testing before deploying").text


def test_an_edit_replaces_a_field_but_no_note(node, save):
    node.import_file(save("api.md", "---\nstatus: draft\n---\nOne."))
    node.import_file(save("api.md", "---\nstatus: final\n---\nTwo."))
    assert held(node) == [
        ("api", "note", "One."),
        ("api", "note", "Two."),
        ("api", "status", "final"),
    ]


def test_a_long_section_is_cut_between_blocks_and_loses_nothing(save):
    items = [f"- Lesson {number} is {'long ' * 20}indeed" for number in range(1000)]
    rows = list(read_rows(save("log.md", "# Lessons\n" + "\n".join(items))))
    assert all(row.value.startswith("# Lessons\n") and len(row.value) <= 800 for row in rows)
    assert [line for row in rows for line in row.value.split("\n")[1:]] == items


@pytest.mark.parametrize(
    "prose",
    [
        "---\n\nBetween rules: here.\n\n---",
        "---\nNever closed: at all",
        "---\n- just\n- words\n\n---",
        "---\n* Rule: one\n* Rule: two: three\n\n---",
        "[a]: https://example.org/\n\nSee [a].",
        "# Only a heading",
    ],
)
def test_what_is_not_front_matter_stays_prose(prose, save):
    rows = list(read_rows(save("note.md", prose)))
    assert {row.predicate for row in rows} == {"note"}
    assert "\n".join(row.value for row in rows) == prose


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("---\na:\n    b: 1\n  c: 2\n---\n", "line 4: the front matter cannot be read"),
        ("---\na: 1\na: 2\n---\n", "line 3: the front matter cannot be read as YAML (a is given"),
        ("---\na: &a [1, 1]\nb: [*a, *a]\n---\n", "an alias repeats"),
        ("---\na: " + "[" * 1000 + "\n---\n", "line 2: the front matter is nested too deeply"),
        ("---\na: " + "b" * 70_000 + "\n---\n", "over 64 KiB"),
        ("# Keys\n\nFine.\n\n# More\n\nAKIA" + "A" * 16, "line 5: this looks like an AWS"),
        ("\n" + "word " * 14_000, "line 2: the emission is"),
    ],
    ids=lambda given: given[:30],
)
def test_a_bad_note_is_named_and_nothing_is_imported(content, message, node, save):
    folder = save("notes/a.md", "Fine.").parent
    save("notes/b.md", content)
    said = refusal(node, folder)
    assert "b.md, line " in said
    assert message in said


def test_yaml_tags_build_no_objects(node, save):
    node.import_file(save("a.md", "---\nrun: !!python/name:os.getcwd text\n---\n"))
    assert held(node) == [("a", "run", "text")]


def test_a_folder_without_notes_says_so(node, save):
    assert "no Markdown note" in refusal(node, save("sheets/a.csv", "").parent)


@pytest.mark.parametrize("agent", AGENT_FILES)
def test_what_setup_wrote_is_left_out_and_lines_keep_their_numbers(agent, save, tmp_path):
    edits = AGENT_FILES[agent](Launcher(["sayso"], ["--home", "/h"]), tmp_path).edits
    [(path, block)] = [each for each in edits.items() if each[0].suffix in (".md", ".mdc")]
    assert read_rows(save(path.name, block.install("", {}))) == []
    text = block.install("# Build\n\nUse make.\n", {}) + "\nAnd ninja.\n\n# Test\nUse tox.\n"
    rows = read_rows(save(path.name, text.replace("\n", "\r\n")))
    assert [(row.value, row.source) for row in rows] == [
        ("# Build\n\nUse make.\n\nAnd ninja.", f"{path.name}, line 1"),
        ("# Test\nUse tox.", f"{path.name}, line {text.splitlines().index('# Test') + 1}"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Keep `<!-- sayso: begin -->` and\n`<!-- sayso: end -->` in place.",
        "<!-- sayso: begin -->\nNever closed, so keep this in place.",
    ],
)
def test_a_marker_alone_hides_no_text(text, save):
    [row] = read_rows(save("a.md", text))
    assert row.value.endswith("in place.")
