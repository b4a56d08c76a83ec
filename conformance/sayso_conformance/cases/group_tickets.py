"""groups.md: a hub's tickets and invitations, under every rule for tickets."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from ..harness.case import Section
from ..harness.checks import expect, expect_random, expect_that
from ..harness.connection import Closed
from ..harness.peer import Peer
from ..harness.stage import Stage
from ..wire import groups
from ..wire.cbor import Map
from ..wire.emission import HOUR, now
from ..wire.group_author import NAME
from ..wire.names import node_text
from .group_hub import Hosted, expect_link, host, hosting_ticket, is_linked
from .group_leavers import expect_released

case = Section("groups.hub", "groups")


class Use(NamedTuple):
    """A peer that has shown a secret, and the group area that it got by that."""

    peer: Peer
    ticket: Map
    area: str


async def use(peer: Peer, ticket: Map, area: str = "") -> Use:
    await (await peer.shake_hands(ticket)).hang_up()
    return Use(peer, ticket, area)


async def uses_of_each_kind(stage: Stage, group: Hosted) -> list[Use]:
    """A hosting ticket, an invitation that is still open, and one whose joiner is a member now."""
    founder, member = stage.stranger("founder"), stage.stranger("member")
    ticket = await hosting_ticket(stage)
    uses = [
        await use(founder, ticket, groups.group_area(founder.node, NAME)),
        await use(stage.stranger("joiner"), await group.open_invitation(), group.area),
        await use(member, await group.open_invitation(), group.area),
    ]
    group.invitations.pop()
    await group.publish(member)
    return uses


async def expect_spent(peer: Peer, invitation: Map) -> None:
    """For an invitation that is closed, or both used and expired, either code will do."""
    handshake = await peer.greet()
    await handshake.connection.send_frames(handshake.auth(ticket=invitation["secret"]))
    await handshake.connection.expect_failure("ticket-used", "ticket-expired")


async def try_to_unlink(stage: Stage, peer: Peer) -> bool:
    """A hub may refuse, since the grant would make the link again."""
    return "error" not in await stage.node.attempt("unlink", node=node_text(peer.node))


async def before_expiry(stage: Stage, steps: Callable[[int], Awaitable[None]]) -> int:
    """Takes the steps with ever later deadlines, until they are in time. Returns that deadline."""
    for deadline in stage.deadlines():
        try:
            await steps(deadline)
        except Closed:
            if now() <= deadline:
                raise
        if now() < deadline:
            break
    return deadline


@case("GRP-27 LINK-14 LINK-19", refusals="group-full", transit=True)
async def unused_tickets_outlast_a_kill(stage: Stage) -> None:
    """Each hosting ticket is fresh and good for an hour, and keeps its own name and cap."""
    before, caps = now(), {"one": 1, "two": 2, "three": 3}
    tickets = {name: await hosting_ticket(stage, name, cap) for name, cap in caps.items()}
    expect_random("The secrets", [it["secret"] for it in tickets.values()])
    for it in tickets.values():
        in_time = before + HOUR <= it["expires"] <= now() + HOUR
        expect_that("The ticket's expiry", in_time, "an hour from now", it["expires"])
    await stage.node.restart("kill")
    for name, ticket in tickets.items():
        group = Hosted(ticket, stage.stranger(f"{name}-keeper"), name)
        group.session = await expect_link(group.peer, [group.area], ticket)
        for _ in range(caps[name] - 1):
            await use(stage.stranger("joiner"), await group.open_invitation(), group.area)
        await stage.stranger().expect_turned_away("group-full", await group.open_invitation())
        await group.session.hang_up()


@case("LINK-18 LINK-17 LINK-19 GRP-28", refusals="ticket-used", transit=True)
async def secrets_welcome_only_their_user(stage: Stage) -> None:
    """Each kind of secret welcomes its user again, even at the cap, and changes nothing then."""
    group = await host(stage, cap=3)
    uses = await uses_of_each_kind(stage, group)
    await stage.node.restart("kill")
    linked = await stage.peer("linked")
    for peer, ticket, area in uses:
        await expect_spent(stage.stranger(), ticket)
        await expect_spent(linked, ticket)
        await (await peer.shake_hands(await stage.node.invite(["ops"], ["dev"]))).hang_up()
        earlier = await expect_link(peer, ["dev", area])
        await (await expect_link(peer, ["dev", area], ticket)).hang_up()
        await earlier.sync()
        await earlier.hang_up()
    for it in uses[:2]:
        await linked.expect_turned_away("ticket-used", it.ticket)


@case("LINK-17 GRP-28", refusals="ticket-used", transit=True)
async def unlinking_kills_secrets(stage: Stage) -> None:
    """A hosting ticket or an open invitation is dead for good once its link has been removed."""
    group = await host(stage)
    founder, joiner, member = await uses_of_each_kind(stage, group)
    # Each has used a second secret of its kind.
    used = [
        founder,
        joiner,
        await use(founder.peer, await hosting_ticket(stage, "other")),
        await use(joiner.peer, await group.open_invitation()),
    ]
    spared = [
        member,
        Use(group.peer, group.ticket, group.area),
        await use(stage.stranger("spared"), await group.open_invitation(), group.area),
    ]

    async def check() -> None:
        for peer, ticket, _ in used:
            if peer in unlinked:
                await peer.expect_turned_away("ticket-used", ticket)
            else:
                await use(peer, ticket)
            await stage.stranger().expect_turned_away("ticket-used", ticket)
        for peer, ticket, area in spared:
            await (await expect_link(peer, [area], ticket)).hang_up()

    await group.session.hang_up()
    unlinked = [it.peer for it in (founder, joiner) if await try_to_unlink(stage, it.peer)]
    await check()
    await stage.node.restart("kill")
    await check()
    for it in founder, joiner:
        await use(it.peer, await stage.node.invite())
    group.session = await group.peer.connect()
    await group.publish()
    await check()


@case("GRP-28 GRP-29", transit=True)
async def closed_invitations_stay_spent(stage: Stage) -> None:
    """A closed invitation is spent for all who lack the grant, and a used one if listed again."""
    group, names = await host(stage), ("unlisted", "removed", "never-admitted")
    peers = [await stage.peer(name, ["ops"], ["ops"]) for name in names]
    uses = [await use(it, await group.open_invitation(), group.area) for it in peers]
    unused = await group.open_invitation()
    group.invitations.clear()
    await group.publish(*peers[:2])
    del group.members[peers[0].node]
    await group.session.store(group.remove(peers[1].node), group.listing())
    await stage.node.restart("kill")
    for peer, invitation, _ in uses:
        await expect_spent(peer, invitation)
        await expect_spent(peer, unused)
        await (await expect_link(peer, ["ops"])).hang_up()

    # So does a keeper that has been restored, and has forgotten that it closed them.
    group.invitations += [it.ticket for it in uses]
    await stage.node.store(group.listing())
    for it in uses:
        await expect_spent(stage.stranger(), it.ticket)


@case("GRP-28 LINK-23", refusals="link-changed", transit=True)
async def invitation_adds_to_a_link(stage: Stage) -> None:
    """An invitation adds just its own group to a link, whose open connections then end."""
    hosted = [await host(stage), await host(stage), await host(stage, "other")]
    ann, patterns = await stage.peer("ann", ["ops"], ["dev"]), ["dev"]
    for group in reversed(hosted):
        invitation = await group.open_invitation()
        await (earlier := await ann.connect()).sync()
        async with stage.context.killer.one_step("look"):
            patterns.append(group.area)
            await (await expect_link(ann, patterns, invitation)).hang_up()
            await earlier.connection.expect_failure("link-changed")


@case("GRP-27 GRP-28 LINK-18", refusals="ticket-used not-linked", transit=True)
async def second_ticket_for_a_group(stage: Stage) -> None:
    """A keeper's second ticket sets another cap, and the hub forgets nothing of the group."""
    group = await host(stage, cap=2)
    joiner = await use(stage.stranger("joiner"), await group.open_invitation(), group.area)
    await group.publish(*(waiting := [stage.stranger(name) for name in ("ann", "bob")]))
    await group.session.hang_up()
    for ticket in await hosting_ticket(stage, cap=3), group.ticket:
        await (await expect_link(group.peer, [group.area], ticket)).hang_up()
        await stage.stranger().expect_turned_away("ticket-used", joiner.ticket)
        await joiner.peer.expect_served()
        expect("How many that waited have links", sum([await is_linked(it) for it in waiting]), 1)


