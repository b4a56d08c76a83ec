"""emissions.md: what a node makes of one item."""

import os
from typing import Any

from ..harness.case import Section
from ..wire.author import ABSENT, AREA, UNKNOWN_KIND, Author, observation_of, present, statement
from ..wire.cbor import MAX_DEPTH, MAX_INTEGER, Raw, encode, nested
from ..wire.emission import (
    ENVELOPE_START,
    HOUR,
    MAX_ITEM,
    MINUTE,
    PROTECTED_START,
    Emission,
    now,
    signed_message,
)
from ..wire.names import NETWORK_AREA
from .trials import Trials, Variants, altered, flipped

case = Section("admission", "format")
trial = Trials(case)

AN_ID = bytes(range(32))
CLAIM_KINDS = ("observation", "proposal", "retraction", "adjudication")
# To admission these are like any unknown kind, whatever they mean to a profile or to a language.
OTHER_KINDS = ("sealed", "group-list", "group-removal", "group-request", "group-keys", "letter")
LOOKALIKE_KINDS = ("cards", "erasure.x", "x.revocation", "mail-x", "constructor", "statement")


def of_size(author: Author, size: int, expires: int | None = None) -> Emission:
    def padded(length: int) -> Emission:
        return author.emit(UNKNOWN_KIND, {"pad": "x" * length}, after=None, expires=expires)

    expires = expires or now()
    first = padded(1_000)
    return padded(1_000 + size - len(first.envelope) - len(first.body or b""))


def with_each(author: Author, field: str, *values: Any) -> Variants:
    for value in values:
        shown = ascii(value) if len(ascii(value)) < 30 else f"of length {len(value)}"
        yield f"`{field}` {shown}", altered(author, **{field: value})


@trial("EM-2", "stored")
def size_at_limit(author: Author) -> Variants:
    """An item of exactly 65,536 bytes is accepted."""
    yield "65,536 bytes", of_size(author, MAX_ITEM)


@trial("EM-2", "too-large")
def size_past_limit(author: Author) -> Variants:
    """An item of one byte more is refused, and so is an envelope that is too large alone."""
    yield "65,537 bytes", of_size(author, MAX_ITEM + 1)
    yield "a large envelope and no body", altered(author, x="x" * MAX_ITEM).bodiless()


def laid_out(
    author: Author,
    start: bytes = ENVELOPE_START[:2],
    header: bytes = PROTECTED_START,
    unprotected: bytes = b"\xa0",
    signature_head: bytes = b"\x58\x40",
) -> Emission:
    """An envelope put together from its parts, and soundly signed whatever they are."""
    sample = author.sample(after=None)
    protected, payload = header + author.key.public, sample.parts[1]
    signature = signature_head + author.key.sign(signed_message(protected, payload))
    envelope = start + encode(protected) + unprotected + encode(payload) + signature
    return Emission(envelope, sample.body)


def rewrapped(author: Author, before: bytes, after: bytes = b"", width: int = 2) -> Emission:
    """A sound envelope, but for the head of its payload."""
    sample = author.sample(after=None)
    payload = sample.parts[1]
    wrapped = before + len(payload).to_bytes(width, "big") + payload + after
    return Emission(sample.envelope.replace(encode(payload), wrapped), sample.body)


@trial("EM-3", "truncated")
def envelope_ends_early(author: Author) -> Variants:
    """An envelope that is cut short in any of its parts is refused."""
    sample = author.sample()
    size = len(sample.envelope)
    for length in (0, 1, 3, 4, 10, 20, 42, 43, 44, 45, 100, *range(size - 66, size - 63), size - 1):
        yield f"{length} bytes", Emission(sample.envelope[:length], sample.body)


@trial("EM-3", "non-canonical")
def envelope_padded(author: Author) -> Variants:
    """Bytes outside the signature cannot be varied to give one emission a second id."""
    sample = author.sample()
    yield "a byte follows the signature", Emission(sample.envelope + b"\0", sample.body)
    yield "the payload's length takes four bytes", rewrapped(author, b"\x5a", width=4)


