"""routing.md: the node's choices of a next hop, against a model of the spec."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import pairwise
from random import Random

from ..harness.case import Section
from ..harness.checks import expect, expect_among, expect_that
from ..harness.peer import Inviter
from ..harness.session import Session
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author
from ..wire.emission import Emission, Parcel
from ..wire.names import NETWORK_AREA, node_text
from .mail_limits import MOST_NEIGHBOURS
from .parties import (
    MAIL,
    SECONDS_TO_RETRY,
    card_of,
    copies,
    correspondent,
    handed,
    next_hop,
    receipt_for,
)
from .routes import expect_route, hub, parcel_for, uplink, way_back_or_long_wait

case = Section("routes", "routing")

_PEERS, _FAR_NODES, _ROUNDS = 4, 7, 9


def subject_of(parcel: Parcel) -> bytes:
    """Its id or, for a receipt, whose id cannot be foreseen, that of the mail."""
    emission = parcel.emission
    return bytes.fromhex(emission["mail"]) if emission.kind == "receipt" else emission.id


class Network:
    """Nodes with random cards, some of them the node's peers, and what MAIL-1 makes of them."""

    def __init__(self, stage: Stage, seed: int) -> None:
        self.stage, self.random = stage, Random(seed)
        self.authors: dict[bytes, Author] = {}
        self.peers: dict[bytes, Session] = {}
        self.uplink: bytes | None = None
        self.listed: dict[bytes, list[bytes]] = {}
        self.transit: dict[bytes, bool] = {}

    async def build(self) -> None:
        for number in range(_PEERS):
            self.add_peer(await self.stage.session(f"peer{number}", extensions=MAIL))
        self.authors |= {it.node: it for it in (Author() for _ in range(_FAR_NODES))}
        # Its card is on no path, and keeps the node from forgetting any other.
        self.directory = await correspondent(self.stage, "directory", *self.authors)
        await self.stage.node.store(*map(self.new_card, self.authors))

    def add_peer(self, session: Session) -> None:
        self.peers[session.node], self.authors[session.node] = session, session.author

    def new_card(self, node: bytes) -> Emission:
        everyone = [self.stage.node.id, *self.authors]
        self.listed[node] = [it for it in everyone if it != node and self.random.random() < 0.55]
        self.transit[node] = self.random.random() < 0.8
        return self.authors[node].card(*self.listed[node], transit=self.transit[node])

    async def change_cards(self) -> None:
        await self.stage.node.store(*map(self.new_card, self.random.sample([*self.authors], 3)))

    async def revoke_a_card(self) -> None:
        far = [it for it in self.listed if it not in self.peers]
        node = max(far, key=lambda it: self.transit[it] * len(self.listed[it]))
        await self.stage.node.store(self.authors[node].revoked())
        self.authors[node] = self.authors[node].successor()
        del self.listed[node]

    async def remove_a_link(self) -> None:
        session = self.peers.pop(next(iter(self.peers)))
        await session.hang_up()
        await self.stage.node.do("unlink", node=node_text(session.node))

    async def link_a_far_node(self) -> None:
        peer = self.stage.stranger("newcomer", MAIL)
        peer.author = [it for it in self.authors.values() if it.node not in self.peers][-1]
        self.add_peer(await peer.connect(ticket=await self.stage.node.invite()))

    async def join_an_uplink(self) -> None:
        self.add_peer(session := await uplink(self.stage, "uplink"))
        self.uplink = session.node

    def next_hops(self, to: bytes, came_from: bytes | None = None) -> set[bytes]:
        level, left = {to}, {it for it in self.listed if self.transit[it]} - {to, came_from}
        while level and not level & self.peers.keys():
            level = {it for it in left if any(self.has_edge(it, other) for other in level)}
            left -= level
        return level & self.peers.keys() or {it for it in [self.uplink] if it and it != came_from}

    def has_edge(self, one: bytes, other: bytes) -> bool:
        return one in self.listed.get(other, ()) and other in self.listed.get(one, ())

    async def carry_from(self, source: Session) -> dict[bytes, set[bytes]]:
        """A parcel for every node. Returns the hops that are right for each that was taken."""
        parcels = {to: source.author.emit(UNKNOWN_KIND, {}, to=to) for to in self.authors}
        outcomes = await source.exchange(source.carry_frame(*parcels.values()))
        taken = {}
        for (to, parcel), outcome in zip(parcels.items(), outcomes, strict=True):
            hops = self.next_hops(to, source.node)
            if outcome != "over-quota":
                what = f"A parcel from {source.connection.party} for {to[:4].hex()}"
                expect(what, outcome, "stored" if hops else "no-route")
            if outcome == "stored":
                taken[parcel.id] = hops
        return taken

    async def make_it_write(self) -> dict[bytes, set[bytes]]:
        """The same for mail and receipts, which came from no peer, whichever brought the mail."""
        card, written = await card_of(self.stage, self.directory), {}
        for to in self.random.sample([*self.listed], 3):
            if hops := self.next_hops(to):
                written[await self.stage.node.send(to, "hello")] = hops
                source = next(session for it, session in self.peers.items() if it in hops)
                if await source.carry(mail := self.authors[to].mail(card, "hello")) == "stored":
                    written[mail.id] = hops
        return written

    async def expect_routes(self) -> None:
        sessions = [*self.peers.values(), self.directory]
        right: dict[bytes, set[bytes]] = {}
        for session in sessions:
            await session.sync()
        for source in self.random.sample([*self.peers.values()], 3):
            right |= await self.carry_from(source)
        right |= await self.make_it_write()
        found: dict[bytes, set[bytes]] = {}

        async def waiting() -> set[bytes]:
            for session in sessions:
                await session.sync()
                for parcel in (it for it in session.parcels if it.attempt == 0):
                    found.setdefault(subject_of(parcel), set()).add(session.node)
            return right.keys() - found.keys()

        await self.stage.eventually("no parcel to be waiting", waiting, lambda it: not it)
        names = {it.node: it.connection.party for it in sessions}
        for parcel_id, hops in right.items():
            expected = " or ".join(sorted(names[it] for it in hops))
            actual = [names[it] for it in found[parcel_id]]
            what = f"The next hop for {parcel_id[:4].hex()}"
            expect_that(what, found[parcel_id] <= hops, expected, actual)


