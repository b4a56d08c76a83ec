"""sync.md: the cursor."""

from ..harness.case import Section
from ..harness.checks import Inapplicable, expect, expect_absent, expect_among, expect_that
from ..harness.peer import Peer
from ..harness.session import Session
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, hex_ids, statement
from ..wire.emission import Emission
from ..wire.frames import frame
from ..wire.names import node_text
from .emissions import about_to_expire
from .parties import joined
from .sync import bulky, network_news

case = Section("sync", "link")


def cursors_of(session: Session) -> list[tuple[bytes, set[bytes]]]:
    if not session.cursors:
        raise Inapplicable("The node issues no cursors, which SYNC-16 only recommends.")
    return session.cursors


async def catch_up(peer: Peer, *due: Emission, areas: list[str] | None = None) -> bytes:
    """Takes all that is due, hangs up, and returns the last cursor."""
    session = await peer.connect(areas)
    await session.expect_given(*due)
    await session.hang_up()
    return cursors_of(session)[-1][0]


async def told_after(peer: Peer, cursor: bytes, areas: list[str] | None = None) -> list[bytes]:
    """The ids that are offered or pushed to a peer that presents this cursor."""
    session = await peer.connect(areas, cursor)
    session.lacks = lambda _: False
    await session.sync()
    await session.hang_up()
    return list(session.announced)


async def expect_true_cursors(peer: Peer, session: Session, due: list[Emission]) -> None:
    await session.hang_up()
    for cursor, sent in cursors_of(session)[:50]:
        covered = [*sent, *await told_after(peer, cursor)]
        expect_among("What came up to a cursor, and after it", covered, due)


async def presented(peer: Peer) -> bytes | None:
    session = await peer.connect()
    await session.hang_up()
    return session.subscription.get("cursor")


@case("SYNC-16")
async def every_cursor_is_true(stage: Stage) -> None:
    """A peer that stops at any cursor, even amid the answer to one want, misses nothing by it."""
    peer, emissions = await stage.peer(), bulky(40)
    await stage.node.store(*emissions)
    session = await peer.connect()
    await session.expect_given(*emissions)
    await expect_true_cursors(peer, session, emissions)


@case("SYNC-16")
async def cursor_waits_for_unsent_items(stage: Stage) -> None:
    """The cursors in the answers to other wants do not cover what has yet to be sent."""
    peer, (first, *rest) = await stage.peer(), Author().samples(6)
    await stage.node.store(first)
    session = await peer.connect()
    await session.expect_given(first)
    session.withholding = {"want"}
    await stage.node.store(*rest)
    await session.until("the new emissions", lambda: all(it.id in session.announced for it in rest))
    await session.connection.send_frames(frame("want", ids=[first.id]), *session.withheld)
    session.withholding, session.withheld = set(), []
    await session.expect_given(*rest)
    await expect_true_cursors(peer, session, rest)


@case("SYNC-17")
async def latest_cursor_is_presented(stage: Stage) -> None:
    """The latest cursor is presented, to its own peer only; a `send` without one leaves it."""
    peer, other = await stage.peer(), await stage.peer("other")
    session = await peer.connect()
    await session.store(Author().sample(), cursor=b"first")
    await session.store(cursor=b"\0" * 128)
    await session.store(Author().sample())
    await session.sync()
    await session.hang_up()
    expect("The cursor presented", await presented(peer), b"\0" * 128)
    expect("The cursor presented to another peer", await presented(other), None)


@case("SYNC-17")
async def cursor_survives_a_kill(stage: Stage) -> None:
    """A cursor, and the items that it covers, are still there after a kill that follows the ack."""
    peer, emission = await stage.peer(), Author().sample()
    session = await peer.connect()
    await session.store(emission, cursor=b"kept")
    await stage.node.restart("kill")
    expect("The cursor presented", await presented(peer), b"kept")
    await stage.node.expect_holding(emission)


@case("SYNC-17 SYNC-15")
async def cursor_moves_past_anything(stage: Stage) -> None:
    """A cursor is kept though its `send` brings nothing new, or what is refused for good."""
    peer, author = await stage.peer(write=["conformance"]), Author()
    held, worse, better = author.sample(), author.card(), author.card()
    await stage.node.store(held, better)
    sends: dict[str, list[Emission]] = {
        "a duplicate": [held],
        "a later version": [author.sample(v=2)],
        "an expired emission": [author.emit(UNKNOWN_KIND, {}, expires=1)],
        "a worse card": [worse],
        "a forbidden area": [author.sample(area="shut")],
        "only `gone`": [],
    }
    for variant, items in sends.items():
        with stage.context.trying(variant):
            session, cursor = await peer.connect([]), variant.encode()
            await session.push(*items, cursor=cursor, gone=None if items else [bytes(32)])
            await session.hang_up()
            expect("The cursor presented", await presented(peer), cursor)


