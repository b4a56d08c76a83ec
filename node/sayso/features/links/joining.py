"""`join` with an invitation to a group: pairs with the hub, asks to be admitted, and waits."""

import time

from sayso.core import dialling
from sayso.core.context import Context
from sayso.core.group_status import group_state
from sayso.features.links.results import Joined
from sayso_router.errors import SaysoError
from sayso_router.groups import advice
from sayso_router.groups.acts import GroupActs
from sayso_router.progress import Progress
from sayso_router.store.groups import Following
from sayso_router.wire.tickets import Invitation

_PAUSE_SECONDS = 0.3
_AGAIN = "ask for a new one"
# By the hub's error code.
_REFUSALS = {
    "ticket-used": f"the invitation has been used or cancelled: {_AGAIN}",
    "ticket-expired": f"the invitation has expired: {_AGAIN}",
    "bad-ticket": "the hub does not know this invitation: try again once its maker has run `sayso"
    " sync`. If the hub does not host the group, first pair with it, by a ticket from its operator",
}
# The obstacles that waiting cannot remove.
_FINAL = {"refused": "ticket-used", "removed": "ticket-used", "expired": "ticket-expired"}


def show_secret(context: Context, invitation: Invitation, *, new_keeper: bool) -> bool:
    """Returns False if the hub does not know it, but is linked already (GRP-19)."""
    router, ticket = context.router, invitation.ticket
    context.require_beliefs()
    GroupActs(router).check_invitation(invitation, new_keeper=new_keeper)
    if ticket.node == router.node:
        return True
    try:
        dialling.pair(context, ticket, None)
    except SaysoError as error:
        if error.code != "bad-ticket" or not router.links.get(ticket.node):
            raise _refusal(error.code) if error.code in _REFUSALS else error from None
        if router.now() > ticket.expires:
            raise _refusal("ticket-expired") from None
        return False
    return True


def request(context: Context, invitation: Invitation, *, review: bool) -> Following:
    context.home.raise_format(context.router)
    context.projection.catch_up()  # Following a history is quicker than building from it.
    return GroupActs(context.router).join(invitation, review=review)


def await_answer(
    context: Context, following: Following, seconds: float, progress: Progress, *, is_known: bool
) -> Joined:
    """`is_known` says whether the hub knew the invitation."""
    router, give_up = context.router, time.monotonic() + seconds
    while True:
        trouble = dialling.sync_with_hub(context, following, progress)
        obstacle = advice.obstacle(router, following)
        if obstacle is None or obstacle in _FINAL or time.monotonic() >= give_up:
            break
        time.sleep(_PAUSE_SECONDS)
    is_listed = router.groups.table.progress(following.area).is_invitation_listed
    is_unknown = obstacle in ("unadmitted", "cut-off") and not (is_known or is_listed or trouble)
    if obstacle in _FINAL or is_unknown:
        GroupActs(router).give_up(following)
        raise _refusal(_FINAL.get(obstacle or "", "bad-ticket"))
    context.judge_arrivals(progress)
    state = group_state(context, following)
    return Joined(
        node=state.keeper_node,
        name=state.keeper,
        read=[state.area],
        write=[state.area],
        trusted=True,
        group=state.name,
        state=state.state,
        reason=f"{state.reason}, and {trouble}" if state.reason and trouble else state.reason,
        members=state.members,
        is_served=context.home.is_served(),
    )


def _refusal(code: str) -> SaysoError:
    return SaysoError(code, _REFUSALS[code])
