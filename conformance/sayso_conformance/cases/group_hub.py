"""groups.md, with the node as the hub."""

import os
from collections.abc import Sequence

from ..harness.case import Section
from ..harness.checks import Failure, expect, expect_absent
from ..harness.connection import Closed
from ..harness.display import show
from ..harness.peer import Peer
from ..harness.session import Session
from ..harness.stage import Stage
from ..wire import groups
from ..wire.author import AREA, Author, statement
from ..wire.cbor import Map
from ..wire.emission import HOUR, now
from ..wire.group_author import NAME, KeptGroup
from ..wire.names import read_ticket

case = Section("groups.hub", "groups")


class Hosted(KeptGroup):
    """A group that the node hosts, with its keeper's connection."""

    session: Session

    def __init__(self, ticket: Map, peer: Peer, name: str) -> None:
        super().__init__(peer.author, name)
        self.ticket, self.peer = ticket, peer

    async def publish(self, *joiners: Peer) -> None:
        await self.session.store(self.listing(*(it.node for it in joiners)))

    async def open_invitation(self, expires: int | None = None) -> Map:
        place = {name: self.ticket[name] for name in ("node", "endpoints")}
        invitation = self.invite(place | {"expires": expires or now() + HOUR})
        await self.publish()
        return invitation


async def hosting_ticket(stage: Stage, name: str = NAME, cap: int = 10) -> Map:
    text = (await stage.node.do("host", name=name, cap=cap))["ticket"]
    try:
        ticket = read_ticket(text)
    except ValueError as error:
        raise Failure("The node's ticket", "a ticket", show(text) + f": {error}") from None
    expect("The ticket's `group`", ticket.get("group"), name)
    return ticket


async def host(stage: Stage, name: str = NAME, cap: int = 10) -> Hosted:
    ticket = await hosting_ticket(stage, name, cap)
    group = Hosted(ticket, stage.stranger(f"{name}-keeper"), name)
    group.session = await group.peer.connect(ticket=ticket)
    return group


async def expect_link(peer: Peer, areas: Sequence[str], ticket: Map | None = None) -> Session:
    """Connects, and checks that the peer may write just these patterns."""
    session = await peer.connect(ticket=ticket)
    expect(f"What {peer.name} may write", sorted(session.subscription["areas"]), sorted(areas))
    return session


async def is_linked(peer: Peer) -> bool:
    try:
        await peer.expect_served()
    except Closed:
        await peer.expect_turned_away("not-linked")
        return False
    return True


@case("GRP-27 GRP-1", refusals="forbidden-area ticket-used", transit=True)
async def grants_the_keeper_its_group(stage: Stage) -> None:
    """Whoever uses a hosting ticket may read and write its own group area, and no other area."""
    others = [it for area in (AREA, NAME) for it in await stage.node.claim(statement(1), area=area)]
    group = await host(stage)
    session = group.session
    expect("What the keeper may write", session.subscription["areas"], [group.area])
    await stage.node.store(inside := group.observe(Author()))
    await session.expect_given(inside)
    expect_absent("What the keeper was told", session.revealed, others)
    expect("The outcome", await session.admit(group.keeper.sample(area=NAME)), "forbidden-area")
    await stage.stranger().expect_turned_away("ticket-used", group.ticket)


@case("GRP-27", transit=True)
async def links_the_members(stage: Stage) -> None:
    """Each member of the keeper's list gets a link that carries the group, and outlasts a kill."""
    group, ann, bob = await host(stage), stage.stranger("ann"), stage.stranger("bob")
    await group.publish(ann, bob)
    await stage.node.restart("kill")
    await (await expect_link(ann, [group.area])).store(*(said := group.claim(ann.author)))
    await (await expect_link(bob, [group.area])).expect_given(*said)


