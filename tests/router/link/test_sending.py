"""Offers, pushes, windows, cursors and the sync barrier."""

import pytest

from sayso_router.store.links import Areas
from sayso_router.wire import frames
from sayso_router.wire.emission import SKEW_MS, Heading, Item
from sayso_router.wire.frames import frame
from tests.router.link.drive import (
    Script,
    ack,
    by_dialler,
    by_listener,
    emit,
    holds,
    ids,
    of_type,
    paired,
    redialled,
    types,
)

SUBSCRIBE = frame("subscribe", areas=["*"])
UNKNOWN = bytes(32)


def sent_ids(said):
    return [Item(*row).id for each in of_type(said, "send") for row in each["items"]]


def offered_ids(said):
    return [one for each in of_type(said, "offer") for one in each["ids"]]


def test_a_backlog_of_several_offers_crosses_in_both_directions(alice, bob):
    hers, his = emit(alice, 1100), emit(bob, 30)
    pair = paired(bob, alice)
    said = by_listener(pair.settle())
    assert len(of_type(said, "offer")) == 2
    assert sent_ids(said)[:1100] == ids(hers)
    assert all(holds(bob, hers) + holds(alice, his))
    assert sum(len(each["results"]) for each in of_type(by_dialler(pair.transcript), "ack")) == 1101


def test_a_little_news_is_pushed_and_a_lot_is_offered(alice, bob):
    script = Script.caught_up(alice, bob)
    few = emit(alice, 3)
    [push] = script.say()
    assert (sent_ids([push]), "cursor" in push) == (ids(few), True)
    many = emit(alice, 65)
    assert script.say() == [frame("offer", number=2, ids=ids(many))]


def test_a_push_never_overtakes_an_open_offer(alice, bob):
    script = Script.after_handshake(alice, bob)
    assert types(script.say(SUBSCRIBE)) == ["offer"]
    news = emit(alice)
    assert script.say() == [frame("offer", number=2, ids=ids(news))]


def test_news_floods_through_a_middle_node_and_is_not_echoed(alice, bob, make_node):
    carol = make_node("carol")
    left, right = paired(alice, bob), paired(carol, bob)
    for pair in (left, right, left):
        pair.settle()
    news = emit(alice)
    assert types(by_listener(left.settle())) == ["ack"]
    assert sent_ids(by_listener(right.settle())) == ids(news)


def test_only_what_is_both_readable_and_subscribed_is_offered(alice, bob):
    areas = ("ops.db", "ops.web", "hr", "local.notes")
    [due], *others = (emit(alice, area=area) for area in areas)
    script = Script.after_handshake(alice, bob, Areas(("ops.*", "local.*"), ()))
    offered = offered_ids(script.say(frame("subscribe", areas=["*.db", "hr", "local.*"])))
    assert due.id in offered
    assert not {each.id for [each] in others} & set(offered)


def test_all_that_a_peer_may_not_have_is_gone_alike(alice, bob, clock):
    script = Script.caught_up(alice, bob, Areas(("ops", "local"), ()))
    addressed = Heading("org.example.note", "scout", to=bob.id, expires=2**50)
    barred = [
        *emit(alice, area="hr"),
        *emit(alice, area="local"),
        *emit(alice, expires=clock.now - SKEW_MS + 5),
        alice.router.emit(addressed, {}),
    ]
    clock.now += 6
    wanted = [UNKNOWN, *ids(barred)]
    assert script.say(frame("want", ids=wanted)) == [frame("send", number=2, items=[], gone=wanted)]


def test_no_more_than_eight_offers_are_open(alice, bob):
    script = Script.after_handshake(alice, bob)
    said = script.say(SUBSCRIBE)
    for _ in range(9):
        last = emit(alice)
        said += script.say()
    assert [each["number"] for each in said] == [1, 2, 3, 4, 5, 6, 7, 8]
    [sent, *said] = script.say(frame("want", offer=1, ids=[]))
    assert offered_ids(said + script.say(ack(sent)))[-1:] == ids(last)


