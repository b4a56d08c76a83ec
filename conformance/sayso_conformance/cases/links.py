"""links.md: tickets, and staying connected."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import trio

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_that
from ..harness.connection import Closed
from ..harness.handshake import Handshake
from ..harness.peer import SECONDS_TO_REDIAL, Peer
from ..harness.session import Session
from ..harness.stage import Stage
from ..wire.author import ABSENT, Author, present
from ..wire.cbor import MAX_INTEGER, Map, encode
from ..wire.emission import HOUR, Emission, now
from ..wire.frames import frame, padded
from ..wire.names import (
    NETWORK_AREA,
    NODE_LABEL,
    TICKET_LABEL,
    checked_text,
    node_text,
    ticket_text,
)
from ..wire.urls import addresses_in
from .parties import joined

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


@case("LINK-19", refusals="ticket-used")
async def pairing_is_durable(stage: Stage) -> None:
    """A node that is killed as it sends `welcome` still has the link, and the ticket is spent."""
    ticket, joiner = await stage.node.invite(), stage.stranger("joiner")
    await joiner.shake_hands(ticket)
    await stage.node.restart("kill")
    await stage.stranger("late").expect_turned_away("ticket-used", ticket)
    await joiner.expect_served()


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
