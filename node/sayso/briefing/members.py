"""Finds the news of groups: who is in them, and what those who have gone have taken back."""

from collections.abc import Sequence
from typing import Any

from sayso.briefing.results import GroupChange
from sayso.core.context import Context
from sayso.projection.contents import open_entry
from sayso.projection.index import ClaimEntry
from sayso.rules.claims import Author
from sayso_router.store.groups import Following
from sayso_router.store.journal import Entry
from sayso_router.wire import names

_TAKING_BACK = ("withdrew", "erased")


def memberships(context: Context) -> list[GroupChange]:
    """Where each node of each group stands now. One that a session has not been told is news."""
    router = context.router
    with router.db.reading():
        followed = router.groups.table.followed()
        return [
            _change(context, following, node, event)
            for following in followed.values()
            for node, event in _standings(context, following).items()
        ]


def is_taking_back(item: object) -> bool:
    return isinstance(item, GroupChange) and item.event in _TAKING_BACK


def taken_back(context: Context, after: int) -> tuple[list[GroupChange], list[ClaimEntry]]:
    """What leavers have withdrawn or erased past a position, and the claims concerned."""
    router = context.router
    if not router.db.has_groups:
        return [], []
    with context.projection.reading():
        endings = router.journal.entries_at(
            context.projection.verdicts.unvouched_endings_after(after)
        )
        changes, claims = [], []
        for area, following in router.groups.table.followed().items() if endings else ():
            leavers = router.groups.records.roster(area, following.keeper).leavers
            by_leaver: dict[tuple[str, str], list[Entry]] = {}
            for each in endings:
                if each.wire_area == area and each.node.hex() in leavers:
                    event = "erased" if each.kind == "erasure" else "withdrew"
                    by_leaver.setdefault((each.node.hex(), event), []).append(each)
            for (node, event), entries in by_leaver.items():
                if ended := _ended_by(context, entries):
                    changes.append(
                        _change(context, following, node, event, len(ended), max(entries).pos)
                    )
                    claims += ended
        return changes, claims


def _standings(context: Context, following: Following) -> dict[str, str]:
    from sayso_router.groups.follower import counts  # Only a node with groups should load it.

    records, me = context.router.groups.records, context.router.node.hex()
    roster = records.roster(following.area, following.keeper)
    asked_to_leave = records.requests(following.area, ()) if roster.leavers else {}
    found = {node: "left" if node in asked_to_leave else "removed" for node in roster.leavers}
    found |= {node: "dropped" for node in roster.leavers if node != me and not roster.heads(node)}
    for node in roster.members:
        is_unapproved = me in roster.members and not counts(following, node)
        found[node] = "unapproved" if is_unapproved else "joined"
    return found | {me: "left" if following.has_left else found.get(me, "waiting")}


def _ended_by(context: Context, endings: Sequence[Entry]) -> list[ClaimEntry]:
    """The leaver's own proposals that counted here, and that these emissions have ended."""
    ids = {target for each in endings for target in _targets(each)}
    first, trust = endings[0], context.projection.config.trust()
    return [
        each
        for each in context.projection.index.by_id(ids)
        if (each.entry.kind, each.entry.node) == ("proposal", first.node) and each.entry.vouched
        if each.entry.group_area == first.wire_area and not each.live
        if trust.of_author(Author(first.node, each.entry.actor), each.entry.area or "") != "blocked"
    ]


def _targets(ending: Entry) -> list[bytes]:
    content = open_entry(ending).content if ending.kind == "erasure" else None
    return list(map(bytes.fromhex, content["targets"])) if content else ending.withdraws


def _change(
    context: Context, following: Following, node: str, event: Any, claims: int = 0, pos: int = 0
) -> GroupChange:
    member = bytes.fromhex(node)
    return GroupChange(
        id=f"{following.name} {node} {event} {pos}",
        group=following.name,
        member=context.names.name(member),
        node=names.node_text(member),
        you=member == context.router.node,
        event=event,
        claims=claims,
    )
