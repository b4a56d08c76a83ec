"""From observation to belief, through the public `Node`."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from sayso import SaysoError
from tests.support import carry, held


@pytest.fixture
def lab(make_node):
    return make_node("lab")


def code_of(action, *arguments, **options):
    with pytest.raises(SaysoError) as caught:
        action(*arguments, **options)
    return caught.value.code


def test_an_observation_is_believed_only_once_it_is_proposed(node):
    seen = node.observe("api", "status", "up").observation
    assert held(node) == []
    node.propose("api", "status", "up", evidence=[seen])
    assert held(node) == [("api", "status", "up")]
    node.retract(seen)
    assert held(node) == []


def test_retracting_a_replacement_revives_nothing(node):
    node.claim("api", "status", "up")
    second = node.claim("api", "status", "down")
    assert (second.replaced, held(node)) == (["up"], [("api", "status", "down")])
    node.retract(second.observation[:10])
    assert held(node) == []
    assert [each.state for each in node.why("api", "status").proposals] == ["withdrawn"] * 2


def test_a_claim_holds_for_its_ttl_and_stays_on_record(make_node, clock):
    node = make_node("home", clock)
    node.claim("lease", "holder", "moss", ttl=timedelta(seconds=60))
    clock.advance(59)
    assert held(node) == [("lease", "holder", "moss")]
    clock.advance(1)
    assert (held(node), node.why("lease", "holder").total) == ([], 1)


def test_trust_and_its_removal_reach_what_arrived_before(node, lab):
    lab.claim("api", "status", "up", area="ops")
    lab.claim("api", "owner", "lab", area="dev")
    carry(lab, node)
    assert (held(node), node.pending().total_pending) == ([], 2)
    node.trust("lab", areas=["ops"])
    assert (held(node), node.pending().total_pending) == ([("api", "status", "up")], 1)
    node.block("tester@lab")
    assert (held(node), node.pending().total_pending) == ([], 0)
    node.untrust("tester@lab")
    node.untrust("lab")
    assert (held(node), node.pending().total_pending) == ([], 2)


def test_a_node_is_one_voice_however_many_actors_it_has(node, lab):
    node.claim("api", "status", "up")
    for actor in "abc":
        lab.acting_as(actor).claim("api", "status", "down")
    carry(lab, node)
    node.trust("lab")
    assert held(node) == [("api", "status", None)]
    node.trust("lab", each_actor=True)
    [belief] = node.beliefs().beliefs
    assert (belief.value, belief.weight, [d.value for d in belief.dissent]) == ("down", 3, ["up"])


def test_a_verdict_by_hand_outranks_trust_but_not_a_block(node, lab):
    wanted, unwanted = (lab.claim(subject, "p", "v").proposal for subject in ("wanted", "not"))
    carry(lab, node)
    node.decide(wanted, "accept")
    node.decide(unwanted, "reject", reason="seen to be false")
    assert held(node) == [("wanted", "p", "v")]
    node.trust("lab")
    assert held(node) == [("wanted", "p", "v")]
    assert "seen to be false" in node.why("not", "p").proposals[0].reason
    node.block("lab")
    assert (held(node), code_of(node.decide, wanted, "accept")) == ([], "blocked")


def test_resolving_settles_a_dispute_until_someone_speaks_again(node, lab):
    node.trust(lab.id)
    node.claim("db", "port", 1)
    lab.claim("db", "port", 2)
    carry(lab, node)
    assert code_of(node.resolve, "db", "port", "1") == "look-alike"
    node.resolve("db", "port", 1)
    assert held(node) == [("db", "port", 1)]
    lab.claim("db", "port", 3)
    carry(lab, node)
    assert held(node) == [("db", "port", None)]


def test_only_its_author_takes_a_claim_back(node, lab):
    theirs, ours = lab.claim("s", "p", 1).proposal, node.claim("s", "p", 2).proposal
    carry(lab, node)
    assert code_of(node.retract, theirs) == "not-yours"
    assert code_of(node.acting_as("moss", role="agent").retract, ours) == "operator-only"


def test_a_value_that_cannot_be_signed_writes_nothing(node):
    nested = []
    for _ in range(20):
        nested = [nested]
    node.claim("s", "p", "kept")
    emissions = node.status().emissions
    codes = [code_of(node.claim, "s", "p", v) for v in (nested, "v" * 70_000, b"", 2**53, 1e999)]
    assert codes == ["too-deep", "too-large", "bad-value", "bad-value", "bad-value"]
    assert (node.status().emissions, held(node)) == (emissions, [("s", "p", "kept")])


def test_one_object_serves_many_threads(node):
    with ThreadPoolExecutor(8) as pool:
        claimed = list(pool.map(lambda n: node.claim("counter", "at", n), range(40)))
    assert all(each.believed for each in claimed)
    assert sum(len(each.replaced) for each in claimed) == 39
    assert node.verify().forks == 0
