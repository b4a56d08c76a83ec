"""Listing verdicts by hand, and undoing them."""

import pytest

from tests.node.features.refusals import code


@pytest.fixture
def dispute(town, home):
    """The proposals of 1 by this node, and of 2 by a peer."""
    ours = town.tell(home, "db", "port", 1)
    return ours.proposal, town.tell(town.peer("lab"), "db", "port", 2).proposal


@pytest.mark.parametrize("verdict", ["accept", "reject"])
@pytest.mark.parametrize("half", ["proposal", "observation"])
def test_undo_hands_a_proposal_back_to_the_policy(town, home, verdict, half):
    claimed = town.tell(town.stranger("odd"), "db", "port", 1)
    home.decide(claimed.proposal, verdict)
    undone = home.decide(getattr(claimed, half), "undo")
    assert (undone.undone, undone.decision) == ([claimed.proposal], None)
    assert (town.values(), town.waiting()) == ([], [(1, "stranger")])
    assert home.decisions().total == 0
    assert code(home.decide, claimed.proposal, "undo") == "not-decided"
    home.trust("odd")
    assert town.values() == [1]


def test_a_settlement_is_undone_whole_by_its_id_or_one_proposal_at_a_time(town, home, dispute):
    ours, theirs = dispute
    home.decide(home.resolve("db", "port", 1).decision, "undo")
    assert town.values() == ["contested"]

    settled = home.resolve("db", "port", 1)
    assert home.decide(ours, "undo").decision == settled.decision
    assert town.values() == [1]
    assert home.decide(theirs, "undo").decision is None
    assert town.values() == ["contested"]


def test_undoing_a_settlement_retracts_only_the_claim_that_it_made(town, home, dispute):
    first = home.resolve("db", "port", 3)
    assert home.decide(first.decision, "undo").retracted == first.accepted
    assert [each.value for each in home.beliefs().beliefs[0].dissent] in ([1, 2], [2, 1])

    made = home.resolve("db", "port", 3).accepted
    again = home.resolve("db", "port", 3)
    assert (again.accepted, home.decide(again.decision, "undo").retracted) == (made, [])


def test_undo_leaves_what_a_later_decision_has_overruled(town, home, dispute):
    ours, theirs = dispute
    settled = home.resolve("db", "port", 1)
    home.decide(ours, "reject")
    assert home.decide(settled.decision, "undo").undone == [theirs]
    assert town.values() == [2]


def test_a_reasoner_may_decide_what_was_undone_and_be_undone(town, home):
    proposal = town.tell(town.stranger("odd"), "db", "port", 1).proposal
    home.decide(proposal, "reject")
    home.decide(proposal, "undo")
    home.consult_with(lambda question: {"verdict": "accept", "reason": "fine"}, name="judge")
    assert town.values() == [1]
    assert [(d.by, d.reason) for d in home.decisions().decisions] == [("a reasoner", "judge: fine")]
    home.decide(proposal, "undo")
    assert town.waiting() == [(1, "stranger")]


def test_only_the_operator_undoes_and_only_a_verdict_by_hand(town, home, dispute):
    settled = home.resolve("db", "port", 1)
    agent = home.acting_as("ember", role="agent")
    assert code(agent.decide, settled.decision, "undo") == "operator-only"
    by_policy = home.log(area="local.verdicts").emissions[-1].id
    assert code(home.decide, by_policy, "undo") == "not-decided"


def test_resolve_accepts_no_strangers_claim(town, home, dispute):
    odd = town.stranger("odd")
    same = town.tell(odd, "db", "port", 2).proposal
    settled = home.resolve("db", "port", 2)
    assert (settled.accepted, settled.passed_over) == ([dispute[1]], [same])
    assert town.waiting() == [(2, "stranger")]

    only = town.tell(odd, "db", "port", 3).proposal
    assert home.resolve("db", "port", 3).passed_over == [only]
    assert [(each.value, each.voices) for each in home.beliefs().beliefs] == [(3, ["home"])]


def test_the_lists_are_latest_first_and_forget_what_is_erased(town, home, dispute, cli):
    home.resolve("db", "port", 1, reason="measured")
    noise = town.tell(town.stranger("odd"), "spam", "is", "good", area="ops").proposal
    home.decide(noise, "reject")
    town.tell(town.stranger("bad"), "worse", "is", "better")
    home.block("bad")

    later, earlier = home.decisions().decisions
    assert [each.proposal for each in later.rulings] == [noise]
    assert (earlier.by, earlier.reason) == ("tester", "measured")
    assert [(each.verdict, each.value) for each in earlier.rulings] == [
        ("accept", 1),
        ("reject", 2),
    ]
    assert (
        home.decisions(offset=1).decisions == home.decisions(area="general").decisions == [earlier]
    )
    rejected = home.decisions(rejected=True).rejected
    assert [(each.value, each.rule) for each in rejected] == [
        ("better", "blocked"),
        ("good", "manual"),
        (2, "manual"),
    ]
    assert "by tester: measured" in cli(home.home, "decisions").out
    assert "its author is blocked" in cli(home.home, "decisions", "--rejected").out

    home.erase(noise, local=True)
    assert (home.decisions().total, home.decisions(rejected=True).total) == (1, 2)


def test_two_against_one_is_disputed_now_and_in_the_past(town, home, dispute):
    town.tell(home, "api", "status", "up")
    assert town.values(status="disputed") == []
    third = town.tell(field := town.peer("field"), "db", "port", 2)
    then = town.later(10)
    assert town.values(status="disputed") == [2]
    assert [each.value for each in home.pending().disputed] == [2]
    town.later(10)
    field.retract(third.proposal)
    town.hear(field)
    assert (town.values(status="disputed"), home.pending().total_disputed) == ([], 0)
    assert town.values(status="disputed", known_at=then) == [2]


def test_undoing_a_decision_puts_back_the_verdicts_that_it_overruled(town, home, dispute):
    noisy = town.tell(town.peer("field"), "db", "port", 2).proposal
    rejection = home.decide(noisy, "reject", reason="hearsay").decision
    first, second = home.resolve("db", "port", 3), home.resolve("db", "port", 4)
    assert home.decide(second.decision, "undo").accepted == first.accepted
    assert (town.values(), [d.id for d in home.decisions().decisions]) == ([3], [first.decision])
    home.rebuild()
    assert home.decide(first.decision, "undo").rejected == [noisy]
    assert town.values() == ["contested"]
    assert [(d.id, d.reason) for d in home.decisions().decisions] == [(rejection, "hearsay")]
    assert code(home.erase, home.log(area="local.decisions").emissions[-1].id) == "not-erasable"


def test_a_reasoners_verdict_comes_back_too(town, home):
    proposal = town.tell(town.stranger("odd"), "db", "port", 1).proposal
    home.consult_with(lambda question: {"verdict": "accept"}, name="judge")
    home.decide(home.decide(proposal, "reject").decision, "undo")
    assert town.values() == [1]
    assert home.unconsult("judge").reopened == [proposal]


@pytest.mark.parametrize("is_undone_first", [False, True])
def test_erasing_a_reason_changes_no_verdict_and_spoils_no_undo(
    town, home, dispute, is_undone_first
):
    settled = home.resolve("db", "port", 3, reason="tangerine")
    if is_undone_first:
        home.decide(settled.decision, "undo")
    home.erase_matching("tangerine")
    for each in home.decisions().decisions:
        assert (each.reason, town.values()) == (None, [3])
        home.decide(each.id, "undo")
    assert sorted(each.value for each in home.beliefs().beliefs[0].dissent) == [1, 2]
