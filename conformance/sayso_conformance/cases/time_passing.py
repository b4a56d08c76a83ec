"""What has to go on being true, or to happen again, as time passes.

Each period that the spec names, up to 90 seconds, is waited out. Where it lets a node back off,
there is no deadline, and `SECONDS_TO_BACK_OFF` only keeps a faulty node from hanging the suite.
"""

import math
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import product

import trio

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_among, expect_that
from ..harness.peer import SECONDS_TO_REDIAL, Inviter
from ..harness.session import Session, refused
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, statement
from ..wire.emission import SKEW_MARGIN, now
from ..wire.frames import frame, framed
from ..wire.names import node_text, ticket_text
from .emissions import about_to_expire
from .outlook import believed, expect_beliefs, expect_same, trusted
from .parties import (
    MAIL,
    SECONDS_TO_RETRY,
    copies,
    correspondent,
    handed,
    in_time,
    joined,
    mail_from_node,
    reset,
    side_by_side,
)
from .sync import expect_unasked
from .websocket_steps import finish_join

case = Section("time", "link")

SECONDS_TO_BACK_OFF = 60
# The deadline of LINK-13 for a handshake, and that of LINK-25 for silence.
_HANDSHAKE_SECONDS, _SILENCE_SECONDS = 10, 90


async def expect_links_last(stage: Stage, seconds: int) -> None:
    """Two connections each way: one that talks every second, and one that only answers."""
    busy = [await stage.session("busy"), await (await joined(stage, "dialled-busy")).be_dialled()]
    quiet = [await stage.session("quiet"), await (await joined(stage, "dialled")).be_dialled()]
    end = trio.current_time() + seconds + 2

    async def last(session: Session) -> None:
        while trio.current_time() < end:
            await session.idle(1)
            if session in busy:
                await session.ping()
        await session.store(Author().sample())

    await side_by_side(*(partial(last, it) for it in busy + quiet))
    await stage.node.store(emission := Author().sample())
    for session in busy + quiet:
        await expect_unasked(session, emission)


@case("LINK-20 SYNC-3", slow=True)
async def links_outlast_the_handshake(stage: Stage) -> None:
    """Connections that talk, or only answer, still work when a handshake would have timed out."""
    await expect_links_last(stage, _HANDSHAKE_SECONDS)


@case("LINK-20 SYNC-3", profile="websocket", websocket=True, slow=True)
async def websockets_outlast_the_handshake(stage: Stage) -> None:
    """Connections in WebSockets still work when an upgrade would have timed out."""
    await expect_links_last(stage, _HANDSHAKE_SECONDS)


@case("LINK-20 SYNC-3", slow=True, long=True)
async def links_outlast_the_limit_on_silence(stage: Stage) -> None:
    """Connections whose peers answer each `ping` are not taken to be silent, after 90 seconds."""
    await expect_links_last(stage, _SILENCE_SECONDS)


async def first_call(inviter: Inviter) -> trio.SocketStream:
    return await inviter.accept_socket(SECONDS_TO_BACK_OFF)


async def hang_up_at_once(inviter: Inviter) -> None:
    (await first_call(inviter)).socket.close()


async def be_down(inviter: Inviter) -> None:
    await inviter.refuse_calls(SECONDS_TO_REDIAL + 1)


async def speak_another_protocol(inviter: Inviter) -> None:
    stream = await first_call(inviter)
    await stream.send_all(b"HTTP/1.1 503 Service Unavailable\r\n\r\n")
    await stream.aclose()


async def hang_up_after_hello(inviter: Inviter) -> None:
    handshake = await inviter.answer(await first_call(inviter))
    await handshake.greet()
    handshake.connection.close()


async def be_another_node(inviter: Inviter) -> None:
    handshake = await inviter.answer(await first_call(inviter))
    await handshake.greet(node=Author().node)
    await handshake.connection.frames_until_closed()


async def fail_the_handshake(code: str, inviter: Inviter) -> None:
    handshake = await inviter.answer(await first_call(inviter))
    await handshake.greet()
    await handshake.connection.send_frames(handshake.auth())
    await handshake.read_auth()
    await handshake.connection.send("error", code=code, text="sent by a test")
    await handshake.connection.hang_up()


async def fail_the_connection(code: str, inviter: Inviter) -> None:
    await send_error(code, await inviter.be_dialled(SECONDS_TO_BACK_OFF))


