"""What to tell a person about a group in which this node cannot write."""

from sayso_router.errors import SaysoError
from sayso_router.link.advice import ADVICE
from sayso_router.router import Router
from sayso_router.store.groups import Following, GroupTable

_AGAIN = "ask {keeper} for a new invitation"
REASONS = {
    "unadmitted": "{keeper}'s node has to come online once to admit you",
    "expired": f"the invitation expired before this node heard that it was admitted: {_AGAIN}",
    "refused": f"the invitation was used by another node, or was cancelled: {_AGAIN}",
    "cut-off": "its hub does not carry it for this node, as when an invitation is cancelled:"
    f" {_AGAIN}",
    "unlisted": "this node has no list of members that names it: {keeper}'s node has to come"
    " online once, and this one has to sync",
    "outdated": "the group needs a new key: {keeper}'s node has to come online once, and this one"
    " has to sync",
    "keyless": "the group's key has not arrived: another member's node has to come online once,"
    " and this one has to sync",
    "unsynced": "this node keeps it, and has to catch up with its hub first: run `sayso sync`",
    "leaving": "you have left, and {keeper}'s node has to come online once to tell the others",
    "left": f"you have left it: to come back, {_AGAIN}",
    "closed": "you have left it: to open it again, run `sayso group create {name} --take-over`",
    "removed": f"{{keeper}} has removed this node from it: to come back, {_AGAIN}",
}


def obstacle(router: Router, following: Following) -> str | None:
    progress = GroupTable(router.db).progress(following.area)
    if progress.obstacle == "left" and following.keeper == router.node.hex():
        return "closed"
    if progress.obstacle != "unadmitted":
        return progress.obstacle
    if router.now() > progress.expires:
        return "expired"
    return "cut-off" if is_cut_off(router, following) else "unadmitted"


def is_cut_off(router: Router, following: Following) -> bool:
    link = following.hub_link(router.links)
    is_unlinked = bool(link and link.trouble == ADVICE["not-linked"])
    return is_unlinked or GroupTable(router.db).progress(following.area).is_cut_off


def why_cut_off(router: Router, following: Following) -> str | None:
    """For a node that can write, and so has no obstacle to tell it that nobody hears."""
    if not following.hub or obstacle(router, following) or not is_cut_off(router, following):
        return None
    hub = router.directory.name(bytes.fromhex(following.hub))
    cause = f"{hub} no longer carries {following.name} for this node, so what it writes stays here"
    return f"{cause}: ask the keeper, or the hub's operator"


def explain(router: Router, following: Following) -> str | None:
    found = obstacle(router, following)
    keeper = router.directory.name(bytes.fromhex(following.keeper))
    return found and REASONS[found].format(keeper=keeper, name=following.name)


def no_key(router: Router, area: str) -> SaysoError:
    following = GroupTable(router.db).following(area)
    assert following
    cause = f"nothing can be written in the group {following.name}"
    return SaysoError("no-key", f"{cause}, since {explain(router, following)}")
