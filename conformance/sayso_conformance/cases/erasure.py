"""standing.md: erasure."""

import os

from ..harness.case import Section
from ..harness.checks import expect, expect_absent
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, hex_ids, ids, statement
from ..wire.emission import HOUR, MINUTE, Emission, now
from .emissions import expect_sound

case = Section("erasure", "link")


@case("ERA-1 ERA-2")
async def erased_body_is_not_sent(stage: Stage) -> None:
    """A new peer is offered an erased emission, and gets it with a null body."""
    author, writer = Author(), await stage.session("writer")
    secret, other = author.samples(2)
    erasure = author.erase(secret)
    await writer.store(secret, other)
    await writer.store(erasure)
    reader = await stage.session("reader")
    await reader.expect_given(secret.bodiless(), other, erasure)
    expect("The answer to an outright want", await reader.fetch(secret.id), [secret.bodiless()])


@case("ERA-1 ERA-2")
async def erased_body_is_not_packed(stage: Stage) -> None:
    """A packet holds the envelope of an erased emission of any kind, without its body."""
    author = Author()
    targets = [*author.claim(statement("hunter2")), author.emit(UNKNOWN_KIND, {"a": "hunter2"})]
    await stage.node.store(*targets)
    await stage.node.store(author.successor().erase(*targets, actor="someone else"))
    await stage.node.restart()
    await stage.node.expect_holding(*(it.bodiless() for it in targets))


@case("ERA-1")
async def erased_between_offer_and_want(stage: Stage) -> None:
    """A body that is erased after it was offered is not sent for the want."""
    author = Author()
    secret = author.sample()
    await stage.node.store(secret)
    reader = await stage.session("reader")
    reader.withholding = {"want"}
    await reader.until("an offer or a push", lambda: secret.id in reader.announced)
    # A node that pushes has sent the body already, as it was entitled to.
    earlier = len(reader.frames)
    await stage.node.store(author.erase(secret))
    await reader.release()
    await reader.ask([secret.id])
    await reader.sync()
    sent = [item for it in reader.frames[earlier:] if it["type"] == "send" for item in it["items"]]
    copies = {Emission(*item) for item in sent if item[0] == secret.envelope}
    expect("What was sent after the erasure", copies, {secret.bodiless()})


@case("ERA-1 ERA-2")
async def own_erasure(stage: Stage) -> None:
    """The node's own erasure names its targets, goes to peers, and hides just those bodies."""
    secret, other = (
        await stage.node.claim(statement("hunter2")),
        await stage.node.claim(statement(1)),
    )
    await stage.node.do("erase", ids=hex_ids(secret))
    reader = await stage.session("reader")
    await reader.expect_given(*(it.bodiless() for it in secret), *other)
    erasures = [it for it in reader.items.values() if it.kind == "erasure"]
    for erasure in erasures:
        expect_sound(erasure)
        expect("The erasure's area", erasure.area, secret.proposal.area)
    targets = sorted(target for it in erasures for target in it["targets"])
    expect("The erasure's targets", targets, sorted(hex_ids(secret)))


@case("ERA-1 EM-12")
async def erased_body_is_not_taken_back(stage: Stage) -> None:
    """An erased body stays hidden when a peer sends it again."""
    author, session = Author(), await stage.session()
    secret = author.sample()
    await session.store(secret, author.erase(secret))
    expect("The outcome of sending it again", await session.admit(secret), "duplicate")
    await stage.node.expect_holding(secret.bodiless())


@case("ERA-3")
async def erasure_ahead_of_target(stage: Stage) -> None:
    """An erasure waits, across a restart, for its target, whose body then goes to no peer."""
    author = Author()
    secret, other = author.samples(2)
    await stage.node.store(author.erase(secret))
    await stage.node.restart()
    writer, reader = await stage.session("writer"), await stage.session("reader")
    await reader.sync()
    await writer.store(secret, other)
    await reader.expect_given(secret.bodiless(), other)


@case("ERA-4")
async def only_its_own_node_and_area(stage: Stage) -> None:
    """An erasure spares targets of other nodes and other areas, earlier and later ones alike."""
    author = Author()
    for order in (1, -1):
        own = author.sample(area="one")
        spared = [
            Author().sample(area="one"),
            author.sample(area="two"),
            author.sample(area="one.sub"),
        ]
        for batch in [[own, *spared], [author.erase(own, *spared, area="one")]][::order]:
            await stage.node.store(*batch)
        await stage.node.expect_holding(own.bodiless(), *spared)


@case("ERA-1 ERA-4")
async def void_erasures_undo_nothing(stage: Stage) -> None:
    """A body stays hidden beside erasures of it that do not count, whichever came first."""
    author = Author()
    thief = Author(root=author.root)
    await stage.node.store(thief.revoked())
    for order in (1, -1):
        secret = author.sample()
        void = [Author().erase(secret), author.erase(secret, area="other"), thief.erase(secret)]
        for batch in [[secret, author.erase(secret)], void][::order]:
            await stage.node.store(*batch)
        await stage.node.expect_holding(secret.bodiless())


@case("ERA-4")
async def control_is_never_erased(stage: Stage) -> None:
    """Erasing an erasure, or withdrawing it, neither removes its body nor undoes it."""
    author = Author()
    secret, revocation = author.sample(), author.publish(Author().revocation())
    erasure = author.erase(secret)
    await stage.node.store(secret, erasure, revocation)
    await stage.node.store(author.erase(erasure, revocation), author.retract(erasure))
    await stage.node.unpack(secret)
    await stage.node.expect_holding(secret.bodiless(), erasure, revocation)


