"""The WebSocket listener's bounds, and what the stream does that the suite cannot see."""

import pytest
import trio
import trio.testing
from wsproto import events

from sayso_router.net import listener, upgrade
from sayso_router.net.listener import Listener
from sayso_router.wire.tickets import Endpoint

URL = Endpoint.read_url("ws://127.0.0.1:1/")


async def pair(make=trio.testing.memory_stream_pair):
    """The dialler's end and the listener's."""
    ends, (near, far) = {}, make()

    async def keep(name, opening, *arguments):
        ends[name] = await opening(*arguments)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(keep, "dialler", upgrade.request, near, URL)
        nursery.start_soon(keep, "listener", upgrade.accept, far)
    return ends["dialler"], ends["listener"]


async def read_all(stream):
    return b"".join([each async for each in stream])


async def test_a_close_is_answered_only_when_the_other_side_is_done():
    dialler, listening = await pair()
    await dialler.send_all(b"x" * 200_000)
    await dialler.send_eof()
    await listening.send_all(b"sent before it read the Close")
    assert await read_all(listening) == b"x" * 200_000
    await listening.send_all(b"too late, but no error")
    await listening.aclose()
    assert await read_all(dialler) == b"sent before it read the Close"


async def test_a_ping_does_not_stop_a_blocked_sender_from_reading():
    dialler, listening = await pair(trio.testing.lockstep_stream_pair)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(listening.send_all, b"down")
        await trio.testing.wait_all_tasks_blocked()
        nursery.start_soon(dialler._send, dialler._websocket.send(events.Ping(b"hello")))
        await trio.testing.wait_all_tasks_blocked()
        nursery.start_soon(dialler.send_all, b"up")
        assert await listening.receive_some() == b"up"
        sent = await dialler._transport.receive_some() + await dialler._transport.receive_some()
    assert sent == b"\x82\x04down\x8a\x05hello"


async def test_a_broken_rule_is_named_after_what_came_before_it():
    dialler, listening = await pair()
    await dialler.send_all(b"sound")
    await dialler._send(dialler._websocket.send(events.TextMessage("hello")))
    assert await listening.receive_some() == b"sound"
    with pytest.raises(trio.BrokenResourceError) as caught:
        await listening.receive_some()
    assert "a text message" in caught.value.__cause__.text


class Silent:
    """A manager whose handshakes never end."""

    async def accept(self, *arguments):
        await trio.sleep_forever()


async def is_closed(stream):
    with trio.move_on_after(0.01):
        return await stream.receive_some() == b""
    return False


async def test_the_upgrade_counts_toward_the_handshakes_deadline(autojump_clock):
    near, far = trio.testing.memory_stream_pair()
    async with trio.open_nursery() as answering:
        answering.start_soon(Listener(None, None)._answer, Silent(), True, far)
        await trio.sleep(9)
        await upgrade.request(near, URL)
    assert 10 <= trio.current_time() <= 11


async def test_the_upgrade_counts_toward_the_cap_on_handshakes(nursery, monkeypatch):
    monkeypatch.setattr(listener, "_MAX_HANDSHAKES", 2)
    ports = Listener("127.0.0.1:0", "127.0.0.1:0")
    await ports.open()
    await nursery.start(ports.run, Silent())
    callers = []
    for endpoint in (ports.websocket, ports.websocket, ports.plain):
        callers.append(await trio.open_tcp_stream(endpoint.host, endpoint.port))
        await trio.testing.wait_all_tasks_blocked(0.02)
    assert await callers[0].receive_some() == b""
    assert [await is_closed(each) for each in callers[1:]] == [False, False]
    for each in callers:
        await each.aclose()