@trial("EM-3", "bad-envelope")
def other_cose_layouts(author: Author) -> Variants:
    """Other forms of COSE are refused, though their signatures verify."""
    yield "no tag", laid_out(author, start=b"\x84")
    yield "the tag of COSE_Mac0", laid_out(author, start=b"\xd1\x84")
    yield "the algorithm -8", laid_out(author, header=bytes.fromhex("a20127045820"))
    yield "an unprotected field", laid_out(author, unprotected=b"\xa1\x03\x00")
    yield "a payload of indefinite length", rewrapped(author, b"\x5f\x59", b"\xff")
    yield "a payload that is a text", rewrapped(author, b"\x79")
    yield "a long head on the signature", laid_out(author, signature_head=b"\x59\x00\x40")
    sample = author.sample()
    for index in (*range(10), 42, -66, -65):
        yield f"byte {index} is changed", Emission(flipped(sample.envelope, index), sample.body)


@trial("EM-4", "unsupported-version")
def other_versions(author: Author) -> Variants:
    """Another version is refused as such, even when nothing else in the payload is familiar."""
    yield from with_each(author, "v", 2, 0, -1, MAX_INTEGER)
    yield "`v` 2 and no other field", author.sign(encode({"v": 2}), author.salted({}))


@trial("EM-5", "bad-envelope")
def payload_not_a_map(author: Author) -> Variants:
    """A payload that is some other value is refused."""
    for value in ([1], 1, None, "v"):
        yield ascii(value), author.sign(encode(value), author.salted({}))


@trial("EM-5", "bad-envelope")
def missing_fields(author: Author) -> Variants:
    """A payload without any one of its required fields is refused."""
    for field in ("v", "kind", "node", "grant", "actor", "stream", "seq", "time", "area", "body"):
        yield f"no `{field}`", altered(author, **{field: ABSENT})
    lender = {"__proto__": {"actor": "alice"}}
    yield "`actor` only inside `__proto__`", altered(author, actor=ABSENT, **lender)


@trial("EM-5", "bad-envelope")
def fields_of_wrong_type(author: Author) -> Variants:
    """A field of the wrong type, size or range is refused. `true` is not 1."""
    yield from with_each(author, "v", True, "1", 1.5, None, 2.0**53)
    yield from with_each(author, "node", author.node[:31], author.node + b"\0", author.node.hex())
    yield from with_each(author, "grant", [1], [*author.grant, 0], [1, b"short"], author.grant[1])
    yield from with_each(author, "stream", bytes(15), bytes(17), "x" * 16, [0] * 16)
    yield from with_each(author, "seq", 0, True, -1, "1")
    yield from with_each(author, "time", -1, 1.5, "now", 2.0**53, None)
    yield from with_each(author, "body", bytes(31), bytes(33), None)
    yield from with_each(author, "withdraws", [AN_ID, AN_ID.hex()], [AN_ID, AN_ID + b"\0"], {})
    for field in ("kind", "actor", "session", "area"):
        yield from with_each(author, field, b"a", ["a"], 1)
    for seq in (2.5, 2.0**53):
        yield f"`seq` {seq}", altered(author, seq=seq, prev=AN_ID)
    for expires in (now() + HOUR + 0.5, 2.0**53):
        yield "`expires` is a float", altered(author, kind=UNKNOWN_KIND, expires=expires)
    yield from with_each(author, "withdraws", [], [AN_ID[:31]], AN_ID, [AN_ID] * 257)
    yield "generation 0", type(author)(generation=0).sample()
    yield "`expires` is a text", altered(author, kind=UNKNOWN_KIND, expires="soon")


@trial("EM-5", "bad-envelope")
def optional_fields_null(author: Author) -> Variants:
    """An optional field is left out, and never null."""
    for field in ("session", "prev", "expires", "to", "to_actor", "withdraws"):
        yield f"`{field}` is null", altered(author, kind=UNKNOWN_KIND, **{field: None})