async def random_network(seed: int, stage: Stage) -> None:
    network = Network(stage, seed)
    await network.build()
    events = {
        2: network.revoke_a_card,
        4: network.remove_a_link,
        5: network.link_a_far_node,
        6: network.join_an_uplink,
    }
    for number in range(_ROUNDS):
        change = events.get(number, network.change_cards)
        with stage.context.trying(f"round {number}: {change.__name__.replace('_', ' ')}"):
            await change()
            async with stage.context.killer.one_step("look"):
                await network.expect_routes()


for _seed in (1, 2):
    case.add(
        f"random_network.{_seed}",
        "As cards and links change, every parcel, mail and receipt takes a hop that is right."
        f" The seed is {_seed}.",
        "MAIL-1 MAIL-2 MAIL-6 CARD-2 CARD-3",
        partial(random_network, _seed),
        transit=True,
        stays_up=_seed > 1,
    )


@case("MAIL-2 MAIL-6", refusals="no-route", transit=True)
async def not_back_by_way_of_another(stage: Stage) -> None:
    """A path that comes to the parcel's source later on is no path, though it is one for others."""
    recipient, side = Author(), await stage.session("side", extensions=MAIL)
    source = await hub(stage, "source", recipient, side.author)
    ann = await correspondent(stage, "ann")
    await stage.node.store(
        side.author.card(stage.node.id, source.node, transit=True), recipient.card(source.node)
    )
    for _ in range(2):
        expect("From another peer", await ann.carry(parcel := parcel_for(recipient.node)), "stored")
        await handed(source, parcel.id)
        expect("From the source", await source.carry(parcel_for(recipient.node)), "no-route")


