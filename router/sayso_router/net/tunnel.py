"""Asks a forward proxy for a tunnel, and says why it gave none (WS-14, WS-15)."""

from contextlib import suppress

import h11
import trio

from sayso_router.net.obstacles import PAGE_BYTES, PAGE_SECONDS, Obstacle, describe_answer
from sayso_router.net.proxy import Proxy, or_exempt
from sayso_router.wire.tickets import Endpoint

_LOG_IN = "put the right user and password into HTTPS_PROXY, as http://USER:PASSWORD@HOST:PORT"
_REMEDIES = {
    401: _LOG_IN,  # What tinyproxy says to a wrong password.
    403: "have the proxy allow that host and port (many allow only port 443)",
    407: _LOG_IN,
}


async def open_tunnel(proxy: Proxy, stream: trio.abc.Stream, target: Endpoint) -> None:
    """Afterwards `stream`, which is a connection to the proxy, leads to the target."""
    headers = [("Host", target.host_and_port)]
    if proxy.credentials:
        headers.append(("Proxy-Authorization", f"Basic {proxy.credentials}"))
    http = h11.Connection(h11.CLIENT)
    request = h11.Request(method="CONNECT", target=target.host_and_port, headers=headers)
    try:
        await stream.send_all(http.send(request) + http.send(h11.EndOfMessage()))
        while not isinstance(answer := await _next_event(http, stream), h11.Response):
            if not isinstance(answer, h11.InformationalResponse):
                raise trio.BrokenResourceError
    except (h11.RemoteProtocolError, trio.BrokenResourceError):
        remedy = or_exempt("check that HTTPS_PROXY names an HTTP proxy", target)
        raise Obstacle(f"{proxy} gave no HTTP answer", remedy) from None
    if not 200 <= (status := answer.status_code) < 300:
        page, secrets = await _read_page(http, stream), (proxy.credentials, proxy.password)
        said = describe_answer(status, answer.headers, page, secrets)
        remedy = _REMEDIES.get(status, "check that the peer is up and the proxy can reach it")
        raise Obstacle(f"{proxy} refused with {said}", or_exempt(remedy, target))


async def _next_event(http: h11.Connection, stream: trio.abc.Stream) -> object:
    while (event := http.next_event()) is h11.NEED_DATA:
        http.receive_data(bytes(await stream.receive_some()))
    return event


async def _read_page(http: h11.Connection, stream: trio.abc.Stream) -> bytes:
    page = b""
    with (
        trio.move_on_after(PAGE_SECONDS),
        suppress(h11.RemoteProtocolError, trio.BrokenResourceError),
    ):
        while len(page) < PAGE_BYTES:
            if not isinstance(event := await _next_event(http, stream), h11.Data):
                break
            page += event.data
    return page