@case("GRP-29 GRP-27 GRP-28", refusals="not-linked bad-ticket", transit=True)
async def heeds_only_the_keeper(stage: Stage) -> None:
    """A member's list, removal or invitation changes no link, nor does an outranked list."""
    group, ann, bob = await host(stage), stage.stranger("ann"), stage.stranger("bob")
    intruder = stage.stranger("intruder")
    outranked = group.record(groups.LIST, group.list_content(intruder.node))
    await group.publish(ann, bob)
    invitation = group.invite({"expires": now() + HOUR})
    await (await ann.connect()).store(
        outranked,
        group.record(groups.LIST, group.list_content(intruder.node), ann.author),
        group.removal(bob.node, by=ann.author),
        group.removal(group.keeper.node),
    )
    await intruder.expect_turned_away("not-linked")
    await intruder.expect_turned_away("bad-ticket", invitation)
    await expect_link(bob, [group.area])
    await expect_link(group.peer, [group.area])


@case("GRP-27", refusals="not-linked", transit=True)
async def keeps_to_the_cap(stage: Stage) -> None:
    """Members beyond the cap get no link and displace nobody, until there is room."""
    group = await host(stage, cap=3)
    # Those that come first are not first by their ids, in either direction.
    low, first, second, high = sorted(map(stage.stranger, "abcd"), key=lambda it: it.node)
    await group.publish(first, second)
    await group.publish(low, high)
    linked = [await is_linked(it) for it in (first, second, low, high)]
    expect("Which of two early and two late members have links", linked, [True, True, False, False])
    del group.members[second.node]
    await group.publish()
    linked = [await is_linked(it) for it in (first, second)]
    expect("Which of the early ones have links, after one is left out", linked, [True, False])
    expect("How many late ones have", sum([await is_linked(it) for it in (low, high)]), 1)


@case("GRP-28", refusals="ticket-used bad-ticket", transit=True)
async def takes_an_invitation_once(stage: Stage) -> None:
    """An invitation's secret links one joiner, durably, and welcomes that one again."""
    group, ann, bob = await host(stage), stage.stranger("ann"), stage.stranger("bob")
    invitation = await group.open_invitation()
    await bob.expect_turned_away("bad-ticket", {"secret": os.urandom(16)})
    await ann.shake_hands(invitation)
    await stage.node.restart("kill")
    await bob.expect_turned_away("ticket-used", invitation)
    await (await expect_link(ann, [group.area], invitation)).hang_up()
    session = await expect_link(ann, [group.area])
    await session.store(request := group.request(ann.author, invitation))

    group.session = await group.peer.connect()
    await group.session.expect_given(request)
    group.invitations.clear()
    await group.publish(ann)
    await session.store(group.observe(ann.author))
    await bob.expect_turned_away("ticket-used", invitation)


@case("GRP-28 GRP-29", refusals="not-linked", transit=True)
async def closed_invitation_ends_the_grant(stage: Stage) -> None:
    """A joiner that is not admitted loses its link, and a closed invitation makes none."""
    group, ann, bob = await host(stage), stage.stranger("ann"), stage.stranger("bob")
    used, unused = await group.open_invitation(), await group.open_invitation()
    session = await expect_link(ann, [group.area], used)
    await session.sync()
    group.invitations.clear()
    await group.publish()
    await session.connection.expect_failure("not-linked")
    await ann.expect_turned_away("not-linked")
    handshake = await bob.greet()
    await handshake.connection.send_frames(handshake.auth(ticket=unused["secret"]))
    await handshake.connection.expect_failure("ticket-used", "ticket-expired")
    await bob.expect_turned_away("not-linked")


@case("GRP-28", refusals="ticket-expired not-linked", transit=True, slow=True)
async def invitation_expires(stage: Stage) -> None:
    """An expired invitation links nobody, and its joiner's grant ends though it is still listed."""
    group = await host(stage)
    await stage.stranger("late").expect_turned_away(
        "ticket-expired", await group.open_invitation(now() - 1)
    )
    for deadline in stage.deadlines():
        ann, invitation = stage.stranger("ann"), await group.open_invitation(deadline)
        try:
            await (await ann.shake_hands(invitation)).hang_up()
            break
        except Closed:
            if now() <= deadline:
                raise
    await stage.pass_moment(deadline)
    await group.publish()
    await ann.expect_turned_away("not-linked")


