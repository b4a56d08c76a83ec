"""routing.md: each way in which a hop may answer, or not answer, a parcel."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import trio

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_among, expect_that
from ..harness.connection import Closed
from ..harness.peer import Peer
from ..harness.session import STORED, Session, refused
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author
from ..wire.cbor import MAX_INTEGER
from ..wire.emission import MINUTE, Emission, Parcel, now
from ..wire.frames import WINDOW
from ..wire.names import node_text
from .emissions import about_to_expire
from .parties import (
    MAIL,
    SECONDS_TO_RETRY,
    card_of,
    copies,
    correspondent,
    handed,
    in_time,
    mail_from_node,
    receipt_for,
    receipts,
    reset,
    side_by_side,
)
from .routes import hub, parcel_for
from .time_passing import SECONDS_TO_BACK_OFF

case = Section("mail", "routing")

TEMPORARY = ("no-transit", "no-route", "over-quota")
# Among them are codes that sound as if they would pass, and those that fail a connection.
PERMANENT = (
    *("hop-limit", "expired", "too-large", "bad-signature", "unsupported-version", "wrong-lane"),
    *("revoked", "unavailable", "timeout", "flooding", "no-route-", "constructor"),
)
_SECONDS_OF_WAITING = 100


async def take(session: Session, *parcels: Emission, **counters: int) -> None:
    outcomes = await session.exchange(session.carry_frame(*parcels, **counters))
    expect("The outcomes of sound, new parcels", outcomes, STORED * len(parcels))


async def fill_the_window(source: Session, hop: Session) -> None:
    await hop.sync()
    hop.withholding = {"ack"}
    for _ in range(WINDOW):
        await take(source, parcel_for(hop.node))
        await hop.ping()


async def answer_each(hop: Session, results: dict[bytes, list[str]]) -> None:
    """Sends the withheld `ack`s, with a result of its own for each of these parcels."""
    unanswered = set(results)
    while unanswered:
        await hop.until("the rest of the parcels", lambda: hop.withheld, SECONDS_TO_RETRY)
        ack = hop.withheld.pop(0)
        for carry in hop.frames:
            if carry["type"] == "carry" and carry["number"] == ack["number"]:
                carried = [Emission(*it[:2]).id for it in carry["parcels"]]
                ack["results"] = [results.get(it, STORED) for it in carried]
                unanswered -= {*carried}
        await hop.connection.send_frames(ack)


@case("MAIL-7 MAIL-8", transit=True, stays_up=True)
async def each_parcel_has_its_own_answer(stage: Stage) -> None:
    """Of parcels in one `carry`, just those that are refused for now stay, also after a restart."""
    far, ann = Author(), await correspondent(stage, "ann")
    bob = await hub(stage, "bob", far)
    await bob.store(far.card(bob.node))
    await fill_the_window(ann, bob)
    # This one need not leave after all, which must not put the others' results out of step.
    called_back = {"mail": (await stage.node.send(bob.node, "hello")).hex(), "outcome": "delivered"}
    answers = [STORED, ["duplicate"], *map(refused, PERMANENT)]
    for place, code in enumerate(TEMPORARY):
        answers.insert(3 * place + 1, refused(code))
    results = {parcel_for(to): it for to in (bob.node, far.node) for it in answers}
    await take(ann, *results, bob.author.emit("receipt", called_back, to=stage.node.id))
    await answer_each(bob, {parcel.id: it for parcel, it in results.items()})
    kept = [parcel for parcel, it in results.items() if {*it} & {*TEMPORARY}]

    async def not_let_go() -> list[list[str]]:
        held = await stage.node.held()
        expect_among("The parcels in custody", held, kept)
        return [it[:2] for parcel, it in results.items() if parcel.id in held.keys() - ids]

    ids = {it.id for it in kept}
    for _ in ("as it runs", "after a restart"):
        await stage.eventually("custody to end at each other answer", not_let_go, lambda it: not it)
        await stage.node.restart()


@case("MAIL-7 MAIL-4 MAIL-8", transit=True, slow=True, stays_up=True)
async def counters_outlast_a_refusal(stage: Stage) -> None:
    """A parcel that is refused for now goes again as it was, or with an attempt that came since."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    await bob.sync()
    bob.outcome, bob.withholding = refused("no-route"), {"ack"}
    same, raised = parcel_for(bob.node), parcel_for(bob.node)
    await take(ann, same, raised, hops=2, attempt=9)
    for parcel in (same, raised):
        await handed(bob, parcel.id)
    expect("The outcome", await ann.carry(raised, hops=2, attempt=MAX_INTEGER), "duplicate")
    bob.outcome = STORED
    await bob.release()
    for expected in (Parcel(same, 3, 9), Parcel(raised, 3, MAX_INTEGER)):
        again = await handed(bob, expected.emission.id, times=2, allowance=SECONDS_TO_BACK_OFF)
        expect("The parcel, when it is tried again", again, expected)


