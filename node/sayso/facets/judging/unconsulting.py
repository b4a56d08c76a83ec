"""Taking back what a reasoner decided."""

from sayso.facets.base import operator_only
from sayso.facets.views import Views
from sayso.results.consulting import Unconsulted
from sayso.rules.claims import Verdict
from sayso_router.errors import SaysoError
from sayso_router.wire import names

_NAMES_SHOWN = 8


class Unconsulting(Views):
    @operator_only
    def unconsult(
        self,
        name: str | None = None,
        *,
        all: bool = False,
        area: str | None = None,
        dry_run: bool = False,
    ) -> Unconsulted:
        """Take back all that a reasoner decided.

        Those proposals await a verdict again. Verdicts given by hand stay.

        Args:
            name: The reasoner, as `why` calls it.
            all: Every reasoner.
            area: Only areas that match this pattern.
            dry_run: Only show which beliefs would change.
        """
        if all == (name is not None):
            raise SaysoError("usage", "give either a reasoner's name or --all")
        pattern = names.require("pattern", area or "*")
        with self._projection.trial(keep=not dry_run) as before:
            deciders = self._deciders(pattern)
            chosen = [each for each, decider in deciders.items() if name in (None, decider)]
            if name is not None and not chosen:
                known = ", ".join(map(repr, sorted({*deciders.values()} - {""})[:_NAMES_SHOWN]))
                raise SaysoError(
                    "no-entry",
                    f"no verdict in force is by {name[:100]!r}"
                    + (f": there are some by {known}" if known else ""),
                )
            reopened = dict.fromkeys(chosen, Verdict("defer", "reasoner"))
            self._projection.config.write_decisions(self._caller, reopened)
            effect = self._effect(before, dry_run)
        return Unconsulted(**effect, reopened=[each.hex() for each in chosen])

    def _deciders(self, pattern: str) -> dict[bytes, str]:
        """By proposal, the reasoner whose word stands. One whose reason was erased has no name."""
        verdicts = self._projection.config.by_reasoners(pattern)
        return {each: (v.reason or "").partition(": ")[0] for each, v in verdicts.items()}
