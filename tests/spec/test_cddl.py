"""What is sound meets the CDDL, and what is malformed does not."""

import re
from contextlib import closing
from functools import cache

import cbor2
import pycddl
import pytest

from sayso_router.errors import LinkFailure
from sayso_router.wire import cbor, names, packets
from sayso_router.wire.emission import Heading
from tests.router.link.drive import emit, paired
from tests.router.wire.samples import FRAMES, MALFORMED
from tests.spec.vectors import each, item, load
from tools.loopback import Clock, Node
from tools.requirements import SPEC

EMISSIONS = load("emissions")
# CDDL sees neither how a value is encoded nor the rules that tie fields together.
BEYOND_CDDL = {
    "payload of indefinite length",
    "seq 2 without prev",
    "seq 1 with prev",
    "neither area nor to",
    "both area and to",
    "to_actor without to",
    "to without expires",
    "observation that expires",
    "observation, addressed",
    "observation in the network area",
    "unknown kind in the network area",
    "erasure in the network area",
    "card outside the network area",
    "card that expires",
    "receipt in an area",
}


def source(file):
    """A file with the common rules, respelled around the places where pycddl misreads RFC 8610."""
    folder = SPEC / "sayso_spec" / "cddl"
    text = "".join((folder / f"{name}.cddl").read_text() for name in (file, "common"))
    text = re.sub(r";.*", "", text)
    # It takes a bare key for a type of the same name.
    text = re.sub(
        r"\{([^{}]|\{[^}]*\})*\}", lambda fields: re.sub(r"(\w+):", r'"\1":', fields[0]), text
    )
    text = re.sub(r"[\w-]+: ", "", text)
    # It lets a regular expression match part of a text, and drops its backslashes.
    text = text.replace(r"\\p{Cc}", "[:cntrl:]")
    text = re.sub(r'\.regexp "(.*?)"', r'.regexp "^(\1)$"', text)
    # It cannot apply .cbor inside an array, so the tests open those byte strings themselves.
    return re.sub(r" \.cbor [\w-]+", "", text)


@cache
def schema(file, rule):
    return pycddl.Schema(f"root = {rule}\n{source(file)}")


def meets(file, rule, encoded):
    try:
        schema(file, rule).validate_cbor(encoded)
    except pycddl.ValidationError:
        return False
    return True


def envelope_meets(envelope):
    if not meets("envelope", "envelope", envelope):
        return False
    protected, unprotected, payload, _ = cbor2.loads(envelope).value
    if unprotected:  # pycddl takes `{}` to mean any map.
        return False
    return meets("envelope", "protected-header", protected) and meets(
        "envelope", "payload", payload
    )


def frame_meets(frame):
    return meets("frames", frame["type"], cbor.encode(frame))


@each(EMISSIONS["valid"])
def test_a_valid_envelope(case):
    assert envelope_meets(item(case).envelope)


def test_a_bad_envelope_breaks_the_cddl():
    cases = [case for case in EMISSIONS["invalid"] if case["code"] == "bad-envelope"]
    passed = {case["name"] for case in cases if envelope_meets(item(case).envelope)}
    assert passed == BEYOND_CDDL


def test_the_rule_for_a_frame_names_every_type():
    choices = re.search(r"frame = ([^=]*)\n\n", source("frames"))[1]
    assert set(re.findall(r"\w+", choices)) == FRAMES.keys()


@pytest.mark.parametrize("name", FRAMES)
def test_a_sound_frame_with_or_without_an_unknown_field(name):
    assert frame_meets(FRAMES[name])
    assert frame_meets(FRAMES[name] | {"org.example.x": 1})


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_frame(name):
    assert not frame_meets(MALFORMED[name])


def test_every_type_of_frame_in_a_real_transcript(tmp_path):
    clock = Clock()
    with (
        closing(Node(tmp_path, "alice", clock)) as alice,
        closing(Node(tmp_path, "bob", clock)) as bob,
    ):
        emit(alice, 2)
        pair = paired(bob, alice)
        pair.settle()
        alice.post.online[bob.id] = bob.post.online[alice.id] = 1
        alice.post.send(Heading("mail", "scout", to=bob.id, expires=clock.now + 1000), "hello")
        pair.dialler.request_sync()
        pair.wait(30_000)
        pair.listener.refuse(LinkFailure("flooding", "too many connections"))
        pair.settle()
    said = [one.frame for one in pair.transcript]
    assert {one["type"] for one in said} == FRAMES.keys()
    assert [one for one in said if not frame_meets(one)] == []


def ticket_meets(case):
    encoded = names.read_checked_text("sayso/1 ticket", case["text"][len("sayso1") :])
    return meets("ticket", "ticket", encoded)


def test_tickets():
    tickets = load("identity")["tickets"]
    invalid = {case["name"]: case for case in tickets["invalid"]}
    assert all(map(ticket_meets, tickets["valid"]))
    for name in ("not a map", "no expires", "short secret", "no endpoints", "nine endpoints"):
        assert not ticket_meets(invalid[name]), name


def invitation_meets(case):
    encoded = names.read_checked_text("sayso/1 invitation", case["text"][len("saysogroup1") :])
    return meets("ticket", "invitation", encoded)


def test_invitations_and_hosting_tickets():
    groups = load("groups")
    invalid = {case["name"]: case for case in groups["invitations"]["invalid"]}
    assert all(map(invitation_meets, groups["invitations"]["valid"]))
    assert all(map(ticket_meets, groups["hosting_tickets"]))
    for field in ("name", "keeper", "key", "secret", "endpoints"):
        assert not invitation_meets(invalid[f"no {field}"]), field
    for name in ("long name", "short key"):
        assert not invitation_meets(invalid[name]), name


def test_tickets_and_invitations_with_urls():
    assert all(map(ticket_meets, load("websocket")["tickets"][:4]))
    assert all(map(invitation_meets, load("websocket")["invitations"][:4]))
    for urls, is_sound in [(["ws://a"] * 8, True), (["ws://a"] * 9, False), ([], False)]:
        assert meets("ticket", "urls", cbor.encode(urls)) == is_sound


def test_packets():
    assert meets("packet", "header", packets.header(3))
    assert meets("packet", "item", packets.write_item(item(EMISSIONS["valid"][0])))
    unreadable = {case["name"]: case["packet"] for case in load("packets")["unreadable"]}
    for name in ("no header", "another type", "no count", "v is text", "version 2"):
        packet = bytes.fromhex(unreadable[name])
        assert not meets("packet", "header", packet[: cbor.first_length(packet)]), name
