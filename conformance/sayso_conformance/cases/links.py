"""links.md: staying connected, and changing or removing a link."""

from contextlib import suppress

import trio

from ..harness.case import Section
from ..harness.checks import expect, expect_absent
from ..harness.connection import Closed
from ..harness.handshake import Handshake
from ..harness.peer import SECONDS_TO_REDIAL, Peer
from ..harness.session import Session
from ..harness.stage import Stage
from ..wire.author import Author
from ..wire.cbor import MAX_INTEGER, encode
from ..wire.emission import Emission
from ..wire.frames import frame
from ..wire.names import (
    node_text,
    ticket_text,
)
from .parties import joined

case = Section("links", "link")


@case("LINK-12 LINK-7", refusals="not-linked", slow=True, stays_up=True)
async def failed_join_changes_nothing(stage: Stage) -> None:
    """A join that gets an error in place of `welcome` makes no link, and changes none."""
    stranger, known = await stage.inviter("stranger"), await joined(stage, "known")
    session, elsewhere = await known.be_dialled(), await stage.inviter("elsewhere")
    elsewhere.author = known.author
    for inviter, code in [(stranger, "ticket-used"), (elsewhere, "ticket-expired")]:
        await stage.node.begin("join", ticket=ticket_text(inviter.ticket()), read=[], write=[])
        handshake = await inviter.accept()
        await handshake.greet()
        await handshake.connection.send_frames(handshake.auth())
        await handshake.read_auth()
        await handshake.connection.send("error", code=code, text="sent by a test")
        expect("Joining", (await stage.node.outcome("join")).get("error"), code)
    await stranger.expect_turned_away("not-linked")
    await session.hang_up()
    expect("What the peer may write", (await known.be_dialled()).subscription["areas"], ["*"])


@case("LINK-23", refusals="link-changed")
async def pairing_again_replaces_patterns(stage: Stage) -> None:
    """A new ticket between linked nodes replaces the patterns, and fails older connections."""
    peer = await stage.peer(write=["old"])
    older = await peer.connect()
    await older.sync()
    session = await peer.connect(ticket=await stage.node.invite(write=["new"]))
    expect("The areas that the peer may write", session.subscription["areas"], ["new"])
    await older.connection.expect_failure("link-changed")
    await session.sync()


@case("LINK-20", live=True)
async def ping_is_answered(stage: Stage) -> None:
    """Each `ping` gets a `pong` with its token, even ahead of `subscribe`."""
    peer = await stage.peer()
    connection = await peer.shake_hands()
    await connection.send("ping", token=1_000)
    session = await peer.carry_on(connection)
    tokens = [0, 1_000, 2**32, MAX_INTEGER]
    await connection.send_frames(*(frame("ping", token=token) for token in tokens[2:] + tokens[:1]))
    for token in tokens:
        await session.answer("pong", token)


@case("LINK-6 LINK-20 SYNC-26", live=True)
async def stray_answers_are_ignored(stage: Stage) -> None:
    """A `pong` or a `synced` that answers nothing is ignored."""
    session = await stage.session()
    await session.connection.send_frames(frame("pong", token=999), frame("synced", token=999))
    await session.ping()
    await session.sync()
    expect("Answers to them", [it for it in session.frames if it.get("token") == 999], [])


@case("LINK-21", slow=True, stays_up=True)
async def redials_after_loss(stage: Stage) -> None:
    """A joiner dials again each time that its connection is lost, or is failed with any code."""
    inviter = await stage.inviter()
    (await inviter.be_joined(stage.node)).connection.close()
    session = await inviter.be_dialled()
    await session.sync()
    await session.connection.send("error", code="not-linked", text="sent by a test")
    await session.hang_up()
    await (await inviter.be_dialled()).ping()


@case("LINK-21 SYNC-2", slow=True)
async def redials_after_restart(stage: Stage) -> None:
    """A joiner that is killed and started again dials its peer, and syncs as the dialler."""
    inviter, emission = await stage.inviter(), Author().sample()
    await (await inviter.be_joined(stage.node)).connection.hang_up()
    # With this connection open the node has no reason to dial, so the next is after the restart.
    await (await inviter.be_dialled()).sync()
    await stage.node.store(emission)
    await stage.node.restart("kill")
    session = await inviter.be_dialled()
    await session.expect_given(emission)
    await session.store(Author().sample())


