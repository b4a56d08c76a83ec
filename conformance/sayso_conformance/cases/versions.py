"""versions.md."""

from ..harness.case import Section
from ..harness.checks import expect
from ..harness.session import STORED, Session
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, hex_ids, observation_of, statement
from ..wire.cbor import MAX_DEPTH, nested
from ..wire.emission import HOUR, now
from ..wire.frames import frame
from ..wire.names import ticket_text
from .outlook import expect_beliefs, trusted
from .parties import MAIL, SECONDS_TO_RETRY, handed, joined
from .transport import expect_each_fails

case = Section("versions", "link")

EXTRA = {"org.example.extra": [b"\0", 0.5, {"type": "error"}], "zz": None}
UNKNOWN_FRAME = frame("org.example.greeting", number=1, token=1, x=nested(MAX_DEPTH - 1))


@case("VER-1", live=True)
async def unknown_fields_in_frames(stage: Stage) -> None:
    """Unknown fields are ignored in the frames of the handshake and of sync."""
    handshake = await (await stage.peer()).greet(**EXTRA)
    session = Session(await handshake.conclude(handshake.auth(**EXTRA)), handshake.author)
    frames = [
        frame("subscribe", areas=[]),
        frame("ping", token=51),
        session.offer_frame(),
        session.send_frame(),
        frame("want", ids=[bytes(32)]),
        frame("sync", token=52),
    ]
    await session.connection.send_frames(*(it | EXTRA for it in frames))
    for answer, number in [("pong", 51), ("want", 1), ("ack", 1), ("synced", 52)]:
        await session.answer(answer, number)


@case("VER-1")
async def unknown_fields_in_answers(stage: Stage) -> None:
    """Unknown fields are ignored in answers, and so are those that only other frames define."""
    session, emission = await stage.session(), Author().sample()
    await session.sync()
    foreign = EXTRA | dict.fromkeys(("items", "cursor", "gone", "name", "code", "areas"), -1)
    session.withholding = {"want", "ack"}
    await stage.node.store(emission)
    token = await session.start_sync()
    while not session.has_answer("synced", token):
        answers = [*session.withheld, frame("pong", token=0), frame("synced", token=0)]
        session.withheld = []
        await session.connection.send_frames(*(it | foreign for it in answers))
        await session.until(
            "`synced`", lambda: session.withheld or session.has_answer("synced", token)
        )
    expect("The item", session.items.get(emission.id), emission)


@case("VER-1 VER-3 VER-4 VER-5")
async def joiner_ignores_the_unknown(stage: Stage) -> None:
    """A joiner ignores unknown fields in a ticket, and a listener's unknown frames and offers."""
    inviter = await stage.inviter(extensions=["org.example.poll"])
    handshake = await inviter.begin_join(stage.node, ticket_text(inviter.ticket(**EXTRA)))
    await handshake.connection.send_frames(UNKNOWN_FRAME)
    await handshake.greet(versions=[1, 2**40], **EXTRA)
    await handshake.connection.send_frames(UNKNOWN_FRAME)
    await handshake.conclude(handshake.auth(**EXTRA), frame("welcome") | EXTRA)
    await stage.node.finish("join")


@case("VER-1 CLAIM-2", profile="beliefs")
async def unknown_fields_in_claims(stage: Stage) -> None:
    """Unknown fields in content, or in a statement, change neither liveness nor agreement."""
    author = await trusted(stage)
    content = observation_of(statement(1, note="seen")) | {"org.example.x": 1}
    observation = author.emit("observation", content)
    content = {"statement": statement(1, note="asked"), "evidence": hex_ids([observation]), "x": []}
    proposal = author.emit("proposal", content)
    await stage.node.store(observation, proposal)
    expect("The verdict", await stage.node.verdicts(), {proposal.id: ("accept", "witnessed")})


@case("VER-2")
async def unknown_kinds_are_forwarded(stage: Stage) -> None:
    """Emissions of unknown kinds, lasting or expiring, go from one peer to another."""
    writer, reader = await stage.session("writer"), await stage.session("reader")
    emissions = [
        Author().emit(UNKNOWN_KIND, {"a": 1}),
        Author().emit("poll", b"not even CBOR", expires=now() + HOUR),
        Author().emit("org.example.erasure", {"targets": "none"}).bodiless(),
    ]
    await writer.store(*emissions)
    await reader.expect_given(*emissions)


@case("VER-2", profile="format")
async def unknown_kinds_are_packed(stage: Stage) -> None:
    """Emissions of unknown kinds go from one packet to the next."""
    emissions = [Author().emit(UNKNOWN_KIND, {}), Author().emit("cards", b"", expires=now() + HOUR)]
    await stage.node.store(*emissions)
    await stage.node.expect_holding(*emissions)


@case("VER-2", profile="beliefs")
async def unknown_kinds_bring_no_belief(stage: Stage) -> None:
    """An unknown kind is neither a proposal nor a witness, though its content looks like one."""
    author = await trusted(stage)
    seen = author.observe(statement(1, "one"))
    pseudo_proposal = author.emit("proposal.v2", author.propose(statement(1, "one"), seen).content)
    pseudo_witness = author.emit("observation.v2", observation_of(statement(2, "two")))
    proposal = author.propose(statement(2, "two"), pseudo_witness)
    await stage.node.store(
        seen, pseudo_proposal, pseudo_witness, proposal, *author.claim(statement(3))
    )
    await expect_beliefs(stage, 3)


