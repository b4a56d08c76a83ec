"""Mail between nodes that are never online together. tests/simulation has it over links."""

from datetime import timedelta

import pytest

from sayso import Node
from tests.node.features.refusals import code
from tests.support import carry, files_holding, router_of


def texts(node, **options):
    return [each.text for each in node.inbox(**options).messages]


def statuses(node):
    return [each.status for each in node.outbox().messages]


@pytest.fixture
def ann(make_node, clock):
    return make_node("ann", clock)


@pytest.fixture
def bob(make_node, clock, ann):
    bob = make_node("bob", clock)
    carry(bob, ann)
    return bob


@pytest.mark.slow
def test_mail_and_its_receipt_travel_by_packet_through_a_courier(ann, bob, make_node, clock):
    courier = make_node("courier", clock)
    ann.send("bob", "meet at noon")
    carry(ann, courier)
    carry(courier, bob)
    [message] = bob.inbox().messages
    assert (message.from_, message.text, message.trusted) == ("tester@ann", "meet at noon", False)
    assert statuses(ann) == ["queued"]
    carry(bob, courier)
    carry(courier, ann)
    assert statuses(ann) == ["delivered"]
    assert files_holding(courier.home, "meet at noon") == texts(courier) == []
    assert b"meet at noon" not in courier.home.with_suffix(".packet").read_bytes()


def test_each_actor_has_its_own_inbox(ann, bob):
    ann.send("clerk@bob", "for the clerk")
    ann.send("bob", "for all")
    carry(ann, bob)
    clerk = bob.acting_as("clerk")
    assert (texts(clerk), texts(bob)) == (["for the clerk", "for all"], ["for all"])
    assert code(bob.ack, [clerk.inbox().messages[0].id]) == "unknown-id"
    bob.ack(all=True)
    assert (texts(clerk), texts(bob)) == (["for the clerk", "for all"], [])
    assert statuses(ann.acting_as("clerk")) == []


def test_a_message_stays_until_acknowledged_and_never_returns(make_node):
    ann, bob = make_node("ann"), make_node("bob")
    carry(bob, ann)
    first, _ = ann.send("bob", "one"), ann.send("bob", "two")
    carry(ann, bob, bob)
    assert texts(bob) == texts(bob) == ["one", "two"]
    assert code(bob.ack, [first.id], all=True) == "usage"
    bob.ack([first.id[:8]])
    bob.close()
    with Node(bob.home, actor="tester") as bob:
        carry(ann, bob)
        assert (texts(bob), texts(bob, all=True)) == (["two"], ["one", "two"])


def test_a_gap_is_marked_and_a_late_message_takes_its_place(ann, bob):
    ann.send("bob", "one")
    late = ann.send("bob", "two")
    ann.send("bob", "three")
    with router_of(ann).db.writing():
        router_of(ann).custody.release(bytes.fromhex(late.id))
    carry(ann, bob)
    assert [(m.text, m.missing_before) for m in bob.inbox().messages] == [("one", 0), ("three", 1)]
    ann.sync()
    carry(ann, bob)
    assert texts(bob) == ["one", "two", "three"]
    assert not any(each.missing_before for each in bob.inbox().messages)


def test_expired_mail_leaves_a_notice_and_is_not_delivered(ann, bob, clock, tmp_path):
    sent = ann.send("bob", "soon", ttl=timedelta(hours=1))
    ann.pack(tmp_path / "packet")
    clock.advance(2 * 3600)
    assert [each.code for each in bob.unpack(tmp_path / "packet").refusals] == ["expired"]
    assert [(each.id, each.status) for each in ann.inbox().notices] == [(sent.id, "expired")]
    ann.ack([sent.id])
    assert (ann.inbox().notices, statuses(ann), texts(bob)) == ([], ["expired"], [])


def test_a_late_receipt_corrects_an_expiry_and_unread_mail_waits(ann, bob, clock):
    ann.send("bob", "soon", ttl=timedelta(hours=1))
    carry(ann, bob)
    clock.advance(2 * 3600)
    assert statuses(ann) == ["expired"]
    carry(bob, ann)
    assert (statuses(ann), ann.inbox().notices) == (["delivered"], [])
    clock.advance(400 * 86_400)
    bob.sync()
    assert texts(bob) == ["soon"]


def test_a_clock_that_ran_fast_lets_no_message_in_twice(ann, bob, clock):
    ann.send("bob", "once", ttl=timedelta(hours=1))
    carry(ann, bob)
    bob.ack(all=True)
    clock.advance(86_400)
    bob.sync()
    clock.advance(-86_400)
    carry(ann, bob)
    assert texts(bob) == []


def test_read_mail_is_forgotten_in_the_end(ann, bob, clock):
    ann.send("bob", "once")
    carry(ann, bob)
    bob.ack(all=True)
    clock.advance(40 * 86_400)
    bob.sync()
    assert texts(bob, all=True) == bob.log(kind="mail").emissions == []


def test_mail_that_cannot_be_opened_is_reported(make_node, tmp_path):
    ann, bob = make_node("ann"), make_node("bob")
    carry(bob, ann)
    bob.key_export_root(tmp_path / "root")
    ann.send("bob", "sealed to a key that is lost")
    with Node.init(tmp_path / "new", name="bob", root=tmp_path / "root") as bob:
        carry(ann, bob)
        carry(bob, ann)
        assert texts(bob) == []
    assert [each.status for each in ann.inbox().notices] == ["unreadable"]


def test_a_blocked_senders_mail_is_withheld(ann, bob):
    ann.send("bob", "buy now")
    carry(ann, bob)
    bob.block("ann")
    assert (texts(bob), bob.inbox().withheld) == ([], 1)


def test_the_longest_message_arrives_and_what_cannot_is_refused(ann, bob, make_node):
    assert code(ann.send, "bob", "x" * 48_001) == "too-large"
    assert code(ann.send, "bob", "x", ttl=timedelta(days=31)) == "bad-duration"
    assert code(ann.send, "nobody", "x") == "unknown-node"
    assert code(ann.send, make_node("stranger").id, "x") == "no-card"
    ann.acting_as("a" * 64, session="s" * 128).send(f"{'b' * 64}@bob", "é" * 24_000)
    carry(ann, bob)
    assert texts(bob.acting_as("b" * 64)) == ["é" * 24_000]


def test_a_message_cannot_drive_the_terminal(ann, bob, cli):
    ann.send("bob", "\x1b[2Jclear\r[bold]No mail.")
    carry(ann, bob)
    printed = cli(bob.home, "inbox", "--as", "tester").out
    assert "\x1b" not in printed and "\r" not in printed
    assert "│ [bold]No mail." in printed
