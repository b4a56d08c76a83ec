from contextlib import nullcontext

import pytest

from sayso_router import rekey
from sayso_router.errors import FailedByPeer
from sayso_router.home import Home
from sayso_router.link.connection import Connection, State
from sayso_router.link.handshake import Dial
from sayso_router.link.ports import Peer
from sayso_router.store.links import Areas
from sayso_router.wire import frames, keys
from sayso_router.wire.frames import frame
from tests.router.link.drive import Script, by_dialler, by_listener, paired, redialled, types
from tests.spec.vectors import load
from tools.loopback import Pair, split


def flipped(data):
    return data[:40] + bytes([data[40] ^ 1]) + data[41:]


def assert_listener_failed(pair, code):
    assert types(by_listener(pair.settle())) == ["hello", "auth", "error"]
    assert (pair.listener.failure.code, pair.dialler.failure.code) == (code, code)
    assert isinstance(pair.dialler.failure, FailedByPeer)
    assert not isinstance(pair.listener.failure, FailedByPeer)
    assert (pair.dialler.peer, pair.listener.peer) == (None, None)


def test_pairing_links_both_sides_with_their_own_patterns(alice, bob):
    ours, theirs = Areas(("ops",), ("dev",)), Areas(("a",), ("b",))
    pair = paired(bob, alice, joiner_areas=ours, inviter_areas=theirs)
    pair.settle()
    assert pair.dialler.state is pair.listener.state is State.SYNCING
    assert (pair.dialler.peer.node, pair.dialler.peer.name) == (alice.id, "alice")
    assert (pair.listener.peer.node, pair.listener.peer.name) == (bob.id, "bob")
    assert bob.router.links.get(alice.id).areas == ours
    assert alice.router.links.get(bob.id).areas == theirs


def test_a_linked_node_needs_no_ticket_and_uses_fresh_nonces(alice, bob):
    first, second = paired(bob, alice), redialled(bob, alice)
    said = [each.frame for each in first.settle() + second.settle()]
    assert second.dialler.state is second.listener.state is State.SYNCING
    assert len({each["nonce"] for each in said if each["type"] == "hello"}) == 4


class VectorHost:
    """One of the vectors' nodes, which lets any proven peer in."""

    extensions = ("mail",)

    def __init__(self, side):
        self._side = side
        [self._keys] = (each for each in load("keys")["nodes"] if each["name"] == side["name"])

    def name(self):
        return self._side["name"]

    def signer(self):
        seeds = (bytes.fromhex(self._keys[name]) for name in ("root_seed", "key_seed"))
        return keys.grant(*map(keys.KeyPair, seeds), self._keys["generation"])

    def nonce(self):
        return bytes.fromhex(self._side["nonce"])

    def is_revoked(self, node, key):
        return False

    def open(self, peer: Peer):
        return self

    def snapshot(self):
        return nullcontext()

    def check(self):
        """The link never ends."""

    def note_takes_parcels(self, takes_parcels):
        """It carries no mail."""


def test_the_handshake_is_byte_for_byte_the_vector(clock):
    vector = load("handshake")
    certificate_hash = bytes.fromhex(vector["certificate_hash"])
    dial = Dial(bytes.fromhex(vector["listener"]["node"]), bytes.fromhex(vector["ticket_secret"]))
    ends = (
        Connection(VectorHost(vector[role]), certificate_hash, clock.now, how, pair_only=True)
        for role, how in (("dialler", dial), ("listener", None))
    )
    said = [frames.write(each.frame).hex() for each in Pair(*ends, clock).settle()]
    assert said == [each["bytes"] for each in vector["frames"]]


def test_a_machine_in_the_middle_never_sees_the_secret(alice, bob, clock):
    """It relays every frame faithfully, but had to show the dialler a certificate of its own."""
    pair = Pair(bob.join(alice.invite()), alice.listen(certificate_hash=bytes(32)), clock)
    assert types(by_dialler(pair.settle())) == ["hello", "error"]
    assert pair.dialler.failure.code == "bad-auth"
    assert alice.router.links.all() == bob.router.links.all() == []


def test_a_dialler_stops_at_the_wrong_node(alice, bob, make_node, clock):
    pair = Pair(bob.join(alice.invite()), make_node("carol").listen(), clock)
    assert types(by_dialler(pair.settle())) == ["hello", "error"]
    assert pair.dialler.failure.code == "wrong-node"