@case("VER-3", live=True)
async def unknown_frames_are_ignored(stage: Stage) -> None:
    """A frame of an unknown type is ignored before, in and after the handshake."""
    handshake = await (await stage.peer()).dial()
    connection = handshake.connection
    await connection.send_frames(UNKNOWN_FRAME)
    await handshake.greet()
    await connection.send_frames(UNKNOWN_FRAME, frame("constructor"), frame(""))
    await handshake.conclude()
    await connection.send_frames(UNKNOWN_FRAME)
    session = await Session(connection, handshake.author).subscribe([])
    await connection.send_frames(UNKNOWN_FRAME, frame("Ping", token=99), frame("__proto__"))
    expect("The first `send`", await session.push(), [])
    await session.ping()
    expect("Whether `Ping` was taken for `ping`", session.has_answer("pong", 99), False)


@case("VER-4", live=True)
async def highest_common_version(stage: Stage) -> None:
    """A dialler that also lists versions unknown to the node is served in version 1."""
    peer = await stage.peer()
    for versions in ([1, 2**40], [2**40, 0, 1]):
        handshake = await peer.greet(versions=versions)
        session = await peer.carry_on(await handshake.conclude())
        await session.ping()
        await session.hang_up()


@case("VER-4", refusals="unsupported-version", live=True)
async def dialler_shares_no_version(stage: Stage) -> None:
    """A listener fails a dialler with which it has no version in common."""
    peer = await stage.peer()
    handshake = await peer.dial()
    await handshake.send_hello(versions=[0, 2**40])
    await handshake.connection.expect_failure("unsupported-version")
    await peer.expect_served()


@case("VER-4", refusals="unsupported-version")
async def listener_shares_no_version(stage: Stage) -> None:
    """A dialler fails a listener with which it has no version in common."""
    handshake = await (await stage.inviter("newer")).begin_join(stage.node)
    await handshake.greet(versions=[2**40])
    await handshake.connection.expect_failure("unsupported-version")
    await stage.node.outcome("join")
    await (await stage.inviter()).be_joined(stage.node)


@case("VER-5", live=True)
async def unknown_extensions_are_ignored(stage: Stage) -> None:
    """Extensions that the node does not know change nothing."""
    peer = await stage.peer()
    handshake = await peer.greet(extensions=["org.example.poll", "", "MAIL"])
    await (await peer.carry_on(await handshake.conclude())).sync()


@case("VER-5 SYNC-26", profile="routing")
async def no_mail_without_the_extension(stage: Stage) -> None:
    """Mail waits, and `synced` does not, while its peer's connection has not named `mail`."""
    peer = await stage.peer("ann")
    plain = await peer.connect()
    await plain.store(peer.author.card(stage.node.id))
    mail = await stage.node.send(peer.node, "hello")
    await plain.sync()
    await plain.settle()
    peer.extensions = MAIL
    await handed(await peer.connect(), mail, allowance=SECONDS_TO_RETRY)
    expect("Sync on the first connection", await plain.push(Author().sample()), STORED)


@case("VER-5", profile="routing", slow=True)
async def extensions_are_for_one_connection(stage: Stage) -> None:
    """A peer gets no `carry` on a connection without `mail`, though it names that on others."""
    inviter = await joined(stage, "ann", MAIL)
    inviter.extensions = ["mail.v2", "MAIL", "org.example.mail"]
    plain = await inviter.be_dialled()
    await plain.store(inviter.author.card(stage.node.id))
    mail = await stage.node.send(inviter.node, "hello")
    await plain.sync()
    await plain.settle()
    inviter.extensions = ["org.example.poll", *MAIL]
    ann = await inviter.connect()
    await handed(ann, mail, allowance=SECONDS_TO_RETRY)
    peer = await stage.peer("bob", extensions=MAIL)
    bob, peer.extensions = await peer.connect(), ()
    newer = await peer.connect()
    await newer.store(peer.author.card(stage.node.id))
    await handed(bob, await stage.node.send(peer.node, "hello"), allowance=SECONDS_TO_RETRY)
    for session in (plain, newer):
        await session.sync()


@case("VER-5 LINK-6", profile="routing", refusals="unexpected-frame")
async def carry_out_of_turn(stage: Stage) -> None:
    """`carry` is out of turn if `mail` was not agreed, and ahead of `subscribe` if it was."""
    peer, carry = await stage.peer(), frame("carry", number=1, parcels=[])
    await expect_each_fails(stage, peer, "unexpected-frame", {"without `mail`": carry})
    peer.extensions = MAIL
    connection = await peer.shake_hands()
    await connection.send_frames(carry)
    await connection.expect_failure("unexpected-frame")
    session = await peer.connect()
    expect("In its turn", await session.exchange(session.carry_frame()), [])