@case("GRP-28", refusals="group-full", transit=True)
async def is_full_at_the_cap(stage: Stage) -> None:
    """A joiner counts toward the cap. One that is turned away has not spent its invitation."""
    group, ann, bob = await host(stage, cap=2), stage.stranger("ann"), stage.stranger("bob")
    first, second = await group.open_invitation(), await group.open_invitation()
    await (await expect_link(ann, [group.area], first)).hang_up()
    await bob.expect_turned_away("group-full", second)
    group.invitations.remove(first)
    await group.publish()
    await expect_link(bob, [group.area], second)


@case("GRP-29", refusals="link-changed not-linked", transit=True)
async def list_touches_only_its_own_area(stage: Stage) -> None:
    """A list adds and takes its group area, and no pattern of the operator or another group."""
    ours, theirs = await host(stage), await host(stage, "other")
    ann, bob = await stage.peer("ann", ["ops"], ["dev"]), stage.stranger("bob")
    carol = stage.stranger("carol")
    await theirs.publish(bob)
    await ours.publish(ann, bob, carol)
    patterns = {ann: ["dev"], bob: [theirs.area], carol: []}
    sessions = [await expect_link(it, [*own, ours.area]) for it, own in patterns.items()]
    for session in sessions:
        await session.sync()
    # A keeper has no say in a group that it does not keep.
    await stage.node.store(theirs.removal(bob.node, by=ours.keeper))

    ours.members = {ours.keeper.node: 1}
    await ours.publish()
    for session, code in zip(sessions, ("link-changed", "link-changed", "not-linked"), strict=True):
        await session.connection.expect_failure(code)
    for peer in (ann, bob):
        await (await expect_link(peer, patterns[peer])).hang_up()
    await carol.expect_turned_away("not-linked")
    await stage.node.store(later := ours.observe(Author()), readable := Author().sample(area="ops"))
    session = await ann.connect()
    await session.expect_given(readable)
    expect_absent("What a former member was told", session.revealed, [later])


@case("GRP-29 GRP-27 GRP-4", transit=True)
async def removal_outlasts_later_records(stage: Stage) -> None:
    """A leaver regains its grant by `undone`, and not by an erasure or a forgetful list."""
    group, ann = await host(stage), await stage.peer("ann", ["ops"], ["ops"])
    await group.publish(ann)
    restored = group.record(groups.LIST, group.list_content(counter=50))
    await group.session.store(removal := group.remove(ann.node), group.listing())
    await group.session.store(restored, group.keeper.erase(removal, area=group.area))
    await (await expect_link(ann, ["ops"])).hang_up()
    await stage.node.expect_holding(removal)
    group.undo(removal)
    await group.session.store(group.listing(counter=51))
    await (await expect_link(ann, ["ops", group.area])).expect_given(restored)


@case("GRP-27 GRP-29 GRP-3", refusals="not-linked", transit=True)
async def grants_follow_any_news(stage: Stage) -> None:
    """Grants follow earlier lists, late bodies, lone removals and a keeper's new key."""
    ticket, ann, bob = await hosting_ticket(stage), stage.stranger("ann"), stage.stranger("bob")
    group, carol = Hosted(ticket, stage.stranger("keeper"), NAME), stage.stranger("carol")

    async def expect_linked(when: str, *expected: Peer) -> None:
        found = [it.name for it in (ann, bob, carol) if await is_linked(it)]
        expect(f"Who has a link {when}", found, [it.name for it in expected])

    await stage.node.store(first := group.listing(ann.node))
    await expect_linked("before the group is hosted")
    await (await group.peer.shake_hands(ticket)).hang_up()
    await expect_linked("once it is", ann)
    await stage.node.store((second := group.listing(bob.node, counter=90)).bodiless())
    await expect_linked("while a list lacks its body", ann)
    await stage.node.unpack(second)
    await expect_linked("once the body has come", ann, bob)
    await stage.node.store(group.keeper.erase(first, second, area=group.area))
    await expect_linked("after an erasure of the lists", ann, bob)

    old, group.keeper = group.keeper, group.keeper.successor()
    del group.members[bob.node]
    await stage.node.store(group.listing(carol.node))
    await expect_linked("by a lower counter of a later generation", ann, carol)
    await stage.node.store(group.keeper.publish(old.revocation(second)))
    await stage.node.store(group.removal(ann.node, by=old), group.removal(carol.node))
    await expect_link(ann, [group.area])
    await expect_link(carol, [])


