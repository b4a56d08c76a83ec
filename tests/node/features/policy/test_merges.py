from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso import SaysoError
from sayso.rules.merges import Merger
from tests.support import files_holding, held


def test_a_merge_pools_support_under_one_name_and_can_be_undone(town, home):
    town.tell(home, "pg", "port", 5432)
    town.tell(town.peer("lab"), "postgres", "port", 5432)
    town.tell(town.peer("ops"), "postgres", "port", 6543)
    apart = home.digest()
    home.ontology_same_as("pg", "postgres")
    for name in ("pg", "postgres"):
        [belief] = home.beliefs(name).beliefs
        assert (belief.subject, belief.value, belief.weight) == ("postgres", 5432, 2)
        assert home.why(name, "port").total == 3
    assert home.recall("pg").beliefs[0].aliases == ["pg"]
    home.ontology_same_as("postgres", "pg", undo=True)
    assert home.digest() == apart


def test_claims_and_verdicts_reach_a_merged_subject_by_either_name(town, home):
    home.ontology_same_as("pg", "postgres")
    assert town.tell(home, "pg", "port", 1).believed
    town.tell(town.peer("lab"), "postgres", "port", 2)
    assert town.values() == ["contested"]
    assert [each.value for each in home.resolve("postgres", "port", 1).beliefs] == [1]


def test_the_operator_cannot_chain_distinct_subjects_together(home):
    home.ontology_distinct("tilden", "stokoe")
    home.ontology_same_as("tilden", "upper")
    home.ontology_same_as("lower", "stokoe")
    with pytest.raises(SaysoError, match="distinct"):
        home.ontology_same_as("upper", "lower")
    assert len(home.ontology_show().same_as) == 2


def test_claimed_merges_count_only_when_asked_and_only_in_their_area(town, home):
    for area in ("ops", "art"):
        town.tell(home, "pg", "kind", "thing", area=area)
    town.tell(town.peer("lab"), "pg", "same_as", "postgres", area="ops")
    town.tell(town.stranger("odd"), "pg", "same_as", "pig", area="art")
    assert town.values("postgres") == []
    home.ontology_claims(on=True)
    assert [(b.area, b.subject) for b in home.beliefs(predicate="kind").beliefs] == [
        ("art", "pg"),
        ("ops", "postgres"),
    ]
    assert [each.area for each in home.beliefs("postgres").beliefs] == ["ops"]


def test_a_distinction_holds_against_any_weight_and_any_reasoner(town, home):
    home.ontology_claims(on=True)
    town.tell(home, "tilden", "is", "a parser")
    town.tell(home, "stokoe", "is", "a store")
    heavy, odd = town.peer("heavy", weight=1000), town.stranger("odd")
    town.tell(heavy, "tilden", "same_as", "layer")
    town.tell(odd, "layer", "same_as", "stokoe")
    home.consult_with(lambda question: {"verdict": "accept"})
    assert town.values(predicate="is") == ["contested"]
    distinction = town.tell(home, "stokoe", "distinct_from", "tilden")
    assert town.values(predicate="is") == ["a parser", "a store"]
    # The heavier edge stands, and the one that would close the chain is refused.
    assert [(each.subject, each.other) for each in home.ontology_show().refused] == [
        ("layer", "stokoe")
    ]
    home.retract(distinction.proposal)
    assert town.values(predicate="is") == ["contested"]


def test_later_support_for_a_merge_does_not_rename_the_past(town, home):
    home.ontology_claims(on=True)
    town.tell(home, "pg", "port", 1)
    town.tell(home, "pg", "same_as", "postgres")
    town.tell(home, "postgres", "same_as", "pg")
    then = town.later(10)
    (seen,) = home.beliefs(predicate="port").beliefs
    other = "pg" if seen.subject == "postgres" else "postgres"
    # Ids break the tie, and they are random. One of these is all but sure to be the lowest.
    for number in range(40):
        town.tell(home.acting_as(f"agent{number}"), seen.subject, "same_as", other)
    (replayed,) = home.beliefs(predicate="port", known_at=then).beliefs
    assert replayed.subject == seen.subject


def test_a_reasoner_cannot_undo_the_operators_merge(town, home):
    home.ontology_claims(on=True)
    home.ontology_same_as("pg", "postgres")
    town.tell(town.stranger("odd"), "pg", "distinct_from", "postgres")
    home.consult_with(lambda question: {"verdict": "accept"})
    assert town.values(predicate="distinct_from") == ["postgres"]
    assert [each.subject for each in home.ontology_show().merged] == ["pg"]