@case("MAIL-7 MAIL-16", transit=True, slow=True, stays_up=True)
async def unanswered_however_the_connection_ends(stage: Stage) -> None:
    """Parcels and mail that were sent, or waited behind those, come on the next connection."""
    ann = await correspondent(stage, "ann")

    async def be_reset(hop: Session) -> None:
        reset(hop.connection.socket)

    async def fail(hop: Session) -> None:
        await hop.connection.send("error", code="not-linked", text="sent by a test")

    async def miscount(hop: Session) -> None:
        await hop.connection.send_frames(hop.withheld[0] | {"results": STORED * 30})
        await hop.connection.frames_until_closed()

    async def change_the_link(hop: Session) -> None:
        await stage.node.link(hop.node, ["*"], ["sayso.net"])

    async def expect_again(name: str, peer: Peer, awaited: set[bytes]) -> None:
        hop = await peer.connect()
        await hop.until(
            f"every parcel again, for {name}",
            lambda: awaited <= {it.emission.id for it in hop.parcels},
            SECONDS_TO_BACK_OFF,
        )

    scripts = []
    for end in (Session.hang_up, be_reset, fail, miscount, change_the_link):
        peer = await stage.peer(name := end.__name__.replace("_", "-"), extensions=MAIL)
        hop = await peer.connect()
        await hop.store(hop.author.card(stage.node.id))
        await hop.sync()
        hop.withholding = {"ack"}
        awaited = {(await mail_from_node(stage, hop)).emission.id}
        for _ in range(WINDOW + 1):
            await take(ann, parcel := parcel_for(hop.node))
            await hop.ping()
            awaited.add(parcel.id)
        await end(hop)
        hop.connection.close()
        scripts.append(partial(expect_again, name, peer, awaited))
    await side_by_side(*scripts)


@case("MAIL-7 MAIL-6 LINK-22", transit=True)
async def only_one_connection_takes_parcels(stage: Stage) -> None:
    """A peer without `mail` is a hop all the same, and its one connection with it gets parcels."""
    ann, peer = await correspondent(stage, "ann"), await stage.peer("bob")
    plain = await peer.connect()
    expect("The outcome", await ann.carry(early := parcel_for(peer.node)), "stored")
    peer.extensions = MAIL
    bob = await peer.connect()
    await handed(bob, early.id, allowance=SECONDS_TO_RETRY)
    await plain.hang_up()
    peer.extensions = ()
    await (plain := await peer.connect()).sync()
    expect("The outcome", await ann.carry(late := parcel_for(peer.node)), "stored")
    await handed(bob, late.id, allowance=SECONDS_TO_RETRY)
    await plain.sync()