@trial("EM-5", "bad-envelope")
def malformed_names(author: Author) -> Variants:
    """Actors, sessions, kinds and areas have to have their forms, measured in bytes."""
    yield from with_each(author, "actor", "", "a@b", "a\n", "a\x7f", "a\x9f", "\u00e9" * 33)
    yield from with_each(author, "session", "", "a\0", "\u00e9" * 65)
    yield from with_each(author, "kind", "", "Note", "1a", "a_b", "a\n", "a" * 65)
    yield from with_each(author, "area", "", "Ops", "a..b", ".a", "a.", "a*", "a\n", "a" * 129)
    for field in ("actor", "session"):
        yield from with_each(author, field, "\0a", "a\tb", "a\x1f", "a\x7fb", "a\x80", "a\x9fb")
    for field in ("kind", "area"):
        yield from with_each(author, field, "aB", "a b", "a/b", "a:b", "a\u00e9", "\na", "a.B")
    yield from with_each(author, "kind", ".a", "-a")


@trial("EM-5", "bad-envelope")
def fields_that_conflict(author: Author) -> Variants:
    """`prev` goes with `seq`, `to` with `expires`, `to_actor` with `to`, and `area` without it."""
    yield "`seq` 2 without `prev`", altered(author, seq=2)
    yield "`seq` 1 with `prev`", altered(author, prev=AN_ID)
    yield "`prev` is short", altered(author, seq=2, prev=AN_ID[:31])
    yield "`to_actor` without `to`", altered(author, to_actor="bob")
    yield "`area` and `to`", altered(author, kind=UNKNOWN_KIND, to=AN_ID, expires=now())
    addressed = {"kind": UNKNOWN_KIND, "to": AN_ID, "area": ABSENT, "expires": ABSENT}
    yield "`to` without `expires`", altered(author, **addressed)


@trial("EM-5", "stored")
def fields_at_their_limits(author: Author) -> Variants:
    """Each field is accepted at the limit of its form."""
    yield from with_each(author, "actor", "\u00e9" * 32, " ", "\u00a0\U0001f600")
    for field in ("actor", "session"):
        yield from with_each(author, field, "~\u00ad\u200b\u2028\ue000\ufeff\ufffd\uffff", "a")
    yield from with_each(author, "withdraws", [AN_ID, AN_ID])
    yield from with_each(author, "session", "a@" * 64)
    yield from with_each(author, "kind", "a", "org.example-9." + "a" * 50)
    yield from with_each(author, "withdraws", [os.urandom(32) for _ in range(256)])
    yield "the greatest `seq`", altered(author, seq=MAX_INTEGER, prev=AN_ID)
    yield "the greatest generation", type(author)(generation=MAX_INTEGER).sample()


def sound_content(author: Author, kind: str) -> Any:
    return {
        "erasure": {"targets": [AN_ID.hex()]},
        "revocation": Author().revocation(),
        "card": author.card_content(),
        "receipt": {"mail": AN_ID.hex(), "outcome": "delivered"},
    }.get(kind, observation_of(statement(1)))


def sent(author: Author, kind: str, **fields: Any) -> Emission:
    return author.emit(kind, sound_content(author, kind), after=None, **fields)


@trial("EM-6", "bad-envelope", live=False)
def kinds_in_wrong_place(author: Author) -> Variants:
    """Each kind goes only where the table of kinds says."""
    for kind in (*CLAIM_KINDS, "erasure", UNKNOWN_KIND, *OTHER_KINDS):
        yield f"{kind} in {NETWORK_AREA}", sent(author, kind, area=NETWORK_AREA)
    for kind in (*CLAIM_KINDS, "erasure", "card", "revocation"):
        yield f"{kind} with `to`", sent(author, kind, to=AN_ID)
    for kind in ("card", "revocation"):
        yield f"{kind} in {AREA}", sent(author, kind)
    for kind in ("mail", "receipt"):
        yield f"{kind} in {NETWORK_AREA}", sent(author, kind, area=NETWORK_AREA)
        yield f"lasting {kind} in {AREA}", sent(author, kind)
        yield f"{kind} in {AREA}", sent(author, kind, expires=now() + HOUR)


