"""The forward proxy that HTTPS_PROXY names, and tunnels through it (WS-14, WS-15)."""

import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, unquote_to_bytes, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

import h11
import trio

from sayso_router.errors import Refusal
from sayso_router.net.obstacles import PAGE_BYTES, PAGE_SECONDS, Obstacle, describe_answer
from sayso_router.wire.tickets import Endpoint

_PORTS = {"http": 80, "https": 443}
_LOG_IN = "put the right user and password into HTTPS_PROXY, as http://USER:PASSWORD@HOST:PORT"
_REMEDIES = {
    401: _LOG_IN,  # What tinyproxy says to a wrong password.
    403: "have the proxy allow that host and port (many allow only port 443)",
    407: _LOG_IN,
}


@dataclass(frozen=True)
class Proxy:
    endpoint: Endpoint
    uses_tls: bool
    # In base64, as they are sent.
    credentials: str = field(repr=False)
    password: str = field(repr=False)

    def __str__(self) -> str:
        return f"the proxy {self.endpoint}"

    async def open_tunnel(self, stream: trio.abc.Stream, target: Endpoint) -> None:
        """Afterwards `stream`, which is a connection to the proxy, leads to the target."""
        headers = [("Host", target.host_and_port)]
        if self.credentials:
            headers.append(("Proxy-Authorization", f"Basic {self.credentials}"))
        http = h11.Connection(h11.CLIENT)
        request = h11.Request(method="CONNECT", target=target.host_and_port, headers=headers)
        try:
            await stream.send_all(http.send(request) + http.send(h11.EndOfMessage()))
            while not isinstance(answer := await _next_event(http, stream), h11.Response):
                if not isinstance(answer, h11.InformationalResponse):
                    raise trio.BrokenResourceError
        except (h11.RemoteProtocolError, trio.BrokenResourceError):
            remedy = or_exempt("check that HTTPS_PROXY names an HTTP proxy", target)
            raise Obstacle(f"{self} gave no HTTP answer", remedy) from None
        if not 200 <= (status := answer.status_code) < 300:
            page, secrets = await _read_page(http, stream), (self.credentials, self.password)
            said = describe_answer(status, answer.headers, page, secrets)
            remedy = _REMEDIES.get(status, "check that the peer is up and the proxy can reach it")
            raise Obstacle(f"{self} refused with {said}", or_exempt(remedy, target))


def proxy_for(target: Endpoint) -> Proxy | None:
    url = getproxies_environment().get("https")
    # NO_PROXY may have an IPv6 address with its brackets or without.
    if not url or proxy_bypass(target.host_and_port) or proxy_bypass(target.host):
        return None
    try:
        return _read(url)
    except (ValueError, Refusal):  # Their texts may hold the password.
        remedy = "write it as http://HOST:PORT, with any USER:PASSWORD@ percent-encoded"
        cause = "HTTPS_PROXY is not the URL of an HTTP proxy"
        raise Obstacle(cause, or_exempt(remedy, target)) from None


def or_exempt(remedy: str, target: Endpoint) -> str:
    return f"{remedy}, or add {target.host} to NO_PROXY to dial it directly"


def without_credentials(url: str) -> str:
    """Fit to be shown, even if it is malformed."""
    return re.sub(r"(?s)^(\w+://)?.*@", r"\1***@", url)


def _read(url: str) -> Proxy:
    parts = urlsplit(url if "://" in url else f"http://{url}")
    # With a bare `/`, `?` or `#` in a password, its beginning would pass for the port.
    if parts.scheme not in _PORTS or "@" in parts.path + parts.query + parts.fragment:
        raise ValueError
    endpoint = Endpoint(parts.hostname or "", parts.port or _PORTS[parts.scheme])
    user, password = parts.username, parts.password or ""
    credentials = "" if user is None else b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
    uses_tls = parts.scheme == "https"
    return Proxy(Endpoint.read(str(endpoint)), uses_tls, credentials, unquote(password))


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