def test_no_more_than_eight_sends_are_unacknowledged(alice, bob):
    script = Script.caught_up(alice, bob)
    said = script.say(*[frame("want", ids=[UNKNOWN])] * 10)
    assert [each["number"] for each in said] == [2, 3, 4, 5, 6, 7, 8, 9]
    assert script.say(frame("ping", token=1)) == [frame("pong", token=1)]
    assert [each["number"] for each in script.say(ack(said[0]))] == [10]


def test_large_items_span_frames_and_only_the_last_has_the_cursor(alice, bob):
    large = emit(alice, 40, size=65_000)
    script = Script.after_handshake(alice, bob)
    script.say(SUBSCRIBE)
    said = script.say(frame("want", offer=1, ids=ids(large)))
    for each in said:  # The list grows until all is sent.
        said += script.say(ack(each))
    assert sent_ids(said) == ids(large)
    assert ["cursor" in each for each in said] == [False] * (len(said) - 1) + [True]
    assert max(len(frames.write(each)) for each in said) <= 4 + frames.MAX_BYTES


def test_items_wait_for_room_but_answers_do_not(alice, bob):
    script, news = Script.caught_up(alice, bob), emit(alice)
    assert types(script.say(frame("ping", token=1), room=0)) == ["pong"]
    assert script.connection.sender.has_more
    assert sent_ids(script.say()) == ids(news)


@pytest.mark.parametrize(
    ("wrong", "code"),
    [
        (frame("want", offer=1, ids=[]), "unexpected-frame"),
        (frame("ack", number=3, results=[["stored"]]), "unexpected-frame"),
        (frame("ack", number=2, results=[]), "bad-frame"),
    ],
)
def test_a_wrong_answer_fails(alice, bob, wrong, code):
    script = Script.caught_up(alice, bob)
    emit(alice)
    assert [each["number"] for each in script.say()] == [2]
    assert script.failure(wrong) == code


def test_a_sender_carries_on_past_a_refusal(alice, bob):
    script = Script.caught_up(alice, bob)
    emit(alice)
    script.say()
    news = emit(alice)
    refused = frame("ack", number=2, results=[["refused", "org.example.no", ""]])
    assert sent_ids(script.say(refused)) == ids(news)


@pytest.mark.parametrize("asking", [frame("want", ids=[UNKNOWN]), frame("sync", token=1)])
def test_sixty_four_requests_may_wait_but_not_a_flood(alice, bob, asking):
    script = Script.after_handshake(alice, bob)
    assert "error" not in types(script.say(SUBSCRIBE, *[asking] * 64))
    assert script.failure(*[asking] * 64) == "flooding"


def test_a_new_connection_resumes_at_the_cursor(alice, bob):
    old = emit(alice, 3)
    first = paired(bob, alice)
    first.settle()
    first.dialler.request_sync()
    first.settle()
    new = emit(alice)
    transcript = redialled(bob, alice).settle()
    assert offered_ids(by_listener(transcript)) == ids(new)
    assert not set(ids(old)) & set(offered_ids(by_dialler(transcript)))


@pytest.mark.parametrize(
    "change",
    [
        lambda cursor: {"areas": ["ops", "dev"]},
        lambda cursor: {"cursor": b"?"},
        lambda cursor: {"cursor": b"\xff" * len(cursor)},
        lambda cursor: {"cursor": cursor[:10] + bytes([cursor[10] ^ 1]) + cursor[11:]},
    ],
    ids=["wider areas", "foreign cursor", "far-off position", "another journal"],
)
def test_a_cursor_that_does_not_fit_starts_from_the_beginning(alice, bob, change):
    [old], subscribe = emit(alice), frame("subscribe", areas=["ops"])
    script = Script.after_handshake(alice, bob)
    script.say(subscribe)
    [sent] = script.say(frame("want", offer=1, ids=[]))
    resume = subscribe | {"cursor": sent["cursor"]}
    assert Script.after_handshake(alice, bob).say(resume) == []
    said = Script.after_handshake(alice, bob).say(resume | change(sent["cursor"]))
    assert old.id in offered_ids(said)


