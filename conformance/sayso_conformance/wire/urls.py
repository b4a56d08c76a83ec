"""Where a ticket says to dial: endpoints, and URLs (websocket.md)."""

import re
from typing import Any, NamedTuple

from . import shapes
from .cbor import Map
from .names import is_endpoint

PLACEHOLDER = "needs-websocket.invalid:0"

_URLS = shapes.array(shapes.text(1, 255), 1, 8)
_URL = re.compile(r"(wss?)://(\[[^/]*\]|[^/:]*)(:[^/]*)?(/[\w.~%!$&'()*+,;=:@/?-]*)?", re.ASCII)
_PORTS = {"ws": 80, "wss": 443}


class Address(NamedTuple):
    """An endpoint has no scheme and no path."""

    host: str
    port: int
    scheme: str = ""
    path: str = ""

    @property
    def host_header(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS.get(self.scheme) else f"{host}:{self.port}"


def address_of(endpoint: str) -> Address:
    host, _, port = endpoint.rpartition(":")
    return Address(host.removeprefix("[").removesuffix("]"), int(port))


def read_url(text: Any) -> Address | None:
    if not (isinstance(text, str) and len(text) <= 255 and (found := _URL.fullmatch(text))):
        return None
    scheme, host, port, path = found.groups()
    if not is_endpoint(endpoint := host + (port or f":{_PORTS[scheme]}")):
        return None
    return address_of(endpoint)._replace(scheme=scheme, path=path or "/")


def addresses_in(ticket: Map) -> list[Address]:
    """In the order in which they are tried."""
    urls = map(read_url, ticket["urls"] if _URLS(ticket.get("urls")) else ())
    return [
        *filter(None, urls),
        *(address_of(it) for it in ticket["endpoints"] if it != PLACEHOLDER),
    ]