async def expect_redials(
    stage: Stage, mishaps: dict[str, Callable[[Inviter], Awaitable[None]]]
) -> None:
    """Each befalls the first try to reach a peer of its own, so their waits do not add up."""

    async def recover(variant: str, inviter: Inviter, session: Session) -> None:
        with stage.context.trying(variant):
            session.connection.close()
            await mishaps[variant](inviter)
            await (await inviter.be_dialled(SECONDS_TO_BACK_OFF)).ping()

    scripts = []
    for number, variant in enumerate(mishaps):
        inviter = await joined(stage, f"peer{number}")
        scripts.append(partial(recover, variant, inviter, await inviter.be_dialled()))
    await side_by_side(*scripts)


@case("LINK-21", slow=True, stays_up=True)
async def redials_after_a_failed_try(stage: Stage) -> None:
    """A joiner goes on dialling when a try fails, at whatever stage."""
    mishaps = be_down, hang_up_at_once, speak_another_protocol, hang_up_after_hello, be_another_node
    await expect_redials(stage, {it.__name__.replace("_", " "): it for it in mishaps})


@case("LINK-21", slow=True, stays_up=True)
async def redials_whatever_the_code(stage: Stage) -> None:
    """A joiner goes on dialling after an `error` that sounds final, in the handshake or later."""
    codes = "not-linked", "revoked", "bad-auth", "unsupported-version", "org.example.never"
    await expect_redials(
        stage,
        {f"`{it}` in place of `welcome`": partial(fail_the_handshake, it) for it in codes[:3]}
        | {f"`{it}` later": partial(fail_the_connection, it) for it in [*codes[1:], "flooding"]},
    )


async def cut_in_a_frame(session: Session) -> None:
    await session.connection.send_bytes(framed(frame("ping", token=1))[:-3])
    await session.hang_up()


async def be_reset(session: Session) -> None:
    reset(session.connection.socket)
    session.connection.close()


@case("LINK-21", slow=True, stays_up=True)
async def first_try_comes_in_time(stage: Stage) -> None:
    """However a lasting connection is lost, the next try is within 5 seconds, as after a start."""
    timekeeper = await stage.session("timekeeper")
    inviters = [await joined(stage, f"peer{number}") for number in range(3)]
    sessions: dict[Inviter, Session] = {}

    async def settle_down(inviter: Inviter) -> None:
        # The tries that fail first leave a node with a long pause, which it has to forget.
        await inviter.refuse_calls(SECONDS_TO_REDIAL + 3)
        sessions[inviter] = await inviter.be_dialled(SECONDS_TO_BACK_OFF)
        await sessions[inviter].sync()
        await sessions[inviter].idle(SECONDS_TO_REDIAL + 1)
        await sessions[inviter].ping()

    def all_dialled() -> bool:
        return all(it.is_dialled for it in inviters)

    await side_by_side(*(partial(settle_down, it) for it in inviters))
    for inviter, end in zip(inviters, (Session.hang_up, be_reset, cut_in_a_frame), strict=True):
        await end(sessions[inviter])
    expected = "a call to peers that hung up, reset, and stopped in a frame"
    await in_time(stage, expected, SECONDS_TO_REDIAL, all_dialled, timekeeper)
    await stage.node.stop()
    for inviter in inviters:
        await inviter.drop_calls()
    await stage.node.start()
    await in_time(stage, "a call to each peer after a start", SECONDS_TO_REDIAL, all_dialled)


async def send_error(code: str, session: Session) -> None:
    await session.connection.send("error", code=code, text="sent by a test")
    await session.hang_up()


async def be_failed(session: Session) -> None:
    await session.connection.send("ping")
    await session.connection.expect_failure("bad-frame")


@case("LINK-21", slow=True, stays_up=True)
async def first_try_whatever_the_code(stage: Stage) -> None:
    """Whichever side fails a lasting connection, with any code, a try comes within 5 seconds."""

    async def change_link(session: Session) -> None:
        await stage.node.link(session.node, write=["new"])
        await session.connection.expect_failure("link-changed")

    codes = "not-linked revoked flooding unavailable timeout link-changed bad-frame org.example.x"
    ends: dict[str, Callable[[Session], Awaitable[None]]] = {
        **{f"sent `{it}`": partial(send_error, it) for it in codes.split()},
        "broke a rule": be_failed,
        "had its link changed": change_link,
    }
    timekeeper = await stage.session("timekeeper")
    inviters, sessions = [], []
    for number in range(len(ends)):
        inviters.append(await joined(stage, f"peer{number}"))
        sessions.append(await inviters[-1].be_dialled())
    await side_by_side(*(partial(it.idle, SECONDS_TO_REDIAL + 1) for it in sessions))
    for end, session in zip(ends.values(), sessions, strict=True):
        await end(session)
    expected = "a call to peers that " + ", ".join(ends)
    await in_time(
        stage,
        expected,
        SECONDS_TO_REDIAL,
        lambda: all(it.is_dialled for it in inviters),
        timekeeper,
    )


