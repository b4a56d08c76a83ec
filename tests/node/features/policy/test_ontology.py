from datetime import timedelta

import pytest

from sayso import SaysoError
from tests.support import files_holding

HOUR = timedelta(hours=1)


def test_many_overrides_the_hint_both_ways(town, home):
    town.tell(home, "api", "owner", "ana")
    town.tell(town.peer("lab"), "api", "owner", "bo")
    assert town.values() == ["contested"]
    home.ontology_predicate("owner", many=True)
    assert town.tell(home, "api", "owner", "cy").replaced == []
    assert town.values() == ["bo", "cy", "ana"]
    home.ontology_predicate("owner", many=False)
    assert town.values() == ["contested"]


def test_a_value_outside_the_schema_is_rejected_until_the_schema_goes(town, home):
    town.tell(town.peer("lab", weight=5), "api", "port", "eighty")
    town.tell(home, "api", "port", 80)
    home.ontology_predicate("port", schema='{"type": "integer"}')
    assert town.values() == [80]
    assert [each.rule for each in home.why("api", "port").proposals] == ["witnessed", "schema"]
    home.ontology_predicate("port", remove=True)
    assert town.values() == ["eighty"]


@pytest.mark.parametrize(
    "schema", ["{", '{"type": 7}', '{"$ref": "other.json"}', '{"pattern": "(?=a)b"}', "[" * 9999]
)
def test_a_schema_that_is_broken_or_reaches_outside_is_refused(home, schema):
    with pytest.raises(SaysoError, match="no usable JSON Schema"):
        home.ontology_predicate("port", schema=schema)
    assert home.ontology_show().predicates == []


def test_stale_support_is_marked_and_yields_to_fresh(town, home):
    home.ontology_predicate("status", stale_after=HOUR)
    town.tell(town.peer("lab", weight=3), "api", "status", "up")
    town.later(1800)
    town.tell(home, "api", "status", "down")
    assert town.values() == ["up"]
    town.later(1800)
    [belief] = home.beliefs().beliefs
    assert (belief.value, belief.stale, belief.dissent[0].value) == ("down", False, "up")
    town.later(1800)
    assert [(each.value, each.stale) for each in home.beliefs().beliefs] == [("up", True)]
    assert "STALE" in home.recall("api").text


def test_latest_follows_each_voice_and_ranks_no_voice_by_its_clock(town, home):
    lab = town.peer("lab")
    town.tell(lab.acting_as("early"), "api", "load", 1)
    town.tell(lab.acting_as("late"), "api", "load", 2)
    assert town.values() == ["contested"]
    home.ontology_predicate("load", latest=True)
    assert town.values() == [2]
    town.tell(home, "api", "load", 3)
    assert town.values() == ["contested"]


def test_one_option_leaves_the_others_as_they_were(home):
    home.ontology_predicate("status", stale_after=HOUR, schema="true")
    home.ontology_predicate("status", note="From the load balancer")
    [meaning] = home.ontology_show().predicates
    assert (meaning.stale_after, meaning.schema, meaning.note) == (
        3600,
        True,
        "From the load balancer",
    )


def test_a_dry_run_shows_the_change_and_makes_none(town, home):
    town.tell(home, "api", "port", "eighty")
    journal = home.log(all=True)
    result = home.ontology_predicate("port", schema='{"type": "integer"}', dry_run=True)
    assert [(c.before.value, c.after) for c in result.changes] == [("eighty", None)]
    assert (home.log(all=True), town.values()) == (journal, ["eighty"])
    assert home.ontology_show().predicates == []
    town.tell(home, "db", "port", "five")
    assert town.values() == ["eighty", "five"]


def test_an_agent_cannot_change_the_ontology(home):
    with pytest.raises(SaysoError, match="operator"):
        home.acting_as("bot", role="agent").ontology_same_as("a", "b")


@pytest.mark.slow
def test_erasing_a_text_takes_it_out_of_the_ontology(town, home, save):
    rules = '[subject.hunter2-secret]\nnote = "x"\n[predicate.tag]\nmany = true\n'
    home.policy_import(save("policy.toml", rules))
    home.ontology_predicate("login", note='say "hunter2-secret"')
    home.ontology_predicate("login", note="harmless")
    home.erase_matching("hunter2-secret")
    assert files_holding(home.home, "hunter2-secret") == []
    shown = home.ontology_show()
    assert [(p.predicate, p.note) for p in shown.predicates] == [
        ("login", "harmless"),
        ("tag", None),
    ]
    assert shown.subjects == []