@case("SYNC-17 LINK-18")
async def cursor_outlasts_other_changes(stage: Stage) -> None:
    """A cursor is kept when keys change, a ticket is shown again or another link is removed."""
    ticket, peer, other = (
        await stage.node.invite(),
        stage.stranger("peer"),
        await stage.peer("other"),
    )
    session = await peer.connect(ticket=ticket)
    await session.store(Author().sample(), cursor=b"kept")
    await session.hang_up()
    await stage.node.do("unlink", node=node_text(other.node))
    expect("The cursor once another link is removed", await presented(peer), b"kept")
    await (await peer.shake_hands(ticket)).hang_up()
    expect("The cursor once the ticket is shown again", await presented(peer), b"kept")
    await stage.node.do("rotate")
    peer.author = peer.author.successor()
    expect("The cursor under new keys", await presented(peer), b"kept")


@case("SYNC-17 SYNC-18", slow=True, stays_up=True)
async def cursors_whoever_dials(stage: Stage) -> None:
    """A cursor from a connection that the node dialled holds on one that it accepts, and back."""
    inviter, old = await joined(stage, "inviter"), Author().sample()
    await stage.node.store(old)
    dialled = await inviter.be_dialled()
    await dialled.expect_given(old)
    await dialled.store(cursor=b"dialled")
    cursor = next((it for it, sent in reversed(dialled.cursors) if old.id in sent), None)
    accepted = await inviter.connect(cursor=cursor)
    expect("The cursor presented", accepted.subscription.get("cursor"), b"dialled")
    await accepted.store(cursor=b"accepted")
    await accepted.sync()
    expect_absent("What is offered after the cursor", accepted.announced, [old] if cursor else [])
    await accepted.hang_up()
    await dialled.hang_up()
    dialled = await inviter.be_dialled()
    expect("The cursor presented", dialled.subscription.get("cursor"), b"accepted")


@case("SYNC-18 SYNC-2")
async def any_issued_cursor_holds(stage: Stage) -> None:
    """An older cursor holds as the newest does, with nothing after it, and after a kill."""
    peer, emissions = await stage.peer(), Author().samples(12)
    session, cursors = await peer.connect(), {}
    for count in (4, 8, 12):
        await stage.node.store(*emissions[count - 4 : count])
        await session.sync()
        cursors[count], sent = cursors_of(session)[-1]
        if emissions[count - 1].id not in sent:
            raise Inapplicable("The node leaves cursors out, as SYNC-16 permits.")
    await session.hang_up()
    for variant in ("at once", "after a kill"):
        for count, cursor in reversed(cursors.items()):
            with stage.context.trying(f"the cursor after {count} emissions, {variant}"):
                told = await told_after(peer, cursor)
                expect_among("What is offered", told, emissions[count:])
                expect_absent("What is offered", told, emissions[:count])
        if variant == "at once":
            await stage.node.restart("kill")


@case("SYNC-2 SYNC-18", slow=True)
async def cursor_hides_nothing_after_forgetting(stage: Stage) -> None:
    """What comes after a cursor is offered, though what is before is forgotten or erased."""
    peer, author = await stage.peer(), Author()
    own = await stage.node.claim(statement("hunter2"))
    await stage.node.store(old := author.sample(), author.card())
    _, deadline = await about_to_expire(stage, stage.node.admit)
    cursor = await catch_up(peer, old)
    await stage.node.store(*(new := author.samples(4)), author.card())
    await stage.node.do("erase", ids=hex_ids(own))
    await stage.pass_moment(deadline)
    for _ in range(2):
        expect_among("What is offered", await told_after(peer, cursor), new)
        await stage.node.restart()
        # A node may tidy its journal soon after it starts.
        await (session := await peer.connect([])).settle()
        await session.hang_up()
        new.append(author.sample())
        await stage.node.store(new[-1])
    expect_among("What is offered", await told_after(peer, cursor), new)


@case("SYNC-18 SYNC-2")
async def resumes_after_cursor(stage: Stage) -> None:
    """A peer that presents its cursor is told what is new and not what is old, across a restart."""
    peer, (old, new) = await stage.peer(), Author().samples(2)
    await stage.node.store(old)
    cursor = await catch_up(peer, old)
    await stage.node.store(new)
    for variant in ("at once", "after a restart"):
        with stage.context.trying(variant):
            told = await told_after(peer, cursor)
            expect_among("What is offered after the cursor", told, [new])
            expect_absent("What is offered after the cursor", told, [old])
        if variant == "at once":
            await stage.node.restart()


