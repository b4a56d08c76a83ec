"""What the wire code writes, it reads back."""

import base64
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso_router.errors import Refusal
from sayso_router.wire import bodies, control, emission, keys, names, sealing
from sayso_router.wire.emission import Heading, Item, Slot
from sayso_router.wire.tickets import Endpoint, Ticket
from sayso_router.wire.verify import verify_all
from tests.router.wire.strategies import quick
from tests.spec.vectors import each, item, load
from tools.vectors.cast import ALICE, BOB
from tools.vectors.links import SEAL, SEALING_SECRET

ROOT = keys.KeyPair(ALICE.root_seed)
SIGNER = keys.grant(ROOT, keys.KeyPair(ALICE.key_seed), 1)
SALT = bytes(bodies.SALT_BYTES)
MAIL = Heading("mail", "scout", to=BOB.node, expires=1)


def signed(heading, content):
    return emission.sign(SIGNER, heading, Slot(bytes(16)), 0, bodies.write(SALT, content))


def opened(content, heading=MAIL):
    return sealing.unseal(signed(heading, content), {SEAL: SEALING_SECRET})


@each(
    [
        case
        for case in load("emissions")["valid"]
        if case["name"] in ("proposal", "retraction", "mail")
    ]
)
def test_signing_gives_the_bytes_of_the_vector(case):
    read = emission.read(item(case))
    heading = Heading(*(getattr(read, name) for name in Heading._fields))
    slot = Slot(read.stream, read.seq, read.prev)
    assert emission.sign(SIGNER, heading, slot, read.time, read.body).item == item(case)


@pytest.mark.parametrize(
    ("heading", "text", "code"),
    [
        (Heading("observation", "a@b", area="ops"), "", "bad-envelope"),
        (Heading("observation", "scout", area="ops", expires=1), "", "bad-envelope"),
        (Heading("observation", "scout", area="ops"), "x" * 65_536, "too-large"),
    ],
    ids=["actor", "expiry", "size"],
)
def test_we_sign_nothing_that_a_peer_would_refuse(heading, text, code):
    with pytest.raises(Refusal) as caught:
        signed(heading, {"text": text})
    assert caught.value.code == code


def test_expiry_allows_five_minutes():
    assert [emission.is_expired(7, now) for now in (300_007, 300_008)] == [False, True]
    assert not emission.is_expired(None, 2**53)


def test_a_batch_blames_the_right_items():
    sound = signed(Heading("note", "scout", area="ops"), {}).item
    special = {at: Item(sound.envelope[:-20] + bytes(20), sound.body) for at in (1, 130, 299)}
    special[7] = Item(b"", None)
    results = verify_all([special.get(at, sound) for at in range(300)])
    refused = {at: one.code for at, one in enumerate(results) if isinstance(one, Refusal)}
    assert refused == {7: "truncated", **dict.fromkeys((1, 130, 299), "bad-signature")}


@pytest.mark.parametrize(("count", "sizes"), [(0, [0]), (512, [512]), (513, [512, 1])])
def test_a_revocation_is_split_into_parts_that_fit_and_verify(count, sizes):
    heads = [number.to_bytes(32) for number in range(count)]
    parts = control.revocation(ROOT, ALICE.key, 1, bytes(16), heads)
    heading = Heading("revocation", "sayso", area=names.NETWORK_AREA)
    read = [control.RevocationPart.read(signed(heading, part.content()).body) for part in parts]
    assert (read, [len(part.heads) for part in read]) == (parts, sizes)
    assert {mark for part in read for mark in part.heads} == set(map(control.mark, heads))


def test_the_fullest_card_fits_in_an_emission():
    neighbours = tuple(number.to_bytes(32) for number in range(control.MAX_NEIGHBOURS))
    card = control.Card(2**53 - 1, "n" * 32, SEAL, True, neighbours, ("e" * 255,) * 8)
    written = signed(Heading("card", "sayso", area=names.NETWORK_AREA), card.content())
    assert control.Card.read(written.body) == card


def test_a_refusal_does_not_repeat_the_content():
    with pytest.raises(Refusal) as caught:
        bodies.validate("letter", {"text": ["hunter2"]})
    assert "text" in caught.value.text
    assert "hunter2" not in caught.value.text


@quick
@given(st.text(max_size=50), st.sampled_from([None, "clerk"]))
def test_mail_opens_only_as_it_was_addressed(text, to_actor):
    heading = MAIL._replace(to_actor=to_actor)
    content = sealing.seal(ALICE.node, heading, SEAL, text)
    assert opened(content, heading) == text
    assert opened(content, heading._replace(to_actor="boss")) is None
    assert opened({**content, "seal": "00" * 32}, heading) is None


def test_base64_with_spare_bits_set_is_unreadable():
    content = sealing.seal(ALICE.node, MAIL, SEAL, "")
    sealed = content["sealed"]
    other = sealed[:-1] + chr(ord(sealed[-1]) + 1)
    assert base64.urlsafe_b64decode(other + "==") == base64.urlsafe_b64decode(sealed + "==")
    assert (opened(content), opened({**content, "sealed": other})) == ("", None)


def test_a_sealing_key_of_small_order_is_refused():
    with pytest.raises(Refusal) as caught:
        sealing.seal(ALICE.node, MAIL, bytes(32), "hello")
    assert caught.value.code == "bad-card"


endpoints = st.builds(
    Endpoint,
    st.sampled_from(["a", "hub.example.org", "192.0.2.7", "::1"]),
    st.integers(1, 65_535),
    st.just(""),
)
urls = endpoints.map(lambda it: Endpoint.read_url(f"wss://{it}/a?b"))


@quick
@given(
    st.builds(
        Ticket,
        st.binary(min_size=32, max_size=32),
        st.lists(endpoints | urls, min_size=1, max_size=8).map(
            lambda it: tuple(sorted(it, key=lambda each: not each.url))
        ),
        st.binary(min_size=16, max_size=16),
        st.integers(0, 2**53 - 1),
        st.sampled_from([None, "acme", f"group.{'0' * 32}"]),
    )
)
def test_a_ticket_survives_quotes_and_folding(ticket):
    text = str(ticket)
    assert Ticket.read(text) == Ticket.read(f'"{text[:70]}\r\n  {text[70:]}"\n') == ticket
    assert names.read_node(names.node_text(ticket.node)) == ticket.node


@quick
@given(st.text("ab.*", min_size=1, max_size=6), st.text("ab.", min_size=1, max_size=6))
def test_a_pattern_means_what_its_regular_expression_does(pattern, area):
    expression = ".*".join(map(re.escape, pattern.split("*")))
    assert names.matches(pattern, area) == bool(re.fullmatch(expression, area))


def test_no_pattern_overrides_the_special_areas():
    assert names.carries((), "sayso.net")
    areas = ("local", "local.notes", "locality")
    assert [names.carries(("*", "local"), area) for area in areas] == [False, False, True]
