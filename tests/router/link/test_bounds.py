"""Every way in pays for its bytes, and what is kept about links is bounded and cheap to read."""

import pytest

from sayso_router import link_host, quotas
from sayso_router.errors import LinkFailure
from sayso_router.store import links as link_store
from sayso_router.store.links import Areas
from sayso_router.wire.control import Card
from sayso_router.wire.emission import Heading
from sayso_router.wire.frames import frame
from tests.router.link.drive import Script, ack, emit, paired, redialled, send
from tests.router.link.test_receiving import codes, set_quotas
from tests.router.test_quotas import NOTE, allowed
from tools.loopback import EVERYTHING

DAY = 86_400_000


def large_card(node, counter):
    """About 59 KiB."""
    neighbours = tuple(number.to_bytes(32) for number in range(900))
    card = Card(counter, node.name, bytes(32), False, neighbours, ())
    return node.router.emit(Heading("card", "sayso", area="sayso.net"), card.content())


def outcomes(script, emissions):
    answers = (script.say(send(at, [each]))[0] for at, each in enumerate(emissions, 1))
    return [code for answer in answers for code in codes(answer)]


def test_cards_pay_their_author_for_each_kibibyte(alice, bob, make_node):
    script, other = Script.caught_up(alice, bob), make_node("other")
    cards = [large_card(other, counter) for counter in range(2, 22)]
    assert outcomes(script, cards).count("stored") == 1000 // quotas.units(cards[0].item.size) < 20


def test_minted_cards_pay_their_link_for_each_kibibyte(alice, bob, make_node, monkeypatch):
    monkeypatch.setattr(quotas, "_NETWORK_PER_LINK_HOUR", 130)
    script = Script.caught_up(alice, bob)
    cards = [large_card(make_node(f"n{number}"), 2) for number in range(3)]
    assert outcomes(script, cards) == ["stored", "stored", "over-quota"]


def test_a_body_that_comes_late_pays_too(alice, bob):
    set_quotas(alice, author_per_hour=20)
    script, both = Script.caught_up(alice, bob), emit(bob, 2, size=15_000)
    bare = [each._replace(body=None) for each in both]
    assert outcomes(script, [*bare, *both]) == ["stored"] * 3 + ["over-quota"]


@pytest.mark.parametrize("lane", ["send", "carry"])
def test_new_authors_share_a_quota_and_known_ones_carry_on(
    alice, bob, make_node, clock, monkeypatch, lane
):
    monkeypatch.setattr(quotas, "_NEW_AUTHORS_PER_LINK", 2, raising=False)
    set_quotas(alice, author_per_hour=10)
    assert outcomes(Script.caught_up(alice, bob), emit(bob)) == ["stored"]
    clock.now += 2 * DAY
    script = Script.caught_up(alice, bob)
    authors = [*(make_node(f"n{number}") for number in range(3)), bob]
    if lane == "send":
        found = outcomes(script, [emit(each, size=9000)[0] for each in authors])
    else:
        heading = Heading("org.example.note", "scout", to=alice.id, expires=clock.now + DAY)
        rows = [[*each.router.emit(heading, {"text": "x" * 9000}).item, 0, 0] for each in authors]
        found = codes(script.say(frame("carry", number=1, parcels=rows))[0])
    assert found == ["stored", "stored", "over-quota", "stored"]


def test_buckets_are_bounded_and_the_fullest_are_kept(monkeypatch):
    monkeypatch.setattr(quotas, "_MOST_BUCKETS", 100)
    limiter = quotas.RateLimiter()
    allowed(limiter, [NOTE] * 60)
    for number in range(900):
        assert allowed(limiter, [NOTE._replace(node=number.to_bytes(32))])
    assert len(limiter._buckets) <= 100
    assert allowed(limiter, [NOTE]) == 0


def test_what_a_peer_has_put_off_is_bounded_and_goes_with_its_link(alice, bob, monkeypatch):
    monkeypatch.setattr(link_host, "_MAX_POSTPONED", 5)
    set_quotas(bob, author_per_hour=1)
    emit(alice, 20)
    paired(bob, alice).settle()
    db = alice.router.db
    assert db.value("SELECT count(*) FROM postponed") == 5
    with db.writing():
        alice.router.links.remove(bob.id)
    assert not db.has_rows("postponed")


def test_a_peer_that_no_longer_asks_for_what_it_put_off_is_not_behind(alice, bob):
    script, router = Script.caught_up(alice, bob), alice.router
    emit(alice)
    [sent] = script.say()
    script.say(ack(sent) | {"results": [["refused", "over-quota", ""]]}, frame("ping", token=1))
    assert router.backlog(router.links.get(bob.id)) == 1
    later = Script.after_handshake(alice, bob)
    later.say(frame("subscribe", areas=["*"], cursor=sent["cursor"]))
    later.say(frame("ping", token=1))
    assert router.backlog(router.links.get(bob.id)) == 0


def test_only_the_latest_expired_tickets_are_kept(alice, bob, clock, monkeypatch):
    monkeypatch.setattr(link_store, "_EXPIRED_TICKETS_KEPT", 2)
    links, tickets, found = alice.router.links, [], []
    for _ in range(4):
        clock.now += DAY
        tickets.append(alice.invite())
    with alice.router.db.writing():
        links.forget_old_tickets(clock.now)
        for each in tickets:
            try:
                found.append(links.redeem(each.secret, bob.id, clock.now))
            except LinkFailure as failure:
                found.append(failure.code)
    assert found == ["bad-ticket", "ticket-expired", "ticket-expired", None]


def test_only_the_latest_former_links_are_remembered(alice, monkeypatch):
    monkeypatch.setattr(link_store, "_FORMER_POSITIONS_KEPT", 2)
    links = alice.router.links
    with alice.router.db.writing():
        for position in range(1, 7):
            peer = position.to_bytes(32)
            links.put(peer, EVERYTHING, 0)
            links.note_acknowledged(peer, EVERYTHING.read, position)
            if position > 1:
                links.remove(peer)
    assert sorted(position for *_, position in links.acknowledged_positions()) == [1, 5, 6]


@pytest.mark.parametrize("is_up_to_date", [False, True])
def test_counting_a_backlog_does_not_read_the_journal(alice, bob, is_up_to_date):
    router = alice.router
    paired(bob, alice, inviter_areas=Areas(("ops",), ())).settle()

    def count_and_cost():
        steps = []
        with router.db.reading():
            router.db._thread.connection.set_progress_handler(lambda: steps.append(1), 10)
            return router.backlog(router.links.get(bob.id)), len(steps)

    costs = []
    for number, others in enumerate((100, 1000), 1):
        emit(alice, others, area="dev")
        emit(alice, 3)
        if is_up_to_date:
            redialled(bob, alice).settle()
        count, cost = count_and_cost()
        assert count == (0 if is_up_to_date else 3 * number)
        costs.append(cost)
    assert costs[1] < 2 * costs[0]
