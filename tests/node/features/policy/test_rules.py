import pytest

from sayso import SaysoError
from tests.support import carry


@pytest.mark.parametrize(
    ("condition", "caught"),
    [
        ({"area": "ops.*"}, {"area": "ops.db"}),
        ({"predicate": "de?loy[*"}, {"predicate": "de?loy[1]"}),
        ({"author": "bot@lab"}, {"actor": "bot"}),
        ({"method": "guess*"}, {"method": "guessed"}),
        ({"confidence_below": 50}, {"confidence": 49}),
        ({"confidence_from": 51}, {"confidence": 51}),
    ],
)
def test_a_rule_catches_what_it_names_and_nothing_else(town, home, condition, caught):
    lab = town.peer("lab")
    home.policy_rule("check", verdict="defer", **condition)
    for value, options in (("passes", {}), ("caught", dict(caught))):
        speaker = lab.acting_as(options.pop("actor", "ana"))
        town.tell(
            speaker,
            value,
            options.pop("predicate", "deploy[1]"),
            value,
            **{"confidence": 50, **options},
        )
    assert (town.values(), town.waiting()) == (["passes"], [("caught", "rule:check")])
    home.policy_rule("check", remove=True)
    assert town.values() == ["caught", "passes"]


def test_the_first_rule_decides_and_none_admits_a_stranger(town, home):
    home.policy_rule("measured", method="measured", verdict="accept")
    home.policy_rule("rest", verdict="reject")
    town.tell(home, "a", "p", 1, method="measured")
    refused = town.tell(home, "b", "p", 2)
    town.tell(town.stranger("odd"), "c", "p", 3, method="measured")
    assert (town.values(), town.waiting()) == ([1], [(3, "stranger")])
    assert home.why("b", "p").proposals[0].reason == "it meets the local rule rest"
    home.decide(refused.proposal, "accept")
    assert town.values() == [1, 2]


def test_a_rule_can_weigh_by_method(town, home):
    town.tell(home, "api", "status", "up")
    town.tell(town.peer("lab"), "api", "status", "down", method="probe")
    [change] = home.policy_rule("probes", method="probe", weight=3).changes
    assert (change.before.status, change.after.value, change.after.weight) == (
        "contested",
        "down",
        3,
    )


def test_a_quorum_counts_voices_and_not_actors_weight_or_echoes(town, home):
    home.policy_rule("two", predicate="release", voices=2)
    lab, ops = town.peer("lab", weight=9), town.peer("ops")
    first = town.tell(lab.acting_as("ana"), "app", "release", "v2")
    town.tell(lab.acting_as("bo"), "app", "release", "v2")
    carry(lab, ops)
    ops.propose("app", "release", "v2", evidence=[first.observation])
    town.hear(ops)
    assert (town.values(), {rule for _, rule in town.waiting()}) == ([], {"quorum"})
    assert home.recall("release").beliefs == []
    assert home.why("app", "release").proposals[0].verdict == "defer"
    town.tell(ops, "app", "release", "v2")
    assert (town.values(), town.waiting()) == (["v2"], [])


def test_the_operator_needs_no_quorum(town, home):
    home.policy_rule("two", voices=2)
    home.decide(town.tell(town.peer("lab"), "app", "release", "v2").proposal, "accept")
    assert town.values() == ["v2"]


def test_a_voice_replaces_others_only_by_leave_and_while_trusted(town, home):
    lab, lead = town.peer("lab", weight=5), town.peer("lead")
    wrong = town.tell(lab, "api", "port", 80)
    carry(lab, lead)
    seen = lead.observe("api", "port", 443).observation
    lead.propose("api", "port", 443, evidence=[seen], replaces=[wrong.proposal])
    town.hear(lead)
    assert town.values() == [80]
    home.policy_rule("lead", author="lead", predicate="host", may_replace=True)
    assert town.values() == [80]
    home.policy_rule("lead", author="lead", may_replace=True)
    assert town.values() == [443]
    home.untrust("lead")
    assert town.values() == [80]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"area": "ops"}, "does nothing"),
        ({"may_replace": True}, "needs an author"),
        ({"voices": 0}, "voices"),
        ({"voices": 2, "area": "Ops!"}, "not a valid pattern"),
        ({"voices": 2, "author": "nobody"}, "no node here"),
        ({"voices": 2, "confidence_from": 60, "confidence_below": 60}, "no confidence"),
        ({"remove": True}, "no such rule"),
    ],
)
def test_a_senseless_rule_is_refused(home, options, says):
    with pytest.raises(SaysoError, match=says):
        home.policy_rule("odd", **options)


def test_a_reasoner_decides_what_a_rule_defers_but_not_what_one_rejects(town, home):
    home.policy_rule("never", predicate="root", verdict="reject")
    home.policy_rule("ask", method="guess", verdict="defer")
    town.tell(town.peer("lab"), "a", "size", 1, method="guess")
    town.tell(town.stranger("odd"), "b", "root", 2)
    home.consult_with(lambda question: {"verdict": "accept"})
    assert (town.values(), town.waiting()) == ([1], [(2, "stranger")])


def test_adjudications_name_the_policy_that_gave_them(town, home):
    def policy_of_a_new_verdict(value):
        town.tell(home, "a", "p", value)
        return home.log(kind="adjudication", limit=1).emissions[0].content["policy"]

    baseline = policy_of_a_new_verdict(1)
    home.policy_rule("heavy", weight=2)
    assert policy_of_a_new_verdict(2) != baseline
    home.policy_rule("heavy", remove=True)
    assert policy_of_a_new_verdict(3) == baseline
