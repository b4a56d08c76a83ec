"""The state machine: turns, framing, failures and time."""

import pytest

from sayso_router.errors import FailedByPeer, LinkFailure, StoreError
from sayso_router.link.connection import State
from sayso_router.store.links import Areas
from sayso_router.wire import cbor, frames
from sayso_router.wire.frames import frame
from tests.router.link.drive import Script, by_listener, emit, holds, paired, send, types
from tests.router.wire.samples import FRAMES
from tools.loopback import Pair

IN_TURN = {
    State.AWAITING_HELLO: {"hello"},
    State.AWAITING_AUTH: {"auth"},
    State.AWAITING_WELCOME: {"welcome"},
    State.AWAITING_SUBSCRIBE: {"subscribe", "ping", "pong"},
    # An `ack` is in turn only while a `send` awaits it.
    State.SYNCING: {"offer", "want", "send", "carry", "sync", "synced", "ping", "pong"},
}
PLACES = [
    (role, state)
    for role in ("dialler", "listener")
    for state in State
    if (role, state) != ("listener", State.AWAITING_WELCOME)
]


def reach(role, state, dialler, listener):
    """Runs a real pair one frame at a time, until the end with this role is in this state."""
    ends = {"dialler": dialler.dial(listener.id), "listener": listener.listen()}
    scripts = {name: Script(end, dialler.clock) for name, end in ends.items()}
    queue = [("listener", each) for each in scripts["dialler"].say()]
    while ends[role].state is not state:
        to, incoming = queue.pop(0)
        other = "dialler" if to == "listener" else "listener"
        queue += [(other, each) for each in scripts[to].say(incoming)]
    return scripts[role]


@pytest.mark.parametrize(("role", "state"), PLACES)
def test_each_state_takes_just_the_frames_that_are_in_turn(alice, bob, role, state):
    paired(bob, alice).settle()
    taken = set()
    for name in FRAMES.keys() - {"error"}:
        answer = reach(role, state, bob, alice).say(FRAMES[name])
        if "unexpected-frame" not in [each.get("code") for each in answer]:
            taken.add(name)
    assert taken == IN_TURN[state]


@pytest.mark.parametrize(("role", "state"), PLACES)
def test_in_any_state_unknown_frames_are_ignored_and_an_error_is_final(alice, bob, role, state):
    paired(bob, alice).settle()
    script = reach(role, state, bob, alice)
    assert script.say(frame("org.example.news", number="any")) == []
    assert (script.connection.state, script.connection.failure) == (state, None)
    assert script.say(frame("error", code="org.example.bye", text="so long"), FRAMES["ping"]) == []
    assert isinstance(script.connection.failure, FailedByPeer)
    assert script.connection.failure.args == ("org.example.bye", "so long")
    assert script.say(FRAMES["ping"]) == []


def test_malformed_outranks_out_of_turn(alice, clock):
    assert Script(alice.listen(), clock).failure(frame("ping", token=-1)) == "bad-frame"


def padded(size):
    overhead = len(cbor.encode(frame("org.example.pad", pad=bytes(size)))) - size
    return frame("org.example.pad", pad=bytes(size - overhead))


def test_the_frame_limit_rises_after_the_handshake(alice, bob, clock):
    early, late = Script(alice.listen(), clock), Script.caught_up(alice, bob)
    for script, limit in ((early, 4096), (late, 1_048_576)):
        assert len(frames.write(padded(limit))) == 4 + limit
        assert script.say(padded(limit)) == []
        [error] = script.feed((limit + 1).to_bytes(4))
        assert error["code"] == "frame-too-large"


def test_frames_may_arrive_a_byte_at_a_time(alice, bob):
    hers, his = emit(alice, 2), emit(bob, 2)
    pair = paired(bob, alice)
    pair.settle(chunk=1)
    assert holds(bob, hers) + holds(alice, his) == [True] * 4
    assert (pair.dialler.backlog, pair.listener.backlog) == (0, 0)


