"""Checked text, tickets, areas and patterns (identity.md, links.md)."""

import base64
import re
from collections.abc import Iterable

from . import shapes
from .cbor import Malformed, Map, decode, encode, sha256

NETWORK_AREA = "sayso.net"
TICKET_PREFIX = "sayso1"
NODE_LABEL = "sayso/1 node"
TICKET_LABEL = "sayso/1 ticket"


def is_endpoint(text: str) -> bool:
    host = r"[A-Za-z0-9._-]{1,249}|\[[A-Za-z0-9.%]*:[A-Za-z0-9:.%]*\]"
    found = re.fullmatch(rf"(?:{host}):([0-9]{{1,5}})", text)
    return found is not None and int(found[1]) <= 65_535


TICKET: shapes.Fields = {
    "node": shapes.PUBLIC_KEY,
    "endpoints": shapes.array(shapes.both(shapes.text(3, 255), is_endpoint), 1, 8),
    "secret": shapes.octets(16, 16),
    "expires": shapes.NATURAL,
}


def checked_text(label: str, data: bytes) -> str:
    check = sha256(encode([label, data]))[:3]
    return base64.b32encode(data + check).decode().rstrip("=").lower()


def read_checked_text(label: str, text: str) -> bytes:
    try:
        data = base64.b32decode(text.upper() + "=" * (-len(text) % 8))[:-3]
    except ValueError:
        raise ValueError("it is not base32") from None
    if checked_text(label, data) != text.lower():
        raise ValueError("its check bytes are wrong")
    return data


def node_text(node: bytes) -> str:
    return checked_text(NODE_LABEL, node)


def ticket_text(ticket: Map) -> str:
    return TICKET_PREFIX + checked_text(TICKET_LABEL, encode(ticket))


def read_ticket(text: str) -> Map:
    return read_fields(text, TICKET_PREFIX, TICKET_LABEL, TICKET)


def read_fields(text: str, prefix: str, label: str, fields: shapes.Fields) -> Map:
    """Reads a ticket, or a text that is built like one."""
    if not text.lower().startswith(prefix):
        raise ValueError(f"it does not start with {prefix}")
    try:
        ticket: Map = decode(read_checked_text(label, text[len(prefix) :]))
    except Malformed as fault:
        raise ValueError(str(fault)) from None
    if complaint := shapes.complaint(ticket, fields):
        raise ValueError(complaint)
    return ticket


def matches(pattern: str, area: str) -> bool:
    # A regular expression would backtrack for ever on a pattern with many stars.
    first, *others = pattern.split("*")
    if not others:
        return area == first
    if not area.startswith(first):
        return False
    rest = area[len(first) :]
    for piece in filter(None, others[:-1]):
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return rest.endswith(others[-1])


def matches_any(patterns: Iterable[str], area: str) -> bool:
    return any(matches(pattern, area) for pattern in patterns)


def is_local(area: str) -> bool:
    return area == "local" or area.startswith("local.")
