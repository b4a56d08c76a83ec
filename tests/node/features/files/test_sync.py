"""`import --sync` makes a file's earlier import match the file, and touches nothing else."""

import json
import os

import pytest

from sayso import SaysoError
from tests.node.features.files.importers.reading import refusal, starts
from tests.node.features.files.syncing import HEADER, headings, sections, sync
from tests.support import carry, files_holding, held


@pytest.mark.parametrize("first_sync", [True, False])
def test_edits_and_deletions_are_followed_and_a_move_emits_nothing(first_sync, node, save):
    node.import_file(save("CLAUDE.md", sections(*"abcd")), sync=first_sync)
    assert sync(node, save("CLAUDE.md", sections(*"dxa"))) == (1, 2)
    assert headings(node) == [*"adx"]
    emissions = node.status().emissions
    assert sync(node, save("CLAUDE.md", "\n\n" + sections(*"axd"))) == (0, 0)
    assert node.status().emissions == emissions
    assert sync(node, save("CLAUDE.md", sections(*"ab"))) == (1, 2)


def test_what_piled_up_without_sync_goes_too(node, save):
    for name in "abc":
        node.import_file(path := save("a.md", sections(name)))
    node.rebuild()
    assert (sync(node, path), headings(node)) == ((0, 2), ["c"])


def graph(*texts):
    return json.dumps({"type": "entity", "name": "s", "observations": texts})


