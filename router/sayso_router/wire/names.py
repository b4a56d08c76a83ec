"""Node ids as text, the forms of names, and area patterns (spec/identity.md)."""

import base64
import binascii
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from hashlib import sha256

from sayso_router.errors import Refusal
from sayso_router.wire import cbor, shapes

NETWORK_AREA = "sayso.net"
# Where a node journals which groups it follows and hosts.
GROUPS_AREA = "local.groups"
MAX_PATTERNS = 64
NODE_ID_LENGTH = 56
# How much of an id is shown to people.
SHORT_ID_LENGTH = 12

_CHECK_BYTES = 3
_UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\ud800-\udfff"

ACTOR = shapes.text(1, 64, f"[^@{_UNPRINTABLE}]+")
SESSION = shapes.text(1, 128, f"[^{_UNPRINTABLE}]+")
NODE_NAME = shapes.text(1, 32, r"[A-Za-z0-9][A-Za-z0-9._-]*")
KIND = shapes.text(1, 64, r"[a-z][a-z0-9.-]*")
AREA = shapes.text(1, 128, r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
PATTERN = shapes.text(1, 128, r"[a-z0-9_.*-]+")

_ADVICE = {
    "actor": (ACTOR, "use 1 to 64 bytes, without '@' or control characters"),
    "session": (SESSION, "use 1 to 128 bytes, without control characters"),
    "name": (NODE_NAME, "use up to 32 letters, digits, '.', '_' or '-', from a letter or digit"),
    "area": (AREA, "use lower-case words joined by dots, such as ops.services"),
    "pattern": (PATTERN, "use an area, with * for any run of characters, such as ops.*"),
}


def require(what: str, name: str) -> str:
    """Returns a name that a user gave, or says how to write one."""
    shape, advice = _ADVICE[what]
    if not shape(name):
        raise Refusal(f"bad-{what}", f"{str(name)[:140]!r} is not a valid {what}: {advice}")
    return name


def require_patterns(patterns: Iterable[str]) -> tuple[str, ...]:
    # Iterating over the string "ops.*" would yield "*", which matches every area.
    listed = [patterns] if isinstance(patterns, str) else patterns
    unique = tuple(sorted({require("pattern", pattern) for pattern in listed}))
    if len(unique) > MAX_PATTERNS:
        raise Refusal("bad-pattern", f"a link takes at most {MAX_PATTERNS} patterns each way")
    return unique


def checked_text(label: str, data: bytes) -> str:
    """The data in base32, with a checksum that also covers the label."""
    return base64.b32encode(data + _check(label, data)).decode().rstrip("=").lower()


def read_checked_text(label: str, text: str) -> bytes | None:
    """The data in checked text, or None if it was mistyped (ID-2)."""
    try:
        data = base64.b32decode(text + "=" * (-len(text) % 8), casefold=True)[:-_CHECK_BYTES]
    except (binascii.Error, ValueError):
        return None
    return data if checked_text(label, data) == text.lower() else None


def _check(label: str, data: bytes) -> bytes:
    return sha256(cbor.encode([label, data])).digest()[:_CHECK_BYTES]


@lru_cache(maxsize=4096)
def node_text(node: bytes) -> str:
    return checked_text("sayso/1 node", node)


def short_node_text(node: bytes) -> str:
    """The start of `node_text`, which needs neither the checksum nor most of the key."""
    return base64.b32encode(node[:10]).decode()[:SHORT_ID_LENGTH].lower()


def node_bounds(prefix: str) -> list[bytes]:
    """The least and the greatest key whose id can start with this. Empty if none can."""
    padded = (prefix[:56].ljust(56, pad) for pad in "a7")
    try:
        return [base64.b32decode(each, casefold=True)[:32] for each in padded]
    except ValueError:
        return []


def read_node(text: str) -> bytes:
    node = read_checked_text("sayso/1 node", text) if len(text) == NODE_ID_LENGTH else None
    if node is None:
        raise Refusal("bad-node", f"{text[:80]!r} is not a node id: check it for a typing slip")
    return node


def is_local(area: str) -> bool:
    return area == "local" or area.startswith("local.")


def matches(pattern: str, area: str) -> bool:
    """ID-5. A pattern has no special character but `*`, and fnmatch does not backtrack on it."""
    return fnmatchcase(area, pattern)


@lru_cache(maxsize=4096)
def carries(patterns: tuple[str, ...], area: str) -> bool:
    """Whether a link with these patterns carries the area."""
    if area == NETWORK_AREA:
        return True
    return not is_local(area) and any(matches(pattern, area) for pattern in patterns)
