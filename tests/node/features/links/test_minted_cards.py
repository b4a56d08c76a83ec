"""New nodes cost nothing to make, so their cards must cost this one next to nothing."""

import random

import pytest

from sayso_router.store.links import Areas
from sayso_router.wire import bodies, emission, keys, names
from sayso_router.wire.control import Card
from sayso_router.wire.emission import Heading, Slot
from tests.support import carry, packet_of, router_of

EVERYTHING = Areas(("*",), ("*",))


def root_of(number):
    return keys.KeyPair(random.Random(number).randbytes(32))


def card_of(number, neighbours=(), counter=1):
    """Its neighbours are these, and made-up ones up to 900."""
    chance, root = random.Random(f"{number} {counter}"), root_of(number)
    listed = [*neighbours, *(chance.randbytes(32) for _ in range(900 - len(neighbours)))]
    card = Card(counter, "minted", bytes(32), True, tuple(sorted(listed)))
    heading = Heading("card", "sayso", area=names.NETWORK_AREA)
    body = bodies.write(bytes(bodies.SALT_BYTES), card.content())
    return emission.sign(keys.grant(root, root, 1), heading, Slot(chance.randbytes(16)), 0, body)


def unpack(node, cards):
    return node.unpack(packet_of(node.home.with_suffix(".cards"), [each.item for each in cards]))


def link(node, peer):
    with router_of(node).db.writing():
        router_of(node).links.put(peer, EVERYTHING, router_of(node).now())


@pytest.fixture
def node(make_node, clock):
    return make_node("home", clock)


def test_cards_that_cannot_be_reached_go_before_an_honest_one(node, make_node, clock):
    carry(make_node("before", clock), node)
    assert unpack(node, map(card_of, range(100))).stored == 100
    carry(make_node("after", clock), node)
    listed = [each.name for each in node.nodes().nodes]
    assert len(listed) < 25 and {"before", "after"} < {*listed}
    assert node.compact().after < 2_000_000
    assert node.verify().invalid == 0


def test_cards_stay_while_they_can_be_reached_and_go_with_the_link(node, clock):
    chain = [root_of(number).public for number in range(40)]
    link(node, chain[0])
    unpack(node, (card_of(n, chain[max(0, n - 1) : n + 2]) for n in range(40)))
    assert len(node.route(names.node_text(chain[-1])).path) == len(node.nodes().nodes) == 41
    node.nick(names.node_text(chain[1]), "chosen")
    mailed = names.node_text(chain[2])
    with router_of(node).db.writing():
        router_of(node).db.run("INSERT INTO outbox VALUES (x'00', ?, NULL, '')", (chain[2],))
    node.unlink(names.node_text(chain[0]))
    clock.advance(700)
    node.status()
    left = node.nodes().nodes
    assert len(left) < 25
    assert [each.has_card for each in left if each.name == "chosen"] == [False]
    assert [each.has_card for each in left if each.node == mailed] == [True]


def test_routing_reads_no_card_that_cannot_be_reached(node, monkeypatch):
    link(node, root_of(0).public)
    unpack(node, map(card_of, range(10)))
    read, real = [], Card.read
    monkeypatch.setattr(Card, "read", lambda body: read.append(body) or real(body))
    assert node.route(names.node_text(root_of(5).public)).path == []
    assert len({*read}) == 2  # The peer's, and the recipient's.


def test_superseded_cards_leave_nothing_that_grows(node, monkeypatch):
    monkeypatch.setattr("sayso_router.store.leftovers._RECENT_POSITIONS", 5)
    unpack(node, (card_of(0, counter=counter) for counter in range(1, 40)))
    assert node.compact().after < 500_000
    count = router_of(node).db.value
    assert count("SELECT count(*) FROM pruned") < 10 and count("SELECT count(*) FROM streams") == 2
