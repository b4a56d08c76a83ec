"""A line of 6 kB a second, on a simulated clock. Either end's care is enough by itself."""

import pytest

from sayso_router.link import connection, sender
from sayso_router.wire.emission import Heading
from sayso_router.wire.frames import frame
from tests.router.link.drive import Script, ack, emit, holds, ids, paired

RATE = 6000


def crawl(pair, clock, seconds):
    """Stops early if an end fails."""
    ends = (pair.dialler, pair.listener)
    towards = [bytearray(), bytearray()]
    for _ in range(seconds):
        clock.now += 1000
        for end, incoming, outgoing in zip(ends, towards, towards[::-1], strict=True):
            outgoing += end.step(bytes(incoming[:RATE]), clock.now)
            del incoming[:RATE]
            if end.failure:
                return


@pytest.fixture
def pair(alice, bob):
    pair = paired(bob, alice)
    pair.settle()
    return pair


def test_a_receiver_keeps_a_sender_of_large_frames_from_giving_up(
    alice, bob, pair, clock, monkeypatch
):
    monkeypatch.setattr(sender, "_LEAST_ITEM_BYTES", 900_000, raising=False)
    pair.listener.sender._item_bytes = 900_000
    news = emit(alice, 100, size=8000)
    crawl(pair, clock, 160)
    assert all(holds(bob, news))


@pytest.mark.parametrize("what", ["emissions", "mail"])
def test_a_sender_gets_through_to_a_receiver_that_never_pings(
    alice, bob, pair, clock, monkeypatch, what
):
    monkeypatch.setattr(connection, "_PING_MS", 10**9)
    alice.post.online[bob.id] = bob.post.online[alice.id] = 1
    heading = Heading("mail", "scout", to=bob.id, expires=clock.now + 3_600_000)
    if what == "mail":
        news = [alice.post.send(heading, "x" * 8000) for _ in range(100)]
    else:
        news = emit(alice, 100, size=8000)
    crawl(pair, clock, 200)
    assert all(holds(bob, news))


def test_a_line_that_breaks_after_half_a_minute_has_made_progress(alice, bob, pair, clock):
    news = emit(alice, 100, size=8000)
    crawl(pair, clock, 30)
    assert 10 < sum(holds(bob, news)) < 30


def test_frames_grow_while_they_are_acknowledged_quickly(alice, bob, clock):
    large = emit(alice, 40, size=64_000)
    script = Script.after_handshake(alice, bob)
    script.say(frame("subscribe", areas=["*"]))
    said = script.say(frame("want", offer=1, ids=ids(large)))
    for each in said[:8]:
        said += script.say(ack(each))
    sizes = [len(each["items"]) for each in said]
    assert sizes[:8] == [1] * 8
    assert set(sizes[8:]) <= {3, 4} and len(sizes) == 16


def test_frames_shrink_again_when_the_line_slows(alice, bob, clock):
    script = Script.caught_up(alice, bob)
    for pause, sizes in (0, [1, 1, 1]), (20_000, [3]), (0, [1, 1, 1]):
        emit(alice, 3, size=64_000)
        said = script.say()
        assert [len(each["items"]) for each in said] == sizes
        clock.now += pause
        script.say(*map(ack, said))
