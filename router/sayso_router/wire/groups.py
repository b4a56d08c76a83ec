"""A group's name, its area and its records (spec/groups.md). Ids and keys in records stay hex."""

import hmac
import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor
from sayso_router.wire.bodies import Content

LIST, REMOVAL, REQUEST, KEYS = "group-list", "group-removal", "group-request", "group-keys"

EPOCH_BYTES = 32
MAX_MEMBERS = 500
MAX_INVITATIONS = 100
MAX_REMOVALS = 1024
MAX_HEADS = 512
MAX_COUNTER = 2**53 - 1

_RESERVED = ("general", "group", "local", "project", "sayso")
_NAME = re.compile(r"[a-z0-9_-]{1,32}")
_AREA = re.compile(r"group\.[0-9a-f]{32}")


def require_name(name: str) -> str:
    """GRP-1."""
    if name in _RESERVED:
        raise Refusal("bad-group", f"{name!r} is a reserved name: choose another for the group")
    if not _NAME.fullmatch(name):
        advice = "use up to 32 lower-case letters, digits, '_' or '-'"
        raise Refusal("bad-group", f"{name[:80]!r} is not a valid name for a group: {advice}")
    return name


def group_area(founder: bytes, name: str) -> str:
    return f"group.{_hash('sayso/1 group', founder, name)[:32]}"


def is_group_area(area: str) -> bool:
    return bool(_AREA.fullmatch(area))


def epoch_name(key: bytes) -> str:
    return _hash("sayso/1 epoch", key)[:32]


def invitation_hash(area: str, secret: bytes) -> str:
    return _hash("sayso/1 invitation", area, secret)


def list_proof(epoch: bytes, signing_key: bytes) -> str:
    return hmac.digest(epoch, cbor.encode(["sayso/1 list", signing_key]), "sha256").hex()


def request_proof(key: bytes, area: str, joiner: bytes) -> str:
    return hmac.digest(key, cbor.encode(["sayso/1 request", area, joiner]), "sha256").hex()


def _hash(*parts: object) -> str:
    return sha256(cbor.encode(list(parts))).hexdigest()


class MemberList(NamedTuple):
    """`members` gives each one's floor, and `invitations` each one's expiry."""

    counter: int
    members: Mapping[str, int]
    epoch: str
    proof: str
    invitations: Mapping[str, int]
    removals: Sequence[str]
    undone: Sequence[str]

    @classmethod
    def read(cls, body: bytes | None) -> "MemberList":
        content = bodies.read(LIST, body)
        return cls._make(content[name] for name in cls._fields)

    def content(self) -> Content:
        return self._asdict()

    @property
    def marks(self) -> set[str]:
        return {*self.removals, *self.undone}


class Removal(NamedTuple):
    node: str
    heads: Sequence[str]

    @classmethod
    def read(cls, body: bytes | None) -> "Removal":
        content = bodies.read(REMOVAL, body)
        return cls(content["node"], content["heads"])

    def content(self) -> Content:
        return self._asdict()


class Request(NamedTuple):
    """One without an invitation asks to leave."""

    counter: int
    invitation: str | None = None
    proof: str | None = None

    @classmethod
    def read(cls, body: bytes | None) -> "Request":
        content = bodies.read(REQUEST, body)
        if "leave" in content:
            return cls(content["counter"])
        return cls(content["counter"], content["invitation"], content["proof"])

    def content(self) -> Content:
        return self._asdict() if self.invitation else {"counter": self.counter, "leave": True}


class Keys(NamedTuple):
    """`sealed` has the keys of the epochs for each recipient, by its sealing key."""

    epochs: Sequence[str]
    sealed: Mapping[str, str]

    @classmethod
    def read(cls, body: bytes | None) -> "Keys":
        content = bodies.read(KEYS, body)
        return cls(content["epochs"], content["sealed"])

    def content(self) -> Content:
        return self._asdict()