@case("LINK-22 SYNC-3")
async def two_connections(stage: Stage) -> None:
    """Two connections on one link each have their own subscription, numbers and traffic."""
    peer = await stage.peer()
    left, right = await peer.connect(["left"]), await peer.connect(["right"])
    for_left, for_right = Author().sample(area="left"), Author().sample(area="right")
    await stage.node.store(for_left, for_right)
    for session, given, other in [(left, for_left, for_right), (right, for_right, for_left)]:
        await session.store(Author().sample())
        await session.expect_given(given)
        expect_absent("What the connection was told of", session.announced, [other])


@case("LINK-22 SYNC-3")
async def many_peers_at_once(stage: Stage) -> None:
    """Any cap on connections is for one link, so twenty peers can have two each."""
    peers = [await stage.peer(f"peer{number}") for number in range(20)]
    sessions = [await peer.connect() for peer in peers * 2]
    await stage.node.store(emission := Author().sample())
    for session in sessions:
        await session.expect_given(emission)


@case("LINK-22")
async def further_connections(stage: Stage) -> None:
    """Further connections on a link are served or fail as `flooding`, and the first two go on."""
    peer = await stage.peer()
    sessions = [await peer.connect(), await peer.connect()]
    for _ in range(20):
        try:
            await (await peer.connect()).ping()
        except Closed:
            expect("The codes that the node failed with", stage.context.refusals, {"flooding"})
            break
    await stage.node.store(emission := Author().sample())
    for session in sessions:
        await session.expect_given(emission)


@case("LINK-22", refusals="bad-frame", live=True)
async def one_connection_fails_alone(stage: Stage) -> None:
    """The failure of one connection leaves another on the same link open."""
    peer = await stage.peer()
    sound, faulty = await peer.connect(), await peer.connect()
    await faulty.sync()
    await faulty.connection.send("ping")
    await faulty.connection.expect_failure("bad-frame")
    await sound.sync()


@case("LINK-23", refusals="link-changed forbidden-area")
async def changed_patterns_bite(stage: Stage) -> None:
    """Changing a link fails all its connections, and no others; the new patterns then apply."""
    peer, other = await stage.peer(), await stage.session("other")
    sessions = [await peer.connect(), await peer.connect()]
    for session in sessions:
        await session.sync()
    await stage.node.link(peer.node, read=["open"], write=["open"])
    for session in sessions:
        await session.connection.expect_failure("link-changed")
    shown, hidden = Author().sample(area="open"), Author().sample(area="shut")
    await other.store(shown, hidden)
    session = await peer.connect()
    await session.expect_given(shown)
    expect_absent("What the peer was told of", session.revealed, [hidden])
    expect("Writing elsewhere", await session.admit(Author().sample(area="shut")), "forbidden-area")


@case("LINK-23 LINK-24", refusals="link-changed not-linked", stays_up=True)
async def any_change_bites(stage: Stage) -> None:
    """A change to either list, by operator or ticket, fails even a peer yet to subscribe."""
    peer = await stage.peer(read=["a"], write=["a"])
    changes = [(["a", "b"], ["a"]), (["a", "b"], ["b"]), (["b"], ["b"]), (["b"], [])]
    for by_ticket in (False, True):
        for read, write in changes:
            with stage.context.trying(f"{read} and {write}" + ", by a ticket" * by_ticket):
                older = await peer.shake_hands()
                await older.expect("subscribe")
                if by_ticket:
                    await (await peer.shake_hands(await stage.node.invite(read, write))).hang_up()
                else:
                    await stage.node.link(peer.node, read, write)
                await older.expect_failure("link-changed")
    older = await peer.shake_hands()
    expect("What the peer may write", (await older.expect("subscribe"))["areas"], [])
    await stage.node.do("unlink", node=node_text(peer.node))
    await older.expect_failure("not-linked")


async def expect_closed_or_narrowed(peer: Peer, handshake: Handshake, hidden: Emission) -> None:
    """Goes on with a handshake during which the peer lost all its patterns."""
    session = Session(handshake.connection, peer.author)
    with suppress(Closed):
        await handshake.conclude()
        await session.subscribe()
        await session.sync()
        expect("What the peer may write", session.subscription["areas"], [])
    expect_absent("What the peer was told of", session.revealed, [hidden])


