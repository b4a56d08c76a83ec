"""A link's own TLS, against trio's on the other end of a real socket."""

import os

import pytest
import trio

from sayso_router.net import tls
from sayso_router.net.tls_stream import TlsStream


@pytest.fixture
async def ends():
    near, far = map(trio.SocketStream, trio.socket.socketpair())
    ours = TlsStream(near, tls.client_context())
    theirs = trio.SSLStream(far, tls.server_context()[0], server_side=True, https_compatible=True)
    async with near, far:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(ours.do_handshake)
            nursery.start_soon(theirs.do_handshake)
        yield ours, theirs


async def test_what_the_socket_does_not_take_at_once_follows_in_order(ends):
    ours, theirs = ends
    encrypted = ours.encrypt(data := os.urandom(4 << 20))
    taken, received = ours.send_at_once(encrypted), b""
    assert taken < len(encrypted) and ours.send_at_once(encrypted[taken:]) == 0
    async with trio.open_nursery() as nursery:
        nursery.start_soon(ours.transport.send_all, encrypted[taken:])
        while len(received) < len(data):
            received += await theirs.receive_some()
    assert received == data


@pytest.mark.parametrize("says_goodbye", [False, True])
async def test_the_last_words_arrive_before_the_end(ends, says_goodbye):
    ours, theirs = ends
    await theirs.send_all(b"x" * 40_000)
    with trio.move_on_after(0.01):
        await (theirs.unwrap() if says_goodbye else theirs.transport_stream.send_eof())
    received = b""
    while data := await ours.receive():
        received += data
    assert received == b"x" * 40_000 and await ours.receive() == b""


async def test_a_forged_record_breaks_the_stream_after_the_sound_ones(ends):
    ours, theirs = ends
    await theirs.send_all(b"sound")
    await theirs.transport_stream.send_all(b"\x17\x03\x03\x00\x20" + bytes(32))
    assert await ours.receive() == b"sound"
    with pytest.raises(trio.BrokenResourceError):
        await ours.receive()


async def test_nothing_is_written_once_the_socket_is_closed(ends):
    ours, _ = ends
    await ours.transport.aclose()
    assert ours.send_at_once(ours.encrypt(b"late")) == 0