async def expect_call(inviter: Inviter) -> None:
    """The node may have given up on calls that have waited for us, so those do not count."""
    with inviter.context.trying(f"a call to {inviter.name}"):
        await inviter.drop_calls()
        await (await inviter.be_dialled(SECONDS_TO_BACK_OFF)).ping()


@case("LINK-21 LINK-14", slow=True, stays_up=True)
async def redials_whatever_became_of_the_link(stage: Stage) -> None:
    """A peer is dialled at its newest ticket's endpoints, after any change and after a kill."""
    names = "changed", "paired", "again", "moved", "later", "first", "spare"
    changed, paired, again, moved, later, first, spare = [await stage.inviter(it) for it in names]
    spare.author = first.author
    places = {
        later: [await later.deaf_endpoint(), later.endpoint],
        first: [first.endpoint, spare.endpoint],
    }
    sessions = []
    for inviter in (changed, paired, again, moved, later, first):
        ticket = ticket_text(inviter.ticket(**inviter.place(*places.get(inviter, []))))
        await (await inviter.be_joined(stage.node, ticket)).connection.hang_up()
        sessions.append(await inviter.be_dialled())
    await stage.node.link(changed.node, write=["new"])
    await (await paired.shake_hands(await stage.node.invite(write=["new"]))).hang_up()
    await stage.node.do("unlink", node=node_text(again.node))
    await (await again.be_joined(stage.node)).connection.hang_up()
    new_home = await stage.inviter("moved")
    new_home.author = moved.author
    inviters = [changed, paired, again, new_home, later, spare]

    async def move_and_expect_calls() -> None:
        await (await new_home.be_joined(stage.node)).connection.hang_up()
        for session in sessions:
            session.connection.close()
        await side_by_side(*(partial(expect_call, it) for it in inviters))
        await stage.node.restart("kill")
        await side_by_side(*(partial(expect_call, it) for it in inviters))
        outage.cancel()

    with trio.CancelScope() as outage:
        await side_by_side(
            *(partial(it.refuse_calls, math.inf) for it in (moved, first)), move_and_expect_calls
        )


@case("WS-2", profile="websocket", websocket=True, slow=True)
async def silent_url_is_given_up(stage: Stage) -> None:
    """A joiner goes on to the next URL when one takes the call and says nothing."""
    silent, inviter = await stage.inviter("silent"), await stage.inviter()
    ticket = inviter.ticket(**inviter.place(silent.endpoint, inviter.endpoint))
    await silent.be_called(stage.node, ticket_text(ticket))
    await finish_join(stage, await inviter.accept(allowance=SECONDS_TO_BACK_OFF))


@case("EM-24 EM-23 SYNC-8", refusals="expired", slow=True)
async def expiry_on_an_open_connection(stage: Stage) -> None:
    """What expires while a connection is open is then gone, even if offered, and is refused."""
    writer, reader = await stage.session("writer"), await stage.session("reader")
    await reader.sync()
    reader.withholding = {"want"}
    brief, deadline = await about_to_expire(stage, writer.admit)
    # A node that pushes sends it now, as it is entitled to.
    await reader.idle((deadline - now()) / 1000 + 0.1)
    await reader.ping()
    reader.items.clear()
    await reader.release()
    await reader.sync()
    expect_absent("What was sent after the expiry", reader.items, [brief])
    expect("The answer to a want for it", await reader.fetch(brief.id), [None])
    fresh = Author().emit(UNKNOWN_KIND, {}, expires=brief.payload["expires"])
    expect("The outcome of another that expired meanwhile", await writer.admit(fresh), "expired")


async def expect_turn(stage: Stage, kind: str, field: str) -> None:
    """One field of one half of a claim comes due. The claim is retracted afterwards."""
    author = await trusted(stage)
    for deadline in stage.deadlines():
        said = {it: statement(1) for it in ("observation", "proposal")}
        times = dict.fromkeys(said, now())
        if field == "time":
            times[kind] = deadline + SKEW_MARGIN
        else:
            said[kind][field] = deadline
        seen = author.observe(said["observation"], time=times["observation"])
        proposal = author.propose(said["proposal"], seen, time=times["proposal"])
        await stage.node.store(seen, proposal)
        before, _ = await stage.node.beliefs()
        if now() < deadline:
            break
        await stage.node.store(author.retract(seen, proposal))
    ends = field == "until"
    expect_same("The beliefs beforehand", before, [believed(1)] * ends)
    await stage.pass_moment(deadline)
    await expect_beliefs(stage, *[1] * (not ends))
    await stage.node.store(author.retract(seen, proposal))