@case("SYNC-19")
async def no_cursor_or_a_strange_one(stage: Stage) -> None:
    """With no cursor, or with one that it did not issue, a sender starts from the beginning."""
    peer, emissions = await stage.peer(), Author().samples(3)
    await stage.node.store(*emissions)
    for variant in ("first", "second"):
        with stage.context.trying(f"the {variant} connection without a cursor"):
            session = await peer.connect()
            await session.expect_given(*emissions)
            await session.hang_up()
    length = len(session.cursors[-1][0]) if session.cursors else 8
    for cursor in (b"\xff", b"\xff" * 128, b"\xa5" * length):
        expect_among(
            "What is offered after a strange cursor", await told_after(peer, cursor), emissions
        )


async def cursor_past_a_hidden_area(
    stage: Stage, peer: Peer, areas: list[str]
) -> tuple[bytes, Emission]:
    hidden, shown = Author().sample(area="two"), Author().sample(area="one")
    await stage.node.store(hidden)
    await stage.node.store(shown)
    return await catch_up(peer, shown, areas=areas), hidden


@case("SYNC-19")
async def subscription_has_grown(stage: Stage) -> None:
    """A peer that subscribes to more gets the older emissions that its cursor had passed over."""
    peer = await stage.peer()
    cursor, hidden = await cursor_past_a_hidden_area(stage, peer, ["one"])
    expect_among("What is offered", await told_after(peer, cursor, ["one", "two"]), [hidden])


@case("SYNC-19")
async def read_patterns_have_grown(stage: Stage) -> None:
    """A peer that may now read more gets the older emissions that its cursor had passed over."""
    peer = await stage.peer(read=["one"])
    cursor, hidden = await cursor_past_a_hidden_area(stage, peer, ["*"])
    await stage.node.link(peer.node, read=["one", "two"])
    expect_among("What is offered", await told_after(peer, cursor, ["*"]), [hidden])


@case("SYNC-19")
async def patterns_grow_in_any_way(stage: Stage) -> None:
    """A list has grown if it takes in another area, however like the old list it looks."""
    hidden, shown = Author().sample(area="two"), network_news()
    await stage.node.store(hidden)
    await stage.node.store(shown)
    changes = [
        (["one"], ["two"]),
        (["tw", "o"], ["two"]),
        (["one.two"], ["one", "two"]),
        (["one", "t"], ["one", "t*"]),
        ([], ["*"]),
    ]
    peer = await stage.peer()
    for before, after in changes:
        with stage.context.trying(f"a subscription of {before}, and then {after}"):
            cursor = await catch_up(peer, shown, areas=before)
            expect_among("What is offered", await told_after(peer, cursor, after), [hidden])
    for before, after in changes[:3]:
        with stage.context.trying(f"read patterns of {before}, and then a ticket for {after}"):
            peer = await stage.peer(read=before)
            cursor = await catch_up(peer, shown)
            await (await peer.shake_hands(await stage.node.invite(read=after))).hang_up()
            expect_among("What is offered", await told_after(peer, cursor), [hidden])


@case("SYNC-20")
async def sender_was_rolled_back(stage: Stage) -> None:
    """A cursor from before a rollback hides nothing, however the journal has grown since."""
    peer, lost = await stage.peer(), Author().samples(3)
    await stage.node.back_up()
    await stage.node.store(*lost)
    cursor = await catch_up(peer, *lost)
    await stage.node.roll_back()
    stored: list[Emission] = []
    # The third ends the journal just as it ended before, which defeats a check of the last id.
    for emission in (Author().sample(), Author().sample(), lost[2], Author().sample()):
        await stage.node.store(emission)
        stored.append(emission)
        with stage.context.trying(f"{len(stored)} emissions in place of 3"):
            expect_among("What is offered", await told_after(peer, cursor), stored)


@case("SYNC-21")
async def receiver_was_rolled_back(stage: Stage) -> None:
    """A node that is restored from a backup does not present a cursor from after the backup."""
    peer = await stage.peer()
    await (await peer.connect()).store(Author().sample(), cursor=b"before")
    await stage.node.back_up()
    session = await peer.connect()
    await session.store(Author().sample(), cursor=b"after")
    await session.sync()
    await session.hang_up()
    expect("The cursor before the rollback", await presented(peer), b"after")
    await stage.node.roll_back()
    cursor = await presented(peer)
    expect_that(
        "The cursor after it", cursor in (b"before", None), "the older one, or none", cursor
    )