@case("MAIL-1", stays_up=True)
async def long_paths_and_long_cards(stage: Stage) -> None:
    """The shorter of two long paths is found, also by way of the last of 900 neighbours."""
    crowd = [Random(it).randbytes(32) for it in range(MOST_NEIGHBOURS - 2)]
    east, west = await correspondent(stage, "east"), await correspondent(stage, "west")
    for name, relays in [("east", (8, 9)), ("west", (14, 13))]:
        recipient, ends = Author(), []
        for peer, count in zip((east, west), relays, strict=True):
            chain = [peer.author, *(Author() for _ in range(count)), recipient]
            before, cards = stage.node.id, []
            for one, after in pairwise(chain):
                others = crowd if one is chain[1] else []
                cards.append(one.card(before, *others, after.node, transit=True))
                before = one.node
            await stage.node.store(*cards)
            ends.append(before)
        await stage.node.store(recipient.card(*ends))
        await expect_route(stage, recipient.node, name, east, west)


@case("MAIL-1 MAIL-6", transit=True)
async def odd_cards_spoil_no_route(stage: Stage) -> None:
    """Cards with an unusable `seal`, repeats or no `neighbours` are stored, and routed by."""
    ann, recipient, relay = await correspondent(stage, "ann"), Author(), Author()
    near = await hub(stage, "near", relay)
    repeats = [relay.node, near.node, recipient.node] * 2
    bare = ann.author.card_content(seal="01" + "00" * 31)
    del bare["neighbours"]
    await stage.node.store(
        relay.card(*repeats, transit=True, seal="00" * 32),
        recipient.card(relay.node),
        ann.author.emit("card", bare, area=NETWORK_AREA, after=None),
    )
    for to in (relay.node, ann.node):
        # Nothing can be sealed to these. Whatever the node says to that, it has to go on.
        await stage.node.attempt("send", actor="owner", to=node_text(to), text="hello")
    await handed(near, await stage.node.send(recipient.node, "hello"))
    for to, hop in [(relay.node, near), (recipient.node, near), (ann.node, ann)]:
        expect("The outcome", await ann.carry(parcel := parcel_for(to)), "stored")
        await handed(hop, parcel.id)
    await receipt_for(ann, await write_to_node(stage, ann, ann.author))


async def write_to_node(stage: Stage, hop: Session, writer: Author) -> Emission:
    mail = writer.mail(await card_of(stage, hop), "hello")
    expect("The outcome of mail", await hop.carry(mail), "stored")
    return mail


async def join(stage: Stage, name: str, author: Author) -> Inviter:
    """On a new port, so that the call for `join` is not mistaken for an earlier one."""
    inviter = await stage.inviter(name, MAIL)
    inviter.author = author
    await (await inviter.be_joined(stage.node)).connection.hang_up()
    return inviter


async def expect_uplink(stage: Stage, guest: Session, inviters: Sequence[Inviter]) -> None:
    """It has to be the first of them."""
    async with stage.context.killer.one_step("look"):
        sessions = [await it.connect() for it in inviters]
        for session in sessions:
            await session.sync()
        expect("The outcome", await guest.carry(parcel := parcel_for(Author().node)), "stored")
        hops = await next_hop(stage, parcel.id, guest, *sessions)
        expect("The next hop of a parcel with no path", hops, [inviters[0].name])
        for session in sessions:
            await session.sync()
            await session.hang_up()


@case("MAIL-1 MAIL-6", transit=True)
async def uplink_stays_the_first_joined(stage: Stage) -> None:
    """No pairing again, change of patterns, card, rotation or other link moves the uplink."""
    guest, node = await correspondent(stage, "guest", transit=True), stage.node
    low, middle, high = sorted((Author() for _ in range(3)), key=lambda it: it.node)
    authors = {"first": middle, "second": low, "third": high}
    inviters = [await join(stage, name, author) for name, author in authors.items()]

    async def join_again(number: int) -> None:
        inviters[number] = await join(stage, inviters[number].name, inviters[number].author)

    async def be_joined_by_it() -> None:
        await (await inviters[0].shake_hands(await node.invite())).hang_up()

    async def remove_the_last() -> None:
        await node.do("unlink", node=node_text(inviters.pop().node))

    changes: dict[str, Callable[[], Awaitable[object]]] = {
        "to begin with": guest.ping,
        "after joining the second again": partial(join_again, 1),
        "after joining the first again": partial(join_again, 0),
        "after changing its patterns": partial(node.link, middle.node, ["*"], ["sayso.net"]),
        "when only another offers transit": partial(
            node.store, middle.card(node.id), low.card(node.id, transit=True)
        ),
        "after a rotation": partial(node.do, "rotate"),
        "after removing another link": remove_the_last,
        "after it has joined the node in turn": be_joined_by_it,
    }
    for variant, change in changes.items():
        with stage.context.trying(variant):
            await change()
            await expect_uplink(stage, guest, inviters)


