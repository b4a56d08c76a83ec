"""Wants, acknowledgements, and load."""

import pytest

from sayso_router import link_host
from sayso_router.store.links import Areas
from sayso_router.wire.emission import Heading
from sayso_router.wire.frames import frame
from sayso_router.wire.verify import verify_all
from tests.router.link.drive import (
    Script,
    by_listener,
    emit,
    holds,
    ids,
    of_type,
    paired,
    redialled,
    send,
    types,
)


def codes(answer):
    return [result[min(1, len(result) - 1)] for result in answer["results"]]


def set_quotas(node, **limits):
    with node.router.db.writing():
        node.router.settings.set("quotas", limits)


def test_a_want_lists_just_what_is_lacking(alice, bob):
    script = Script.caught_up(alice, bob, Areas((), ("*",)))
    held, bodiless, new = emit(bob, 3)
    script.say(send(1, [held, bodiless._replace(body=None)]))
    answer = script.say(frame("offer", number=1, ids=ids([held, bodiless, new, new])))
    assert answer == [frame("want", offer=1, ids=ids([bodiless, new]))]


def test_each_item_gets_its_own_outcome(alice, bob):
    script = Script.caught_up(alice, bob, Areas((), ("ops", "local")))
    [sound], [barred], [local] = (emit(bob, area=area) for area in ("ops", "hr", "local"))
    parcel = bob.router.emit(Heading("org.example.note", "scout", to=alice.id, expires=2**50), {})
    spoiled = sound._replace(body=b"other")
    [answer] = script.say(send(1, [spoiled, sound, sound, barred, local, parcel]))
    assert codes(answer) == [
        *("body-mismatch", "stored", "duplicate"),
        *("forbidden-area", "local-area", "wrong-lane"),
    ]
    assert holds(alice, [sound, barred, local, parcel]) == [True, False, False, False]


def test_sends_that_arrive_together_share_a_commit_and_get_an_ack_each(alice, bob, monkeypatch):
    script, news, batches = Script.caught_up(alice, bob), emit(bob, 3), []
    admit = alice.router.admit

    def counted(checked, *arguments):
        batches.append(len(checked))
        return admit(checked, *arguments)

    monkeypatch.setattr(alice.router, "admit", counted)
    answer = script.say(
        send(1, news[:2], cursor=b"one"), send(2, [], cursor=b"two"), send(3, news[1:])
    )
    assert [(each["number"], codes(each)) for each in answer] == [
        (1, ["stored", "stored"]),
        (2, []),
        (3, ["duplicate", "stored"]),
    ]
    assert (batches, alice.router.links.cursor(bob.id)) == ([4], b"two")


def test_answers_keep_the_order_of_the_frames(alice, bob):
    script, news = Script.caught_up(alice, bob), emit(bob)
    answer = script.say(
        send(1, news),
        frame("offer", number=1, ids=ids(news)),
        frame("carry", number=2, parcels=[[*news[0].item, 0, 0]]),
        send(3, news),
    )
    assert types(answer) == ["ack", "want", "ack", "ack"]
    assert (answer[1]["ids"], codes(answer[2])) == ([], ["wrong-lane"])


def test_a_bad_frame_that_is_read_ahead_fails_only_in_its_turn(alice, bob):
    script, news = Script.caught_up(alice, bob), emit(bob)
    offers = [frame("offer", number=number, ids=[]) for number in (1, 2)]
    answer = script.say(send(1, news), *offers, frame("send"))
    assert (types(answer), answer[-1]["code"]) == (["ack", "want", "want", "error"], "bad-frame")


@pytest.mark.parametrize(
    "said",
    [
        [frame("offer", number=2, ids=[])],
        [frame("offer", number=1, ids=[])] * 2,
        [send(2, [])],
        [send(1, []), frame("carry", number=1, parcels=[])],
    ],
)
def test_a_number_out_of_series_is_out_of_turn(alice, bob, said):
    assert Script.caught_up(alice, bob).failure(*said) == "unexpected-frame"


def test_a_missing_body_is_asked_for_less_and_less_often_until_it_comes(alice, bob, clock):
    script, [whole], start = Script.caught_up(alice, bob), emit(bob), clock.now
    answer, asked = script.say(send(1, [whole._replace(body=None)])), []
    for number in range(2, 6):
        assert of_type(answer, "want") == [frame("want", ids=[whole.id])]
        asked.append(clock.now - start)
        script.say(send(number, [], gone=[whole.id]))
        clock.now = script.connection.deadline
        answer = script.say()
    assert asked == [0, 1000, 3000, 7000]
    [answer] = script.say(send(6, [whole]))
    assert codes(answer) == ["stored"]
    assert script.connection.receiver.ask_at is None


def test_every_missing_body_is_asked_for_once_before_any_pause(alice, bob):
    wholes = emit(bob, 2100)
    alice.router.admit(verify_all([each.item._replace(body=None) for each in wholes]), None)
    script = Script.after_handshake(alice, bob)
    answer, asked = script.say(frame("subscribe", areas=[])), []
    for number in (1, 2, 3):
        [want] = of_type(answer, "want")
        asked += want["ids"]
        answer = script.say(send(number, [], gone=want["ids"]))
    assert (set(asked), of_type(answer, "want")) == (set(ids(wholes)), [])


def test_a_link_over_its_rate_is_slowed_and_nothing_is_refused(alice, bob):
    pair = paired(bob, alice)
    pair.settle()
    pair.wait(1000)
    set_quotas(alice, link_per_second=10)
    news = emit(bob, 30)
    assert by_listener(pair.wait(1999)) == []
    assert not any(holds(alice, news))
    [answer] = by_listener(pair.wait(1))
    assert codes(answer) == ["stored"] * 30


def test_a_link_that_is_slowed_for_minutes_does_not_time_out(alice, bob):
    pair = paired(bob, alice)
    pair.settle()
    with alice.router.db.writing():
        alice.router.links.set_rate(bob.id, 1)
    news = emit(bob, 5, size=60_000)
    assert set(types(by_listener(pair.wait(280_000)))) == {"ping"}
    pair.wait(200_000)
    assert all(holds(alice, news))
    assert (pair.dialler.failure, pair.listener.failure) == (None, None)


def test_what_was_over_quota_is_wanted_again_on_a_later_connection(alice, bob):
    set_quotas(alice, author_per_hour=60)
    news = emit(bob, 62)
    paired(bob, alice).settle()
    assert holds(alice, news) == [True] * 60 + [False] * 2
    pair = redialled(bob, alice)
    pair.wait(200_000)
    assert all(holds(alice, news))
    assert alice.router.links.count_postponed(bob.id) == 0


def test_when_too_much_is_postponed_the_cursor_is_held_back_instead(alice, bob, monkeypatch):
    monkeypatch.setattr(link_host, "_MAX_POSTPONED", 1)
    set_quotas(alice, author_per_hour=60)
    news = emit(bob, 62)
    pair = paired(bob, alice)
    pair.wait(200_000)
    assert (pair.listener.failure.code, holds(alice, news[-2:])) == ("link-changed", [True, False])
    redialled(bob, alice).settle()
    assert all(holds(alice, news))
