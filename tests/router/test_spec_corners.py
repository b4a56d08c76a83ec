"""Requirements that the conformance suite would need days, or another libsodium, to see."""

from contextlib import closing
from types import SimpleNamespace

import pytest
import trio

from sayso_router.errors import LinkFailure
from sayso_router.net.server import Server
from sayso_router.wire import keys
from sayso_router.wire.emission import Heading, Parcel
from tests.spec.vectors import load
from tools.loopback import Clock, Node, Pair

DAY = 86_400_000


@pytest.fixture
def nodes(tmp_path):
    clock = Clock()
    with closing(Node(tmp_path, "ann", clock)) as ann, closing(Node(tmp_path, "bob", clock)) as bob:
        yield ann, bob


def test_a_libsodium_that_multiplies_by_the_cofactor_changes_no_result(monkeypatch):
    cases = load("signatures")["cases"]
    fields = ("key", "signature", "message")
    arguments = [tuple(bytes.fromhex(case[name]) for name in fields) for case in cases]
    lax = {
        each
        for each, case in zip(arguments, cases, strict=True)
        if case["valid"] or "cofactored" in case["name"]
    }
    monkeypatch.setattr(keys, "_sodium_accepts", lambda *each: each in lax)
    monkeypatch.setattr(keys, "_sodium_is_cofactored", keys._sodium_is_cofactored.__wrapped__)
    assert [keys.verify(*each) for each in arguments] == [case["valid"] for case in cases]


def test_a_repeat_is_answered_after_the_first_receipt_has_expired(nodes):
    ann, bob = nodes
    Pair(bob.join(ann.invite()), ann.listen(), ann.clock).settle()
    mail = ann.post.send(Heading("mail", "a", to=bob.id, expires=ann.clock.now + 90 * DAY), "hi")
    bob.post.take([Parcel(mail.item, 0, 0)], ann.id)
    bob.clock.now += 31 * DAY
    with bob.router.db.writing():
        bob.router.custody.drop_expired(bob.clock.now)
    bob.post.take([Parcel(mail.item, 0, 1)], ann.id)
    assert len(bob.router.custody.unexpired(bob.clock.now)) == 1


def test_a_stream_of_mail_is_left_when_a_lost_piece_of_it_comes_back(nodes, tmp_path):
    ann, bob = nodes

    def write(node):
        return node.post.send(Heading("mail", "a", to=bob.id, expires=ann.clock.now + DAY), "hi")

    # A node of the same name draws the same keys and streams, as if from a copy of the disk.
    with closing(Node(tmp_path / "copy", "ann", ann.clock)) as copy:
        for node in (ann, copy):
            Pair(bob.join(node.invite()), node.listen(), ann.clock).settle()
        assert write(copy).stream == write(ann).stream
        lost = write(ann)
        copy.post.take([Parcel(lost.item, 0, 0)], None)
        assert write(copy).stream != lost.stream


async def test_a_lasting_connection_that_times_out_is_dialled_again_soon(nodes, autojump_clock):
    server, scope, waits = Server(nodes[0].router, nodes[0].post), trio.CancelScope(), []
    ended = trio.current_time()

    async def dial(peer, endpoints, is_done=None):
        nonlocal ended
        waits.append(trio.current_time() - ended)
        if len(waits) == 20:
            if is_done:
                await is_done(SimpleNamespace(peer=peer))
            await trio.sleep(3600)
        if len(waits) == 21:
            scope.cancel()
        ended = trio.current_time()
        raise LinkFailure("timeout" if len(waits) == 20 else "unreachable", "")

    server._manager.dial = dial
    await server._keep_dialling(bytes(32), (), scope)
    assert waits[-1] < 5 < waits[-2]
