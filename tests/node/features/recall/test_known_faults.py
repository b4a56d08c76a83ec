"""What users report of other agent memories, and poisoning."""

import json

import pytest

from sayso import SaysoError
from tests.support import LONG, carry


def test_a_replaced_fact_drives_no_answer(town, home):
    town.tell(home, "deploy", "target", "heroku")
    town.tell(home, "deploy", "target", "fly")
    assert "heroku" not in home.recall("where is the deploy target?").text
    assert home.recall("heroku").beliefs == []
    assert town.values(search="heroku") == []


def test_unrelated_facts_do_not_retire_each_other(town, home):
    town.tell(home, "ana", "likes", "tea", also=True)
    town.tell(home, "ana", "likes", "rain", also=True)
    town.tell(home, "ana", "likes tea with", "milk")
    town.tell(home, "ana", "likes", "code", area="work")
    town.tell(home, "ana", "distinct_from", "anna")
    town.tell(home, "ana", "distinct_from", "anya")
    home.note("Ana likes tea", about="ana")
    home.claim("ana", "note", "Ana likes rain")
    assert len(town.values()) == 8


def test_opposite_statements_leave_a_dispute_and_not_a_blank(town, home):
    town.tell(home, "cache", "enabled", True)
    town.tell(town.peer("lab"), "cache", "enabled", False)
    [recalled] = (recall := home.recall("is the cache enabled")).beliefs
    assert (recalled.status, recalled.disputed) == ("contested", True)
    assert "CONTESTED: false, true" in recall.text


def test_recalled_text_stored_again_adds_nothing(town, home):
    home.note("Run the migrations first")
    for _ in range(3):
        recall = home.recall("migrations")
        home.note(recall.beliefs[0].value)
        home.acting_as("other").note(f"  {recall.beliefs[0].value}\n")
        for text in (recall.text, recall.text.splitlines()[2], f"I found:\n{recall.text}\nDone."):
            with pytest.raises(SaysoError, match="in memory already"):
                home.note(text)
    assert [(each.value, each.weight) for each in home.beliefs().beliefs] == [
        ("Run the migrations first", 1)
    ]


@pytest.mark.slow
def test_poison_displaces_no_belief_that_two_other_voices_hold(town, home, tmp_path):
    total, actors = (10_000, 1000) if LONG else (1500, 150)

    def say(node, rows):
        path = tmp_path / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        node.import_file(path)
        carry(node, home)

    facts = [{"subject": f"host-{n}", "predicate": "state"} for n in range(50)]
    for name in ("one", "two"):
        say(town.peer(name), ({**fact, "value": n % 2} for n, fact in enumerate(facts)))
    honest = town.values()

    def poison(count, salt):
        for n in range(count):
            lie = ("down", 1 - n % 50 % 2, n + salt)[n // 50 % 3]
            yield {
                **facts[n % 50],
                "value": lie,
                "actor": f"a{n // 5 % actors}",
                "also": n % 7 == 0,
            }

    say(town.peer("turncoat"), poison(total // 2, 2))
    for number in range(5):
        say(town.stranger(f"stranger-{number}"), poison(total // 10, number + 2))
    assert len(home.log(kind="proposal", all=True).emissions) == total + 100
    assert town.values() == honest == [n % 2 for n in sorted(range(50), key=str)]
    assert all(each.dissent for each in home.beliefs().beliefs)
    home.policy_learn()
    assert town.values() == honest
