"""sync.md: each way in which a peer may answer, or not answer, what the node asks."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import cycle
from random import Random

import trio

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_among, expect_that
from ..harness.connection import Closed
from ..harness.session import STORED, Session, refused
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, ids
from ..wire.cbor import MAX_INTEGER, Map
from ..wire.emission import HOUR, Emission, now
from ..wire.frames import MAX_LIST, MAX_WAITING, WINDOW, frame
from .backlogs import MANY
from .cursor import told_after
from .parties import copies, correspondent, joined
from .sync import bulky, withhold_acks
from .time_passing import SECONDS_TO_BACK_OFF

case = Section("answers", "link")

# The last two have the longest code and text, and the shortest.
RESULTS = [
    STORED,
    ["duplicate"],
    *map(refused, ("over-quota", "no-route", "forbidden-area", "not-linked")),
    ["refused", "\u00e9" * 32, "\u00e9" * 256],
    ["refused", "x", ""],
]


def is_declined(emission_id: bytes) -> bool:
    return emission_id[0] % 3 == 0


class Dawdler:
    """A reader that gives its answers one at a time, and checks each `synced` as it comes."""

    def __init__(self, reader: Session, writer: Session, random: Random) -> None:
        self.reader, self.writer, self.random = reader, writer, random
        reader.withholding, reader.lacks = {"want", "ack"}, lambda it: not is_declined(it)
        self.due: list[Emission] = []
        self.asked: list[bytes] = []
        self.acknowledged: set[bytes] = set()
        # By token, what was due and what we had asked for when we sent that `sync`.
        self.syncs: dict[int, tuple[list[Emission], list[bytes]]] = {}

    async def write(self) -> None:
        emissions = Author().samples(self.random.randint(1, 2))
        await self.writer.store(*emissions)
        self.due += emissions

    async def ask(self) -> None:
        if len({*self.asked} - {*self.reader.gone}) < MAX_WAITING:
            self.asked.append(os.urandom(32))
            await self.reader.ask(self.asked[-1:])

    async def sync(self) -> None:
        if len(self.syncs) < MAX_WAITING - 1:
            self.syncs[await self.reader.start_sync()] = [*self.due], [*self.asked]

    async def answer(self, frame_type: str) -> None:
        answer = next((it for it in self.reader.withheld if it["type"] == frame_type), None)
        if not answer:
            return
        self.reader.withheld.remove(answer)
        if frame_type == "ack":
            send = [it for it in self.reader.frames if it["type"] == "send"][answer["number"] - 1]
            self.acknowledged |= {Emission(*item).id for item in send["items"]}
            answer["results"] = self.random.choices(RESULTS, k=len(send["items"]))
        await self.reader.connection.send_frames(answer)

    async def check(self) -> None:
        await self.reader.ping()
        for token in [it for it in self.syncs if self.reader.has_answer("synced", it)]:
            due, asked = self.syncs.pop(token)
            wanted = [it for it in due if not is_declined(it.id)]
            expect_among("What was told ahead of `synced`", self.reader.announced, due)
            expect_among("What was acknowledged ahead of `synced`", self.acknowledged, wanted)
            expect("Wants unanswered at `synced`", [*{*asked} - {*self.reader.gone}], [])

    async def sync_behind_a_backlog(self, sooner: str, later: str) -> None:
        """One `sync` waits behind a full window, and answers of one type come as late as can be."""
        for _ in range(WINDOW + 5):
            await self.write()
            await self.check()
        await self.sync()
        while self.reader.withheld:
            is_owed = any(it["type"] == sooner for it in self.reader.withheld)
            await self.answer(sooner if is_owed else later)
            await self.check()

    async def dawdle(self) -> None:
        steps: list[Callable[[], Awaitable[None]]] = [self.write, self.ask, self.sync]
        steps += [partial(self.answer, it) for it in ("want", "ack")]
        # In turn the offers pile up, then the wants, then both drain, and then all is mixed.
        for weights in [(6, 1, 1, 1, 1), (3, 1, 1, 6, 0), (0, 0, 1, 3, 6), (2, 1, 1, 3, 3)]:
            for step in self.random.choices(steps, weights, k=32):
                await step()
                await self.check()
        while self.reader.withheld:
            await self.answer(self.random.choice(self.reader.withheld)["type"])
            await self.check()
        await self.reader.release()
        for token in self.syncs:
            await self.reader.answer("synced", token)
        await self.reader.sync()


async def answers_at_any_pace(seed: int, stage: Stage) -> None:
    peer, writer = await stage.peer("reader"), await stage.session("writer")
    writer.lacks = lambda _: False
    dawdler = Dawdler(reader := await peer.connect(), writer, Random(seed))
    await dawdler.sync_behind_a_backlog(*(("ack", "want") if seed % 2 else ("want", "ack")))
    await dawdler.dawdle()
    due, wanted = ids(dawdler.due), [it for it in dawdler.due if not is_declined(it.id)]
    expect("The order of offers and pushes", [it for it in reader.announced if it in due], due)
    expect(
        "The order of the answers", [it for it in reader.gone if it in dawdler.asked], dawdler.asked
    )
    await reader.expect_given(*wanted)
    await reader.hang_up()
    for cursor, sent in reader.cursors[:60:2]:
        covered = [*sent, *await told_after(peer, cursor)]
        expect_among("What came up to a cursor, and after it", covered, wanted)


for _seed in (1, 2):
    case.add(
        f"at_any_pace.{_seed}",
        "However and whenever a peer answers, order holds and each cursor and `synced` is true."
        f" The seed is {_seed}.",
        "SYNC-26 SYNC-2 SYNC-7 SYNC-15 SYNC-16 SYNC-23",
        partial(answers_at_any_pace, _seed),
    )


async def fill_the_window(session: Session, unanswered: int) -> list[bytes]:
    """Wants unknown ids, and acknowledges nothing, until so many wants are left unanswered."""
    session.withholding = {"ack"}
    asked: list[bytes] = []
    while len({*asked} - {*session.gone}) < unanswered:
        asked.append(os.urandom(32))
        await session.ask(asked[-1:])
        await session.ping()
    return asked


@case("SYNC-23 SYNC-9 SYNC-26")
async def most_requests_wait_for_acks(stage: Stage) -> None:
    """While its acks are late, a peer may have 64 wants and 64 syncs waiting, and answer offers."""
    session = await stage.session()
    for _ in range(2):
        await session.sync()
        asked = await fill_the_window(session, MAX_WAITING)
        for emission in (emissions := Author().samples(3)):
            await stage.node.store(emission)
            await session.ping()
        tokens = [await session.start_sync() for _ in range(MAX_WAITING)]
        await session.ping()
        await session.release()
        for token in tokens:
            await session.answer("synced", token)
        expect("The ids that are gone", [it for it in session.gone if it in asked], asked)
        expect_among("What was sent ahead of `synced`", session.items, emissions)


@case("SYNC-26 SYNC-23", profile="routing")
async def parcels_wait_for_acks(stage: Stage) -> None:
    """Parcels and answers share a full window, and `synced` waits for the last parcel's ack."""
    ann = await correspondent(stage, "ann")
    await ann.sync()
    ann.withholding, sent = {"ack"}, []
    for number in range(WINDOW + 2):
        sent.append(await stage.node.send(ann.node, f"number {number}"))
        await ann.ping()
    await ann.settle()
    token = await ann.start_sync()
    await ann.ask([unknown := os.urandom(32)])
    acknowledged: set[bytes] = set()
    while not acknowledged.issuperset(sent):
        await ann.until("a frame that needs our `ack`", lambda: ann.withheld)
        await ann.ping()
        expect("Whether `synced` came before our `ack`", ann.has_answer("synced", token), False)
        ack = ann.withheld.pop(0)
        request = [it for it in ann.frames if it["type"] in ("send", "carry")][ack["number"] - 1]
        acknowledged |= {Emission(*it[:2]).id for it in request.get("parcels", [])}
        await ann.connection.send_frames(ack)
    await ann.release()
    await ann.answer("synced", token)
    await ann.until("the answer to the want", lambda: unknown in ann.gone and copies(ann, sent[-1]))


