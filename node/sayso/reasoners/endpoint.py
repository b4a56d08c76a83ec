"""One HTTP POST, bounded in time and size. It follows no redirect, because it may carry a key."""

import ipaddress
import ssl
import time
from collections.abc import Mapping
from contextlib import aclosing, suppress
from queue import SimpleQueue
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
import trio

from sayso.reasoners import contract
from sayso_router.errors import SaysoError


class Address(NamedTuple):
    secure: bool
    host: str
    port: int
    path: str
    query: str

    @classmethod
    def read(cls, url: str) -> "Address":
        """No message repeats the address, which may have a secret in it."""
        try:
            parts = urlsplit(url.strip())
            secure = parts.scheme == "https"
            port = parts.port or (443 if secure else 80)
            host = (parts.hostname or "").encode("idna").decode()
            plain = all("!" <= each <= "~" for each in host + parts.path + parts.query)
            if parts.scheme not in ("http", "https") or not host or not plain:
                raise ValueError
        except ValueError:
            raise SaysoError(
                "bad-url", "that is not an address: write it like http://127.0.0.1:8080/v1"
            ) from None
        if "@" in parts.netloc:
            raise SaysoError(
                "bad-url", "keys come from the environment, not the address: use --key-from"
            )
        return cls(secure, host, port, parts.path.rstrip("/"), parts.query)

    @property
    def origin(self) -> tuple[bool, str, int]:
        return self.secure, self.host, self.port

    @property
    def url(self) -> httpx2.URL:
        target = self.path + (f"?{self.query}" if self.query else "")
        scheme = "https" if self.secure else "http"
        return httpx2.URL(scheme=scheme, host=self.host, port=self.port, raw_path=target.encode())

    @property
    def is_safe_for_keys(self) -> bool:
        """Whether requests are encrypted, or stay on this machine."""
        with suppress(ValueError):
            return self.secure or ipaddress.ip_address(self.host).is_loopback
        return self.secure or self.host == "localhost"


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class NoReply(Exception):
    """Names the cause without quoting the server, which might repeat a key."""

    def __init__(self, error: BaseException) -> None:
        # httpx2 and trio wrap the system's error, which says the most.
        while not getattr(error, "strerror", None):
            if isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            elif inner := error.__cause__ or error.__context__:
                error = inner
            else:
                break
        super().__init__(getattr(error, "strerror", None) or type(error).__name__)
        # An untrusted certificate is a ValueError too.
        self.is_temporary = not isinstance(error, ValueError | httpx2.InvalidURL)


def post(address: Address, headers: Mapping[str, str], body: bytes, deadline: float) -> Reply:
    """Raises TimeoutError at the deadline, and NoReply if the connection fails before that.

    The time-outs of httpx2 start again with every byte, so only cancellation bounds a whole
    request. Its event loop gets a thread of its own, because the caller may be running one.
    """

    async def send() -> Reply:
        with trio.move_on_after(max(0, deadline - time.monotonic())):
            return await _post(address, headers, body)
        raise TimeoutError

    outcomes: SimpleQueue[Any] = SimpleQueue()
    trio.lowlevel.start_thread_soon(lambda: trio.run(send), outcomes.put)
    reply: Reply = outcomes.get().unwrap()
    return reply


async def _post(address: Address, headers: Mapping[str, str], body: bytes) -> Reply:
    # A compressed reply could expand to far more than the size limit.
    headers = {**headers, "Accept-Encoding": "identity"}
    content = bytearray()
    try:
        request = httpx2.Request("POST", address.url, headers=headers, content=body)
        # Loading the trusted certificates is slow, and plain HTTP has no use for them.
        tls = ssl.create_default_context() if address.secure else False
        # Unlike a client, a transport does not log the address, which may hold a secret.
        async with httpx2.AsyncHTTPTransport(tls, proxy=_proxy(address)) as transport:
            response = await transport.handle_async_request(request)
            async with aclosing(response.aiter_raw()) as chunks:
                async for chunk in chunks:
                    content += chunk
                    if len(content) > contract.MAX_REPLY_BYTES:
                        raise contract.reply_too_large()
    except (httpx2.TransportError, httpx2.InvalidURL, ssl.SSLError, ValueError) as error:
        raise NoReply(error) from None
    return Reply(response.status_code, response.headers, bytes(content))


def _proxy(address: Address) -> httpx2.URL | None:
    """Only TLS goes through a proxy, which then sees neither the key nor the claims."""
    proxy = getproxies().get("https")
    if not address.secure or not proxy or proxy_bypass(address.host):
        return None
    parts = urlsplit(proxy if "://" in proxy else f"//{proxy}")
    return httpx2.URL(f"http://{parts.netloc}", port=parts.port)
