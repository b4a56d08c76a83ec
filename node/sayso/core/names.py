"""Turns what people type into nodes and emissions, and nodes back into names."""

import re

from sayso_router.errors import SaysoError
from sayso_router.router import Router
from sayso_router.store.journal import Entry
from sayso_router.wire import names

_MIN_ID_DIGITS = 4
_ID_DIGITS = 64


class Names:
    def __init__(self, router: Router) -> None:
        self._router = router

    def address(self, who: str) -> tuple[bytes, str | None]:
        """Reads WHO: a nickname, a node id or its prefix, or `self`, with an optional `actor@`."""
        actor, at, name = who.strip().rpartition("@")
        return self.node(name), names.require("actor", actor) if at else None

    def node(self, name: str) -> bytes:
        directory = self._router.directory
        if name.lower() == "self":
            return self._router.node
        if len(name) == names.NODE_ID_LENGTH:
            return names.read_node(name)
        if not name:
            raise SaysoError("unknown-node", "name a node: `sayso nodes` lists those heard of")
        found = [node] if (node := directory.named(name)) else directory.starting_with(name)
        if len(found) > 1:
            raise SaysoError(
                "ambiguous", f"{len(found)} node ids start with {name!r}: give more of it"
            )
        if not found:
            raise SaysoError(
                "unknown-node",
                f"no node here is called {name[:80]!r}: `sayso nodes` lists those heard of",
            )
        return found[0]

    def name(self, node: bytes) -> str:
        return self._router.directory.name(node)

    def label(self, node: bytes, actor: str | None) -> str:
        return f"{actor}@{self.name(node)}" if actor else self.name(node)

    def emission(self, prefix: str) -> Entry:
        """The emission whose id starts with this."""
        digits = prefix.strip().lower()
        if not re.fullmatch(f"[0-9a-f]{{{_MIN_ID_DIGITS},{_ID_DIGITS}}}", digits):
            raise SaysoError(
                "bad-id", f"{prefix[:80]!r} is not an id: give 4 to 64 of its hex digits"
            )
        found = self.emissions_starting(digits)
        if len(found) > 1:
            raise SaysoError("ambiguous", f"several ids start with {digits}: give more of it")
        if not found:
            raise SaysoError(
                "unknown-id", f"no id here starts with {digits}: `sayso log` lists them"
            )
        return found[0]

    def emissions_starting(self, digits: str) -> list[Entry]:
        """At most two of those whose ids start with these hex digits."""
        lowest, highest = (bytes.fromhex(digits.ljust(_ID_DIGITS, pad)) for pad in "0f")
        return self._router.journal.between_ids(lowest, highest, limit=2)

    def voice(self, voice: str) -> str:
        """A voice as people read it, such as `ci@lab`."""
        kind, _, who = voice.partition(":")
        if kind not in ("node", "actor"):
            return who or f"({voice})"
        actor, _, node = who.rpartition("@")
        return self.label(names.read_node(node), actor)