@trial("EM-6", "bad-envelope", live=False)
def kinds_that_never_expire(author: Author) -> Variants:
    """Claims, erasures, cards and revocations may not have `expires`."""
    for kind in (*CLAIM_KINDS, "erasure"):
        yield kind, sent(author, kind, expires=now() + HOUR)
    for kind in ("card", "revocation"):
        yield kind, sent(author, kind, area=NETWORK_AREA, expires=now() + HOUR)


@trial("EM-7", "bad-grant")
def forged_grants(author: Author) -> Variants:
    """A grant has to be by this root, for this key and this generation."""
    other = Author(key=author.key)
    yield "a bit is flipped", altered(author, grant=[1, flipped(author.grant[1], 0)])
    yield "another generation", altered(author, grant=[2, author.grant[1]])
    yield "by another root", altered(author, grant=other.grant)
    yield "for another key", altered(author, grant=Author(root=author.root).grant)
    yield "claims another node", altered(author, node=other.node)


@trial("EM-8", "bad-signature")
def forged_signatures(author: Author) -> Variants:
    """The key in the header has to have signed this very payload."""
    sample = author.sample()
    unsigned, payload = sample.envelope[:-64], sample.parts[1]
    message = signed_message(PROTECTED_START + author.key.public, payload)
    yield "a bit of S is flipped", Emission(flipped(sample.envelope, -20), sample.body)
    yield "the actor is changed", Emission(sample.envelope.replace(b"alice", b"malic"), sample.body)
    yield "signed by the root", Emission(unsigned + author.root.sign(message), sample.body)
    yield "over the bare payload", Emission(unsigned + author.key.sign(payload), sample.body)
    yield "and it has no body", Emission(flipped(sample.envelope, -21), None)


@trial("EM-9", "body-mismatch")
def swapped_bodies(author: Author) -> Variants:
    """A body has to be the one that was signed, salt and all."""
    sample = author.sample()
    body = sample.body or b""
    yield "the content differs", Emission(sample.envelope, flipped(body, -1))
    yield "the salt differs", Emission(sample.envelope, flipped(body, 0))
    yield "a byte is added", Emission(sample.envelope, body + b"\0")
    yield "it is empty, which is not null", Emission(sample.envelope, b"")


def control(author: Author, kind: str, content: Any) -> Emission:
    return author.emit(kind, content, after=None, area=AREA if kind == "erasure" else NETWORK_AREA)


@trial("EM-10", "bad-body", live=False)
def control_without_body(author: Author) -> Variants:
    """A control emission is refused without its body."""
    for kind in ("erasure", "revocation", "card"):
        yield kind, control(author, kind, sound_content(author, kind)).bodiless()


@trial("EM-10", "bad-body", live=False)
def control_badly_encoded(author: Author) -> Variants:
    """A control body has to be salt and one validly encoded map, without byte strings."""
    sound = sound_content(author, "erasure")
    bodies = {
        "shorter than a salt": bytes(15),
        "no salt": encode(sound),
        "a byte follows": author.salted(sound) + b"\0",
        "an array": [sound],
        "a long head": sound | {"x": Raw.hex("1801")},
        "a byte string": sound | {"x": [b"bytes"]},
        "an empty byte string in a map": sound | {"x": {"y": [0, {"z": b""}]}},
        "empty": b"",
        "only a salt": bytes(16),
        "null": None,
        "`targets` only inside `__proto__`": {"__proto__": sound},
        "depth 17": sound | {"x": nested(MAX_DEPTH)},
    }
    for variant, body in bodies.items():
        yield variant, control(author, "erasure", body)


@trial("EM-10", "bad-body", live=False)
def control_breaks_schema(author: Author) -> Variants:
    """A control body has to meet the schema of its kind."""
    target = AN_ID.hex()
    erasures = {
        "no targets": [],
        "513 targets": [os.urandom(32).hex() for _ in range(513)],
        "upper-case hex": [target.upper()],
        "hex that ends in a newline": [target[:63] + "\n"],
    }
    for variant, targets in erasures.items():
        yield f"an erasure with {variant}", control(author, "erasure", {"targets": targets})
    for field, value in [("counter", 0), ("counter", True), ("name", "a b"), ("transit", 1)]:
        content = author.card_content() | {field: value}
        yield f"a card with `{field}` {value}", control(author, "card", content)
    yield "a card without `seal`", control(author, "card", author.card_content(seal=ABSENT))
    for field, wrong in [("number", 0), ("part", 0), ("heads", [target] * 513)]:
        content = Author().revocation(**{field: wrong})
        yield f"a revocation's `{field}`", control(author, "revocation", content)


