"""What the chapters say in passing is true. Each test reads its example from the text."""

import json
import re
from hashlib import sha512

import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from sayso_router.errors import Refusal
from sayso_router.wire import cbor, control, emission, frames, groups, names, packets
from sayso_router.wire.tickets import Ticket
from tests.spec.chapters import chapter, table
from tests.spec.vectors import each, item, load
from tools.vectors import curve

SMALL_YS = re.findall(r"^ +([0-9a-f]{64})$", chapter("encoding"), re.MULTILINE)
ORDER = 2**252 + int(re.search(r"2\^252 \+ (\d+)", chapter("encoding"))[1])


def quoted(name, pattern):
    return re.search(pattern, " ".join(chapter(name).split())).groups()


def test_numbers():
    pattern = r"(1\.0) is `(\w+)` and −(0\.0) is `(\w+)`, while 2\^(\d+) is the float `(\w+)`"
    one, as_one, zero, as_zero, power, as_power = quoted("encoding", pattern)
    values = (float(one), -float(zero), 2.0 ** int(power))
    assert [cbor.encode(cbor.normalise(v)).hex() for v in values] == [as_one, as_zero, as_power]


def test_simple_values():
    encodings = quoted("encoding", r"null, false, true \| \| `(\w+)`, `(\w+)`, `(\w+)`")
    assert [repr(cbor.decode(bytes.fromhex(one))) for one in encodings] == ["None", "False", "True"]


def test_depths():
    found = quoted("encoding", r"`(1)` has depth (\d), `(\S+)` has (\d) and `(.+?)` has (\d)")
    for text, depth in zip(found[::2], found[1::2], strict=True):
        deepest = b"\x81" * (16 - int(depth)) + cbor.encode(json.loads(text))
        cbor.decode(deepest)
        with pytest.raises(Refusal, match="nested"):
            cbor.decode(b"\x81" + deepest)


def test_the_group_order():
    assert curve.BASE != curve.IDENTITY
    assert curve.times(ORDER, curve.BASE) == curve.IDENTITY


def test_the_five_y_values_are_those_of_all_eight_points_of_small_order():
    points = set(curve.small_order_points())
    assert len(points) == 8
    assert {curve.times(8, point) for point in points} == {curve.IDENTITY}
    assert sorted({curve.little(y).hex() for _, y in points}) == SMALL_YS


@each(load("signatures")["cases"])
def test_the_signature_rules_in_front_of_openssl_give_the_vectors(case):
    key, signature = bytes.fromhex(case["key"]), bytes.fromhex(case["signature"])
    ys = [int.from_bytes(point, "little") % 2**255 for point in (key, signature[:32])]
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, bytes.fromhex(case["message"]))
        equation_holds = True
    except InvalidSignature:
        equation_holds = False
    rules = {
        "SIG-3": all(y < 2**255 - 19 and curve.little(y).hex() not in SMALL_YS for y in ys),
        "SIG-2": int.from_bytes(signature[32:], "little") < ORDER,
        "SIG-1": equation_holds,
    }
    assert next((rule for rule, met in rules.items() if not met), None) == case["breaks"]


def point(encoded):
    y = int.from_bytes(encoded, "little")
    x, y_only = curve.lift(y % 2**255 % curve.P)
    return (-x % curve.P if y >> 255 else x), y_only


@each([case for case in load("signatures")["cases"] if re.search("cofactored|, 1$", case["name"])])
def test_the_crafted_signatures_would_pass_a_laxer_check(case):
    key, signature = bytes.fromhex(case["key"]), bytes.fromhex(case["signature"])
    k = curve.challenge(signature[:32], key, bytes.fromhex(case["message"]))
    left = curve.times(int.from_bytes(signature[32:], "little"), curve.BASE)
    right = curve.add(point(signature[:32]), curve.times(k, point(key)))
    assert curve.times(8, left) == curve.times(8, right)
    assert (left == right) == (case["breaks"] == "SIG-3")


