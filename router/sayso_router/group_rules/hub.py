"""Whom a hub links to a group that it hosts (GRP-27 to GRP-30)."""

from collections.abc import Collection, Mapping

from sayso_router.group_rules.roster import Roster

# How long a leaver's link is kept, so that it can hear of its removal.
FAREWELL_MS = 30 * 86_400_000


def granted(
    roster: Roster, joiners: Mapping[str, str], so_far: Collection[str], cap: int, now: int
) -> list[str]:
    """`joiners` has the node that used each invitation. The keeper counts toward the cap."""
    waiting = (node for invitation, node in joiners.items() if roster.is_open(invitation, now))
    wanted = {roster.keeper, *roster.members, *waiting}
    return sorted(wanted, key=lambda node: (node != roster.keeper, node not in so_far, node))[:cap]
