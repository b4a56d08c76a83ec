"""Says whether a signal's owner is trusted, a stranger, or blocked (PULSE-10)."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from sayso.features.pulse.signals import Owner
from sayso.projection.trust_entries import is_built, trust_rows
from sayso_router.router import Router

if TYPE_CHECKING:
    from sayso.rules.trust import Trust

OwnerTrust = Literal["trusted", "stranger", "blocked"]


class TrustFilter:
    """To keep the hook fast it never imports the projection, and the trust rules only if needed."""

    def __init__(self, router: Router) -> None:
        self._router = router

    def of(self, owner: Owner, area: str | None) -> OwnerTrust:
        """With no area, `blocked` means in every area, and `trusted` in at least one."""
        is_ours = owner.node == self._router.node
        if is_ours and not self._blocks_a_local_actor:
            return "trusted"
        from sayso.rules.claims import Author

        author = Author(owner.node, owner.actor)
        found = self._trust.of_author(author, area) if area else self._trust.overall(author)
        if found == "blocked":
            return "blocked"
        return "stranger" if found == "stranger" and not is_ours else "trusted"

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