@case("ERA-7")
async def thiefs_erasure_is_undone(stage: Stage) -> None:
    """When its key is revoked, an erasure's target is shown again, or else wanted again."""
    author, peer = Author(), await stage.peer()
    earlier, history = author.samples(2)
    await stage.node.store(earlier, history, author.erase(earlier, history))
    await stage.node.expect_holding(earlier.bodiless(), history.bodiless())
    await stage.node.store(author.revoked(history))
    await stage.node.unpack(earlier)
    await stage.node.expect_holding(earlier)
    session = await peer.connect()
    await session.sync()
    # A node that did not keep the body now misses it, and so has to ask for it.
    if await session.fetch(history.id) != [history]:
        await session.until("the body, or else a want for it", lambda: history.id in session.wanted)
        expect("The body, sent again", await session.admit(history), "stored")
    await stage.node.expect_holding(history)


@case("ERA-8")
async def missing_bodies_are_wanted(stage: Stage) -> None:
    """Each new connection brings a want for a missing body, until some peer supplies it."""
    emission, peer = Author().sample(), await stage.peer()
    await stage.node.store(emission.bodiless())
    empty_handed = await peer.connect()
    await empty_handed.until("a want for the body", lambda: emission.id in empty_handed.wanted)
    await empty_handed.sync()
    await empty_handed.hang_up()
    session = await peer.connect()
    session.library[emission.id] = emission
    await session.until("another want for the body", lambda: emission.id in session.wanted)
    await session.sync()
    await stage.node.expect_holding(emission)


@case("ERA-8 SYNC-4")
async def wants_keep_to_shared_areas(stage: Stage) -> None:
    """A want for missing bodies does not give away ids from an area that the peer may not read."""
    hidden, shared = Author().sample(area="write-only"), Author().sample(area="both")
    await stage.node.store(hidden.bodiless(), shared.bodiless())
    session = await stage.session(read=["both"], write=["both", "write-only"])
    await session.until("a want for the body", lambda: shared.id in session.wanted)
    await session.sync()
    expect_absent("What the peer was told of", session.revealed, [hidden])


@case("ERA-9 SYNC-6")
async def erased_bodies_are_not_wanted(stage: Stage) -> None:
    """The body of an erased emission is wanted neither outright nor when it is offered."""
    author = Author()
    erased, missing = author.samples(2)
    await stage.node.store(erased.bodiless(), missing.bodiless(), author.erase(erased))
    session = await stage.session()
    await session.until("a want for the missing body", lambda: missing.id in session.wanted)
    expect("The want for an offer of both", await session.offer(erased, missing), [missing.id])
    expect_absent("What was wanted outright", session.wanted, [erased])


@case("ERA-1 ERA-3 ERA-4")
async def just_the_targets_are_erased(stage: Stage) -> None:
    """All 512 targets are erased, of any kind or standing, and nothing that is merely named."""
    author = Author()
    thief = Author(root=author.root)
    kinds = "retraction", "adjudication", "sealed", "erasure.x", "cards"
    late, withdrawn, named = author.samples(3)
    targets = [
        *(author.emit(kind, {}) for kind in kinds),
        author.emit(UNKNOWN_KIND, {}, expires=now() + HOUR),
        author.sample(time=now() + HOUR),
        thief.sample(),
    ]
    listed = [
        *(os.urandom(32).hex() for _ in range(511 - len(targets))),
        *hex_ids([*targets, late]),
    ]
    await stage.node.store(*targets, late.bodiless(), withdrawn, named, thief.revoked())
    await stage.node.store(
        author.emit("erasure", {"targets": listed}, time=now() + HOUR, withdraws=[withdrawn.id]),
        author.emit(UNKNOWN_KIND, {"targets": hex_ids([named])}),
    )
    await stage.node.unpack(late)
    await stage.node.expect_holding(*(it.bodiless() for it in [*targets, late]), withdrawn, named)


@case("ERA-8 ERA-7 SYNC-6")
async def every_missing_body_is_wanted(stage: Stage) -> None:
    """A body is missing though its emission is withdrawn, has no standing, or was once erased."""
    author, peer = Author(), await stage.peer()
    thief = Author(root=author.root)
    withdrawn, once_erased, spared = author.samples(3)
    missing = [
        *(withdrawn, once_erased, spared, thief.sample(), author.emit(UNKNOWN_KIND, b"")),
        author.emit(UNKNOWN_KIND, {}, expires=now() - MINUTE),
    ]
    await stage.node.store(thief.erase(once_erased), *(it.bodiless() for it in missing))
    await stage.node.store(author.retract(withdrawn), Author().erase(spared), thief.revoked())
    session = await peer.connect()
    await session.until("wants for all the bodies", lambda: {*ids(missing)} <= {*session.wanted})
    await session.sync()
    await session.offer(*missing)
    await stage.node.expect_holding(*missing)


@case("ERA-1 EM-12")
async def own_erasure_lasts(stage: Stage) -> None:
    """What the node has erased stays so when it is brought back, also under a later key."""
    secrets = [*await stage.node.claim(statement("hunter2"))]
    await stage.node.do("erase", ids=hex_ids(secrets[:1]))
    await stage.node.do("rotate")
    await stage.node.do("erase", ids=hex_ids(secrets[1:]))
    expected = {"stored": 0, "duplicate": 2, "refused": []}
    expect("A packet with the bodies", await stage.node.unpack(*secrets), expected)
    await stage.node.expect_holding(*(it.bodiless() for it in secrets))