@case("GRP-27 SYNC-19", transit=True)
async def new_grant_brings_the_history(stage: Stage) -> None:
    """A linked peer that becomes a member gets all of the group, connected or with a cursor."""
    group = await host(stage)
    away, online = [await stage.peer(name, ["ops"], ["ops"]) for name in ("away", "online")]
    history, readable = group.observe(group.keeper), Author().sample(area="ops")
    await stage.node.store(history, readable)
    await (before := await away.connect()).expect_given(readable)
    await before.hang_up()
    async with stage.context.killer.one_step("look"):
        await (session := await online.connect()).sync()
        await group.publish(away, online)
        try:
            await session.expect_given(history)
        except Closed:
            session = await online.connect(cursor=last_cursor(session))
            await session.expect_given(history)
    await (await away.connect(cursor=last_cursor(before))).expect_given(history)


def last_cursor(session: Session) -> bytes | None:
    return session.cursors[-1][0] if session.cursors else None


@case("GRP-29 GRP-27", transit=True)
async def operators_links_outlast_the_grant(stage: Stage) -> None:
    """A link that the operator made, before the grant or after, is left as the operator made it."""
    group, late = await host(stage), stage.stranger("late")
    empty, changed = await stage.peer("empty", [], []), await stage.peer("changed", ["a"], ["a"])
    await group.publish(empty, changed, late)
    await stage.node.link(changed.node, ["ops"], ["dev"])
    await (await late.shake_hands(await stage.node.invite(["ops"], ["qa"]))).hang_up()
    patterns = {empty: [], changed: ["dev"], late: ["qa"]}
    for peer, own in patterns.items():
        await (await expect_link(peer, [*own, group.area])).hang_up()
    await group.session.store(*(group.remove(it.node) for it in patterns), group.listing())
    await stage.node.store(later := group.observe(group.keeper))
    for (peer, own), removal in zip(patterns.items(), group.removals, strict=True):
        await (session := await expect_link(peer, own)).expect_given(removal)
        await session.hang_up()
        session = await expect_link(peer, own)
        expect("What a leaver may read of the group", await session.fetch(later.id), [None])
        await session.hang_up()


@case("GRP-27 GRP-28", refusals="group-full not-linked", transit=True)
async def places_under_the_cap(stage: Stage) -> None:
    """A joiner keeps its place against later members, and a leaver's is free before it is told."""
    group, other = await host(stage, cap=3), await host(stage, "other", cap=2)
    ann, bob, carol, dave = map(stage.stranger, ("ann", "bob", "carol", "dave"))
    await other.publish(stage.stranger())
    await (await ann.shake_hands(await group.open_invitation())).hang_up()
    await group.publish(bob)
    await group.publish(carol)
    await carol.expect_turned_away("not-linked")
    group.invitations.clear()
    await group.publish(ann)
    await carol.expect_turned_away("not-linked")
    await group.session.store(group.remove(ann.node), group.listing())
    await (await expect_link(carol, [group.area])).hang_up()
    await dave.expect_turned_away("group-full", invitation := await group.open_invitation())
    await group.session.store(group.remove(bob.node))
    await expect_link(dave, [group.area], invitation)
