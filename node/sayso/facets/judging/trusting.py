"""Whom to trust, and whom to block."""

from collections.abc import Sequence

from sayso.credentials import refuse_credentials
from sayso.facets.base import operator_only, several
from sayso.facets.views import EffectFields, Views
from sayso.results.deciding import TrustEntry, TrustList
from sayso.rules.trust import MAX_WEIGHT, Entry
from sayso_router.errors import SaysoError
from sayso_router.wire import names


class Trusting(Views):
    @operator_only
    def trust(
        self,
        who: str,
        *,
        areas: Sequence[str] = ("*",),
        weight: int = 1,
        voice: str | None = None,
        each_actor: bool = False,
        dry_run: bool = False,
    ) -> TrustList:
        """Count what a node, or one actor on it, claims.

        Args:
            who: A nickname, a node id or self, with an optional actor@ in front.
            areas: Only in areas that match this pattern.
            weight: How much the voice counts against others.
            voice: A name that joins several entries into one voice.
            each_actor: Give every actor on the node a voice of its own.
            dry_run: Only show which beliefs would change.
        """
        if type(weight) is not int or not 1 <= weight <= MAX_WEIGHT:
            raise SaysoError("bad-weight", f"a weight is a whole number from 1 to {MAX_WEIGHT:,}")
        if voice is not None and (each_actor or not names.SESSION(voice)):
            raise SaysoError(
                "bad-voice",
                "a voice takes a name of 1 to 128 bytes, and cannot go with --each-actor",
            )
        refuse_credentials(voice, allowable=False)
        return self._enter(who, areas, dry_run, weight, voice, each_actor)

    @operator_only
    def block(
        self,
        who: str,
        *,
        areas: Sequence[str] = ("*",),
        keep_existing: bool = False,
        dry_run: bool = False,
    ) -> TrustList:
        """Reject all that a node, or one actor on it, claims.

        Args:
            who: A nickname, a node id or self, with an optional actor@ in front.
            areas: Only in areas that match this pattern.
            keep_existing: Keep what it has claimed so far, which it can then no longer withdraw.
            dry_run: Only show which beliefs would change.
        """
        return self._enter(who, areas, dry_run, None, keep_existing=keep_existing)

    @operator_only
    def untrust(self, who: str, *, areas: Sequence[str] = (), dry_run: bool = False) -> TrustList:
        """Make a node or an actor a stranger again.

        It lifts a block as well.

        Args:
            who: A nickname, a node id or self, with an optional actor@ in front.
            areas: Remove only the entry with exactly this pattern.
            dry_run: Only show which beliefs would change.
        """
        patterns = names.require_patterns(several(areas))
        config = self._projection.config
        with self._projection.trial(keep=not dry_run) as before:
            node, actor = self._address(who)
            of_node = [each for each in config.trust().entries if each.node == node]
            # A node stops being trusted whole, but a block on one of its actors is not forgotten.
            removed = [
                each
                for each in of_node
                if (each.actor == actor or not (actor or patterns or each.weight is None))
                and (not patterns or each.pattern in patterns)
            ]
            if not removed and any(each.weight and each.actor in (None, actor) for each in of_node):
                raise SaysoError(
                    "no-entry",
                    f"{self._label(node, actor)} is trusted by a wider entry, which `sayso voices`"
                    " shows: remove that, or make an exception with `sayso block`",
                )
            for each in removed:
                config.write_trust(self._caller, each, remove=True)
            return self._trust_list(node, self._effect(before, dry_run))

    def voices(self) -> TrustList:
        """List who is trusted and who is blocked."""
        with self._projection.reading():
            return self._trust_list(None, self._no_effect())

    def _enter(
        self,
        who: str,
        areas: Sequence[str],
        dry_run: bool,
        weight: int | None,
        voice: str | None = None,
        each_actor: bool = False,
        keep_existing: bool = False,
    ) -> TrustList:
        config = self._projection.config
        with self._projection.trial(keep=not dry_run) as before:
            node, actor = self._address(who)
            # Blocking again must not let in what came since the first time.
            cuts = {each[:3]: each.after for each in config.trust().entries if each.after}
            tip = max(1, self._router.journal.tip().pos)
            for pattern in names.require_patterns(several(areas)):
                after = cuts.get((node, actor, pattern), tip) if keep_existing else None
                config.write_trust(
                    self._caller, Entry(node, actor, pattern, weight, voice, each_actor, after)
                )
            return self._trust_list(node, self._effect(before, dry_run))

    def _trust_list(self, node: bytes | None, effect: EffectFields) -> TrustList:
        entries = [
            TrustEntry(
                who=self._label(each.node, each.actor),
                node=names.node_text(each.node),
                actor=each.actor,
                area=each.pattern,
                blocked=each.weight is None,
                weight=each.weight,
                voice=each.voice,
                each_actor=bool(each.each_actor),
                keep_existing=each.after is not None,
            )
            for each in self._projection.config.trust().entries
            if node in (None, each.node)
        ]
        entries.sort(key=lambda each: (each.node, each.actor or "", each.area))
        return TrustList(**effect, entries=entries)