def test_synced_waits_for_the_want_and_then_for_the_ack(alice, bob):
    news = emit(alice)
    script = Script.after_handshake(alice, bob)
    assert types(script.say(SUBSCRIBE, frame("sync", token=5))) == ["offer"]
    [sent] = script.say(frame("want", offer=1, ids=ids(news)))
    assert script.say(ack(sent)) == [frame("synced", token=5)]


def test_later_news_does_not_hold_synced_up(alice, bob):
    script = Script.caught_up(alice, bob)
    emit(alice)
    [before] = script.say(frame("sync", token=5))
    emit(alice)
    assert types(script.say()) == ["send"]
    assert script.say(ack(before)) == [frame("synced", token=5)]


def test_synced_comes_even_if_the_end_of_the_journal_is_forgotten_meanwhile(alice, bob, clock):
    script = Script.after_handshake(alice, bob)
    said = script.say(SUBSCRIBE)
    for _ in range(8):
        last = emit(alice, expires=clock.now)
        said += script.say()
    assert script.say(frame("sync", token=5)) == []
    with alice.router.db.writing():
        alice.router.journal.prune(ids(last))
    sends = script.say(*(frame("want", offer=each["number"], ids=[]) for each in said))
    assert script.say(*map(ack, sends)) == [frame("synced", token=5)]


def test_an_end_is_synced_only_on_its_latest_token_and_with_nothing_outstanding(alice, bob):
    script = Script.caught_up(alice, bob)
    script.connection.request_sync()
    script.connection.request_sync()
    emit(alice)
    early, late, push = script.say()
    script.say(frame("synced", token=early["token"]), ack(push))
    assert not script.connection.synced
    emit(alice)
    [push] = script.say(frame("synced", token=late["token"]))
    assert not script.connection.synced
    script.say(ack(push))
    assert script.connection.synced


def test_mail_and_its_receipt_travel_in_carry_frames(alice, bob, clock):
    pair = paired(bob, alice)
    pair.settle()
    alice.post.online[bob.id] = bob.post.online[alice.id] = 1
    alice.post.send(Heading("mail", "scout", to=bob.id, expires=clock.now + 60_000), "hello")
    transcript = pair.settle()
    assert types(by_listener(transcript)) == ["carry", "ack"]
    assert types(by_dialler(transcript)) == ["ack", "carry"]
    assert [each.text for each in bob.router.mailboxes.inbox("anyone")] == ["hello"]
    assert "carry" not in types(each.frame for each in pair.wait(20_000))


def test_unanswered_mail_is_retried_and_holds_synced_until_it_is_acknowledged(alice, bob, clock):
    paired(bob, alice).settle()
    script = Script.caught_up(alice, bob)
    alice.post.online[bob.id] = 1
    alice.post.send(Heading("mail", "scout", to=bob.id, expires=clock.now + 60_000), "hello")
    [carry] = of_type(said := script.say(frame("sync", token=1)), "carry")
    assert "synced" not in types(said)
    assert types(script.say(*map(ack, said))) == ["synced"]
    assert script.connection.deadline <= clock.now + 10_000
    clock.now = script.connection.deadline
    [retry] = script.say()
    assert (carry["parcels"][0][2:], retry["parcels"][0][2:]) == ([0, 0], [0, 1])


def test_a_retry_that_falls_due_during_a_step_is_not_missed(alice, bob, clock, monkeypatch):
    paired(bob, alice).settle()
    script = Script.caught_up(alice, bob)
    alice.post.online[bob.id] = 1
    alice.post.send(Heading("mail", "scout", to=bob.id, expires=clock.now + 60_000), "hello")
    script.say(*map(ack, script.say()))
    due, ready = script.connection.deadline, alice.post.ready

    def slowly(*arguments):
        parcels, clock.now = ready(*arguments), due
        return parcels

    monkeypatch.setattr(alice.post, "ready", slowly)
    assert script.connection.step(b"", due - 1) == b""
    assert script.connection.deadline == due
