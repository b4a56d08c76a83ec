"""Says who is trusted, a stranger, or blocked, and reads only a little of strangers (PULSE-10)."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sayso.features.pulse.signals import Owner
from sayso.projection.trust_entries import is_built, trust_rows
from sayso_router.router import Router
from sayso_router.store.journal import Entry

if TYPE_CHECKING:
    from sayso.rules.trust import Trust

OwnerTrust = Literal["trusted", "stranger", "blocked"]

# So many strangers' nodes are read. They get equal shares of so many bytes of each kind's bodies.
_MOST_STRANGERS, _STRANGERS_BYTES = 64, 65_536
# A shorter body counts as this long.
_ROW_BYTES = 256


class Rows(NamedTuple):
    """`is_partial` says that strangers have written more than was read."""

    entries: list[Entry]
    is_partial: bool


class TrustFilter:
    """To keep the hook fast it never imports the projection, and the trust rules only if needed."""

    def __init__(self, router: Router) -> None:
        self._router = router

    def of(self, owner: Owner, area: str | None, vouched: bool = False) -> OwnerTrust:
        """With no area, `blocked` means in every area, and `trusted` in at least one.

        `vouched` is that of the emission, whose group may make its author a voice.
        """
        is_ours = owner.node == self._router.node
        if is_ours and not self._blocks_a_local_actor:
            return "trusted"
        from sayso.rules.claims import Author

        author = Author(owner.node, owner.actor)
        found = self._trust.of_author(author, area) if area else self._trust.overall(author)
        if found == "blocked":
            return "blocked"
        return "stranger" if found == "stranger" and not (is_ours or vouched) else "trusted"

    def vouches(self, node: bytes, area: str | None) -> bool:
        """Whether a group would vouch for what a node wrote now: in this area, or in any."""
        return node in self._members and not (area and self._router.sealing(area) is None)

    def has_news(self, now: int, after: int) -> bool:
        """Whether a trusted node's announcement or mail is past this position in the journal."""
        journal = self._router.journal
        announced = journal.all_unexpired(now, "announcement", self.trusted_nodes)
        # A group vouches for no mail, so its members, who may be many, cost no query each.
        return any(each.pos > after for each in announced) or any(
            journal.unexpired(now, "mail", node, after=after, limit=1)
            for node in self._weighed_nodes
        )

    def unexpired(self, now: int, kinds: Sequence[str]) -> Rows:
        """The rows of these kinds, oldest first: all of trusted nodes', and none of blocked nodes'.

        Anyone can write as a stranger, under any number of ids, so only a share of that is read.
        """
        journal = self._router.journal
        found = [e for kind in kinds for e in journal.all_unexpired(now, kind, self.trusted_nodes)]
        strangers = list(self._strangers(kinds))
        is_partial = len(strangers) > _MOST_STRANGERS
        del strangers[_MOST_STRANGERS:]
        for node in strangers:
            share = _STRANGERS_BYTES // len(strangers)
            for kind in kinds:
                rows = journal.unexpired(now, kind, node, limit=share // _ROW_BYTES + 1)
                sizes = accumulate(max(len(each.body or b""), _ROW_BYTES) for each in rows)
                fitting = sum(size <= share for size in sizes)
                found += rows[:fitting]
                is_partial |= fitting < len(rows)
        return Rows(sorted(each for each in found if each.standing), is_partial)

    def _strangers(self, kinds: Sequence[str]) -> Iterator[bytes]:
        """It stops at one more than are read."""
        seen = self.trusted_nodes | self._blocked_nodes
        most = len(seen) + _MOST_STRANGERS
        for kind in kinds:
            for node in self._router.journal.nodes_with_expiring(kind):
                if node not in seen:
                    seen.add(node)
                    yield node
                if len(seen) > most:
                    return

    @cached_property
    def trusted_nodes(self) -> set[bytes]:
        """This node, its groups' members, and those on which some actor is trusted in some area."""
        return self._weighed_nodes | (self._members - self._blocked_nodes)

    @cached_property
    def _weighed_nodes(self) -> set[bytes]:
        weighed = {node for node, *_, weight in self._entries if weight}
        return (weighed - self._blocked_nodes) | {self._router.node}

    @cached_property
    def _members(self) -> set[bytes]:
        return self._router.sealed_rows.members() if self._router.db.has_groups else set()

    @cached_property
    def _blocked_nodes(self) -> set[bytes]:
        """Those on which every actor is blocked in every area."""
        return {node for node, *rest in self._entries if rest == [None, "*", None]}

    @cached_property
    def _entries(self) -> list[Any]:
        rows = trust_rows(self._router.db) if is_built(self._router.db) else []
        return [(node, actor, pattern, weight) for node, actor, pattern, weight, *_ in rows]

    @cached_property
    def _blocks_a_local_actor(self) -> bool:
        ours = self._router.node
        return any(node == ours and weight is None for node, *_, weight in self._entries)

    @cached_property
    def _trust(self) -> "Trust":
        from sayso.rules.trust import Trust, TrustSetting

        return Trust(TrustSetting(*row) for row in self._entries)