@case("MAIL-7 EM-23", transit=True, slow=True, stays_up=True)
async def nothing_else_ends_custody(stage: Stage) -> None:
    """Parcels of any age outlast packing, rotation, their source's removal and `transit` off."""
    ann, peer = await correspondent(stage, "ann"), await stage.peer("bob", extensions=MAIL)
    times = [{}, {"time": 0}, {"expires": now() - MINUTE}, {"expires": MAX_INTEGER}]
    parcels = [parcel_for(peer.node, **it) for it in times]
    parcels.append(ann.author.receipt(peer.author.emit("mail", {}, to=ann.node)))
    await take(ann, *parcels)
    # Anyone can write a receipt, so one that passes through says nothing to a hop.
    passing = {"mail": parcels[0].id.hex(), "outcome": "delivered"}
    await take(ann, Author().emit("receipt", passing, to=stage.node.id))
    await stage.node.expect_holding(*parcels)
    await stage.node.do("rotate")
    await stage.node.do("unlink", node=node_text(ann.node))
    stage.node.transit = False
    await stage.node.restart()
    await trio.sleep(1)
    await stage.node.expect_holding(*parcels)
    stage.node.transit = True
    await stage.node.restart()
    bob = await peer.connect()
    for parcel in parcels:
        passed_on = await handed(bob, parcel.id, allowance=SECONDS_TO_RETRY)
        expect("What is passed on", passed_on, Parcel(parcel, 1, 0))


