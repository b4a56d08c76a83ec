"""Finds what has changed since a session last asked, from a bookmark of what it was told then.

A bookmark holds only hashes and envelope fields, so that it never keeps a copy of erased text.
"""

from collections.abc import Sequence
from contextlib import closing
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple, Self

from sayso.briefing.members import is_taking_back
from sayso.briefing.results import ChangedBelief, EndedSession, ReleasedHold
from sayso.core.context import Context
from sayso.core.to_results import beliefs_on
from sayso.features.pulse import signals
from sayso.features.pulse.results import Hold, Roster, Session
from sayso.features.pulse.sessions import owner_of
from sayso.features.pulse.signals import Owner
from sayso.features.pulse.trust_filter import TrustFilter
from sayso.projection.index import ClaimEntry
from sayso.rules.claims import value_text
from sayso.rules.fold import Key
from sayso.rules.ontology import RESERVED
from sayso_router.wire import names

# How far back `catchup` looks for beliefs that changed.
_RECENT_CLAIMS = 200
# An item is news if any of these fields differs from what the session was told.
_IDENTITY = ("id", "author", "session", "area", "subject", "predicate")
_STATE = ("believed", "found", "status", "holds", "values", "contested")


class Bookmark(NamedTuple):
    """`told` has each `item_key`. Others' sessions and holds are kept to report their end."""

    pos: int
    told: list[str]
    sessions: list[list[Any]]
    holds: dict[str, list[Any]]

    def moved_on(self, pos: int, now: Roster, told: set[str], untold: Sequence[object]) -> Self:
        """Takes what is current, and the news that there was no room for, which stays news."""
        sessions = [_owner(each) for each in now.sessions if each.trusted and not each.you]
        sessions += [_owner(each) for each in untold if isinstance(each, EndedSession)]
        holds = {h.id: [*_owner(h), h.area] for h in now.holds if h.trusted and not h.you}
        holds |= {each.id: self.holds[each.id] for each in untold if isinstance(each, ReleasedHold)}
        is_behind = any(isinstance(each, ChangedBelief) or is_taking_back(each) for each in untold)
        return type(self)(self.pos if is_behind else pos, sorted(told), sessions, holds)


def item_key(item: object) -> str:
    facts = [type(item).__name__, *(getattr(item, each, None) for each in (*_IDENTITY, *_STATE))]
    return sha256(value_text(facts).encode()).hexdigest()[:16]


def ended_sessions(context: Context, last: Bookmark, now: Sequence[Session]) -> list[EndedSession]:
    trust, awake = TrustFilter(context.router), {tuple(_owner(each)) for each in now}
    return [
        EndedSession(author=context.names.label(owner.node, actor), node=node, session=session)
        for node, actor, session in last.sessions
        if (node, actor, session) not in awake
        if _is_trusted(trust, owner := Owner(names.read_node(node), actor, session), None)
    ]


def released_holds(context: Context, last: Bookmark, now: Sequence[Hold]) -> list[ReleasedHold]:
    """A hold that has been renewed has a new id, and has not been released."""
    trust, gone = TrustFilter(context.router), last.holds.keys() - {each.id for each in now}
    entries = context.router.journal.entries_for(map(bytes.fromhex, gone))
    said = {s.id.hex(): s.content for e in entries if e.standing and (s := signals.read(e))}
    held = {(*_owner(each), each.area, each.path, each.task) for each in now}
    released = []
    for hold, (node, actor, session, area) in last.holds.items():
        path, task = (said.get(hold, {}).get(name) for name in ("path", "task"))
        if hold not in gone or (node, actor, session, area, path, task) in held:
            continue
        owner = Owner(names.read_node(node), actor, session)
        if _is_trusted(trust, owner, area):
            author = context.names.label(owner.node, actor)
            released.append(
                ReleasedHold(id=hold, author=author, node=node, session=session, path=path)
            )
    return released


def belief_changes(
    context: Context, after: int, taken_back: Sequence[ClaimEntry]
) -> list[ChangedBelief]:
    """The beliefs on which other, trusted sessions have made or withdrawn claims, newest first.

    Those on which a group's leavers have `taken_back` a claim follow.
    """
    index = context.projection.index
    with context.projection.reading():
        found = index.by_position(_recent_claims(context, after))
        recent = sorted(found, key=lambda each: -each.entry.pos)
        targets = index.by_id(each for record in recent for each in record.entry.withdraws)
        scope = context.scope
        gone = [each for each in targets if each.withdrawn]
        gone += [e for e in taken_back if not scope.hides(e.entry.area or "")][:_RECENT_CLAIMS]
        claims = (each.claim for each in (*recent, *gone))
        keys = dict.fromkeys(Key.of(each) for each in claims if each)
        return [_change(context, *each) for each in keys if not each.predicate.startswith(RESERVED)]


def _is_trusted(trust: TrustFilter, owner: Owner, area: str | None) -> bool:
    return trust.of(owner, area, trust.vouches(owner.node, area)) == "trusted"


def _owner(item: Session | Hold | EndedSession) -> list[Any]:
    return [item.node, item.author.partition("@")[0], item.session]


def _recent_claims(context: Context, after: int) -> list[int]:
    """Their positions. The limit applies after filtering, so that nothing crowds them out."""
    trust, scope = TrustFilter(context.router), context.scope
    rows: Any = context.projection.verdicts.activity_after(after, but=owner_of(context))
    with closing(rows):
        trusted = (
            pos
            for pos, node, actor, area, _, vouched in rows
            if trust.of(Owner(node, actor, None), area, vouched) == "trusted"
            if not scope.hides(area)
        )
        return list(islice(trusted, _RECENT_CLAIMS))


def _change(context: Context, area: str, subject: str, predicate: str) -> ChangedBelief:
    beliefs = sorted(beliefs_on(context, subject, predicate, area), key=lambda b: b.time)[::-1]
    contested = any(each.status == "contested" for each in beliefs)
    sides: list[Any] = list(beliefs[0].dissent if contested else beliefs)[:10]
    return ChangedBelief(
        area=area,
        subject=subject,
        predicate=predicate,
        contested=contested,
        values=[each.value for each in sides],
        voices=sorted({voice for each in sides for voice in each.voices}),
        opposed=[each for each in beliefs[: len(sides)] if each.opposing],
    )