@case("MAIL-6 MAIL-1", refusals="no-route", transit=True, stays_up=True)
async def uplink_comes_and_goes(stage: Stage) -> None:
    """There is no uplink before a `join` succeeds, nor once its link is removed, until the next."""
    guest = await correspondent(stage, "guest", transit=True)
    # It would be a way on, if the node took a peer that it did not join for its uplink.
    await stage.peer("other", extensions=MAIL)
    handshake = await (await stage.inviter("refuser", MAIL)).begin_join(stage.node)
    await handshake.read_hello()
    await handshake.connection.send("error", code="ticket-used", text="sent by a test")
    await stage.node.outcome("join")
    for name in ("first", "second"):
        expect("With no uplink", await guest.carry(parcel_for(Author().node)), "no-route")
        inviter = await join(stage, name, Author())
        expect("While it is away", await guest.carry(early := parcel_for(Author().node)), "stored")
        await handed(await inviter.connect(), early.id, allowance=SECONDS_TO_RETRY)
        await stage.node.do("unlink", node=node_text(inviter.node))


@case("MAIL-7 MAIL-16 MAIL-14 MAIL-1", transit=True, slow=True)
async def waiting_parcels_follow_a_new_route(stage: Stage) -> None:
    """A parcel, mail and a receipt outlast the loss of their only route, and take the next one."""
    recipient, old = Author(), await stage.peer("old", extensions=MAIL)
    ann = await correspondent(stage, "ann", recipient.node)
    await stage.node.store(
        old.author.card(stage.node.id, recipient.node, transit=True), recipient.card(old.node)
    )
    expect("The outcome", await ann.carry(parcel := parcel_for(recipient.node)), "stored")
    own = [await stage.node.send(recipient.node, "with a route")]
    theirs = [await write_to_node(stage, ann, recipient)]
    await stage.node.do("unlink", node=node_text(old.node))
    own.append(await stage.node.send(recipient.node, "with none"))
    theirs.append(await write_to_node(stage, ann, recipient))
    new = await hub(stage, "new", recipient)
    await new.settle()
    expect_among("The parcels in custody", await stage.node.held(), [parcel])
    await new.store(recipient.card(new.node))
    awaited = {parcel.id, *own, *(it.id for it in theirs)}
    await new.until(
        "the parcel, both mails and both receipts",
        lambda: awaited <= {*map(subject_of, new.parcels)},
        6 * SECONDS_TO_RETRY,
    )


@case("MAIL-2 MAIL-8 MAIL-4", transit=True)
async def duplicate_keeps_its_source(stage: Stage) -> None:
    """A duplicate by another peer, with no higher attempt, changes neither source nor `hops`."""
    recipient, source, long = await way_back_or_long_wait(stage)
    ann, parcel = await correspondent(stage, "ann"), parcel_for(recipient.node)
    expect("The outcome", await source.carry(parcel, hops=4, attempt=2), "stored")
    expect("A higher attempt", await source.carry(parcel, hops=9, attempt=3), "duplicate")
    for attempt in (3, 1):
        expect("By another peer", await ann.carry(parcel, hops=6, attempt=attempt), "duplicate")
    await source.settle()
    expect("Copies handed back", copies(source, parcel.id), [])
    passed_on = await handed(await long.connect(), parcel.id, allowance=SECONDS_TO_RETRY)
    expect("What is passed on", passed_on, Parcel(parcel, 5, 3))
