"""links.md: the handshake, with the node in either role."""

import os
from collections.abc import Callable

from ..harness.case import Section
from ..harness.checks import expect, expect_random, expect_that
from ..harness.handshake import Handshake
from ..harness.peer import SECONDS_TO_REDIAL
from ..harness.stage import Stage
from ..harness.tls import listener_context
from ..wire.author import ABSENT, Author
from ..wire.cbor import Map
from ..wire.crafted import Unreduced
from ..wire.names import node_text, ticket_text
from ..wire.signatures import link_message
from .parties import joined
from .trials import flipped

case = Section("handshake", "link")

Forgery = Callable[[Handshake], Map]


def signed(handshake: Handshake, message: bytes) -> Map:
    return handshake.auth(signature=handshake.author.key.sign(message))


def with_key_of(handshake: Handshake, other: Author) -> Map:
    signature = other.key.sign(handshake.message(handshake.role))
    return handshake.auth(key=other.key.public, grant=other.grant, signature=signature)


def stale(handshake: Handshake) -> Map:
    """As if replayed from a connection in which the node drew another nonce."""
    hellos = {
        handshake.role: handshake.hello,
        handshake.node_role: handshake.node_hello | {"nonce": os.urandom(32)},
    }
    certificate = handshake.connection.certificate
    message = link_message(handshake.role, hellos["dialler"], hellos["listener"], certificate)
    return signed(handshake, message)


FORGED_GRANTS: dict[str, Forgery] = {
    "a key of another node": lambda it: with_key_of(it, Author()),
    "another generation": lambda it: it.auth(grant=[2, it.author.grant[1]]),
    "a bit of the grant is flipped": lambda it: it.auth(grant=[1, flipped(it.author.grant[1], 0)]),
}
FORGED_SIGNATURES: dict[str, Forgery] = {
    "a bit is flipped": lambda it: it.auth(signature=flipped(it.auth()["signature"], 0)),
    "signed for the other role": lambda it: signed(it, it.message(it.node_role)),
    "signed over another nonce": stale,
    "S is not reduced": lambda it: with_key_of(
        it, Author(root=it.author.root, key=Unreduced(os.urandom(32)))
    ),
}
RELAYED: dict[str, Forgery] = {
    "signed over another certificate": lambda it: signed(
        it, it.message(it.role, listener_context("p256").certificate)
    ),
}


async def expect_listener_refuses(stage: Stage, forgeries: dict[str, Forgery]) -> None:
    peer = await stage.peer()
    for variant, forge in forgeries.items():
        with stage.context.trying(variant):
            handshake = await peer.greet()
            await handshake.connection.send_frames(forge(handshake))
            await handshake.connection.expect_failure("bad-auth")
    await peer.expect_served()


async def expect_dialler_refuses(stage: Stage, forgeries: dict[str, Forgery]) -> None:
    for variant, forge in forgeries.items():
        with stage.context.trying(variant):
            handshake = await (await stage.inviter("forger")).begin_join(stage.node)
            await handshake.greet()
            await handshake.connection.send_frames(forge(handshake))
            expect(
                "Frames ahead of the error",
                await handshake.connection.expect_failure("bad-auth"),
                [],
            )
            expect("Joining", (await stage.node.outcome("join")).get("error"), "bad-auth")
    await (await stage.inviter("honest")).be_joined(stage.node)


@case("LINK-7", live=True)
async def as_listener(stage: Stage) -> None:
    """A listener answers `hello` with `hello` and a sound `auth`, and `auth` with `welcome`."""
    handshake = await (await stage.peer()).greet()
    expect("The listener's `ticket`", handshake.node_auth.get("ticket"), None)
    await handshake.conclude()


@case("LINK-7 LINK-5", live=True)
async def name_may_be_absent(stage: Stage) -> None:
    """A listener welcomes a dialler that suggests no name."""
    peer = await stage.peer()
    handshake = await peer.greet()
    await (await peer.carry_on(await handshake.conclude(handshake.auth(name=ABSENT)))).ping()


@case("LINK-7 LINK-14")
async def as_dialler(stage: Stage) -> None:
    """A joiner sends `hello`, then a sound `auth` with its name and the ticket's secret."""
    inviter = await stage.inviter()
    handshake = await inviter.begin_join(stage.node)
    await handshake.greet()
    await handshake.conclude()
    expect("The joiner's `ticket`", handshake.node_auth.get("ticket"), inviter.secret)
    expect("The joiner's `name`", handshake.node_auth.get("name"), stage.node.name)
    expect("The node joined", (await stage.node.finish("join"))["node"], node_text(inviter.node))


@case("LINK-7 LINK-10", live=True)
async def any_granted_key(stage: Stage) -> None:
    """A link is with a node, so any key that its root has granted will do."""
    peer = await stage.peer()
    for key in (peer.author.successor(), peer.author):
        handshake = await peer.greet()
        await (await handshake.conclude(with_key_of(handshake, key))).hang_up()


@case("LINK-8", live=True)
async def listener_nonces(stage: Stage) -> None:
    """A listener's nonce is fresh, even when the dialler's `hello` is the same each time."""
    peer, nonces = await stage.peer(), []
    for _ in range(4):
        handshake = await peer.greet(nonce=bytes(32))
        nonces.append(handshake.node_hello["nonce"])
        await handshake.connection.hang_up()
    expect_random("The nonces", nonces)


