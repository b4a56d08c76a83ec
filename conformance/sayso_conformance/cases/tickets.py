"""links.md: tickets."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from ..harness.case import Section
from ..harness.checks import expect, expect_that
from ..harness.connection import Closed
from ..harness.peer import Peer
from ..harness.stage import Stage
from ..wire.author import ABSENT, Author, present
from ..wire.cbor import MAX_INTEGER, Map, encode
from ..wire.emission import HOUR, now
from ..wire.frames import padded
from ..wire.names import (
    NETWORK_AREA,
    NODE_LABEL,
    TICKET_LABEL,
    checked_text,
    node_text,
    ticket_text,
)
from ..wire.urls import addresses_in

case = Section("links", "link")


@case("LINK-14")
async def ticket_is_written(stage: Stage) -> None:
    """A ticket names the node, its endpoint, a fresh secret and the time that was asked for."""
    before = now()
    first, second = await stage.node.invite(ttl=2 * HOUR), await stage.node.invite()
    expect("The ticket's `node`", first["node"], stage.node.id)
    listed = stage.node.addresses[0] in addresses_in(first)
    expect_that("Where the ticket leads", listed, "to the node's endpoint", first)
    for ticket, ttl in [(first, 2 * HOUR), (second, HOUR)]:
        timely = before - 1_000 <= ticket["expires"] - ttl <= now() + 1_000
        expect_that("The ticket's `expires`", timely, f"about {before + ttl}", ticket["expires"])
    expect_that("Two secrets", first["secret"] != second["secret"], "to differ", first["secret"])


@case("LINK-14", refusals="bad-ticket")
async def malformed_tickets(stage: Stage) -> None:
    """Any text that is not a ticket is refused as `bad-ticket`."""
    inviter = await stage.inviter()
    sound, bracketed = inviter.ticket(), "[" + inviter.endpoint.replace(":", "]:")
    texts = {
        "no text": "",
        "another prefix": "sayso2" + ticket_text(sound)[6:],
        "not base32": "sayso1oops!",
        "cut short": ticket_text(sound)[:-8],
        "checked under another label": "sayso1" + checked_text(NODE_LABEL, encode(sound)),
        "a byte after the map": "sayso1" + checked_text(TICKET_LABEL, encode(sound) + b"\0"),
        "no endpoints": ticket_text(sound | {"endpoints": []}),
        "nine endpoints": ticket_text(sound | {"endpoints": [inviter.endpoint] * 9}),
        "a port that is no number": ticket_text(sound | {"endpoints": [inviter.endpoint + "x"]}),
        "IPv4 in brackets": ticket_text(sound | {"endpoints": [bracketed]}),
        "a short secret": ticket_text(sound | {"secret": bytes(15)}),
        "no `expires`": ticket_text(present(sound | {"expires": ABSENT})),
        "a short node": ticket_text(sound | {"node": bytes(31)}),
        "a negative `expires`": ticket_text(sound | {"expires": -1}),
    }
    host, port = inviter.endpoint.split(":")
    for endpoint in [
        *(f"{host}:{it}" for it in ("", "65536", port.zfill(6), f"+{port}", f"{port}\n")),
        *(f"{it}:{port}" for it in ("", f" {host}", f"::ffff:{host}", "[]", "x" * 250)),
    ]:
        endpoints = [inviter.endpoint, endpoint]
        texts[f"a second endpoint {endpoint[:30]!r}"] = ticket_text(
            sound | {"endpoints": endpoints}
        )
    for variant, text in texts.items():
        with stage.context.trying(variant):
            reply = await stage.node.attempt("join", ticket=text, read=["*"], write=["*"])
            expect("Joining", reply.get("error"), "bad-ticket")
    await inviter.be_joined(stage.node)


@case("LINK-14")
async def endpoints_are_tried_in_order(stage: Stage) -> None:
    """A joiner goes on to the next endpoint when one refuses the connection, and no further."""
    inviter, last = await stage.inviter(), await stage.inviter("last")
    endpoints = [await inviter.deaf_endpoint(), inviter.endpoint, last.endpoint]
    await inviter.be_joined(stage.node, ticket_text(inviter.ticket(**inviter.place(*endpoints))))
    expect("Whether the last endpoint was dialled", last.is_dialled, False)


@case("LINK-14")
async def unusual_tickets(stage: Stage) -> None:
    """A joiner takes eight endpoints, IPv6 and capitals, and leaves `expires` to the inviter."""
    inviters = [await stage.inviter(f"inviter{number}") for number in range(4)]
    eighth, bracketed, late, loud = inviters
    deaf = [await eighth.deaf_endpoint() for _ in range(7)]
    host, port = bracketed.endpoint.split(":")
    forms = [bracketed.endpoint, f"[::FFFF:{host}]:{port}", f"[::ffff:{host}%1]:{port}"]
    texts = {
        "the eighth endpoint": ticket_text(eighth.ticket(**eighth.place(*deaf, eighth.endpoint))),
        "IPv6": ticket_text(bracketed.ticket(endpoints=forms)),
        "expired by the joiner's clock": ticket_text(late.ticket(expires=0)),
        "capitals": "SaYsO1" + ticket_text(loud.ticket(expires=MAX_INTEGER))[6:].upper(),
    }
    for inviter, (variant, text) in zip(inviters, texts.items(), strict=True):
        with stage.context.trying(variant):
            await inviter.be_joined(stage.node, text)


@case("LINK-14 VER-1")
async def longest_ticket(stage: Stage) -> None:
    """A ticket of 4,096 characters is read."""
    inviter = await stage.inviter()
    # 2,553 bytes and 3 check bytes are 4,090 characters, and the prefix is 6.
    await inviter.be_joined(stage.node, ticket_text(padded(inviter.ticket(), 2_553)))


@case("LINK-15", refusals="bad-ticket not-linked", live=True)
async def unknown_secret(stage: Stage) -> None:
    """A secret that the node never issued makes no link, and fails a peer that has one."""
    peer, stranger = await stage.peer(), stage.stranger()
    await peer.expect_turned_away("bad-ticket", {"secret": os.urandom(16)})
    await stranger.expect_turned_away("bad-ticket", {"secret": os.urandom(16)})
    await stranger.expect_turned_away("not-linked")
    await peer.expect_served()


@case("LINK-15", refusals="bad-ticket")
async def nearly_right_secret(stage: Stage) -> None:
    """A secret that is wrong in its last byte is unknown, and does not spend the ticket."""
    ticket, joiner = await stage.node.invite(), stage.stranger("joiner")
    near = ticket["secret"][:-1] + bytes([ticket["secret"][-1] ^ 1])
    await joiner.expect_turned_away("bad-ticket", {"secret": near})
    await joiner.shake_hands(ticket)


@case("LINK-16", refusals="ticket-expired not-linked")
async def expired_ticket(stage: Stage) -> None:
    """An unused ticket makes no link once its time has passed."""
    brief, lasting = await stage.node.invite(ttl=50), await stage.node.invite()
    expect_that("`expires`", brief["expires"] < now() + 1_100, "about now", brief["expires"])
    await stage.pass_moment(brief["expires"])
    joiner = stage.stranger("joiner")
    await joiner.expect_turned_away("ticket-expired", brief)
    await joiner.expect_turned_away("not-linked")
    await joiner.shake_hands(lasting)


@case("LINK-17", refusals="ticket-used not-linked", stays_up=True)
async def ticket_is_for_one_node(stage: Stage) -> None:
    """A ticket that one node has used is refused to another, even one already mid-handshake."""
    ticket, late = await stage.node.invite(), stage.stranger("late")
    waiting = await late.greet()
    await stage.stranger("joiner").shake_hands(ticket)
    await waiting.connection.send_frames(waiting.auth(ticket=ticket["secret"]))
    await waiting.connection.expect_failure("ticket-used")
    await late.expect_turned_away("not-linked")


@case("LINK-17", refusals="ticket-used")
async def ticket_dies_with_its_link(stage: Stage) -> None:
    """A peer whose link was removed cannot come back by its old ticket, only by a new one."""
    ticket, joiner = await stage.node.invite(), stage.stranger("joiner")
    await (await joiner.shake_hands(ticket)).hang_up()
    await stage.node.do("unlink", node=node_text(joiner.node))
    await joiner.expect_turned_away("ticket-used", ticket)
    await (await joiner.shake_hands(await stage.node.invite())).hang_up()
    await joiner.expect_turned_away("ticket-used", ticket)
    await joiner.expect_served()


class Pairings:
    """What links.md makes of tickets and links, to hold the node against."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        # Each ticket, and each link, lets its peer read and write an area of its own.
        self.tickets: list[Map] = []
        self.users: dict[int, Peer | None] = {}
        self.areas: dict[Peer, str] = {}

    async def invite(self) -> None:
        area = f"t{len(self.tickets)}"
        await self.stage.node.store(Author().sample(area=area))
        self.tickets.append(await self.stage.node.invite([area], [area]))

    async def unlink(self, peer: Peer) -> None:
        if self.areas.pop(peer, None):
            await self.stage.node.do("unlink", node=node_text(peer.node))
            self.users |= {number: None for number, user in self.users.items() if user is peer}

    async def show(self, peer: Peer, number: int) -> None:
        if number not in self.users:
            self.users[number], self.areas[peer] = peer, f"t{number}"
        if self.users[number] is peer:
            await self.expect_link(peer, self.tickets[number])
        else:
            await peer.expect_turned_away("ticket-used", self.tickets[number])

    async def expect_link(self, peer: Peer, ticket: Map | None = None) -> None:
        if peer not in self.areas:
            await peer.expect_turned_away("not-linked")
            return
        session = await peer.connect(ticket=ticket)
        await session.sync()
        await session.hang_up()
        read = [it.area for it in session.items.values() if it.area != NETWORK_AREA]
        expect("What the peer may write", session.subscription["areas"], [self.areas[peer]])
        expect("What the peer may read", read, [self.areas[peer]])