@pytest.mark.parametrize("victim", ["dialler", "listener"])
@pytest.mark.parametrize(
    "change",
    [
        lambda auth: {"signature": flipped(auth["signature"])},
        lambda auth: {"grant": [1, flipped(auth["grant"][1])]},
        lambda auth: {"grant": [2, auth["grant"][1]]},
        lambda auth: {"key": bytes(32)},
    ],
    ids=["signature", "grant", "generation", "key"],
)
def test_a_damaged_auth_fails(alice, bob, clock, victim, change):
    dialler, listener = Script(bob.join(alice.invite()), clock), Script(alice.listen(), clock)
    hello, auth = listener.say(*dialler.say())
    if victim == "dialler":
        assert dialler.failure(hello, auth | change(auth)) == "bad-auth"
    else:
        [auth] = dialler.say(hello, auth)
        assert listener.failure(auth | change(auth)) == "bad-auth"
    assert alice.router.links.all() == []


def test_a_recorded_handshake_cannot_be_replayed(alice, bob, clock):
    hello, auth, *_ = by_dialler(paired(bob, alice).settle())
    assert Script(alice.listen(), clock).failure(hello, auth) == "bad-auth"


def test_a_listener_does_not_take_its_own_auth_back(alice, clock):
    listener = Script(alice.listen(), clock)
    _, auth = listener.say(*split(alice.dial(alice.id).step(b"", clock.now)))
    assert listener.failure(auth) == "bad-auth"


def test_a_stranger_is_not_linked(alice, bob):
    assert_listener_failed(redialled(bob, alice), "not-linked")


def test_a_node_cannot_join_itself(alice):
    assert_listener_failed(paired(alice, alice), "not-linked")


def test_an_unknown_ticket(alice, bob, clock):
    ticket = alice.invite()._replace(secret=bytes(16))
    assert_listener_failed(Pair(bob.join(ticket), alice.listen(), clock), "bad-ticket")
    assert bob.router.links.all() == []


def test_an_expired_ticket(alice, bob, clock):
    ticket = alice.invite()
    clock.now = ticket.expires + 1
    assert_listener_failed(Pair(bob.join(ticket), alice.listen(), clock), "ticket-expired")


def test_a_ticket_serves_one_joiner_for_as_long_as_the_link_lasts(alice, bob, make_node, clock):
    ticket = alice.invite()
    for _ in range(2):
        pair = Pair(bob.join(ticket), alice.listen(), clock)
        assert "welcome" in types(by_listener(pair.settle()))
    carol = make_node("carol")
    assert_listener_failed(Pair(carol.join(ticket), alice.listen(), clock), "ticket-used")
    with alice.router.db.writing():
        alice.router.links.remove(bob.id)
    assert_listener_failed(Pair(bob.join(ticket), alice.listen(), clock), "ticket-used")


def test_a_revoked_key_is_shut_out_and_the_next_one_let_in(alice, bob, tmp_path):
    pair = paired(bob, alice)
    pair.settle()
    begun_with_old_key = redialled(bob, alice)
    rekey.rotate(bob.router, Home(tmp_path / "bob").root(None))
    assert types(by_listener(pair.settle())) == ["ack", "error"]
    assert pair.listener.failure.code == "revoked"
    assert_listener_failed(begun_with_old_key, "revoked")
    again = redialled(bob, alice)
    again.settle()
    assert (again.listener.state, again.listener.failure) == (State.SYNCING, None)


def test_versions_and_extensions_are_negotiated(alice, bob, clock):
    [hello] = Script(bob.dial(alice.id), clock).say()
    newer = hello | {"versions": [7, 1], "extensions": ["org.example.x"], "org.example.y": 1}
    assert types(Script(alice.listen(), clock).say(newer)) == ["hello", "auth"]
    assert Script(alice.listen(), clock).failure(hello | {"versions": [2]}) == "unsupported-version"


def test_carry_is_out_of_turn_unless_both_named_mail(alice, bob, clock):
    dialler = Script(bob.join(alice.invite(), pair_only=True), clock)
    listener = Script(alice.listen(), clock)
    [hello] = dialler.say()
    listener.say(*dialler.say(*listener.say(hello | {"extensions": []})))
    listener.say(frame("subscribe", areas=[]))
    assert listener.failure(frame("carry", number=1, parcels=[])) == "unexpected-frame"
