"""Importing again what Sayso 1.0 imported, which kept no log and cut its notes in another way."""

import json
from datetime import UTC, datetime

import pytest

from sayso.features.files.import_log import ImportLog
from tests.node.features.files.importers.reading import starts
from tests.node.features.files.syncing import HEADER, headings, sections, sync
from tests.support import held


@pytest.fixture
def import_as_before(node, save, monkeypatch):
    """Leaves the journal as one import by 1.0 did. Rows are subject, predicate, value, source."""

    def write(rows, **more):
        fields = ("subject", "predicate", "value", "source")
        records = [dict(zip(fields, each, strict=False)) | more for each in rows]
        with monkeypatch.context() as patch:
            patch.setattr(ImportLog, "add", lambda *_, **__: None)
            node.import_file(save("old.jsonl", json.dumps(records)))

    return write


def notes_of(file, *names):
    subject = file.removesuffix(".md")
    return [(subject, "note", sections(each).strip(), f"{file}, line 1") for each in names]


def test_text_that_is_now_cut_in_another_way_is_not_doubled(node, save, import_as_before):
    texts = ["# Never\n## Git\nPush.", "## SQL\nDrop.\n<!-- sayso: begin -->"]
    texts.append("## Sayso\nUse it.\n<!-- sayso: end -->")
    import_as_before([("a", "note", each, "a.md, line 1") for each in texts])
    result = node.import_file(save("a.md", "\n".join(texts)))
    assert (result.imported, result.replaced) == (2, 3)
    assert headings(node) == ["Never > Git", "Never > SQL"]


def test_a_memory_gains_its_date_and_is_not_doubled(node, save, import_as_before):
    import_as_before([("u", "note", "Tea", "m.json, user_id u")])
    memory = {"memory": "Tea", "user_id": "u", "created_at": "2019-06-01T00:00Z"}
    assert node.import_file(save("renamed.json", json.dumps(memory))).imported == 0
    node.import_file(save("renamed.json", "[]"), sync=True)
    assert node.import_file(save("m.json", json.dumps(memory))).replaced == 1
    assert starts(node, "u") == {"Tea": datetime(2019, 6, 1, tzinfo=UTC)}
    assert node.import_file(save("m.json", "[]"), sync=True).retracted == 1
    assert held(node) == []


@pytest.mark.parametrize("first_without_sync", [True, False])
def test_an_edited_file_is_synced(first_without_sync, node, save, import_as_before):
    node.note("By hand", about="a")
    import_as_before(notes_of("a.md", *range(300)))
    import_as_before(notes_of("other.md", "other"))
    path = save("a.md", sections(*range(100, 300)))
    if first_without_sync:
        assert node.import_file(path).imported == 0
    assert sync(node, path) == (0, 100)
    assert (sync(node, save("a.md", "")), headings(node)) == ((0, 200), ["By hand", "other"])


def test_a_folder_loses_the_notes_of_a_deleted_file(node, save, import_as_before):
    import_as_before([*notes_of("a.md", *"ab"), *notes_of("sub/gone.md", "c")])
    path = save("m/a.md", sections(*"ab"))
    assert (sync(node, path.parent), headings(node)) == ((0, 1), [*"ab"])


@pytest.mark.parametrize(
    ("imports", "now"),
    [
        (["abc"], "xy"),
        (["sab"], "sx"),
        (["sa"], "sx"),
        (["sta", "stb"], "stb"),
    ],
)
def test_what_may_be_another_files_is_left(imports, now, node, save, import_as_before, caplog):
    for each in imports:
        import_as_before(notes_of("CLAUDE.md", *each))
    assert sync(node, save("CLAUDE.md", sections(*now)))[1] == 0
    assert "that Sayso 1.0 imported, perhaps from another file" in caplog.text
    sync(node, save("CLAUDE.md", ""))
    assert "a" in headings(node)


def test_text_that_tools_put_in_every_file_is_no_sign_of_one(node, save, import_as_before):
    usual = "# CLAUDE.md\nThis file provides guidance to Claude Code."
    import_as_before([("CLAUDE", "note", usual, "CLAUDE.md, line 1"), *notes_of("CLAUDE.md", "a")])
    assert sync(node, save("CLAUDE.md", f"{usual}\n{sections('b')}")) == (1, 0)


def test_a_tables_rows_are_followed_from_now_on(node, save, import_as_before, caplog):
    import_as_before([(each, "p", "1") for each in "abcde"], confidence="1%")
    rows = "a,p,1,,1.0\nb,p,1,,1%\nc,p,1,,1%\nd,p,2\n"
    assert sync(node, save("a.csv", HEADER + rows)) == (2, 0)
    assert node.why("a", "p").proposals[0].evidence[0].confidence == 100
    assert "left 1 claim that Sayso 1.0 imported" in caplog.text
    assert (sync(node, save("a.csv", HEADER)), held(node)) == ((0, 4), [("e", "p", "1")])