def test_the_vectors_tell_a_reduced_challenge_from_one_that_is_not():
    def holds_unreduced(case):
        key, signature = bytes.fromhex(case["key"]), bytes.fromhex(case["signature"])
        hashed = sha512(signature[:32] + key + bytes.fromhex(case["message"])).digest()
        right = curve.times(int.from_bytes(hashed, "little"), point(key))
        left = curve.times(int.from_bytes(signature[32:], "little"), curve.BASE)
        return left == curve.add(point(signature[:32]), right)

    valid = [case for case in load("signatures")["cases"] if case["valid"]]
    assert holds_unreduced(valid[0])
    assert not all(map(holds_unreduced, reversed(valid)))


def test_the_length_of_a_node_id():
    assert quoted("identity", r"(\d+) characters long") == (str(len(names.node_text(bytes(32)))),)


def test_the_pattern():
    pattern, yes, no = quoted("identity", r"So `(\S+)` matches `(\S+)`, and does not match `(\S+)`")
    assert (names.matches(pattern, yes), names.matches(pattern, no)) == (True, False)


def test_the_forms_of_names():
    forms = dict(table("identity", "Actors and addresses"))
    for form in ("node name", "kind", "pattern"):
        cases = load("identity")["names"][form]
        fitting = filter(re.compile(forms[form]).fullmatch, cases["valid"] + cases["invalid"])
        assert list(fitting) == cases["valid"]


def test_the_layout_of_the_envelope():
    wildcards = {
        "*key*": ".{64}",
        "*head*": "(58..|59....)",
        "*payload*": ".+",
        "*signature*": ".{128}",
    }
    words = " ".join(row[0] for row in table("emissions", "Envelope")).split()
    layout = "".join(wildcards.get(word, word) for word in words)
    for case in load("emissions")["valid"]:
        assert re.fullmatch(layout, case["envelope"]), case["name"]
    protected = item(load("emissions")["valid"][0]).envelope[4:]
    assert quoted("emissions", r"byte string of (\d+)") == (str(cbor.first_length(protected)),)


def test_the_control_kinds():
    marked = {row[0] for row in table("emissions", "Body") if row[3] == "yes"}
    assert marked == emission.CONTROL_KINDS == control.READERS.keys()


def test_the_packet_header():
    [header] = quoted("packets", r"(\{.*?\})")
    assert cbor.encode(json.loads(header)) == packets.header(2)


def test_the_bad_ticket_of_the_adapter():
    text, code = quoted("adapter", r'"ticket": "(\w+)".*?"error": "([\w-]+)"')
    with pytest.raises(Refusal) as caught:
        Ticket.read(text)
    assert caught.value.code == code


def test_the_limits():
    stated = {
        row[0]: [int(each.split()[0].replace(",", "")) for each in row[1].split(";")]
        for row in table("codes", "Limits")
    }
    used = {
        "Envelope and body together": emission.MAX_BYTES,
        "Depth of a payload": cbor.MAX_DEPTH,
        "Depth of a body's content": cbor.MAX_DEPTH,
        "Depth of a frame": cbor.MAX_DEPTH,
        "Neighbours in a card": control.MAX_NEIGHBOURS,
        "Ids in withdraws": emission.MAX_WITHDRAWS,
        "Targets of an erasure; heads in one part": control.MAX_HEADS,
        "Frame": frames.MAX_BYTES,
        "Frame during the handshake": frames.MAX_HANDSHAKE_BYTES,
        "Entries of a list in a frame": frames.MAX_ENTRIES,
        "Patterns in subscribe": names.MAX_PATTERNS,
        "Clock skew": emission.SKEW_MS // 60_000,
    }
    assert {name: stated[name] for name in used} == {name: [it] for name, it in used.items()}
    of_groups = [groups.MAX_MEMBERS, groups.MAX_INVITATIONS, groups.MAX_REMOVALS]
    assert stated["Members; open invitations; removals of a group"] == of_groups