@case("LINK-8")
async def dialler_nonces(stage: Stage) -> None:
    """A dialler's nonce is fresh for each connection, and after a restart."""
    nonces = []
    for number in range(4):
        if number == 2:
            await stage.node.restart()
        handshake = await (await stage.inviter()).be_joined(stage.node)
        nonces.append(handshake.node_hello["nonce"])
    expect_random("The nonces", nonces)


async def expect_unmasked(impostor: Handshake) -> None:
    await impostor.connection.send_frames(impostor.hello, impostor.auth())
    await impostor.connection.expect_failure("wrong-node", at_once=True)


@case("LINK-9", refusals="wrong-node")
async def wrong_node(stage: Stage) -> None:
    """A joiner fails a listener that is not the ticket's node, and keeps the secret from it."""
    impostor = await stage.inviter("impostor")
    ticket = ticket_text(impostor.ticket(node=Author().node))
    handshake = await impostor.begin_join(stage.node, ticket)
    await handshake.read_hello()
    await expect_unmasked(handshake)
    expect("Joining", (await stage.node.outcome("join")).get("error"), "wrong-node")
    await (await stage.inviter("honest")).be_joined(stage.node)


@case("LINK-9", refusals="wrong-node", slow=True)
async def wrong_node_on_redial(stage: Stage) -> None:
    """A node that dials a peer again fails another node that has taken over the endpoint."""
    inviter = await joined(stage, "inviter")
    inviter.author = Author()
    handshake = await inviter.accept(allowance=SECONDS_TO_REDIAL)
    await handshake.read_hello()
    await expect_unmasked(handshake)


@case("LINK-10", refusals="bad-auth", live=True)
async def dialler_with_forged_grant(stage: Stage) -> None:
    """A listener fails a dialler whose key its root did not grant."""
    await expect_listener_refuses(stage, FORGED_GRANTS)


@case("LINK-10", refusals="bad-auth", live=True)
async def dialler_with_forged_signature(stage: Stage) -> None:
    """A listener fails a dialler that has not signed this transcript, in its role."""
    await expect_listener_refuses(stage, FORGED_SIGNATURES)


@case("LINK-10 LINK-7", refusals="bad-auth", live=True)
async def dialler_behind_a_relay(stage: Stage) -> None:
    """A listener fails a dialler that saw another certificate, as through someone in the middle."""
    await expect_listener_refuses(stage, RELAYED)


@case("LINK-10 LINK-11", refusals="bad-auth")
async def listener_with_forged_grant(stage: Stage) -> None:
    """A dialler fails a listener whose key its root did not grant, and sends it no `auth`."""
    await expect_dialler_refuses(stage, FORGED_GRANTS)


@case("LINK-10 LINK-11", refusals="bad-auth")
async def listener_with_forged_signature(stage: Stage) -> None:
    """A dialler fails a listener that has not signed this transcript, and sends it no `auth`."""
    await expect_dialler_refuses(stage, FORGED_SIGNATURES)


@case("LINK-10 LINK-11 LINK-7", refusals="bad-auth")
async def listener_behind_a_relay(stage: Stage) -> None:
    """A dialler keeps the ticket's secret from someone who relays the true listener's `auth`."""
    await expect_dialler_refuses(stage, RELAYED)


@case("LINK-10", refusals="bad-auth")
async def key_of_another_peer(stage: Stage) -> None:
    """A key and a grant that have served one peer do not prove another."""
    known = await stage.peer("known")
    await expect_listener_refuses(stage, {"its key": lambda it: with_key_of(it, known.author)})
    await expect_dialler_refuses(stage, {"its key": lambda it: with_key_of(it, known.author)})


@case("LINK-10 LINK-11 LINK-8 LINK-2", refusals="bad-auth", slow=True)
async def each_redial_starts_afresh(stage: Stage) -> None:
    """On a redial a node has a new nonce, takes a new certificate and key, and checks the proof."""
    nonces = []
    for forge in (FORGED_GRANTS["another generation"], stale, *RELAYED.values(), None):
        inviter = await stage.inviter()
        handshake = await inviter.be_joined(stage.node)
        nonces.append(handshake.node_hello["nonce"])
        await handshake.connection.hang_up()
        certified = None if forge else listener_context("p256")
        handshake = await inviter.accept(certified, SECONDS_TO_REDIAL)
        await handshake.greet()
        nonces.append(handshake.node_hello["nonce"])
        if forge:
            await handshake.connection.send_frames(forge(handshake))
            await handshake.connection.expect_failure("bad-auth", at_once=True)
        else:
            auth = with_key_of(handshake, inviter.author.successor())
            await (await inviter.carry_on(await handshake.conclude(auth))).ping()
    expect_random("The nonces", nonces)


@case("LINK-12", refusals="not-linked", live=True)
async def stranger_is_turned_away(stage: Stage) -> None:
    """A dialler with no link and no ticket gets the error and nothing else."""
    peer = await stage.peer()
    handshake = await stage.stranger().greet()
    await handshake.connection.send_frames(handshake.auth())
    await handshake.connection.expect_failure("not-linked", at_once=True)
    await peer.expect_served()


@case("LINK-12")
async def node_cannot_join_itself(stage: Stage) -> None:
    """A node that is given its own ticket makes no link, and the ticket is still good."""
    ticket = await stage.node.invite()
    reply = await stage.node.attempt("join", ticket=ticket_text(ticket), read=["*"], write=["*"])
    expect_that("Joining itself", "error" in reply, "an error", reply)
    await stage.stranger().shake_hands(ticket)