@case("EM-24 MAIL-7", transit=True, slow=True, stays_up=True)
async def parcel_expires_behind_a_full_window(stage: Stage) -> None:
    """A parcel that expires while the next hop's answers are late does not follow them."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    await fill_the_window(ann, bob)
    brief, deadline = await about_to_expire(stage, ann.carry, to=bob.node)
    await take(ann, lasting := Author().emit(UNKNOWN_KIND, {}, to=bob.node))
    await stage.pass_moment(deadline)
    await bob.ping()
    earlier = len(bob.parcels)
    await bob.release()
    await handed(bob, lasting.id, allowance=SECONDS_TO_RETRY)
    await bob.sync()
    expect_absent("What followed", [it.emission.id for it in bob.parcels[earlier:]], [brief])


async def expect_first_retry(stage: Stage, hop: Session, mail: bytes) -> None:
    """From now, when the hop has just answered."""
    first = copies(hop, mail)[0]

    def retries() -> list[Parcel]:
        return [it for it in copies(hop, mail) if it.attempt > first.attempt]

    await in_time(stage, "a retry with a higher attempt", SECONDS_TO_RETRY, retries, hop)
    retry = retries()[0]
    expect("The retry and its hops", [retry.emission, retry.hops], [first.emission, 0])


@case("MAIL-16 MAIL-15 MAIL-4", slow=True, stays_up=True)
async def first_retry_whatever_the_answer(stage: Stage) -> None:
    """Mail goes again in 10 seconds after each kind of answer, and after receipts that are void."""

    async def retried(variant: str, hop: Session, mail: Emission) -> None:
        with stage.context.trying(variant):
            await hop.release()
            await expect_first_retry(stage, hop, mail.id)

    scripts = []
    for answer in [STORED, ["duplicate"], *map(refused, [*TEMPORARY, "expired", "org.example.x"])]:
        hop = await correspondent(stage, "hop")
        stolen = Author(root=hop.author.root)
        await hop.store(hop.author.publish(stolen.revocation()))
        await hop.sync()
        hop.outcome, hop.withholding = answer, {"ack"}
        mail = (await mail_from_node(stage, hop)).emission
        for outcome in ("delivered", "unreadable") if answer == STORED else ():
            await take(hop, Author().receipt(mail, outcome), stolen.receipt(mail, outcome))
        scripts.append(partial(retried, f"the hop answered {answer[:2]}", hop, mail))
    await side_by_side(*scripts)
    statuses = {it["status"] for it in (await stage.node.do("outbox"))["messages"]}
    expect("The statuses", statuses, {"queued"})


@case("MAIL-14", stays_up=True)
async def receipt_after_each_answer(stage: Stage) -> None:
    """However a receipt was answered, a duplicate of the mail gets one again."""
    ann = await correspondent(stage, "ann")
    card = await card_of(stage, ann)
    for answer in (["duplicate"], refused("hop-limit"), refused("no-route")):
        with stage.context.trying(f"the receipt was answered {answer[:2]}"):
            ann.outcome = answer
            await take(ann, mail := ann.author.mail(card, "hello"))
            await receipt_for(ann, mail)
            ann.outcome = STORED
            expect("The outcome", await ann.carry(mail, attempt=1), "duplicate")
            await ann.sync()
            expect("The outcome", await ann.carry(mail, attempt=2), "duplicate")
            await expect_receipt_with(ann, mail, attempt=2)


async def expect_receipt_with(session: Session, mail: Emission, attempt: int) -> None:
    await session.until(
        f"a receipt with attempt {attempt}",
        lambda: any(it.attempt == attempt for it in receipts(session, mail)),
        SECONDS_TO_BACK_OFF,
    )


@case("MAIL-14")
async def waiting_receipt_takes_the_higher_attempt(stage: Stage) -> None:
    """When duplicates come while their writer is away, a receipt has the highest attempt."""
    hop, peer = await correspondent(stage, "hop"), await stage.peer("ann", extensions=MAIL)
    card = await card_of(stage, hop)
    apart, together = peer.author.mail(card, "apart"), peer.author.mail(card, "together")
    for attempt in (1, 4, 2):
        await hop.carry(apart, attempt=attempt)
    request = hop.carry_frame()
    request["parcels"] = [[*together.item, 0, attempt] for attempt in (1, 4, 2)]
    expect("Thrice in one frame", await hop.exchange(request), ["stored", *["duplicate"] * 2])
    expect("The inbox", await stage.node.inbox(), ["apart", "together"])
    ann = await peer.connect()
    for mail in (apart, together):
        await expect_receipt_with(ann, mail, attempt=4)


@case("MAIL-7 MAIL-16 MAIL-14", transit=True, slow=True, long=True, stays_up=True)
async def patience_does_not_run_out(stage: Stage) -> None:
    """Nothing is dropped in 100 seconds of a hop that is silent, refuses for now, or is away."""
    ann, peers, parcels, mails = await correspondent(stage, "ann"), {}, {}, {}
    for name in ("silent", "away", "forgetful", *TEMPORARY):
        peers[name] = await stage.peer(name, extensions=MAIL)
        await ann.store(peers[name].author.card(stage.node.id))
    hops = {name: await it.connect() for name, it in peers.items() if name != "away"}
    for name, hop in hops.items():
        await hop.sync()
        hop.outcome = refused(name) if name in TEMPORARY else STORED
    hops["silent"].withholding = {"ack"}
    for name, peer in peers.items():
        mails[name] = await stage.node.send(peer.node, "hello")
        if name != "forgetful":
            parcels[name] = parcel_for(peer.node)
    theirs = peers["away"].author.mail(await card_of(stage, ann), "hello")
    await take(ann, *parcels.values(), theirs)

    async def wait(session: Session) -> None:
        # A node may give up on a connection that leaves its frames unanswered.
        with suppress(*[Closed] * (session is hops["silent"])):
            await session.idle(_SECONDS_OF_WAITING)

    async def come_back(name: str) -> None:
        with stage.context.trying(f"the hop that was {name}"):
            hop = await peers[name].connect()
            await handed(hop, mails[name], allowance=3 * SECONDS_TO_BACK_OFF)
            if name == "away":
                await expect_first_retry(stage, hop, mails[name])
                await receipt_for(hop, theirs)
            await handed(hop, parcels[name].id, allowance=3 * SECONDS_TO_BACK_OFF)

    async def new_mail_starts_afresh() -> None:
        mail = await mail_from_node(stage, hops["forgetful"])
        await expect_first_retry(stage, hops["forgetful"], mail.emission.id)

    await side_by_side(*(partial(wait, it) for it in [ann, *hops.values()]))
    held = await stage.node.held()
    expect("Whose parcels were dropped", [n for n, it in parcels.items() if it.id not in held], [])
    expect("Whose mail was dropped", [name for name, it in mails.items() if it not in held], [])
    statuses = {await stage.node.status(it) for it in mails.values()}
    expect_that("The statuses", statuses == {"queued"}, "only `queued`", list(statuses))
    hops["silent"].connection.close()
    scripts: list[Callable[[], Awaitable[None]]] = [new_mail_starts_afresh]
    await side_by_side(*scripts, partial(come_back, "silent"), partial(come_back, "away"))