@case("POL-13 POL-7 FOLD-1", profile="beliefs", slow=True, stays_up=True)
async def each_moment_counts_alone(stage: Stage) -> None:
    """Beliefs turn at each `time`, `from` and `until`, though nothing else is due or arrives."""
    for kind, field in product(("observation", "proposal"), ("time", "from", "until")):
        with stage.context.trying(f"the {kind}'s `{field}`"):
            await expect_turn(stage, kind, field)


@case("EM-24 MAIL-7", profile="routing", transit=True, slow=True)
async def parcel_expires_in_custody(stage: Stage) -> None:
    """A parcel that expires while its recipient is away is neither handed over nor packed."""
    ann, peer = await correspondent(stage, "ann"), await stage.peer("bob", extensions=MAIL)
    brief, deadline = await about_to_expire(stage, ann.carry, to=peer.node)
    lasting = Author().emit(UNKNOWN_KIND, {}, to=peer.node)
    expect("The outcome", await ann.carry(lasting), "stored")
    await stage.pass_moment(deadline)
    expect_absent("The node's packet", await stage.node.held(), [brief])
    bob = await peer.connect()
    await handed(bob, lasting.id)
    await bob.sync()
    expect_absent("The parcels handed over", [it.emission.id for it in bob.parcels], [brief])


@case("MAIL-7", profile="routing", transit=True, slow=True, stays_up=True)
async def custody_tries_again(stage: Stage) -> None:
    """A parcel that the next hop has refused for now is handed to it again, unasked."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    parcel, bob.outcome = Author().emit(UNKNOWN_KIND, {}, to=bob.node), refused("over-quota")
    expect("The outcome", await ann.carry(parcel), "stored")
    await handed(bob, parcel.id, times=2, allowance=SECONDS_TO_BACK_OFF)
    await bob.idle(6)
    await bob.sync()
    expect_among("The parcels in custody", await stage.node.held(), [parcel])
    await handed(bob, parcel.id, times=3, allowance=SECONDS_TO_BACK_OFF)


@case("MAIL-16 MAIL-4", profile="routing", slow=True, stays_up=True)
async def mail_is_retried_again(stage: Stage) -> None:
    """The first retry is in time. More follow, also after a restart, with higher attempts."""
    peer = await stage.peer("ann", extensions=MAIL)
    ann = await peer.connect()
    await ann.store(ann.author.card(stage.node.id))
    mail = (await mail_from_node(stage, ann)).emission.id
    await in_time(stage, "a retry", SECONDS_TO_RETRY, lambda: copies(ann, mail)[1:], ann)
    first = copies(ann, mail)[1]
    second = await handed(ann, mail, times=3, allowance=SECONDS_TO_BACK_OFF)
    expect_that("The second retry", second.attempt > first.attempt, "a higher attempt", second)
    await ann.sync()
    await ann.hang_up()
    await stage.node.restart()
    third = await handed(await peer.connect(), mail, allowance=2 * SECONDS_TO_BACK_OFF)
    # It may be the last one over again, if the node had not yet saved our answer.
    expect_that("The attempt after a restart", third.attempt >= second.attempt, "no lower", third)


@case("MAIL-16 MAIL-15", profile="routing", slow=True, stays_up=True)
async def retries_end_and_begin_again(stage: Stage) -> None:
    """Retries end at a receipt and at `expires`, and begin again if the receipt loses standing."""
    ann = await correspondent(stage, "ann")
    stolen, answered = Author(root=ann.author.root), (await mail_from_node(stage, ann)).emission
    expect("The receipt", await ann.carry(stolen.receipt(answered)), "stored")
    await stage.node.send(ann.node, "brief", ttl=200)
    await ann.idle(1)
    await ann.sync()
    earlier = len(ann.parcels)
    await ann.idle(SECONDS_TO_RETRY)
    expect("Retries after a receipt, or after `expires`", ann.parcels[earlier:], [])
    times = len(copies(ann, answered.id))
    await ann.store(ann.author.publish(stolen.revocation()))
    await handed(ann, answered.id, times + 1, allowance=SECONDS_TO_BACK_OFF)
