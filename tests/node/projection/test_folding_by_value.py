"""Folding one value of a large key at a time gives what folding all of it does."""

import random
from datetime import timedelta

import pytest

from sayso.projection import folding
from tests.support import LONG


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100 if LONG else 4))
def test_random_histories(town, home, monkeypatch, seed):
    monkeypatch.setattr(folding, "_BY_VALUE_FROM", 2)
    chance, speakers, said = random.Random(seed), [home, town.peer("lab"), town.stranger("odd")], []
    changes = [
        lambda: home.ontology_same_as("api", "API"),
        lambda: home.ontology_predicate("tag", stale_after=timedelta(seconds=15)),
        lambda: home.ontology_predicate("tag", latest=chance.random() < 0.5),
        lambda: home.policy_rule("two", predicate="tag", voices=2),
        lambda: home.trust("odd", weight=chance.randint(1, 3)),
        lambda: home.block("odd"),
        lambda: town.later(20),
    ]
    for step in range(60):
        roll, speaker = chance.random(), chance.choice(speakers)
        if roll < 0.1:
            chance.choice(changes)()
        elif roll < 0.3 and said:
            speaker, id = said.pop(chance.randrange(len(said)))
            (speaker.erase if roll < 0.12 else speaker.retract)(id)
            town.hear(speaker)
        else:
            terms = {"also": roll < 0.95, "ttl": chance.choice([None, None, timedelta(seconds=9)])}
            statement = chance.choice(["api", "API"]), "tag", chance.randrange(8)
            said.append((speaker, town.tell(speaker, *statement, **terms).proposal))
        if step % 15 == 14:
            before = home.beliefs(all=True), home.pending(all=True)
            home.rebuild()
            assert (home.beliefs(all=True), home.pending(all=True)) == before
