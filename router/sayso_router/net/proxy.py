"""Which forward proxy, if any, HTTPS_PROXY and NO_PROXY give for a host (WS-14)."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import unquote, unquote_to_bytes, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

from sayso_router.errors import Refusal
from sayso_router.net.obstacles import Obstacle
from sayso_router.wire.tickets import Endpoint

_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Proxy:
    endpoint: Endpoint
    uses_tls: bool
    # In base64, as they are sent.
    credentials: str = field(repr=False)
    password: str = field(repr=False)

    def __str__(self) -> str:
        return f"the proxy {self.endpoint}"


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