def test_a_send_ahead_of_a_bad_frame_is_still_stored_and_acknowledged(alice, bob):
    script, sound = Script.caught_up(alice, bob), emit(bob)
    answer = script.feed(frames.write(send(1, sound)) + b"\0\0\0\1\xff")
    assert types(answer) == ["ack", "error"]
    assert holds(alice, sound) == [True]


def test_a_handshake_has_ten_seconds_however_busy(alice, clock):
    script = Script(alice.listen(), clock)
    clock.now += 9_999
    assert script.say(frame("org.example.stall")) == []
    clock.now += 1
    assert script.connection.deadline == clock.now
    assert script.failure() == "timeout"


def test_a_silent_peer_is_pinged_and_then_dropped(alice, bob, clock):
    script, start, heard = Script.caught_up(alice, bob), clock.now, []
    while not script.connection.failure:
        clock.now = script.connection.deadline
        heard += [(clock.now - start, each.get("code", each["type"])) for each in script.say()]
    assert heard == [(30_000, "ping"), (60_000, "ping"), (90_000, "timeout")]


def test_pings_keep_an_idle_link_up(alice, bob):
    pair = paired(bob, alice)
    pair.settle()
    said = types(each.frame for each in pair.wait(600_000))
    assert said == ["ping", "pong"] * 20
    assert (pair.dialler.failure, pair.listener.failure) == (None, None)


def test_a_ping_is_answered_with_its_token_and_a_stray_pong_ignored(alice, bob):
    script = Script.after_handshake(alice, bob)
    assert script.say(frame("pong", token=1), frame("ping", token=7)) == [frame("pong", token=7)]


def test_a_frame_that_trickles_in_is_not_silence(alice, bob, clock):
    script, answer = Script.caught_up(alice, bob), []
    for byte in frames.write(frame("ping", token=7)):
        clock.now += 20_000
        answer += script.feed(bytes([byte]))
    assert [each for each in answer if each["type"] != "ping"] == [frame("pong", token=7)]


@pytest.mark.parametrize("code", ["link-changed", "not-linked"])
def test_once_the_operator_has_acted_nothing_leaves_but_the_error(alice, bob, clock, code):
    script, links = Script.caught_up(alice, bob), alice.router.links
    secret = emit(alice)
    with alice.router.db.writing():
        if code == "not-linked":
            links.remove(bob.id)
        else:
            links.put(bob.id, Areas(("dev",), ("dev",)), clock.now)
    answer = script.say(frame("offer", number=1, ids=[secret[0].id]), frame("ping", token=1))
    assert [each.get("code") for each in answer] == [code]


def test_a_store_failure_is_not_acknowledged_nor_explained_to_the_peer(alice, bob, monkeypatch):
    def full(*_, **__):
        raise StoreError("disk-full", "there is no room for /home/alice/sayso.db")

    script, lost = Script.caught_up(alice, bob), emit(bob)
    monkeypatch.setattr(alice.router.journal, "append", full)
    [error] = script.say(send(1, lost, cursor=b"past it"))
    assert error["code"] == "unavailable"
    assert "alice" not in error["text"]
    assert script.connection.failure.code == "disk-full"
    assert alice.router.links.cursor(bob.id) is None


def test_the_caller_can_refuse_a_connection_but_the_first_failure_stands(alice, bob):
    script = Script.caught_up(alice, bob)
    script.connection.refuse(LinkFailure("flooding", "too many"))
    script.connection.refuse(LinkFailure("timeout", "too late"))
    assert script.say() == [frame("error", code="flooding", text="too many")]


def test_pair_only_moves_no_emissions(alice, bob, clock):
    hers = emit(alice)
    pair = Pair(bob.join(alice.invite(), pair_only=True), alice.listen(), clock)
    assert "offer" not in types(by_listener(pair.settle()))
    assert (pair.dialler.peer.node, holds(bob, hers)) == (alice.id, [False])
