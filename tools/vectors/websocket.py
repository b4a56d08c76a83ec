"""URLs, and the tickets, invitations and cards that hold them (WS-1, WS-3)."""

from typing import Any

from tools.vectors.cast import ALICE, LATER, Author, Json, checked_text, encode, fixed

_URL = "wss://hub.example.org/sayso"
_PLAIN, _PLACEHOLDER = "hub.example.org:7450", "needs-websocket.invalid:0"
_LONGEST_PATH = "/" + "p" * (255 - len("ws://a/"))

# Each with its host, its port, the header `Host` and the path.
_VALID = [
    (_URL, "hub.example.org", 443, "hub.example.org", "/sayso"),
    ("ws://hub.example.org", "hub.example.org", 80, "hub.example.org", "/"),
    ("ws://192.0.2.7:7452/", "192.0.2.7", 7452, "192.0.2.7:7452", "/"),
    ("wss://hub.example.org:443/", "hub.example.org", 443, "hub.example.org", "/"),
    ("ws://hub.example.org:443/", "hub.example.org", 443, "hub.example.org:443", "/"),
    ("wss://[2001:db8::7]/a", "2001:db8::7", 443, "[2001:db8::7]", "/a"),
    ("wss://[2001:db8::7]:8443", "2001:db8::7", 8443, "[2001:db8::7]:8443", "/"),
    ("wss://a//b/../%7E?c=d&e=@:", "a", 443, "a", "//b/../%7E?c=d&e=@:"),
    (f"ws://a{_LONGEST_PATH}", "a", 80, "a", _LONGEST_PATH),
]
_INVALID = {
    "an endpoint": _PLAIN,
    "another scheme": "https://hub.example.org/",
    "scheme in upper case": "WSS://hub.example.org/",
    "no host": "wss:///sayso",
    "user name": "wss://ann@hub.example.org/",
    "empty port": "wss://hub.example.org:/",
    "port too large": "wss://hub.example.org:65536/",
    "IPv6 without brackets": "wss://2001:db8::7/",
    "brackets without a colon": "wss://[192.0.2.7]/",
    "query without a path": "wss://hub.example.org?a",
    "fragment": f"{_URL}#a",
    "space": f"{_URL} a",
    "newline at the end": f"{_URL}\n",
    "not ASCII": f"{_URL}\xfc",
    "256 bytes": f"ws://a{_LONGEST_PATH}p",
}
_IGNORED: dict[str, Any] = {
    "urls is a text": _URL,
    "urls is empty": [],
    "nine URLs": [f"{_URL}{number}" for number in range(9)],
    "a number among the URLs": [_URL, 7],
    "a URL of 256 bytes among them": [_URL, _INVALID["256 bytes"]],
}
# The fields `endpoints` and `urls`, and what is then dialled.
_PLACES: dict[str, tuple[list[str], Any, list[str]]] = {
    "only a URL": ([_PLACEHOLDER], [_URL], [_URL]),
    "URLs and an endpoint": ([_PLAIN], [_URL, "ws://a"], [_URL, "ws://a", _PLAIN]),
    "a malformed URL is skipped": ([_PLACEHOLDER], ["quic://a", _URL], [_URL]),
    "no URL is of use": ([_PLACEHOLDER], ["quic://a"], []),
    **{name: ([_PLAIN], urls, [_PLAIN]) for name, urls in _IGNORED.items()},
}


def _texts(prefix: str, label: str, **more: Any) -> list[Json]:
    usual = {"node": ALICE.node, "secret": fixed("ticket", 16), "expires": LATER, **more}
    return [
        {
            "name": name,
            "text": prefix
            + checked_text(label, encode({**usual, "endpoints": plain, "urls": urls})),
            "dialled": dialled,
        }
        for name, (plain, urls, dialled) in _PLACES.items()
    ]


def _card(name: str, urls: Any, dialled: list[str]) -> Json:
    content = {"counter": 1, "name": "hub", "seal": fixed("seal").hex(), "transit": True}
    card = Author(name).emit("card", {**content, "urls": urls}, area="sayso.net")
    return {"name": name, **card.json(), "urls": [each for each in dialled if each != _PLAIN]}


def vectors() -> Json:
    parts = ("text", "host", "port", "host_header", "path")
    group = {"name": "team", "keeper": ALICE.node, "key": fixed("invitation key", 16)}
    return {
        "urls": {
            "valid": [{"name": it[0][:40], **dict(zip(parts, it, strict=True))} for it in _VALID],
            "invalid": [{"name": name, "text": text} for name, text in _INVALID.items()],
        },
        "tickets": _texts("sayso1", "sayso/1 ticket"),
        "invitations": _texts("saysogroup1", "sayso/1 invitation", **group),
        "cards": [_card(name, urls, dialled) for name, (_, urls, dialled) in _PLACES.items()],
    }
