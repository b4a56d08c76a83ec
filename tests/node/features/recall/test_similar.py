"""`similar`, and putting its pairs to a reasoner."""

import pytest

from sayso import SaysoError

PAIRS = [
    ("We deploy on Fridays", "Never deploy on a Friday"),
    ("Staging listens on port 5432", "Production listens on port 6432"),
]


@pytest.fixture
def noted(node):
    node.note("Coffee is on the third floor")
    node.note("We deploy on Fridays", area="other")
    return {text: node.note(text).proposal for pair in PAIRS for text in pair}


def listed(node, **options):
    return [(p.older.value, p.newer.value) for p in node.similar(**options).pairs]


def judge(question):
    is_at_odds = "Friday" in question["similar"]["value"]
    return {
        "verdict": "reject" if is_at_odds else "accept",
        "reason": question["proposal"]["value"],
    }


@pytest.mark.parametrize("with_model", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_it_lists_pairs_and_changes_nothing(node, noted, cli, request, with_model):
    if with_model:
        request.getfixturevalue("model")
    before = node.digest()
    assert sorted(listed(node)) == sorted(PAIRS)
    assert (listed(node, area="other"), len(listed(node, limit=1))) == ([], 1)
    assert "2 of 2 pairs shown" in cli(node.home, "similar").out
    assert node.digest() == before


def test_with_the_model_a_pair_needs_no_word_in_common(node, model):
    pair = "Passwords expire every ninety days", "Login credentials must be changed each quarter"
    for text in pair:
        node.note(text)
    assert listed(node) == [pair]


def test_a_pair_leaves_when_a_note_goes_or_the_operator_keeps_both(node, noted):
    node.retract(noted[PAIRS[0][0]])
    node.decide(noted[PAIRS[1][0]], "accept")
    assert listed(node) == [PAIRS[1]]
    node.decide(noted[PAIRS[1][1]], "accept")
    assert listed(node) == []


def test_a_reasoner_sorts_the_pairs_and_retires_no_note(node, noted):
    before = node.digest()
    assert node.consult_with(judge, similar=True, dry_run=True).rejected == 1
    assert len(listed(node)) == 2
    asked = node.consult_with(judge, similar=True)
    assert (asked.accepted, asked.rejected, node.digest()) == (1, 1, before)
    assert [(p.older.value, p.opinion) for p in node.similar().pairs] == [(PAIRS[0][0], "reject")]
    assert node.consult_with(judge, similar=True).consultations == []
    node.unconsult("judge")
    assert [each.opinion for each in node.similar().pairs] == [None, None]


def test_a_pair_that_a_reasoner_cannot_tell_does_not_use_up_every_run(node, noted):
    runs = (node.consult_with(lambda _: {"verdict": "defer"}, similar=True, limit=1) for _ in "12")
    assert len({each.consultations[0].proposal for each in runs}) == 2


def test_no_pair_leaves_a_local_area_and_ids_are_for_proposals(node, noted, cli):
    for text in PAIRS[0]:
        node.note(text, area="local.diary")
    assert len(listed(node)) == 3
    assert len(node.consult(similar=True, dry_run=True).consultations) == 2
    assert PAIRS[0][1] in cli(node.home, "consult", "--similar", "--dry-run").out
    with pytest.raises(SaysoError, match="not both"):
        node.consult(["abcd"], similar=True, dry_run=True)