@case("SYNC-23 SYNC-26 SYNC-4 ERA-9", slow=True, long=True)
async def answers_come_after_a_minute(stage: Stage) -> None:
    """A node that waits long for a peer's answers keeps every rule, and takes them at last."""
    author = Author()
    missing, erased, hidden = (author.sample(area=it) for it in ("open", "open", "shut"))
    await stage.node.store(*(it.bodiless() for it in (missing, erased, hidden)))
    await stage.node.store(author.erase(erased, area="open"))
    session = await stage.session(read=["open"])
    await session.sync()
    await fill_the_window(session, 2)
    session.withholding, session.answers_wants = {"want", "ack"}, False
    for emission in (emissions := author.samples(WINDOW + 2, area="open")):
        await stage.node.store(emission)
        await session.ping()
    token, earlier = await session.start_sync(), len(session.frames)
    # Nothing binds a node to wait for so long.
    with suppress(Closed):
        for _ in range(70):
            await session.idle(1)
            await session.ping()
    wants = sum(it["type"] == "want" for it in session.frames[earlier:])
    expect_that("Wants that are unanswered", wants <= MAX_WAITING, f"at most {MAX_WAITING}", wants)
    expect("Whether `synced` came before our answers", session.has_answer("synced", token), False)
    expect_absent("What was wanted outright", session.wanted, [erased, hidden])
    if session.connection.is_open:
        await session.release()
        await session.answer("synced", token)
        expect_among("What was sent ahead of `synced`", session.items, emissions)