@case("LINK-17 LINK-18 LINK-19 LINK-24", refusals="ticket-used not-linked", stays_up=True)
async def tickets_and_links_together(stage: Stage) -> None:
    """Each ticket keeps its own patterns and its own fate, among several peers and across kills."""
    model, peers = Pairings(stage), [stage.stranger(name) for name in ("ann", "bob")]
    ann, bob = peers
    for _ in range(6):
        await model.invite()
    steps: list[Callable[[], Awaitable[object]]] = [
        partial(model.show, ann, 1),
        partial(model.show, bob, 0),
        partial(model.show, ann, 2),
        partial(stage.node.restart, "kill"),
        partial(model.unlink, ann),
        partial(stage.node.do, "rotate"),
        partial(model.show, ann, 4),
        partial(model.unlink, bob),
        partial(stage.node.restart, "kill"),
        model.invite,
        partial(model.show, bob, 3),
    ]
    for number, step in enumerate(steps, 1):
        with stage.context.trying(f"after step {number}"):
            await step()
            for peer in peers:
                for used in list(model.users):
                    await model.show(peer, used)
                await model.expect_link(peer)


@case("LINK-16 LINK-17", refusals="ticket-expired ticket-used", slow=True, stays_up=True)
async def expired_tickets_keep_their_fates(stage: Stage) -> None:
    """Expiry is judged at `auth`, even for a peer with a link, and a spent ticket stays spent."""
    peer, joiner = await stage.peer(write=["old"]), stage.stranger("joiner")
    for deadline in stage.deadlines():
        used, unused = [await stage.node.invite(ttl=max(1, deadline - now())) for _ in range(2)]
        with suppress(Closed):
            await (await joiner.shake_hands(used)).hang_up()
            break
    expires = min(max(used["expires"], unused["expires"]), deadline + 20_000)
    await stage.pass_moment(expires - 500)
    waiting = await peer.greet()
    await stage.pass_moment(expires)
    await waiting.connection.send_frames(waiting.auth(ticket=unused["secret"]))
    await waiting.connection.expect_failure("ticket-expired")
    for _ in range(2):
        # A node may tidy its tickets when it makes another, or soon after it starts.
        await stage.node.invite()
        await (session := await joiner.connect(ticket=used)).settle()
        await session.hang_up()
        await joiner.expect_turned_away("ticket-expired", unused)
        await peer.expect_turned_away("ticket-used", used)
        await stage.node.restart()
    expect("What the peer may write", (await peer.connect()).subscription["areas"], ["old"])