@pytest.mark.slow
def test_an_erased_merge_leaves_no_trace_of_the_name(town, home):
    home.ontology_claims(on=True)
    town.tell(home, "pg", "port", 1)
    merge = town.tell(home, "pg", "same_as", "hunter2secret")
    assert town.values("hunter2secret") == [1]
    home.erase(merge.proposal)
    assert (held(home), files_holding(home.home, "hunter2secret")) == ([("pg", "port", 1)], [])


PAIRS = st.lists(st.tuples(*[st.sampled_from("abcdefg")] * 2).filter(lambda p: p[0] != p[1]))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(apart=PAIRS, same=PAIRS)
def test_every_merge_is_made_unless_it_would_join_a_distinct_pair(apart, same):
    merger = Merger()
    merger.keep_apart(apart[:3])
    merger.merge(same)
    names = dict(zip("abcdefg", "abcdefg", strict=True))
    for first, second in same:
        tried = {k: names[second] if v == names[first] else v for k, v in names.items()}
        names = names if any(tried[a] == tried[b] for a, b in apart[:3]) else tried
    assert merger.names() == {k: v for k, v in names.items() if k != v}


def test_a_claim_replaces_its_authors_value_under_the_operators_other_name(town, home, save):
    town.tell(home, "pg", "port", 1)
    home.ontology_same_as("pg", "postgres")
    assert town.tell(home, "postgres", "port", 2).replaced == [1]
    rows = save("rows.csv", "subject,predicate,value\npg,port,a\npostgres,port,b\n")
    assert (home.import_file(rows).replaced, home.import_file(rows).replaced) == (1, 0)
    assert town.values() == ["contested"]


def test_a_peers_merge_cannot_make_this_node_withdraw_a_claim(town, home):
    home.ontology_claims(on=True)
    town.tell(home, "pg", "port", 1)
    town.tell(town.peer("lab"), "pg", "same_as", "redis")
    assert town.tell(home, "redis", "port", 2).replaced == []


def test_a_claim_under_an_alias_starts_when_its_time_comes(town, home):
    home.ontology_same_as("pg", "postgres")
    town.tell(home, "pg", "port", 1, valid_from=town.now() + timedelta(hours=1))
    assert town.values() == []
    town.later(3600)
    assert town.values("postgres") == [1]


def test_a_claim_under_an_alias_waits_for_voices_and_then_stops_waiting(town, home):
    home.ontology_same_as("pg", "postgres")
    home.policy_rule("two", predicate="port", voices=2)
    town.tell(home, "pg", "port", 1)
    assert home.why("postgres", "port").proposals[0].rule == "quorum"
    town.tell(home, "other", "kind", "thing")
    town.tell(town.peer("lab"), "pg", "port", 1)
    assert (town.values("postgres"), town.waiting()) == ([1], [])


def test_a_claimed_merge_ends_with_its_time(town, home):
    home.ontology_claims(on=True)
    town.tell(home, "pg", "port", 1)
    town.tell(home, "pg", "same_as", "postgres", ttl=timedelta(hours=1))
    during = town.later(60)
    assert town.values("postgres", predicate="port") == [1]
    town.later(3600)
    assert town.values("postgres", predicate="port") == []
    assert town.values("postgres", predicate="port", known_at=during) == [1]


def test_team_records_are_neither_merged_nor_recalled(town, home):
    home.claim("pg", "sayso.example", "record")
    home.claim("api", "uses", "pg")
    assert [each.value for each in home.recall("api").beliefs] == ["pg"]
    home.ontology_same_as("pg", "postgres")
    assert town.values("postgres") == []


def test_a_revocation_undoes_a_merge_that_the_stolen_key_claimed(town, home, tmp_path):
    home.ontology_claims(on=True)
    lab = town.peer("lab")
    lab.key_export_root(tmp_path / "root")
    town.tell(home, "pg", "port", 1)
    merge = town.tell(lab, "pg", "same_as", "junk")
    assert held(home)[0] == ("junk", "port", 1)
    home.key_revoke(root=tmp_path / "root", cut=merge.observation)
    assert held(home) == [("pg", "port", 1)]