@case("SYNC-7 SYNC-23")
async def peer_reads_late(stage: Stage) -> None:
    """A peer that asks for eight full frames, and is slow to read them, still gets them all."""
    await stage.node.store(*(emissions := bulky(17)))
    session = await (await stage.peer()).connect([])
    await session.sync()
    await session.connection.send_frames(*[frame("want", ids=ids(emissions))] * WINDOW)
    await trio.sleep(0.5)
    await session.expect_given(*emissions)


@case("LINK-6 SYNC-11", refusals="unexpected-frame")
async def numbers_that_are_nearly_right(stage: Stage) -> None:
    """A number that is repeated, or is one too high, is out of turn, though an answer is owed."""
    await stage.node.store(Author().sample())
    peer = await stage.peer()
    for request in (frame("offer", ids=[]), frame("send", items=[])):
        for numbers in ([2], [1, 1], [1, 3], [1, 2, 1]):
            with stage.context.trying(f"`{request['type']}` frames numbered {numbers}"):
                session = await peer.connect([])
                await session.connection.send_frames(*(request | {"number": it} for it in numbers))
                await session.connection.expect_failure("unexpected-frame")
    for answer, field in [("ack", "number"), ("want", "offer")]:
        for variant in ("one too high", "twice"):
            session = await peer.connect()
            session.withholding = {answer}
            await session.until("an offer or a push", partial(len, session.announced))
            if answer == "ack":
                await withhold_acks(session)
            if not session.withheld:  # A node that pushes is owed no `want`.
                await session.hang_up()
                continue
            first = session.withheld[0]
            faulty = [first, first] if variant == "twice" else [first | {field: first[field] + 1}]
            with stage.context.trying(f"`{answer}`, {variant}"):
                await session.connection.send_frames(*faulty)
                await session.connection.expect_failure("unexpected-frame")
    await peer.expect_served()


@case("LINK-20 SYNC-26", live=True)
async def tokens_may_repeat(stage: Stage) -> None:
    """Each `ping` and each `sync` gets an answer of its own, whatever its token."""
    session = await stage.session()
    await session.sync()

    def answered(answer: str) -> list[int]:
        return sorted(it["token"] for it in session.frames[earlier:] if it["type"] == answer)

    for request, answer, times in [("ping", "pong", 40), ("sync", "synced", 2)]:
        tokens, earlier = sorted([0, 2**32, MAX_INTEGER] * times), len(session.frames)
        await session.connection.send_frames(*(frame(request, token=it) for it in tokens))
        await session.until(
            f"{len(tokens)} of `{answer}`",
            partial(lambda *it: answered(it[0]) == it[1], answer, tokens),
        )


# What a peer may send for an id that is wanted. None puts the id in `gone`.
Reply = Callable[[Emission], Emission | None]
EMPTY_HANDED: dict[str, Reply] = {
    "gone": lambda _: None,
    "without the body": Emission.bodiless,
    "with a wrong body": lambda it: Emission(it.envelope, b"wrong"),
}


@case("SYNC-6 EM-14", stays_up=True)
async def offered_again(stage: Stage) -> None:
    """What is still lacking is wanted at each offer, however the last want was answered."""
    session = await stage.session()
    session.answers_wants = False

    async def want_for(emission: Emission) -> list[bytes]:
        await session.connection.send_frames(offer := session.offer_frame(emission))
        return list((await session.answer("want", offer["number"]))["ids"])

    for variant, reply in EMPTY_HANDED.items():
        with stage.context.trying(variant):
            emission = Author().sample()
            expect("The first want", await want_for(emission), [emission.id])
            await session.exchange(answer_to(session, [(emission, reply)]))
            for _ in ("once it is answered", "while it is not"):
                expect("The next want", await want_for(emission), [emission.id])
            expect("The outcomes", await session.push(emission), STORED)
            expect("The outcomes", await session.push(emission), ["duplicate"])
            expect("The want once it is held", await want_for(emission), [])


def answer_to(session: Session, replies: list[tuple[Emission, Reply]]) -> Map:
    items = {emission.id: reply(emission) for emission, reply in replies}
    gone = [it for it, item in items.items() if item is None]
    return session.send_frame(*(it for it in items.values() if it), gone=gone or None)


