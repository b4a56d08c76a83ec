"""Trust and the policy `baseline/1` (claims.md)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..wire.cbor import Map, encode
from ..wire.emission import SKEW_MARGIN, Emission
from ..wire.names import matches
from .journal import Journal

Voice = tuple[str | bytes, ...]


@dataclass(frozen=True)
class Entry:
    """An entry of trust. Without a weight, it blocks."""

    node: bytes
    area: str
    weight: int | None
    actor: str | None = None
    voice: str | None = None
    each_actor: bool = False


@dataclass(frozen=True)
class Support:
    voice: Voice
    weight: int
    proposal: Emission
    # The witness's observation, or the proposal again if the support is the proposer's.
    source: Emission


@dataclass(frozen=True)
class Verdict:
    verdict: str
    rule: str
    support: tuple[Support, ...] = ()


def agree(one: Map, other: Map) -> bool:
    return all(encode(one[it]) == encode(other[it]) for it in ("subject", "predicate", "value"))


class Policy:
    def __init__(
        self, journal: Journal, trust: Iterable[Entry], manual: Mapping[bytes, str], time: int
    ) -> None:
        self._journal, self._manual, self._time = journal, manual, time
        self._trust = {(it.node, it.actor, it.area): it for it in trust}.values()

    def verdicts(self) -> dict[bytes, Verdict]:
        live = self._journal.live.values()
        return {it.id: self._verdict(it) for it in live if it.kind == "proposal"}

    def _verdict(self, proposal: Emission) -> Verdict:
        cited = [self._journal.held.get(bytes.fromhex(it)) for it in proposal["evidence"]]
        held = [
            it for it in cited if it and it.area == proposal.area and "expires" not in it.payload
        ]
        live = [it for it in held if it.id in self._journal.live]
        agreeing = [it for it in live if agree(it["statement"], proposal["statement"])]
        witnesses = tuple(
            support
            for it in agreeing
            if it.kind == "observation" and not self._is_future_dated(it)
            if (support := self._support(proposal, it))
        )
        own = self._support(proposal, proposal)

        if self._is_blocked(proposal):
            return Verdict("reject", "blocked")
        if self._manual.get(proposal.id) == "reject":
            return Verdict("reject", "manual")
        if self._manual.get(proposal.id) == "accept":
            proposer = own or Support(("node", proposal.node), 1, proposal, proposal)
            return Verdict("accept", "manual", witnesses or (proposer,))
        if own is None:
            return Verdict("defer", "stranger")
        if self._is_future_dated(proposal):
            return Verdict("defer", "future")
        if len(held) < len(cited):
            return Verdict("defer", "evidence-missing")
        if witnesses:
            return Verdict("accept", "witnessed", witnesses)
        if agreeing:
            return Verdict("defer", "echo")
        if len(live) < len(cited):
            return Verdict("defer", "evidence-void")
        return Verdict("accept", "concluded", (own,))

    def _is_future_dated(self, emission: Emission) -> bool:
        """No case sets a node's clock back, so when the node stored it makes no difference."""
        return bool(emission.payload["time"] > self._time + SKEW_MARGIN)

    def _entries(self, emission: Emission) -> list[Entry]:
        return [
            entry
            for entry in self._trust
            if entry.node == emission.node
            and entry.actor in (None, emission.payload["actor"])
            and matches(entry.area, emission.area or "")
        ]

    def _is_blocked(self, emission: Emission) -> bool:
        return any(entry.weight is None for entry in self._entries(emission))

    def _support(self, proposal: Emission, source: Emission) -> Support | None:
        """The support of the author of `source`, if that author is trusted (POL-1)."""
        entries = self._entries(source)
        if not entries or self._is_blocked(source):
            return None
        entry = min(
            entries, key=lambda it: (it.actor is None, -len(it.area.replace("*", "")), it.area)
        )
        voice: Voice
        if entry.voice is not None:
            voice = ("named", entry.voice)
        elif entry.actor is not None or entry.each_actor:
            voice = ("actor", source.node, source.payload["actor"])
        else:
            voice = ("node", source.node)
        assert entry.weight is not None
        return Support(voice, entry.weight, proposal, source)
