import json
import random

import pytest

from sayso.rules import learning
from sayso.rules.items import LocalPolicy, learned_items
from tests.support import carry, files_holding


def crowd(town, tmp_path, answer, voices, questions=150, area="general"):
    """Every voice answers every question. Returns a function that scores the node's beliefs."""
    chance = random.Random(7)
    truths = {f"q{n}": chance.choice("abc") for n in range(questions)}
    rows = [
        {
            "subject": q,
            "predicate": "is",
            "value": answer(v, t, q, chance),
            "actor": v,
            "area": area,
        }
        for q, t in truths.items()
        for v in voices
    ]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    node = town.peer(f"crowd-{area}", each_actor=True)
    node.import_file(path)
    carry(node, town.home)

    def score():
        beliefs = town.home.beliefs(area=area, predicate="is", all=True).beliefs
        return sum(str(each.value)[0] == truths[each.subject] for each in beliefs) / questions

    score.node = node
    return score


def habits(voice, truth, question, chance):
    if voice.startswith("good"):
        return truth if chance.random() < 0.9 else chance.choice("abc")
    return (
        "a" if voice.startswith("lazy") and truth == "b" else chance.choice([truth, truth, *"abc"])
    )


VOICES = ["good1", "good2", "good3", "lazy1", "lazy2", "lazy3", "noisy1"]


@pytest.mark.slow
def test_learning_beats_the_vote_explains_itself_and_can_be_undone(town, home, tmp_path):
    score = crowd(town, tmp_path, habits, VOICES)
    voted, digest = score(), home.digest()
    planned = home.policy_learn(dry_run=True)
    assert home.digest() == digest
    learned = home.policy_learn()
    assert score() > 0.95 > 0.85 > voted
    assert planned.total_changes == learned.total_changes > 0
    assert [each.voice[:4] for each in learned.voices[:3]] == ["good"] * 3
    slips = {each.voice[:5]: each.commonest_mistake for each in learned.voices}
    assert (slips["lazy1"].truth, slips["lazy1"].said) == ("b", "a")
    assert home.policy_learn().total_changes == 0
    home.policy_learn(undo=True)
    assert home.digest() == digest


@pytest.mark.slow
def test_values_that_never_recur_are_weighed_by_accuracy(town, home, tmp_path):
    def answer(voice, truth, question, chance):
        right = chance.random() < (0.95 if voice.startswith("good") else 0.35)
        return f"{truth if right else 'x'}-{question}"

    score = crowd(town, tmp_path, answer, ["good1", "good2", "good3", "poor1", "poor2", "poor3"])
    voted = score()
    home.policy_learn()
    assert score() > 0.93 > 0.8 > voted


def test_what_was_learned_is_ordinary_policy(town, home, tmp_path, save):
    crowd(town, tmp_path, habits, VOICES, 40)
    voted = home.digest()
    home.policy_learn()
    learned, text = home.digest(), home.policy_export().text
    home.policy_learn(undo=True)
    home.policy_import(save("policy.toml", text))
    assert home.digest() == learned != voted


@pytest.mark.parametrize("learned_in", ["general", "other"])
def test_learning_admits_no_stranger_and_stays_in_its_area(town, home, tmp_path, learned_in):
    crowd(town, tmp_path, habits, VOICES, 40)
    odd = town.stranger("odd")
    for each in home.beliefs(status="believed", limit=10).beliefs:
        odd.claim(each.subject, "is", each.value)
    town.tell(odd, "new", "is", "a")
    learned = home.policy_learn(area=learned_in)
    assert (town.values("new"), learned.pending) == ([], 11)
    assert len(learned.voices) == (len(VOICES) if learned_in == "general" else 0)


@pytest.mark.slow
def test_no_record_lets_one_voice_overrule_two(town, home, tmp_path):
    speaker = crowd(town, tmp_path, habits, VOICES, 60).node
    home.policy_learn()
    town.tell(speaker.acting_as("good1"), "new", "is", "a")
    town.tell(speaker.acting_as("noisy1"), "new", "is", "c")
    assert town.values("new") == ["a"]
    town.tell(speaker.acting_as("lazy1"), "new", "is", "c")
    assert town.values("new") == ["c"]


def test_a_voice_is_weighed_by_its_record_on_each_predicate():
    chance, fields = random.Random(7), {"ana": "port", "ben": "port", "cy": "owner", "di": "owner"}
    questions = []
    for n in range(200):
        predicate, votes = ("port", "owner")[n % 2], {}
        for voice, field in fields.items():
            right = chance.random() < (0.95 if field == predicate else 0.4)
            votes.setdefault(f"{n}" if right else f"{n}{voice}", {})[voice] = 1
        questions.append(learning.comparable_votes(predicate, votes))
    items = learned_items("general", learning.learn(questions, lambda: None))
    learned = LocalPolicy({"learned": list(map(json.dumps, items))}, None).learned["general"]
    dispute = {"ana's": {"ana": 1}, "cy's": {"cy": 1}}
    scores = [learned.scores(each, dispute) for each in ("port", "owner")]
    assert [max(each, key=each.get) for each in scores] == ["ana's", "cy's"]


def test_a_voice_split_against_itself_stays_contested(town, home, tmp_path):
    speaker = crowd(town, tmp_path, habits, VOICES, 20).node
    home.policy_learn()
    for value in "ab":
        town.tell(speaker.acting_as("lazy1", session=value), "new", "is", value)
    assert town.values("new") == ["contested"]


@pytest.mark.slow
def test_what_was_learned_keeps_no_erased_value(town, home, save):
    home.trust("self", each_actor=True)
    said = [
        home.acting_as(actor).claim(f"host{n}", predicate, ("hunter2secret", "none")[n % 2])
        for n in range(6)
        for predicate in ("login", "alias")
        for actor in ("ana", "ben")
    ]
    home.policy_learn()
    text = home.policy_export().text
    assert "table" in text
    assert home.policy_import(save("policy.toml", text)).set == []
    for each in said:
        home.erase(each.proposal)
    assert files_holding(home.home, "hunter2secret") == []