async def expect_all_wanted(
    session: Session, held: list[Emission], missing: set[bytes], replies: list[Reply]
) -> None:
    """Answers the wants in these ways by turns, and in frames that do not line up with them."""
    by_id, turns, answered = {it.id: it for it in held}, cycle(replies), 0

    def is_owed() -> bool:
        return len(session.wanted) > answered

    while left := len(missing - {*session.wanted}):
        expected = f"wants for {left} more missing bodies"
        with session.context.waiting_for(expected, allowance=SECONDS_TO_BACK_OFF):
            while len(missing - {*session.wanted}) == left:
                await session.until(expected, is_owed, SECONDS_TO_BACK_OFF)
                batch = session.wanted[answered : answered + 700]
                answered += len(batch)
                await session.exchange(
                    answer_to(session, [(by_id[it], next(turns)) for it in batch])
                )


@case("ERA-8", stays_up=True)
async def wants_go_on_without_bodies(stage: Stage) -> None:
    """More bodies are missing than a list holds, and all are wanted of a peer that has none."""
    emissions, peer = await trio.to_thread.run_sync(Author().chain, MANY.size), await stage.peer()
    await stage.node.store(*emissions)
    for variant, reply in EMPTY_HANDED.items():
        with stage.context.trying(variant):
            session = await peer.connect([])
            session.answers_wants = False
            await expect_all_wanted(session, emissions, {*ids(emissions)}, [reply])
            await session.hang_up()


@case("ERA-8 ERA-9", stays_up=True, slow=True, long=True)
async def thousands_of_missing_bodies(stage: Stage) -> None:
    """Over eight lists of bodies are missing. All are wanted, but for those erased meanwhile."""
    author, peer = Author(), await stage.peer()
    emissions: list[Emission] = []
    for count in [MAX_LIST] * (WINDOW - 1) + [MANY.size]:
        emissions += await trio.to_thread.run_sync(author.chain, count)
        await stage.node.store(*emissions[-count:])
    session = await peer.connect([])
    session.answers_wants = False
    await session.until("a want for a missing body", lambda: session.wanted)
    await session.settle()
    wanted = {*session.wanted}
    erased = [it for it in emissions if it.id not in wanted][::2][:100] or emissions[:1]
    await session.store(author.erase(*erased))
    await session.sync()
    earlier, missing = len(session.wanted), {*ids(emissions)} - {*ids(erased)}
    replies = [EMPTY_HANDED["gone"]] * 30 + [*EMPTY_HANDED.values()]
    replies.append(lambda it: Emission(it.envelope, b""))
    await expect_all_wanted(session, emissions, missing, replies)
    await session.sync()
    expect_absent("What was wanted after its erasure", {*session.wanted[earlier:]}, erased)


async def store_bare_envelopes(stage: Stage) -> tuple[list[Emission], list[Emission]]:
    """Emissions whose bodies are missing, and those that are erased, each for another reason."""
    author, stolen = Author(), Author()
    plain, by_stranger, by_other_area, withdrawn, erased, erased_ahead = author.samples(6)
    brief = Author().emit(UNKNOWN_KIND, {}, expires=now() + HOUR)
    restored, without_standing = stolen.samples(2)
    missing = [plain, by_stranger, by_other_area, withdrawn, brief, restored, without_standing]
    await stage.node.store(author.erase(erased_ahead), stolen.erase(restored))
    await stage.node.store(*(it.bodiless() for it in [*missing, erased, erased_ahead]))
    await stage.node.store(
        Author().erase(by_stranger),
        author.erase(by_other_area, area="other"),
        author.retract(withdrawn),
        author.erase(erased),
        stolen.revoked(restored),
    )
    return missing, [erased, erased_ahead]


@case("ERA-8 ERA-9 SYNC-6", slow=True)
async def which_bodies_are_missing(stage: Stage) -> None:
    """Every missing body and no erased one is wanted, on each connection and whoever dials."""
    missing, erased = await store_bare_envelopes(stage)
    own = await stage.node.claim({"subject": "db", "predicate": "password", "value": "hunter2"})
    await stage.node.do("erase", ids=[it.id.hex() for it in own])
    erased += own
    inviter = await joined(stage, "inviter")

    async def expect_wants(session: Session) -> None:
        await session.until(
            "wants for all the missing bodies", lambda: {*ids(missing)} <= {*session.wanted}
        )
        wanted = await session.offer(*(it.bodiless() for it in missing + erased))
        expect("The want for an offer of them all", sorted(wanted), sorted(ids(missing)))
        expect_absent("What was wanted outright", session.wanted, erased)

    await expect_wants(await inviter.be_dialled())
    await expect_wants(await (await stage.peer()).connect([]))
