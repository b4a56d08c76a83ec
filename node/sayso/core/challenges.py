"""Finds which believed notes challenge which (spec/notes.md)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sayso.core.context import Context
from sayso.projection.beliefs import Held
from sayso.rules.claims import Proposal
from sayso.rules.fold import Folded, Key
from sayso.rules.ontology import NOTE

_SHOWN_TOGETHER = 5

# A note is known by its key and the JSON text of its value.
NoteName = tuple[Key, str]


class Challenge(NamedTuple):
    challenger: Held
    challenged: Held


class Opponent(NamedTuple):
    """The other note of an open challenge."""

    held: Held
    is_challenger: bool


def open_challenges(context: Context, values: Iterable[str] | None = None) -> list[Challenge]:
    """Oldest first. With `values`, some that concern no note with such a value are left out."""
    projection = context.projection
    pairs = projection.verdicts.annotations.challenges_around(values)
    notes = {
        entry.pos: projection.beliefs.holding(Key.of(claim), claim.statement.value)
        for entry, claim, _ in projection.index.by_position({pos for p in pairs for pos in p})
        if entry.standing and claim and claim.statement.is_note
    }
    found = {
        (one.ref, other.ref): Challenge(one, other)
        for one, other in (map(notes.get, pair) for pair in pairs)
        if one and other and one.ref != other.ref and one.key.area == other.key.area
    }
    return list(found.values())


def opponents_of(
    context: Context, beliefs: Iterable[tuple[Key, Folded]]
) -> dict[NoteName, list[Opponent]]:
    """The opponents of each of these beliefs that has any. Other notes may be listed too."""
    values = [f.winner.value for key, f in beliefs if f.winner and key.predicate == NOTE]
    found: dict[NoteName, dict[int, Opponent]] = {}
    for one, other in open_challenges(context, values) if values else ():
        # If each challenges the other, each is shown as challenged.
        found.setdefault(name_of(other), {})[one.ref] = Opponent(one, is_challenger=True)
        found.setdefault(name_of(one), {}).setdefault(other.ref, Opponent(other, False))
    return {name: list(opponents.values()) for name, opponents in found.items()}


def with_opponents(context: Context, held: Held) -> list[Held]:
    """A belief, the notes that oppose it, and those that oppose them, up to a handful."""
    found = [held]
    for each in found:  # The list grows meanwhile.
        if len(found) < _SHOWN_TOGETHER:
            opponents = opponents_of(context, [(each.key, each.folded)]).get(name_of(each), ())
            found += [other.held for other in opponents if other.held not in found]
    return found[:_SHOWN_TOGETHER]


def name_of(held: Held) -> NoteName:
    return held.key, held.folded.newest.value


def proposals_of(context: Context, key: Key, value: str) -> Sequence[Proposal]:
    """The live proposals of a value, under any name of its subject."""
    projection = context.projection
    return [
        record.live
        for ref in projection.keys_behind(key.subject, key.predicate).get(key.area, ())
        for record in projection.index.by_key(ref, live_only=True, value=value)
        if isinstance(record.live, Proposal)
    ]
