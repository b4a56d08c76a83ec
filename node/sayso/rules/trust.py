"""Who is blocked, who is a stranger, and whose voice an author speaks with (POL-1). No I/O."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from sayso.rules.claims import Author, Claim
from sayso_router.wire import names

MAX_WEIGHT = 1_000_000
# The voice of all that reasoners let in.
REASONER = "reasoner"


class TrustSetting(NamedTuple):
    """An entry with no weight blocks; with `after`, only what follows that journal position."""

    node: bytes
    actor: str | None
    pattern: str
    weight: int | None
    voice: str | None = None
    each_actor: bool = False
    after: int | None = None

    @property
    def scope(self) -> tuple[bytes, str | None, str]:
        """Whom and which areas the entry is about."""
        return self.node, self.actor, self.pattern


class Voice(NamedTuple):
    """The id starts with `node:`, `actor:` or `named:`, so that no actor can pose as another."""

    id: str
    weight: int


TrustLevel = Voice | Literal["blocked", "stranger"]


def node_voice(node: bytes) -> str:
    return f"node:{names.node_text(node)}"


class Trust:
    def __init__(self, entries: Iterable[TrustSetting]) -> None:
        self.entries = sorted(entries, key=_specificity)
        self._by_node: dict[bytes, list[TrustSetting]] = {}
        for entry in self.entries:
            self._by_node.setdefault(entry.node, []).append(entry)
        self._blocks_after = [entry for entry in self.entries if entry.after is not None]
        self._known: dict[tuple[Author, str], TrustLevel] = {}

    def of(self, claim: Claim) -> TrustLevel:
        return self.of_author(claim.author, claim.area, claim.pos, claim.vouched)

    def of_author(
        self, author: Author, area: str, pos: int | None = None, vouched: bool = False
    ) -> TrustLevel:
        """For what the author wrote at a position in the journal, or else writes now.

        If a group has `vouched` for that, the author is no stranger (GRP-5).
        """
        if self._blocks_after and self.blocked_after(author, area, pos):
            return "blocked"
        if (author, area) not in self._known:
            self._known[author, area] = self._look_up(author, area)
        level = self._known[author, area]
        return Voice(node_voice(author.node), 1) if vouched and level == "stranger" else level

    def blocked_after(self, author: Author, area: str, pos: int | None) -> bool:
        """Whether a block with `after` covers what the author wrote at this position."""
        return any(
            _covers(entry, author, area) and (pos is None or pos > (entry.after or 0))
            for entry in self._blocks_after
        )

    def overall(self, author: Author) -> Literal["blocked", "trusted", "stranger"]:
        """For what has no area, such as mail: blocked everywhere, or trusted anywhere."""
        entries = [e for e in self._by_node.get(author.node, ()) if e.actor in (None, author.actor)]
        if any(each.weight is None and each.pattern == "*" for each in entries):
            return "blocked"
        return "trusted" if any(each.weight for each in entries) else "stranger"

    def _look_up(self, author: Author, area: str) -> TrustLevel:
        matching = [
            entry
            for entry in self._by_node.get(author.node, ())
            if entry.after is None and _covers(entry, author, area)
        ]
        if not matching:
            return "stranger"
        entry = matching[0]
        if entry.weight is None or any(each.weight is None for each in matching):
            return "blocked"
        if entry.voice is not None:
            return Voice(f"named:{entry.voice}", entry.weight)
        if entry.actor is not None or entry.each_actor:
            return Voice(f"actor:{author.actor}@{names.node_text(author.node)}", entry.weight)
        return Voice(node_voice(author.node), entry.weight)


def _covers(entry: TrustSetting, author: Author, area: str) -> bool:
    named = entry.node == author.node and entry.actor in (None, author.actor)
    return named and names.matches(entry.pattern, area)


def _specificity(entry: TrustSetting) -> tuple[bool, int, str]:
    return entry.actor is None, -len(entry.pattern.replace("*", "")), entry.pattern
