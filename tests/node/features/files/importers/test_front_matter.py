"""Front matter as Claude Code, Cursor, Copilot and Obsidian have it."""

from datetime import UTC, datetime

import pytest

from tests.node.features.files.importers.reading import read_rows

DIALOGUE = "<example>\nContext: a review\nuser: Look\nuser: Again\n</example>"


def values(save, front_matter, name="a.md"):
    """Also checks that the next field is still read, and still on its line."""
    *rows, last = read_rows(save(name, f"---\n{front_matter}\nlast: one\n---\n"))
    assert (last.value, last.source) == ("one", f"{name}, line {front_matter.count(chr(10)) + 3}")
    return [row.value for row in rows]


@pytest.mark.parametrize("key", ["description", "other"])
@pytest.mark.parametrize(
    "text",
    [
        *("Lesson: use a real database", "Ends in a colon:", "Fixes bug #12", "#urgent #ops"),
        *("Start with # or ;", "*.ts,*.tsx", "**/*.{ts,tsx}", "{src,lib}/**", "{a,b}"),
        *(
            "@moss owns it",
            "`make` builds it",
            "[WIP] Rewrite",
            "[pr] [priority]",
            "[[Other note]]",
        ),
        *(
            "{{date}}",
            "!important to know",
            "&more to come",
            "> 5 retries is too many",
            "| a | b |",
        ),
        *("- not a list", "? unsure", "%APPDATA%", '"Fast" beats "right"', "'tis the season"),
        *("no", "1.10", "007", "12:30", "2026-03-01", "null", "C:\\new\\table", "https://a.b/#c"),
    ],
)
def test_an_unquoted_value_is_the_rest_of_its_line(key, text, save):
    assert values(save, f"{key}: {text}") == [text]


@pytest.mark.parametrize(
    ("front_matter", "meant"),
    [
        ('a: "Quoted: \\"so\\"" # and a comment', ['Quoted: "so"']),
        ("a: 'it''s'", ["it's"]),
        ('a: "C:\\Users\\me"', ["C:\\Users\\me"]),
        ('a: "Two\n  lines"', ["Two lines"]),
        ("a: draft # for now\n# A comment: this\nb: 1", ["draft", "1"]),
        ("description: Use # for comments", ["Use # for comments"]),
        ("argument-hint: [message]", ["[message]"]),
        ("a: |\n  One: 1\n  # Two\n\n  - *3", ["One: 1\n# Two\n\n- *3"]),
        ("a: >-\n  One: 1\n  two", ["One: 1 two"]),
        ("a: Goes on\n  here: too\nand here", ["Goes on here: too and here"]),
        (f"description: Reviews.\n{DIALOGUE}", [f"Reviews. {DIALOGUE}".replace("\n", " ")]),
        ("globs:*.ts", ["*.ts"]),
        ('globs: [*.ts, **/*.{a,b}, "c,d"]', ["*.ts", "**/*.{a,b}", "c,d"]),
        ("tags: [\n  a,\n  b\n]", ["a", "b"]),
        ("tags: [#a, #b]", ["#a", "#b"]),
        ("see: [[[One]], [[Two]]]", ["[[One]]", "[[Two]]"]),
        ("paths: # these\n  - **/*.ts\n  - [[One]]\n  - #tag", ["**/*.ts", "[[One]]", "#tag"]),
        ("paths:\n- a\n- @b", ["a", "@b"]),
        ("paths:\n\t- a\n\t- b", ["a", "b"]),
        ("metadata:\n  type: user\n  why: a: b", [{"type": "user", "why": "a: b"}]),
        ("hooks:\n  - on: *\n    run: x\n  - on: y", [{"on": "*", "run": "x"}, {"on": "y"}]),
        ("a: {b: c}", [{"b": "c"}]),
        ("a: &shared text\nb: *shared", ["text", "text"]),
    ],
)
def test_what_is_written_as_yaml_is_read_as_yaml(front_matter, meant, save):
    assert values(save, front_matter) == meant


@pytest.mark.parametrize(
    ("front_matter", "first_line"),
    [
        ("description:\nglobs: *.ts,*.tsx\nalwaysApply: false", "# For *.ts,*.tsx > Style"),
        ("globs: *.ts\nalwaysApply: true", "# Style"),
        ("globs:\nalwaysApply: false", "# Style"),
        ('applyTo: "**/*.py"', "# For **/*.py > Style"),
        ('applyTo: "**"', "# Style"),
        ("paths:\n  - src/**\n  - lib/**", "# For src/**, lib/** > Style"),
    ],
)
def test_a_rule_for_some_files_says_which(front_matter, first_line, save):
    folder = save("rules/style.mdc", f"---\n{front_matter}\n---\n# Style\nUse tabs.").parent
    assert read_rows(folder)[-1].value == f"{first_line}\nUse tabs."


@pytest.mark.parametrize(
    ("front_matter", "is_dated"),
    [
        ("date: 2024-03-01T00:00Z", True),
        ("created: 2020-01-01\nDate modified: 2024-03-01T01:00+01:00", True),
        ("metadata:\n  modified: 2024-03-01T00:00:00.000Z", True),
        ("updated: 1709251200000", True),
        ("updated: often\ncreated: 2024-03-01T00:00Z", True),
        ("date: 2999-01-01", False),
        ("date: 01/03/2024", False),
        ("expires: 2024-03-01", False),
    ],
)
def test_a_note_is_dated_by_its_front_matter_and_never_hidden(front_matter, is_dated, node, save):
    node.import_file(save("a.md", f"---\n{front_matter}\n---\nA lesson."))
    [claim] = node.why("a", "note").proposals
    assert claim.valid_from == (datetime(2024, 3, 1, tzinfo=UTC) if is_dated else None)
    assert "A lesson." in [each.value for each in node.beliefs("a").beliefs]