@case("LINK-23 LINK-24 SYNC-4", slow=True, stays_up=True)
async def link_changes_in_a_handshake(stage: Stage) -> None:
    """A link that is changed or removed in mid-handshake is not served as it was, whoever dials."""
    await stage.node.store(hidden := Author().sample())
    peer = await stage.peer()
    handshake = await peer.greet()
    await stage.node.link(peer.node, [], [])
    await expect_closed_or_narrowed(peer, handshake, hidden)
    for act in ("link", "unlink"):
        with stage.context.trying(f"`{act}` while the node dials"):
            inviter = await joined(stage, act)
            handshake = await inviter.accept(allowance=SECONDS_TO_REDIAL)
            await handshake.greet()
            await stage.node.do(act, node=node_text(inviter.node), read=[], write=[])
            await expect_closed_or_narrowed(inviter, handshake, hidden)


@case("LINK-24", refusals="not-linked", slow=True)
async def dialler_removes_its_link(stage: Stage) -> None:
    """A dialler whose own link is removed fails its connection, and is done with that peer."""
    inviter = await joined(stage, "inviter")
    session = await inviter.be_dialled()
    await session.sync()
    await stage.node.do("unlink", node=node_text(inviter.node))
    await session.connection.expect_failure("not-linked")
    await inviter.expect_turned_away("not-linked")
    await trio.sleep(SECONDS_TO_REDIAL)
    expect("Whether the node dialled again", inviter.is_dialled, False)


@case("LINK-24 LINK-12", refusals="not-linked", stays_up=True)
async def link_is_removed_in_a_handshake(stage: Stage) -> None:
    """A peer whose link is removed between its `hello` and its `auth` is not welcomed."""
    peer = await stage.peer()
    handshake = await peer.greet()
    await stage.node.do("unlink", node=node_text(peer.node))
    await handshake.connection.send_frames(handshake.auth())
    await handshake.connection.expect_failure("not-linked")


@case("LINK-23 LINK-21", refusals="link-changed", slow=True)
async def joiner_pairs_again(stage: Stage) -> None:
    """Joining a peer again with other patterns fails the older connection, and they then apply."""
    inviter = await joined(stage, "inviter")
    older = await inviter.be_dialled()
    await older.sync()
    ticket = ticket_text(inviter.ticket())
    await stage.node.begin("join", ticket=ticket, read=["*"], write=["new"])
    handshake = await inviter.accept()
    await handshake.greet()
    await handshake.conclude()
    await stage.node.finish("join")
    await older.connection.expect_failure("link-changed")
    expect("What the peer may write", (await inviter.connect()).subscription["areas"], ["new"])


@case("SYNC-4 SYNC-13 LINK-21", refusals="forbidden-area", slow=True)
async def joiner_keeps_its_own_patterns(stage: Stage) -> None:
    """The patterns that a joiner chose hold on every later connection, whoever dials."""
    inviter, (shown, hidden) = await stage.inviter(), (Author().sample(area=it) for it in "ab")
    await stage.node.begin("join", ticket=ticket_text(inviter.ticket()), read=["a"], write=["b"])
    handshake = await inviter.accept()
    await handshake.greet()
    connection = await handshake.conclude()
    await stage.node.finish("join")
    await connection.hang_up()
    await stage.node.store(hidden, shown)
    for connect in (inviter.be_dialled, inviter.connect):
        session = await connect()
        await session.expect_given(shown)
        expect_absent("What the peer was told of", session.revealed, [hidden])
        outcomes = await session.push(*(Author().sample(area=it) for it in "ab"))
        expect("Writing in each area", outcomes, ["forbidden-area", "stored"])


@case("LINK-23 LINK-21", refusals="link-changed", slow=True)
async def dialler_changes_patterns(stage: Stage) -> None:
    """A dialler whose own link is changed fails its connection, and dials again."""
    inviter = await joined(stage, "inviter")
    session = await inviter.be_dialled()
    await session.sync()
    await stage.node.link(inviter.node, write=["new"])
    await session.connection.expect_failure("link-changed")
    session = await inviter.be_dialled()
    expect("The areas that the peer may write", session.subscription["areas"], ["new"])


@case("LINK-24 LINK-12", refusals="not-linked", stays_up=True)
async def removed_link(stage: Stage) -> None:
    """Removing a link fails its connections, and nothing stored afterwards goes to that peer."""
    peer, other = await stage.peer(), await stage.session("other")
    sessions = [await peer.connect(), await peer.connect()]
    for session in sessions:
        await session.sync()
    await stage.node.do("unlink", node=node_text(peer.node))
    later = Author().sample()
    await other.store(later)
    for session in sessions:
        sent = encode(await session.connection.expect_failure("not-linked"))
        expect("Whether it was told more", later.id in sent or later.envelope in sent, False)
    await stage.node.restart("kill")
    await peer.expect_turned_away("not-linked")
