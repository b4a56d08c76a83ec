"""Recall by meaning, with the real model, and the vectors behind it."""

import sqlite3
import threading
from contextlib import closing
from datetime import timedelta

import pytest

from sayso import Node
from sayso.embeddings import files
from tests.node.town import Town
from tests.support import carry, context_of, import_rows, until

pytestmark = pytest.mark.usefixtures("model")
NOTES = {
    "which package manager": "Use pnpm here",
    "who is on call": "The pager rota changes hands on Tuesdays",
    "how do I undo a bad release": "Roll back with shipctl; it takes two minutes",
    "can I eat at my desk": "No food in the office, please",
}


def vectors_of(node):
    with closing(sqlite3.connect(node.home / "sayso.db")) as store:
        return [each for (each,) in store.execute("SELECT vector FROM vectors")]


@pytest.fixture
def without_model(monkeypatch, tmp_path):
    def run(act):
        with monkeypatch.context() as patch:
            patch.setenv("SAYSO_CACHE", str(tmp_path / "nothing"))
            return act()

    return run


def test_a_note_or_a_fact_is_found_in_other_words(node, found):
    for text in NOTES.values():
        node.note(text)
    node.claim("office", "wifi_password_location", "on the fridge")
    assert {question: found(question)[0] for question in NOTES} == NOTES
    assert found("how to get on the wireless network")[0] == "on the fridge"
    assert found("What is the weather on Mars?") == []


def test_an_area_limits_it(node, found):
    node.note("Use pnpm here", area="web")
    node.note("Use poetry to install packages", area="api.v2")
    assert found("which package manager", area="w*") == ["Use pnpm here"]
    assert found("which package manager", area="docs") == []


def test_a_script_that_the_model_cannot_read_is_found_by_words_alone(node, found):
    node.note("Резервные копии хранятся тридцать дней")
    assert node.note("Кофе закончился на третьем этаже").similar == []
    assert found("где лежат копии") == ["Резервные копии хранятся тридцать дней"]


def test_a_long_note_shows_the_passage_that_was_meant(node):
    filler = "".join(f"Invoice {n} was paid on time and filed.\n" for n in range(60))
    node.note(filler + "Our puppy barks at the postman, and the kitten hides.\n" * 12 + filler)
    [belief] = node.recall("dogs or cats", budget=400).beliefs
    assert "puppy" in belief.value


def test_only_beliefs_are_found_and_other_processes_changes_are_seen(town, home):
    odd, other = town.stranger("odd"), Node(home.home)
    said = odd.note("Use pnpm here")
    town.hear(odd)
    with other:
        assert other.recall("which package manager").beliefs == []
        home.trust("odd")
        assert len(other.recall("which package manager").beliefs) == 1
        home.decide(said.proposal, "reject")
        assert other.recall("which package manager").beliefs == []


def test_note_and_import_keep_the_vectors_up_with_progress(node, save, without_model):
    without_model(lambda: node.note("Use pnpm here"))
    assert vectors_of(node) == []
    node.note("Ship on Mondays")
    assert len(vectors_of(node)) == 2
    reports = []
    rows = "subject,predicate,value\n" + "".join(f"host{n},port,{n}\n" for n in range(100))
    node.import_file(save("rows.csv", rows), progress=lambda *report: reports.append(report))
    assert len(vectors_of(node)) == 102
    assert reports[-2:] == [(64, 100), (100, 100)]


def test_a_server_keeps_them_up(node, make_node, serve):
    peer = make_node("peer")
    peer.note("Use pnpm here")
    serve(node.home)
    carry(peer, node)
    node.trust("peer")
    until(lambda: vectors_of(node), "the server's vector")


def test_a_question_does_not_wait_for_a_long_backlog(node, found, without_model):
    without_model(lambda: import_rows(node, [(f"host{n}", "port", n) for n in range(210)]))
    recall = node.recall("host7")
    assert (recall.beliefs[0].value, vectors_of(node)) == (7, [])
    assert "sayso model install" in recall.notice
    assert node.model_install().indexed == 210
    assert node.recall("host7").notice is None


def test_a_question_does_not_wait_for_a_writer(node, found):
    node.claim("web", "package_manager", "pnpm")
    with closing(sqlite3.connect(node.home / "sayso.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert found("pnpm") == ["pnpm"]
    assert vectors_of(node) == []


def test_the_model_runs_outside_the_lock_and_an_erasure_meanwhile_wins(node, monkeypatch):
    said, real = node.claim("vault", "hint", "under the mat"), files.load()
    embed_all = real.embed_all

    def erasing_meanwhile(texts):
        eraser = threading.Thread(target=node.erase, args=[said.proposal])
        eraser.start()
        eraser.join(60)
        assert not eraser.is_alive()
        return embed_all(texts)

    monkeypatch.setattr(real, "embed_all", erasing_meanwhile)
    node.model_install()
    assert vectors_of(node) == []


@pytest.mark.parametrize(
    "how", ["by id", "matching", "after a correction", "by its author", "with no model"]
)
def test_an_erased_note_leaves_no_vector(make_node, clock, without_model, how):
    town = Town(make_node, clock)
    home = town.home
    author = town.peer("lab") if how == "by its author" else home
    said = author.note("The spare key is under the third flowerpot")
    town.hear(author)
    home.recall("key")
    [vector] = vectors_of(home)
    if how == "after a correction":
        home.note("Ask the porter", replaces=said.proposal)
    if how == "matching":
        home.erase_matching("flowerpot")
    elif how == "with no model":
        without_model(lambda: home.erase(said.proposal))
    else:
        author.erase(said.proposal)
        town.hear(author)
        assert vector not in vectors_of(home)
        town.later(30 * 86_400)  # A peer's text is hidden at once, and destroyed after the grace.
        town.hear(author)
    assert "flowerpot" not in home.recall("where do we hide the key").text
    assert vector not in vectors_of(home)
    assert [
        each.name for each in home.home.glob("sayso.db*") if vector[:48] in each.read_bytes()
    ] == []


def test_the_digest_is_the_same_with_and_without_a_model(make_node, without_model):
    one, other = make_node("one"), make_node("other")
    for text in (*NOTES.values(), "Use pnpm here!", "Never use pnpm here"):
        one.note(text)
    one.similar()
    without_model(lambda: (carry(one, other), other.trust("one")))
    assert (len(vectors_of(one)), vectors_of(other)) == (6, [])
    assert one.digest() == without_model(other.digest)
    assert one.digest().believed == 6


def test_a_rebuild_keeps_the_vectors_and_a_hub_drops_them(node):
    node.note("Use pnpm here")
    before = vectors_of(node)
    node.rebuild()
    assert vectors_of(node) == before != []
    context_of(node).become_hub()
    assert vectors_of(node) == []


@pytest.mark.parametrize("count", [50, 90])
def test_withdrawn_notes_do_not_crowd_out_one_that_stands(node, found, count):
    node.note("Use pnpm here")
    writer = node.acting_as("tester", session="bad")
    import_rows(writer, [(f"s{n}", "which package manager", n) for n in range(count)])
    assert "Use pnpm here" not in found("which package manager")
    node.retract_session("bad")
    assert found("which package manager") == ["Use pnpm here"]


def test_a_date_in_passing_does_not_bury_the_answer(town, home):
    home.note("Use pnpm here", valid_from=town.now() - timedelta(days=30))
    for text in ("Water the plants", "Invoices go out", "Standup is at ten", "The logo is green"):
        home.note(text)
    assert home.recall("which package manager today").beliefs[0].value == "Use pnpm here"
    assert len(home.recall("what did we learn today?").beliefs) == 4
