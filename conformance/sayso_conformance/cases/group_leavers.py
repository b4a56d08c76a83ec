"""groups.md, with the node as the hub: what it owes a leaver."""

from contextlib import suppress

import trio

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_among
from ..harness.connection import Closed
from ..harness.display import show
from ..harness.peer import Peer
from ..harness.session import STORED, Session, refused
from ..harness.stage import Stage
from ..wire.author import ids
from ..wire.emission import Emission, now
from .group_hub import expect_link, host, last_cursor

case = Section("groups.hub", "groups")


@case("GRP-30 GRP-29", refusals="link-changed forbidden-area", transit=True)
async def tells_a_leaver_of_its_removal(stage: Stage) -> None:
    """A leaver is sent its removal until it acknowledges that, and nothing else of the group."""
    group, ann, bob = await host(stage), stage.stranger("ann"), stage.stranger("bob")
    await group.publish(ann, bob)
    await (online := await bob.connect()).sync()
    before, others, removal = (
        group.observe(group.keeper),
        group.remove(bob.node),
        group.remove(ann.node),
    )
    hidden = [before, others, group.listing(), group.observe(group.keeper)]
    await group.session.store(before, others, removal, *hidden[2:])
    await online.connection.expect_failure("link-changed")
    await stage.node.restart("kill")

    for _ in range(2):
        session = await expect_link(ann, [])
        session.withholding = {"ack"}
        session.lacks = lambda it: it == removal.id
        expect("The removal, when it is asked for", await session.fetch(removal.id), [removal])
        expect("The rest of the group", await session.fetch(*ids(hidden)), [None] * len(hidden))
        expect("The outcome", await session.admit(group.observe(ann.author)), "forbidden-area")
        await session.hang_up()
        expect_absent("What the leaver was told", session.revealed, hidden)
    session = await ann.connect([group.area])
    await session.until("the removal, unasked", lambda: removal.id in session.items)


async def expect_told(session: Session, *removals: Emission) -> None:
    """The hub may end the link as soon as it has the last answer, so there is no `sync`."""
    expected = "the removals " + show(ids(removals))
    await session.until(expected, lambda: session.items.keys() >= {*ids(removals)})


async def expect_released(stage: Stage, leaver: Peer) -> None:
    async def is_released() -> bool:
        # A hub may wait for a moment at which the leaver is not connected.
        await trio.sleep(0.5)
        with suppress(Closed):
            await (await leaver.shake_hands()).hang_up()
            return False
        return True

    await stage.eventually(f"the end of {leaver.name}'s link", is_released)
    await leaver.expect_turned_away("not-linked")


@case("GRP-30", transit=True, stays_up=True, slow=True)
async def leaver_is_owed_until_it_has_it(stage: Stage) -> None:
    """Neither silence, another subscription nor a refusal for now counts as having a removal."""
    group = await host(stage)
    names = "silent", "elsewhere", "over-quota"
    leavers = silent, elsewhere, busy = [stage.stranger(it) for it in names]
    await group.publish(*leavers)
    await (as_member := await silent.connect()).sync()
    await as_member.hang_up()
    await group.session.store(*(group.remove(it.node) for it in leavers), group.listing())
    removals = dict(zip(leavers, group.removals, strict=True))

    session = await silent.connect()
    session.withholding = {"want", "ack"}
    await session.until("the removal, offered", lambda: removals[silent].id in session.announced)
    await session.hang_up()
    await stage.node.restart("kill")
    await expect_told(await silent.connect(cursor=last_cursor(as_member)), removals[silent])

    await (session := await elsewhere.connect(["ops"])).sync()
    expect_absent("What one that subscribes elsewhere was told", session.revealed, group.removals)
    await session.hang_up()

    session, removal = await busy.connect(), removals[busy]
    session.outcome = refused("over-quota")
    await expect_told(session, removal)
    expect("The removal, when it is asked for", await session.fetch(removal.id), [removal])
    await session.sync()
    await session.hang_up()

    # A hub may end links only now and then, or as it starts.
    await stage.pass_moment(now() + 6_000)
    await stage.node.restart()
    for leaver in elsewhere, busy:
        await expect_told(await leaver.connect(), removals[leaver])


@case("GRP-30 GRP-29", refusals="not-linked", transit=True, stays_up=True, slow=True)
async def link_ends_once_the_leaver_has_it(stage: Stage) -> None:
    """A leaver's link ends once it has stored its removal, had it, or not wanted it."""
    group = await host(stage)
    answers = {"stores": STORED, "had-it": ["duplicate"], "declines": None}
    leavers = [stage.stranger(name) for name in answers]
    await group.publish(*leavers)
    await group.session.store(*(group.remove(it.node) for it in leavers), group.listing())
    for leaver, removal in zip(leavers, group.removals, strict=True):
        session = await expect_link(leaver, [])
        if answer := answers[leaver.name]:
            session.outcome = answer
        else:
            session.lacks = removal.id.__ne__
        with suppress(Closed):
            await session.sync()
        expect_among("What the leaver was told", session.announced, [removal])
        await session.hang_up()
    for leaver in leavers:
        await expect_released(stage, leaver)
    await stage.node.restart("kill")
    for leaver in leavers:
        await leaver.expect_turned_away("not-linked")


@case("GRP-30 GRP-28", transit=True, stays_up=True, slow=True)
async def leaver_is_owed_each_removal(stage: Stage) -> None:
    """A leaver is told by each group, of each removal, and again after it has joined again."""
    ours, theirs, ann = await host(stage), await host(stage, "other"), stage.stranger("ann")
    for group in ours, theirs:
        await group.publish(ann)
    await ours.session.store(ours.remove(ann.node), ours.remove(ann.node), ours.listing())
    await theirs.session.store(theirs.remove(ann.node), theirs.listing())
    await expect_told(session := await ann.connect([ours.area]), *ours.removals)
    await session.settle()
    await expect_told(second := await ann.connect(), *theirs.removals)
    with suppress(Closed):
        await second.sync()
    for it in session, second:
        await it.hang_up()
    await expect_released(stage, ann)

    invitation = await ours.open_invitation()
    await (await expect_link(ann, [ours.area], invitation)).hang_up()
    for removal in [*ours.removals]:
        ours.undo(removal)
    ours.invitations.clear()
    await ours.publish()
    await ours.session.store(again := ours.remove(ann.node), ours.listing())
    await stage.node.restart("kill")
    await expect_told(await expect_link(ann, []), again)