@case("GRP-28 GRP-29 LINK-18", refusals="not-linked", transit=True, slow=True, stays_up=True)
async def grants_end_by_the_clock(stage: Stage) -> None:
    """With no further record, an expiry ends a joiner's grant, and not that of a member."""
    group = await host(stage)
    uses: list[Use] = []

    async def join(deadline: int) -> None:
        group.invitations.clear()
        peers = stage.stranger("joiner"), stage.stranger("member")
        uses[:] = [await use(it, await group.open_invitation(deadline)) for it in peers]
        group.invitations.pop()
        await group.publish(peers[1])

    for is_stopped in False, True:
        deadline = await before_expiry(stage, join)
        joiner, member = uses
        if is_stopped:
            await stage.node.stop("kill")
            await stage.pass_moment(deadline)
            await stage.node.start()
        else:
            await expect_cut_off(stage, joiner.peer, deadline)
        await expect_released(stage, joiner.peer)
        await expect_spent(joiner.peer, joiner.ticket)
        await (await expect_link(member.peer, [group.area], member.ticket)).hang_up()


async def expect_cut_off(stage: Stage, peer: Peer, deadline: int) -> None:
    try:
        session = await peer.connect()
        await session.sync()
    except Closed:
        if now() <= deadline:
            raise
    else:
        await stage.pass_moment(deadline)
        await session.connection.expect_failure("not-linked")
