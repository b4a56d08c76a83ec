"""Random histories among three authors, which readers hear in random orders (FOLD-8)."""

import random
from datetime import timedelta

import pytest

from tests.support import LONG, carry, items_of, packet_of

SEEDS = range(200 if LONG else 3)
VALUES = (1, "1", True, None)


def act(chance, authors, clock):
    """One author does one thing, on few enough keys that the authors collide."""
    author = chance.choice(authors)
    actor = author.acting_as(chance.choice(("ember", "moss")))
    stated = (chance.choice(("api", "db")), "state", chance.choice(VALUES))
    terms = {
        "also": chance.random() < 0.1,
        "ttl": chance.choice((None, None, None, timedelta(seconds=20), timedelta(days=1))),
    }
    area = chance.choice(("ops", "ops", "dev"))
    kind = chance.choice(("observation", "proposal"))
    known = author.log(kind=kind, all=True).emissions
    own = [each.id for each in known if each.node == author.id]
    acts = [
        (8, lambda: actor.claim(*stated, area=area, **terms)),
        (2, lambda: actor.observe(*stated, area=area, **terms)),
        (4, lambda: known and actor.propose(*stated, evidence=[chance.choice(known).id], **terms)),
        (2, lambda: own and actor.retract(chance.choice(own))),
        (1, lambda: own and actor.erase(chance.choice(own))),
        (3, lambda: carry(author, chance.choice(authors))),
        (0.5, author.key_rotate),
    ]
    weights, deeds = zip(*acts, strict=True)
    chance.choices(deeds, weights)[0]()
    clock.advance(1)


def trust_changes(chance, authors):
    """They concern different entries, so they too may come in any order."""
    first, second, third = (each.id for each in authors)
    weight, each_actor = chance.randint(1, 2), chance.random() < 0.5
    return [
        lambda node: node.trust(first, weight=weight),
        lambda node: node.trust(second, each_actor=each_actor),
        lambda node: node.trust(third, areas=["ops"]),
        lambda node: node.block(f"moss@{first}", areas=["dev"]),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_gives_one_digest_and_rebuild_gives_it_again(seed, make_node, clock, tmp_path):
    chance = random.Random(seed)
    authors = [make_node(name, clock) for name in ("a", "b", "c")]
    for _ in range(40):
        act(chance, authors, clock)
    items = [item for author in authors for item in items_of(author)]
    changes = trust_changes(chance, authors)

    plain = make_node("plain", clock)
    for change in changes:
        change(plain)
    plain.unpack(packet_of(tmp_path / "packet", items))
    expected = plain.digest()
    assert expected.believed + expected.contested > 0
    assert plain.rebuild() == expected

    for number, order in enumerate((items[::-1], chance.sample(items, len(items)))):
        reader = make_node(f"reader-{number}", clock)
        cuts = sorted(chance.sample(range(len(items)), 15))
        steps = [order[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        for change in changes:
            steps.insert(chance.randint(0, len(steps)), change)
        for step in steps:
            if callable(step):
                step(reader)
            else:
                reader.unpack(packet_of(tmp_path / "packet", step))
        assert reader.digest() == expected
        assert reader.rebuild() == expected


def test_a_rebuild_in_many_batches_misses_no_belief(node, monkeypatch):
    for number in range(10):
        node.claim(f"subject-{number}", "state", number)
    before = node.digest()
    monkeypatch.setattr("sayso.projection.updater._BATCH", 3)
    node.rebuild()
    assert node.digest() == before and len(node.beliefs().beliefs) == 10
