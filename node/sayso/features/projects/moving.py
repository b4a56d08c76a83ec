"""Moves this node's claims into a group: each is claimed again there, and withdrawn where it was.

Both happen in one transaction, so a move that is cut short goes on where it stopped.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

from sayso.common.credentials import credential_in
from sayso.core.claim_writer import emit, own_claims
from sayso.core.context import Context
from sayso.core.extensions import extensions
from sayso.features.projects import store
from sayso.features.projects.results import EarlierClaims
from sayso.projection.index import ClaimEntry, start_of
from sayso.rules import claims
from sayso.rules.claims import Observation, Proposal, Statement
from sayso.rules.fold import Key
from sayso_router.progress import Progress
from sayso_router.wire import cbor

_BATCH = 200
# What fits in a sealed emission, less room for a proposal's evidence and for a start.
_MOST_BYTES = 43_000

# A "tied" claim stays where it is: it depends on another claim or supports one, or is too large.
_Fate = Literal["ready", "secret", "tied", "expired"]


def move(
    context: Context,
    sources: Sequence[str],
    area: str,
    progress: Progress,
    *,
    is_wanted: bool,
    allow_secret: bool,
) -> EarlierClaims:
    """`sources` are oldest first. Unless the move `is_wanted`, it only counts."""
    # What was claimed in the area itself before this node joined is in the clear.
    # The latest area goes first, so that its values prevail.
    fates = {each: _survey(context, each, area, allow_secret) for each in (area, *sources[::-1])}
    counts, done = Counter(fate for each in fates.values() for fate in each.values()), 0
    for source, found in fates.items() if is_wanted else ():
        ready = [pos for pos, fate in found.items() if fate == "ready"]
        new_ids: dict[bytes, bytes] = {}
        made: set[bytes] = set()
        for start in range(0, len(ready), _BATCH):
            with context.projection.writing():
                done += _move_some(context, ready[start : start + _BATCH], area, new_ids, made)
            progress(done, counts["ready"])
            context.router.db.let_others_write()
        with context.router.db.writing():
            for extension in extensions():
                extension.move_project(context, source, area)
    return EarlierClaims(
        areas=[each for each, found in fates.items() if {*found.values()} - {"expired"}],
        claimed=done,
        waiting=0 if is_wanted else counts["ready"],
        secret=counts["secret"],
        tied=counts["tied"],
    )


def _survey(context: Context, source: str, area: str, allow_secret: bool) -> dict[int, _Fate]:
    """What is to become of each of this node's proposals in an area, by position."""
    projection = context.projection
    with projection.reading():
        positions = store.own_accepted(context.router, source, only_clear=source == area)
    fates: dict[int, _Fate] = {}
    parts: dict[int, tuple[bytes, ...]] = {}
    for start in range(0, len(positions), _BATCH):
        with projection.reading():
            for record in projection.index.by_position(positions[start : start + _BATCH]):
                if isinstance(proposal := record.live, Proposal):
                    fates[proposal.pos] = _fate(context, proposal, allow_secret)
                    parts[proposal.pos] = proposal.id, *proposal.evidence
    # To withdraw what another claim cites would take that one's support away.
    uses = Counter(each for ids in parts.values() for each in ids)
    return {
        pos: "tied" if fate == "ready" and any(uses[each] > 1 for each in parts[pos]) else fate
        for pos, fate in sorted(fates.items())
    }


def _fate(context: Context, proposal: Proposal, allow_secret: bool) -> _Fate:
    if proposal.statement.end is not None and proposal.statement.end <= context.router.now():
        return "expired"
    seen = [each for _, each in _own_evidence(context, proposal)]
    challenged = context.projection.index.by_id(i for each in seen for i in each.challenges)
    contents = [proposal.statement.content(), *(each.content() for each in seen)]
    if (
        len(seen) < len(proposal.evidence)
        or any(each.live and each.entry.node != context.router.node for each in challenged)
        or any(len(cbor.encode(each)) > _MOST_BYTES for each in contents)
    ):
        return "tied"
    return "secret" if not allow_secret and credential_in(contents) else "ready"


def _own_evidence(context: Context, proposal: Proposal) -> list[tuple[ClaimEntry, Observation]]:
    return [
        (each, each.live)
        for each in context.projection.index.by_id(proposal.evidence)
        if isinstance(each.live, Observation) and each.entry.node == context.router.node
    ]


def _move_some(
    context: Context,
    positions: Sequence[int],
    area: str,
    new_ids: dict[bytes, bytes],
    made: set[bytes],
) -> int:
    """`new_ids` has what was emitted in place of each proposal, and `made` has those new ids."""
    withdraws, count, source = [], 0, ""
    for record in sorted(context.projection.index.by_position(positions)):
        if not isinstance(proposal := record.live, Proposal):
            continue
        author = context.acting_as(record.entry.actor, record.entry.session)
        seen = _own_evidence(context, proposal)
        if stated := _still_to_say(author, proposal, area, made):
            evidence = [_observe_again(context, *each, area, new_ids) for each in seen]
            content = claims.proposal_content(_dated(context, stated, record), evidence)
            new_ids[proposal.id] = emit(author, "proposal", area, content, ())
            made.add(new_ids[proposal.id])
        withdraws += [proposal.id, *(each.id for _, each in seen)]
        count, source = count + 1, proposal.area
    if withdraws:
        emit(context, "retraction", source, {}, withdraws)
    return count


def _still_to_say(
    author: Context, proposal: Proposal, area: str, made: Collection[bytes]
) -> Statement | None:
    """None if what its actor has claimed in the group since would have replaced it."""
    stated, now = proposal.statement, author.router.now()
    key = Key(area, stated.subject, stated.predicate)
    for later, _ in own_claims(author, key, stated.value if stated.many else None):
        is_rival = later.vouched and later.id not in made
        if is_rival and claims.displaces(later.statement, proposal, now):
            if not (rest := claims.remainder(later.statement, proposal, now)):
                return None
            proposal = proposal._replace(statement=rest)
    return proposal.statement


def _observe_again(
    context: Context, record: ClaimEntry, seen: Observation, area: str, new_ids: dict[bytes, bytes]
) -> bytes:
    moved = seen._replace(
        statement=_dated(context, seen.statement, record),
        challenges=tuple(new_ids[each] for each in seen.challenges if each in new_ids),
    )
    observer = context.acting_as(record.entry.actor, record.entry.session)
    return emit(observer, "observation", area, moved.content(), ())


def _dated(context: Context, stated: Statement, record: ClaimEntry) -> Statement:
    """Starts the statement at its original date, or an old note would be recalled as new."""
    assert record.claim
    start = min(start_of(record.claim, record.entry), context.router.now())
    is_dated = stated.start is not None or (stated.end is not None and stated.end <= start)
    return stated if is_dated else stated._replace(start=start)