@trial("EM-10", "bad-body", live=False)
def control_field_by_field(author: Author) -> Variants:
    """No field of a control body may be null, of another type, or just outside its range."""
    wrong: dict[str, list[Any]] = {
        "counter": [1.5, 2.0**53],
        "name": ["", "-a", "a" * 33],
        "neighbours": [["00"], [AN_ID.hex()] * 901],
        "endpoints": [["ab"], ["a" * 256], ["abc"] * 9],
        "targets": [[AN_ID.hex(), "00" * 33]],
        "number": [1.5, 2.0**53],
        "parts": [0],
        "heads": [["AB" * 32]],
    }
    for kind in ("erasure", "revocation", "card"):
        sound = sound_content(author, kind) | ({"endpoints": []} if kind == "card" else {})
        for field, value in sound.items():
            values: list[Any] = [None, {}, *wrong.get(field, [])]
            values += [] if field in ("neighbours", "endpoints") else [ABSENT]
            if field in ("node", "key", "set", "signature", "seal"):
                values += [value[2:], value + "00", "A" + value[1:]]
            for number, each in enumerate(values):
                content = present(sound | {field: each})
                yield f"a {kind}'s `{field}`, {number}", control(author, kind, content)


@trial("EM-10 VER-1", "stored", live=False)
def control_at_limits(author: Author) -> Variants:
    """Control bodies are accepted at their limits, and with fields that are unknown."""
    many = [os.urandom(32).hex() for _ in range(512)]
    yield "512 targets", control(author, "erasure", {"targets": many})
    yield "512 heads", control(author, "revocation", Author().revocation(heads=many))
    for kind in ("erasure", "revocation", "card"):
        content = sound_content(author, kind) | {"org.example.x": nested(MAX_DEPTH - 1)}
        yield f"{kind} with an unknown field of depth 16", control(author, kind, content)


@trial("EM-11", "stored", live=False)
def other_bodies_unopened(author: Author) -> Variants:
    """Any other body is stored whatever it holds, so that a bad claim cannot hold up a link."""
    for kind in (*CLAIM_KINDS, UNKNOWN_KIND):
        yield f"{kind} that is not CBOR", author.emit(kind, b"\xff" * 40)
    for kind in (*OTHER_KINDS, *LOOKALIKE_KINDS):
        yield f"{kind} that is not CBOR", author.emit(kind, b"\xff" * 40)
        yield f"{kind} that expires", author.emit(kind, {}, expires=now() + HOUR).bodiless()
    yield "an empty body", author.emit("observation", b"")
    yield "against the schema", author.emit("proposal", {"evidence": []})
    yield "too deep", author.observe(statement(nested(30)))


@trial("EM-13", "stored")
def any_time(author: Author) -> Variants:
    """An unknown author's emission is stored however wrong its clock is."""
    yield from with_each(author, "time", 0, now() + 24 * HOUR, MAX_INTEGER)


@trial("EM-23", "expired")
def past_the_margin(author: Author) -> Variants:
    """An emission is refused once `expires` is more than five minutes past."""
    for variant, expires in [("in 1970", 0), ("5.5 minutes ago", now() - 11 * MINUTE // 2)]:
        yield variant, altered(author, kind=UNKNOWN_KIND, expires=expires)


@trial("EM-23", "stored")
def within_the_margin(author: Author) -> Variants:
    """An emission that expired less than five minutes ago is accepted."""
    yield "4 minutes ago", altered(author, kind=UNKNOWN_KIND, expires=now() - 4 * MINUTE)


trial.repeat_by_link()
