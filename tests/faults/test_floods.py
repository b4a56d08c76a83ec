"""Whatever others do to a server, its honest peer keeps syncing and its memory stays bounded."""

import os
import socket
import time
from contextlib import ExitStack, suppress
from itertools import count

import pytest

from sayso_router.wire import frames
from sayso_router.wire.frames import frame
from tests.faults.rig import MB, MOST_RESIDENT, OPEN_FILES
from tests.support import LONG, PATIENCE, router_of, until

waits_for_a_timeout = pytest.mark.skipif(not LONG, reason="it waits for a real timeout")


def connections(stack, endpoint, how_many, opening=b""):
    opened = []
    for _ in range(how_many):
        opened.append(stack.enter_context(socket.create_connection(endpoint, PATIENCE)))
        with suppress(ConnectionError):
            opened[-1].sendall(opening)
    return opened


def is_closed(connection):
    with suppress(ConnectionError):
        while connection.recv(MB):
            pass
    return True


def test_more_silent_connections_than_the_server_may_have_files(rig):
    with ExitStack() as stack:
        half_a_tls_record = b"\x16\x03\x01\x02\x00\x01"
        flood = connections(stack, rig.links_at, OPEN_FILES + 100, half_a_tls_record)
        rig.assert_unharmed()
        assert is_closed(flood[0])
        assert rig.client.get("/healthz").status == 200


def test_a_link_that_has_just_come_up_makes_way_for_no_stranger(rig):
    with ExitStack() as stack:
        wire = stack.enter_context(rig.wire())
        # A busy store keeps the server from noting the new link.
        with router_of(rig.node).db.writing():
            wire.shake_hands()
            assert is_closed(connections(stack, rig.links_at, 300)[0])
        wire.say(frame("subscribe", areas=[]))
        assert wire.verdict() == "ok"


def test_connections_that_stop_after_hello(rig):
    with ExitStack() as stack:
        for _ in range(1000 if LONG else 40):
            wire = stack.enter_context(rig.wire())
            wire.say(wire.hello)
        rig.assert_unharmed()
        if LONG:
            assert wire.hear()["code"] == "timeout"


def test_more_unfinished_requests_than_the_server_may_have_files(rig):
    def is_answered():
        with suppress(ConnectionError):
            return rig.client.get("/healthz").status == 200

    with ExitStack() as stack:
        head = b"POST /v1/sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
        connections(stack, rig.http_at, OPEN_FILES + 100, head)
        is_answered()  # It queues behind the flood, so by now the server has met all of that.
        rig.assert_unharmed()
    until(is_answered, "HTTP to answer again")


def test_a_link_has_only_so_many_connections(rig):
    with ExitStack() as stack:
        verdicts = []
        for _ in range(12):
            wire = stack.enter_context(rig.wire())
            wire.link_up()
            verdicts.append(wire.verdict())
        assert verdicts.count("ok") <= 8 and verdicts[-1] == "flooding"
        rig.assert_unharmed()


def test_frames_that_dribble_in_hold_nobody_else_up(rig):
    largest = frames.write(frame("ping", token=7, padding=bytes(frames.MAX_BYTES - 100)))
    with ExitStack() as stack:
        wires = [stack.enter_context(rig.wire()) for _ in range(4)]
        for wire in wires:
            wire.link_up()
            wire.socket.sendall(largest[:-50])
        for at in range(-50, -1):
            for wire in wires:
                wire.socket.sendall(largest[at : at + 1])
        rig.assert_unharmed()
        for wire in wires:
            wire.socket.sendall(largest[-1:])
            assert wire.hear("pong") == frame("pong", token=7)


@waits_for_a_timeout
def test_dribbling_does_not_stretch_a_handshake(rig):
    with rig.wire() as wire:
        for byte in frames.write(wire.hello)[:22]:
            with suppress(OSError):
                wire.socket.sendall(bytes([byte]))
            time.sleep(0.5)
        assert wire.hear()["code"] == "timeout"


@waits_for_a_timeout
def test_a_request_that_never_ends_is_given_up(rig):
    head = (
        f"POST /v1/status HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {rig.client.token}"
    )
    with ExitStack() as stack:
        [no_body] = connections(
            stack, rig.http_at, 1, f"{head}\r\nContent-Length: 9\r\n\r\n".encode()
        )
        [no_head] = connections(stack, rig.http_at, 1, head.encode())
        assert no_body.recv(MB).startswith(b"HTTP/1.1 408")
        assert is_closed(no_head)


def offers():
    ids = [os.urandom(32) for _ in range(frames.MAX_ENTRIES)]
    return (frame("offer", number=number, ids=ids) for number in count(1))


def test_offers_that_are_never_made_good_leave_nothing_behind(rig):
    with rig.wire() as wire:
        wire.link_up()
        for offer, _ in zip(offers(), range(5000 if LONG else 50), strict=False):
            wire.say(offer)
            assert wire.hear("want")["ids"] == offer["ids"]
        rig.assert_unharmed()


def test_endless_offers_from_a_peer_that_never_reads_are_slowed_to_a_stop(rig):
    with rig.wire() as wire:
        wire.link_up()
        wire.socket.settimeout(10 if LONG else 1)
        with pytest.raises(TimeoutError):
            for offer, _ in zip(offers(), range(MOST_RESIDENT // 32_768), strict=False):
                wire.say(offer)
        rig.assert_unharmed()


@pytest.mark.skipif(not LONG, reason="each frame takes a second to read")
def test_frames_that_are_far_larger_in_memory_than_on_the_wire(rig):
    swelling = frames.write(frame("org.example.new", maps=[{}] * (frames.MAX_BYTES - 100)))
    with ExitStack() as stack:
        wires = [stack.enter_context(rig.wire()) for _ in range(7)]
        for wire in wires:
            wire.link_up()
        for wire in wires:
            wire.socket.sendall(swelling)
        assert {wire.verdict() for wire in wires} == {"ok"}
