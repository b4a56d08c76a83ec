"""Replacing and challenging notes, and being shown the near ones."""

import json
import random
from datetime import timedelta

import pytest

from sayso import SaysoError
from tests.spec import vectors
from tests.support import packet_of

OLD, NEW = "We deploy on Fridays", "Never ship before a weekend"


@pytest.fixture
def challenge(town, home):
    """A peer, its note, and this node's note that challenges it."""
    lab = town.peer("lab")
    old = lab.note(OLD, about="releases")
    town.hear(lab)
    return lab, old, home.note(NEW, replaces=old.observation[:8])


def marks(node):
    return {b.value: len(b.challenged_by) for b in node.beliefs(all=True).beliefs if b.opposing}


@pytest.mark.parametrize("with_model", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_note_answers_with_the_nearest(node, cli, request, with_model):
    if with_model:
        request.getfixturevalue("model")
    first = node.note(OLD)
    node.note(OLD, area="elsewhere")
    node.claim("deploy", "day", "We deploy on Fridays")
    assert (first.similar, node.note("Coffee is on the third floor").similar) == ([], [])
    [near] = cli.json(node.home, "note", "Never deploy on a Friday")["similar"]
    assert (near["id"], near["value"]) == (first.observation, OLD)
    assert f'Similar: "{OLD}"' in cli(node.home, "note", OLD).out
    assert bool(node.note("Releases go out at the end of the week").similar) == with_model


@pytest.mark.parametrize(
    ("subject", "predicate", "is_alike"),
    [
        ("Billing-API", "depends_on", True),
        ("billing api", "dependsOn", True),
        ("billing-api", "Depends On", True),
        ("bílling_apis", "owner", True),
        ("billing-api", "depends_on", False),
        ("billing-api", "owner", False),
        ("billing-api2", "depends_on", False),
    ],
)
def test_a_claim_answers_with_other_spellings(node, subject, predicate, is_alike):
    first = node.claim("billing-api", "depends_on", "db")
    similar = [(each.id, each.value) for each in node.claim(subject, predicate, "x").similar]
    assert similar == [(first.observation, "db")] * is_alike


def test_names_that_differ_in_more_than_spelling_or_are_merged_are_not_alike(node):
    for subject in ("v1.2", "v12", "C", "C++", "C#"):
        assert node.claim(subject, "state", "ok").similar == []
    node.ontology_same_as("api", "API")
    node.claim("api", "port", 1)
    assert node.claim("API", "port", 1).similar == node.claim("API", "owner", "x").similar == []


@pytest.mark.parametrize("moved", [{}, {"about": "shipping"}, {"area": "general"}])
def test_ones_own_note_is_withdrawn_everywhere(town, home, moved):
    lab = town.peer("lab")
    old = lab.note(OLD, about="releases", area="ops")
    town.hear(lab)
    assert lab.note(NEW, replaces=old.proposal, **moved).replaced == [OLD]
    town.hear(lab)
    for node in (lab, home):
        [belief] = node.beliefs().beliefs
        assert (belief.value, belief.opposing) == (NEW, [])
        assert {"about": belief.subject, "area": belief.area} == {
            "about": "releases",
            "area": "ops",
        } | moved


def test_an_agent_challenges_another_actors_note_and_the_operator_replaces_it(town, home):
    old = home.acting_as("ann", role="agent").note(OLD)
    assert home.acting_as("bob", role="agent").note(NEW, replaces=old.proposal).challenged == [OLD]
    assert marks(home) == {OLD: 1, NEW: 0}
    home.note("Deploy whenever", replaces=old.proposal)
    assert (sorted(town.values()), marks(home)) == (["Deploy whenever", NEW], {})


def test_what_cannot_be_replaced_is_refused_and_nothing_is_written(town, home, challenge):
    _, old, _ = challenge
    fact, gone, erased = home.claim("db", "port", 1), home.note("gone"), home.note("erased")
    home.retract(gone.proposal)
    home.erase(erased.proposal)
    before = home.digest()
    for id, options, code in [
        (fact.proposal, {}, "not-a-note"),
        (gone.proposal, {}, "not-live"),
        (erased.proposal, {}, "not-live"),
        ("no id", {}, "bad-id"),
        ("", {}, "bad-id"),
        (old.proposal, {"area": "ops"}, "wrong-area"),
    ]:
        with pytest.raises(SaysoError) as refusal:
            home.note("Something else", replaces=id, **options)
        assert refusal.value.code == code
    assert home.digest() == before


def test_recall_shows_both_whichever_matched(home, challenge):
    _, old, new = challenge
    for query, order in (("Fridays", [OLD, NEW]), ("weekend", [NEW, OLD])):
        recall = home.recall(query)
        assert [each.value for each in recall.beliefs] == order
        by = {each.value: each.challenged_by for each in recall.beliefs}
        assert by == {OLD: [new.observation], NEW: []}
        assert f'"{OLD}" (CHALLENGED by {new.observation[:8]})' in recall.text
        assert f'"{NEW}" (CHALLENGES {old.observation[:8]})' in recall.text
    assert {len(home.recall("Fridays", budget=n).beliefs) for n in range(20, 400, 7)} == {0, 2}


def test_every_other_view_shows_both(town, home, challenge, cli, tmp_path):
    lab, *_ = challenge
    for command in (["beliefs", "--search", "Fridays"], ["why", "releases", "note"], ["pending"]):
        assert f'challenged by "{NEW}"' in " ".join(cli(home.home, *command).out.split())
    home.export(tmp_path / "all.jsonl")
    rows = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert {each["value"]: each["dissent"] for each in rows} == {OLD: [NEW], NEW: [OLD]}
    lab.trust(home.id)
    reader = lab.acting_as("reader", session="one")
    reader.boot()
    home.pack(tmp_path / "packet")
    lab.unpack(tmp_path / "packet")
    assert f'"{OLD}" is CHALLENGED by "{NEW}"' in reader.catchup().text


def test_a_challenge_counts_only_while_its_author_is_trusted(town, home):
    old, odd = home.note(OLD), town.stranger("odd")
    home.pack(packet := home.home.with_suffix(".packet"))
    odd.unpack(packet)
    new = odd.note(NEW, replaces=old.proposal)
    town.hear(odd)
    assert marks(home) == {}
    home.consult_with(lambda question: {"verdict": "accept"})
    assert (len(town.values()), marks(home)) == (2, {})
    home.trust("odd")
    assert marks(home) == {OLD: 1, NEW: 0}
    home.untrust("odd")
    home.decide(new.proposal, "accept")
    assert (len(town.values()), marks(home)) == (2, {})


def test_rewording_a_challenge_keeps_it(home, challenge):
    assert home.note("No Friday deploys", replaces=challenge[2].proposal).challenged == [OLD]
    assert marks(home) == {OLD: 1, "No Friday deploys": 0}


def test_a_writer_and_a_reader_see_every_side(town, home, challenge):
    *_, new = challenge
    similar = home.note("We deploy on Fridays and Mondays").similar
    assert [(r.value, r.challenged_by) for r in similar] == [(OLD, [new.observation]), (NEW, [])]
    home.acting_as("cy", role="agent").note("Zebras decide", replaces=new.proposal)
    assert [each.value for each in home.recall("zebras").beliefs] == ["Zebras decide", NEW, OLD]


def test_rejecting_a_challenged_note_rejects_every_claim_of_it(town, home, challenge):
    home.acting_as("cy").note(OLD, about="releases")
    home.decide(challenge[1].proposal, "reject")
    assert town.values() == [NEW]


def test_a_note_that_is_not_believed_is_not_said_to_be_challenged(town, home):
    old = (odd := town.stranger("odd")).note(OLD)
    town.hear(odd)
    assert home.note(NEW, replaces=old.proposal).challenged == []


def test_a_correction_from_a_future_date_leaves_the_note_until_then(town, home):
    old = home.note(OLD)
    home.note(NEW, replaces=old.proposal, valid_from=town.now() + timedelta(days=9))
    assert town.values() == [OLD]
    town.later(10 * 86_400)
    assert town.values() == [NEW]


def test_a_note_said_again_keeps_its_date(town, home):
    home.note(OLD, valid_from=(date := town.now() - timedelta(days=900)))
    home.note(OLD)
    assert home.recall(OLD).beliefs[0].date == date


def test_saying_either_note_again_does_not_end_it(town, home, challenge):
    lab, *_ = challenge
    lab.note(OLD, about="releases")
    town.hear(lab)
    home.note(NEW, about="releases")
    assert marks(home) == {OLD: 1, NEW: 0}


def test_undoing_a_session_brings_back_a_challenge_that_it_replaced(home, challenge):
    home.acting_as("tester", session="bad").retract(challenge[2].proposal)
    assert marks(home) == {}
    home.retract_session("bad")
    assert marks(home) == {OLD: 1, NEW: 0}


@pytest.mark.parametrize(
    ("ending", "left"),
    [
        (lambda home, lab, old, new: lab.retract(old), NEW),
        (lambda home, lab, old, new: lab.erase(old), NEW),
        (lambda home, lab, old, new: home.retract(new), OLD),
        (lambda home, lab, old, new: home.decide(old, "reject"), NEW),
        (lambda home, lab, old, new: home.decide(new, "reject"), OLD),
        (lambda home, lab, old, new: home.decide(old, "accept"), OLD),
        (lambda home, lab, old, new: home.decide(new, "accept"), NEW),
        (lambda home, lab, old, new: home.resolve("releases", "note", NEW), NEW),
    ],
)
def test_it_ends_when_the_author_retracts_or_the_operator_decides(
    town, home, challenge, ending, left
):
    lab, old, new = challenge
    home.note("A bystander", about="releases")
    ending(home, lab, old.observation, new.observation)
    town.hear(lab)
    assert (sorted(town.values()), marks(home)) == (["A bystander", left], {})


@pytest.mark.slow
@pytest.mark.parametrize("shuffled", [False, True], ids=["in order", "shuffled, trusted last"])
@vectors.each(vectors.load("notes")["histories"])
def test_the_node_agrees_with_the_spec(case, shuffled, make_node, clock, tmp_path):
    clock.now = vectors.load("notes")["now"]
    node, items = make_node("reader", clock), list(map(vectors.item, case["items"]))
    for item in random.Random(0).sample(items, len(items)) if shuffled else ():
        node.unpack(packet_of(tmp_path / "packet", [item]))
    for entry in case["trust"]:
        who = f"{entry['actor']}@{entry['node']}" if "actor" in entry else entry["node"]
        (node.block if entry.get("block") else node.trust)(who, areas=[entry["area"]])
    node.unpack(packet_of(tmp_path / "packet", items))
    challenged = node.pending(all=True).challenged
    found = [[o.value, b.value] for b in challenged for o in b.opposing if o.id in b.challenged_by]
    assert (sorted(found), node.digest().digest) == (case["open"], case["digest"])