@case("LINK-18 LINK-22", refusals="bad-ticket ticket-used", stays_up=True)
async def tickets_that_change_nothing(stage: Stage) -> None:
    """A ticket that is shown again, or is refused, leaves the link's open connection alone."""
    ticket, spent, peer = await stage.node.invite(), await stage.node.invite(), stage.stranger()
    await stage.stranger("other").shake_hands(spent)
    session = await peer.connect(ticket=ticket)
    await (await peer.shake_hands(ticket)).hang_up()
    await peer.expect_turned_away("ticket-used", spent)
    await peer.expect_turned_away("bad-ticket", {"secret": os.urandom(16)})
    await session.store(Author().sample())


@case("LINK-10 LINK-17", refusals="bad-auth")
async def forger_does_not_spend_ticket(stage: Stage) -> None:
    """A ticket neither excuses a forged `auth` nor is used up by one."""
    ticket = await stage.node.invite()
    handshake = await stage.stranger("forger").greet()
    forged = handshake.auth(ticket=ticket["secret"], signature=handshake.author.grant[1])
    await handshake.connection.send_frames(forged)
    await handshake.connection.expect_failure("bad-auth")
    await stage.stranger("joiner").shake_hands(ticket)


@case("LINK-18")
async def same_joiner_again(stage: Stage) -> None:
    """The same joiner is welcomed again, and does not get the ticket's patterns back by it."""
    ticket, joiner = await stage.node.invite(write=["*"]), stage.stranger("joiner")
    for _ in range(2):
        await (await joiner.shake_hands(ticket)).hang_up()
    await stage.node.link(joiner.node, write=["narrow"])
    session = await joiner.connect(ticket=ticket)
    expect("The areas that the joiner may write", session.subscription["areas"], ["narrow"])


@case("LINK-18 LINK-16", slow=True)
async def same_joiner_after_expiry(stage: Stage) -> None:
    """A ticket that was used in time still welcomes its joiner once it has expired."""
    joiner = stage.stranger("joiner")
    for deadline in stage.deadlines():
        ticket = await stage.node.invite(ttl=deadline - now())
        try:
            await (await joiner.shake_hands(ticket)).hang_up()
            break
        except Closed:
            if now() < deadline:
                raise
    await stage.pass_moment(min(ticket["expires"], deadline + 20_000))
    await joiner.shake_hands(ticket)


@case("LINK-19", refusals="ticket-used")
async def pairing_is_durable(stage: Stage) -> None:
    """A node that is killed as it sends `welcome` still has the link, and the ticket is spent."""
    ticket, joiner = await stage.node.invite(), stage.stranger("joiner")
    await joiner.shake_hands(ticket)
    await stage.node.restart("kill")
    await stage.stranger("late").expect_turned_away("ticket-used", ticket)
    await joiner.expect_served()