FORMATS = {
    "a.md": sections,
    "a.mdc": lambda *texts: f"---\ntags: [{', '.join(texts)}]\n---\n",
    "a.csv": lambda *texts: HEADER + "".join(f"{each},p,v,moss\n" for each in texts),
    "a.jsonl": lambda *texts: "\n".join(
        json.dumps(
            {"subject": "s", "predicate": "note", "value": each, "area": each, "method": "m"}
        )
        for each in texts
    ),
    "memory.jsonl": graph,
    "mem0.json": lambda *texts: json.dumps(
        [{"memory": each, "created_at": "2020-01-01T00:00Z"} for each in texts]
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_ends_as_a_first_import_would(name, node, make_node, save):
    node.import_file(save(name, FORMATS[name](*"abc")))
    path, fresh = save(name, FORMATS[name](*"cda")), make_node("fresh")
    assert sync(node, path) == (1, 1)
    fresh.import_file(path)
    assert node.digest() == fresh.digest()
    assert (sync(node, save(name, "")), held(node)) == ((0, 3), [])
    assert sync(node, path) == (0, 0)


def test_a_new_title_takes_all_the_claims_with_it(node, save):
    node.import_file(save("a.md", "---\ntitle: Old\ntype: user\n---\nText."))
    assert sync(node, save("a.md", "---\ntitle: New\ntype: user\n---\nText.")) == (2, 2)
    assert held(node) == [("New", "note", "Text."), ("New", "type", "user")]


def test_a_later_date_on_the_file_restates_none_of_its_text(node, save):
    node.import_file(save("a.md", f"---\nmodified: 2024-01-01\n---\n{sections(*'ab')}"))
    path = save("a.md", f"---\nmodified: 2025-01-01\n---\n{sections(*'ac')}")
    result = node.import_file(path, sync=True)
    assert (result.imported, result.replaced, result.retracted) == (2, 1, 1)
    assert {text[2]: when.year for text, when in starts(node, "a").items()} == {
        "a": 2024,
        "c": 2025,
    }


def test_a_rows_new_value_and_new_details_replace_the_old(node, save):
    node.import_file(save("a.csv", HEADER + "a,p,1\nb,p,1,,90\nc,p,1\nc,p,2\n"))
    result = node.import_file(save("a.csv", HEADER + "a,p,2\nb,p,1,,20\nc,p,2\n"), sync=True)
    assert (result.imported, result.replaced, result.retracted) == (2, 2, 1)
    assert held(node) == [("a", "p", "2"), ("b", "p", "1"), ("c", "p", "2")]
    assert node.why("b", "p").proposals[0].evidence[0].confidence == 20


def test_a_folder_follows_deleted_and_renamed_files(node, save):
    gone, moved = save("m/a.md", sections("a")), save("m/sub/b.md", sections("b"))
    titled, folder = save("m/c.md", f"---\nname: C\n---\n{sections('c')}"), gone.parent
    node.import_file(folder)
    gone.unlink()
    moved.rename(folder / "b2.md")
    titled.rename(folder / "c2.md")
    assert sync(node, folder) == (1, 2)
    assert [subject for subject, *_ in held(node)] == ["C", "b2"]
    for each in folder.glob("*.md"):
        each.unlink()
    assert (sync(node, folder), held(node)) == ((0, 2), [])


def test_a_folder_and_its_files_can_be_synced_in_turn(node, save):
    folder = save("m/top.md", sections("t")).parent
    inner = save("m/sub/a.md", sections(*"ab"))
    node.import_file(folder)
    assert sync(node, save("m/sub/a.md", sections(*"ac"))) == (1, 1)
    assert sync(node, inner.parent) == sync(node, folder) == (0, 0)
    alone = save("m/alone.md", sections("x"))
    node.import_file(alone)
    alone.unlink()
    assert (sync(node, folder), headings(node)) == ((0, 1), [*"act"])


def test_a_folder_leaves_alone_what_a_search_of_it_would_not_find(node, save):
    folder = save("m/a.md", sections("a")).parent
    node.import_file(save("m/.claude/b.md", sections("b")).parent)
    node.import_file(save("m/claims.csv", HEADER + "s,p,v\n"))
    node.import_file(save("m2/c.md", sections("c")))
    assert sync(node, folder) == (1, 0)


def test_any_path_names_the_same_file(node, save, tmp_path, monkeypatch):
    node.import_file(save("repo/CLAUDE.md", sections("0")))
    (tmp_path / "link").symlink_to("repo")
    (tmp_path / "CLAUDE.md").symlink_to("repo/CLAUDE.md")
    monkeypatch.chdir(tmp_path / "repo")
    paths = [
        "CLAUDE.md",
        "../repo/./CLAUDE.md",
        "../link/CLAUDE.md",
        "../CLAUDE.md",
        ".",
        "../link",
    ]
    for number, path in enumerate(paths, 1):
        save("repo/CLAUDE.md", sections(number))
        assert (sync(node, path), headings(node)) == ((1, 1), [str(number)])


def test_another_file_of_the_same_name_keeps_its_own_and_what_they_share(node, save):
    sync(node, save("one/CLAUDE.md", "---\nowner: ann\n---\n" + sections("a", "shared")))
    other = save("two/CLAUDE.md", "---\nowner: bo\n---\n" + sections("b", "shared"))
    assert node.import_file(other, sync=True).disagreeing == 1
    assert headings(node) == ["a", "b", "shared"]
    assert sync(node, save("one/CLAUDE.md", "")) == (0, 2)
    assert (headings(node), held(node)[-1]) == (["b", "shared"], ("CLAUDE", "owner", "bo"))
    assert (sync(node, save("two/CLAUDE.md", "")), held(node)) == ((0, 3), [])


def test_what_was_noted_by_hand_or_by_a_peer_stays(node, make_node, save):
    text = "---\ndate: 2020-01-01\n---\n" + sections("before", "after", "peer")
    peer, path = make_node("peer"), save("a.md", text)
    peer.import_file(path)
    carry(peer, node)
    node.note(sections("before"), about="a")
    sync(node, path)
    node.note(sections("after"), about="a")
    node.note("other", about="a")
    assert sync(node, save("a.md", "")) == (0, 2)
    assert headings(node) == ["after", "before", "other"]
    node.trust("peer")
    assert "peer" in headings(node)


def test_a_value_claimed_by_hand_is_replaced_only_on_request(node, save):
    node.claim("a", "p", "by hand")
    path = save("a.csv", HEADER + "a,p,from the file\n")
    assert (node.import_file(path, sync=True).disagreeing, held(node)) == (1, [("a", "p", None)])
    sync(node, path, overrule=True)
    assert held(node) == [("a", "p", "from the file")]


def test_a_sync_stays_in_the_area_of_the_earlier_import(node, save):
    node.import_file(save("a.md", sections("a")), area="local.notes")
    path = save("a.md", sections("b"))
    assert sync(node, path) == (1, 1)
    assert [each.area for each in node.beliefs().beliefs] == ["local.notes"]
    assert sync(node, path, area="ops") == (1, 0)
    assert "imported into local.notes and ops" in refusal(node, path, sync=True)
    assert sync(node, save("a.md", ""), area="ops") == (0, 1)
    assert headings(node) == ["b"]


def test_only_the_operator_syncs_away_another_actors_import(node, save, caplog):
    ann, bo = (node.acting_as(each, role="agent") for each in ("ann", "bo"))
    ann.import_file(save("a.md", sections(*"abc")))
    assert sync(bo, save("a.md", sections(*"abd"))) == (1, 0)
    assert "left 1 claim that another actor imported" in caplog.text
    assert sync(bo, save("a.md", sections("a"))) == (0, 1)
    assert (sync(node, save("a.md", sections("a"))), headings(node)) == ((0, 2), ["a"])


def test_a_page_of_an_export_retracts_nothing(node, save, caplog):
    node.import_file(save("m.json", json.dumps([{"memory": "a"}, {"memory": "b"}])))
    page = {"count": 2, "next": "?page=2", "results": [{"memory": "a"}]}
    assert sync(node, save("m.json", json.dumps(page))) == (0, 0)
    assert "retracted nothing" in caplog.text
    assert sync(node, save("m.json", json.dumps([{"memory": "a"}]))) == (0, 1)


def test_a_sync_that_fails_changes_nothing(node, save):
    path = save("a.md", sections(*"ab"))
    node.import_file(path)
    too_big = save("a.md", sections("c") + "# d\n" + "word " * 14_000)
    assert "the emission is" in refusal(node, too_big, sync=True)
    path.unlink()
    assert "no such file" in refusal(node, path, sync=True)
    assert sync(node, save("a.md", sections("a"))) == (0, 1)


def test_a_stream_cannot_be_synced(node):
    with pytest.raises(SaysoError, match="is a stream"):
        sync(node, os.devnull)


@pytest.mark.slow
def test_no_path_is_stored_and_an_erased_name_leaves_no_copy(node, save):
    path = save("hidden-client/merger-plans.md", sections(*"ab"))
    sync(node, path.parent)
    assert files_holding(node.home, "merger-plans")
    assert files_holding(node.home, "hidden-client") == []
    node.erase_matching("merger-plans")
    assert files_holding(node.home, "merger-plans") == []
    path.unlink()
    assert sync(node, path.parent) == (0, 0)


def test_the_command_reports_what_it_retracted(node, save, cli):
    cli(node.home, "import", save("a.md", sections(*"abc")))
    result = cli.json(node.home, "import", save("a.md", sections(*"abd")), "--sync")
    assert (result["imported"], result["retracted"]) == (1, 1)
    said = cli(node.home, "import", save("a.md", sections("a")), "--sync").out
    assert said == "Imported 0 claims; 1 were claimed already; retracted 2.\n"
