"""encoding.md: values and signatures."""

import os
import secrets
import struct
from typing import Any

from ..harness.case import Section
from ..harness.checks import expect
from ..harness.stage import Stage
from ..wire import crafted
from ..wire.author import Author, statement
from ..wire.cbor import MAP, MAX_DEPTH, MAX_INTEGER, Raw, encode, head, nested
from ..wire.emission import Emission
from ..wire.signatures import FIELD_PRIME, GROUP_ORDER, SMALL_ORDER, Signer
from .trials import Trials, Variants, altered, flipped

case = Section("encoding", "format")
trial = Trials(case)

NUMBERS = [
    *(0, 23, 24, 255, 256, 65_535, 65_536, 2**32 - 1, 2**32, MAX_INTEGER),
    *(-1, -24, -25, -256, -257, -(2**32) - 1, -MAX_INTEGER),
    *(0.5, -1.5, 2.0**-24, 65_504.5, 100_000.5, 2.0**-149, 0.1, 5e-324),
    *(2.0**53, -(2.0**53), 1e20, 1e300),
]
TEXTS = ["", "\0", "\ufeffmarked", "e\u0301", "\u00e9", "\U0001f600", "\uffff", "x" * 24, "y" * 256]


async def expect_written(stage: Stage, given: Any, written: Any) -> None:
    for emission in await stage.node.claim(statement(given)):
        content = (emission.body or b"")[16:]
        expected = encode(statement(written))
        if expected not in content:
            found = content.partition(encode("statement"))[2][: len(expected)]
            expect(f"The {emission.kind}'s encoded statement", found, expected)
        expect(f"Whether the {emission.kind} is validly encoded", bool(emission.content), True)


@case("ENC-1")
async def writes_shortest_numbers(stage: Stage) -> None:
    """Integers and floats on either side of each width are written in their shortest form."""
    await expect_written(stage, NUMBERS[:17], NUMBERS[:17])
    await expect_written(stage, NUMBERS[17:], NUMBERS[17:])


def floats_of_every_width() -> list[float]:
    """Around each power of two at which binary16 or binary32 gains or loses a bit."""
    powers = [*range(-26, 17), -150, -149, -148, -127, -126, 23, 24, 53, 63, 64, 127, 128]
    steps = [0, *(2.0**-bits for bits in (1, 9, 10, 11, 23, 24)), 1 - 2.0**-10]
    numbers = [(-1) ** power * 2.0**power * (1 + step) for power in powers for step in steps]
    return [it for it in numbers if it % 1 or abs(it) > MAX_INTEGER]


@case("ENC-1")
async def writes_every_width(stage: Stage) -> None:
    """Floats at each exponent, and texts, arrays and maps of each size, take the shortest form."""
    await expect_written(stage, floats_of_every_width(), floats_of_every_width())
    sizes = 0, 23, 24, 255, 256
    sized = [
        *("\u00e9" * (size // 2) + "x" * (size % 2) for size in sizes),
        *([None] * size for size in sizes),
        *(dict.fromkeys(map(str, range(size)), False) for size in sizes),
        {"ba"[size % 2] * size: size for size in sizes},
        {"constructor": 1, "toJSON": 2, "length": 3, "type": "Buffer", "data": [1]},
        "\u2028\u2029\x85\r\n\ufffd\U0010ffff",
    ]
    await expect_written(stage, sized, sized)


@case("ENC-1")
async def writes_whole_floats_as_integers(stage: Stage) -> None:
    """1.0 is written as 1, and -0.0 as 0."""
    await expect_written(stage, [1.0, -0.0, 1e15], [1, 0, 10**15])


@case("ENC-1")
async def writes_keys_in_order(stage: Stage) -> None:
    """Keys go shorter first and then by UTF-8, which is neither alphabetical nor UTF-16's order."""
    keys = ["bb", "a" * 24, "c", "10", "9", "\U00010000", "\uffffa", "\u00e9", "", "__proto__"]
    value = {key: {"z": None, "aa": True} for key in keys}
    await expect_written(stage, value, value)


@case("ENC-1 CLAIM-1")
async def writes_text_as_given(stage: Stage) -> None:
    """Text is not normalised, and a leading U+FEFF is kept."""
    await expect_written(stage, TEXTS, TEXTS)


def holding(author: Author, encodings: dict[str, str]) -> Variants:
    """Payloads whose only fault is in a field that is otherwise to be ignored."""
    for variant, digits in encodings.items():
        yield variant, altered(author, x=Raw.hex(digits))


def repacked(author: Author, cut: slice, suffix: bytes = b"", **changes: Any) -> Emission:
    sample = altered(author, **changes)
    return author.sign(sample.parts[1][cut] + suffix, sample.body)


@trial("ENC-2", "truncated")
def payload_ends_early(author: Author) -> Variants:
    """A payload that ends before its value does is refused."""
    yield "the last byte is missing", repacked(author, slice(-1))
    yield "only the map's head", repacked(author, slice(1))
    yield "no bytes at all", repacked(author, slice(0))
    last = "org.example.last"
    yield "half a head", altered(author, **{last: Raw.hex("1901")})
    yield "half a float", altered(author, **{last: Raw.hex("fb3fb9")})
    yield (
        "an array that claims 2^32 items",
        altered(author, **{last: Raw.hex("9b0000000100000000")}),
    )
    yield "a key without its value", altered(author, **{last: Raw.hex("a16161")})
    yield "a string that claims 4 GiB", altered(author, **{last: Raw.hex("5affffffff")})


@trial("ENC-3", "stored")
def depth_at_limit(author: Author) -> Variants:
    """A payload of depth 16 is accepted."""
    yield "depth 16", altered(author, x=nested(MAX_DEPTH - 1))
    yield "depth 16, in maps", altered(author, x=Raw.hex("a160" * 14 + "a0"))
    yield "depth 16, side by side", altered(author, x=[nested(MAX_DEPTH - 2)] * 20)


@trial("ENC-3", "too-deep")
def depth_past_limit(author: Author) -> Variants:
    """A payload of depth 17 is refused, and so is one deep enough to overflow a stack."""
    yield "depth 17", altered(author, x=nested(MAX_DEPTH))
    yield "depth 17, the last level empty", altered(author, x=Raw.hex("81" * 15 + "80"))
    yield "depth 17, in maps", altered(author, x=Raw.hex("a160" * 15 + "a0"))
    yield "depth 17, after a shallow item", altered(author, x=[0, {"a": nested(MAX_DEPTH - 2)}])
    yield "depth 50,001", altered(author, x=Raw.hex("81" * 50_000 + "00"))


@trial("ENC-4 VER-1", "stored")
def every_type_of_value(author: Author) -> Variants:
    """A payload may hold values of every type and width."""
    yield "numbers", altered(author, x=NUMBERS)
    yield "floats", altered(author, x=floats_of_every_width())
    yield "texts", altered(author, x=[*TEXTS, "\ufffd", "\ud7ff\ue000", "\U0010ffff"])
    yield "an empty key", altered(author, **{"": {"": 0, "a": 0}})
    lender = {"__proto__": {"to": bytes(32)}, "constructor": None, "hasOwnProperty": 0}
    yield "keys that a language may reserve", altered(author, **lender)
    yield "the rest", altered(author, x=[None, True, False, b"", b"\xff", [], {}])
    keys = ["b", "aa", "\U00010000", "\uffffa", "10", "9", "__proto__", "\ufeffb"]
    yield "keys that other orders would swap", altered(author, x=dict.fromkeys(keys, 0))


@trial("ENC-4", "non-canonical")
def long_heads(author: Author) -> Variants:
    """An integer or a length that is longer than it need be is refused."""
    yield "`seq` in two bytes", altered(author, seq=Raw.hex("1801"))
    yield from holding(
        author,
        {
            "23 in two bytes": "1817",
            "2^32 - 1 in nine bytes": "1b00000000ffffffff",
            "-256 in three bytes": "3900ff",
            "a key's length": "a178016100",
            "255 in three bytes": "1900ff",
            "65,535 in five bytes": "1a0000ffff",
            "1 in nine bytes": "1b0000000000000001",
            "-1 in two bytes": "3800",
            "a text's length": "780161",
            "a byte string's length": "580161",
            "an array's length": "980100",
            "a map's length": "b800",
        },
    )


@trial("ENC-4", "non-canonical")
def indefinite_lengths(author: Author) -> Variants:
    """Indefinite lengths, and reserved heads, are refused."""
    yield from holding(
        author,
        {
            "array": "9f00ff",
            "map": "bfff",
            "text": "7f6161ff",
            "bytes": "5f4161ff",
            "a reserved head": "1c",
            "a reserved length": "5e",
            "a reserved simple value": "fc",
            "a lone break": "ff",
        },
    )


@trial("ENC-4", "non-canonical")
def wrong_floats(author: Author) -> Variants:
    """A float that is whole, wider than it need be or not finite is refused."""
    yield from holding(
        author,
        {
            "1.0": "f93c00",
            "0.0": "f90000",
            "-0.0": "f98000",
            "2^53 - 1 as a float": "fb433fffffffffffff",
            "1.5 in 32 bits": "fa3fc00000",
            "100,000.5 in 64 bits": "fb40f86a0800000000",
            "infinity": "f97c00",
            "NaN": "f97e00",
            "minus infinity": "f9fc00",
            "infinity in 32 bits": "fa7f800000",
            "infinity in 64 bits": "fb7ff0000000000000",
            "NaN in 32 bits": "fa7fc00001",
            "NaN in 64 bits": "fb7ff8000000000001",
            "65,504.0": "f97bff",
            "2^31 in 32 bits": "fa4f000000",
        },
    )
    for number in (2.0**-24, -3 * 2.0**-24, 2.0**-14, 1023.5):
        yield f"{number} in 32 bits", altered(author, x=Raw(b"\xfa" + struct.pack(">f", number)))
    for number in (1.5, 2.0**-149, 2.0**53, -(2.0**127)):
        yield f"{number} in 64 bits", altered(author, x=Raw(b"\xfb" + struct.pack(">d", number)))


@trial("ENC-4", "non-canonical")
def integers_out_of_range(author: Author) -> Variants:
    """An integer beyond 2^53 - 1 either way is refused."""
    yield from holding(
        author,
        {"2^53": "1b0020000000000000", "-2^53": "3b001fffffffffffff", "2^64 - 1": "1b" + "ff" * 8},
    )


@trial("ENC-4", "non-canonical")
def tags_and_simple_values(author: Author) -> Variants:
    """Tags, and simple values other than null, false and true, are refused."""
    yield from holding(
        author,
        {
            "a time": "c100",
            "a bignum": "c24101",
            "self-described CBOR": "d9d9f700",
            "undefined": "f7",
            "simple value 0": "e0",
            "false in two bytes": "f814",
            "simple value 255": "f8ff",
        },
    )


@trial("ENC-4", "non-canonical")
def invalid_text(author: Author) -> Variants:
    """Text that is not UTF-8 is refused, and not mended."""
    yield from holding(
        author,
        {
            "a stray byte": "61ff",
            "an overlong form": "62c080",
            "a surrogate": "63eda080",
            "beyond U+10FFFF": "64f4908080",
            "in a key": "a161ff00",
            "half a character": "62e282",
            "a pair of surrogates": "66eda0bdedb880",
        },
    )


@trial("ENC-4", "non-canonical")
def wrong_keys(author: Author) -> Variants:
    """Keys that are out of order, repeated or not texts are refused."""
    sample = author.sample(after=None)
    pairs = [encode(key) + encode(value) for key, value in sorted(sample.payload.items())]
    alphabetical = head(MAP, len(pairs)) + b"".join(pairs)
    yield "the payload's keys in alphabetical order", author.sign(alphabetical, sample.body)
    yield from holding(
        author,
        {
            "b before a": "a2616200616100",
            "a twice": "a2616100616100",
            "aa before b": "a262616100616200",
            "the empty key twice": "a260006000",
            "a, c, b": "a3616100616300616200",
            "in the order of UTF-16": "a264f09080800064efbfbf6100",
            "an integer": "a10100",
            "a byte string": "a1416100",
        },
    )


@trial("ENC-4", "non-canonical")
def bytes_after_payload(author: Author) -> Variants:
    """A byte after the payload's value is refused."""
    yield "a zero follows", repacked(author, slice(None), b"\0")


def signed_by(author: Author, key: Signer) -> Emission:
    return type(author)(key=key).sample()


def granted_by(author: Author, root: Signer) -> Emission:
    return type(author)(root=root).sample()


def cofactored() -> Signer:
    """Its signatures hold once multiplied by 8, which is all that some libraries check."""
    return crafted.OddR(secrets.randbelow(GROUP_ORDER), crafted.ORDER_EIGHT)


@trial("SIG-1", "bad-signature")
def signature_only_cofactored(author: Author) -> Variants:
    """A signature that meets only the cofactored equation is invalid."""
    yield "R has a part of order 8", signed_by(author, cofactored())
    sample = author.sample()
    yield "a bit of R is flipped", Emission(flipped(sample.envelope, -64), sample.body)


@trial("SIG-1", "bad-grant")
def grant_only_cofactored(author: Author) -> Variants:
    """A grant that meets only the cofactored equation is invalid."""
    yield "R has a part of order 8", granted_by(author, cofactored())


def off_the_curve() -> Signer:
    """No point has the y 2."""
    return crafted.TorsionKey((2).to_bytes(32, "little"))


@trial("SIG-1", "bad-signature")
def key_off_the_curve(author: Author) -> Variants:
    """A signing key that is no point of the curve is refused like any bad signature."""
    yield "y is 2", signed_by(author, off_the_curve())


@trial("SIG-1", "bad-grant")
def root_off_the_curve(author: Author) -> Variants:
    """A root key that is no point of the curve is refused like any bad grant."""
    yield "y is 2", granted_by(author, off_the_curve())


@trial("SIG-1", "stored")
def key_of_mixed_order(author: Author) -> Variants:
    """A key outside the prime-order subgroup is valid if it meets the equation."""
    yield "signing key", signed_by(author, crafted.TorsionKey.of_mixed_order())
    yield "root key", granted_by(author, crafted.TorsionKey.of_mixed_order())


@trial("SIG-2", "bad-signature")
def signature_unreduced(author: Author) -> Variants:
    """A signature whose S has the group order added is invalid, or anyone could make new ids."""
    yield "S plus the order", signed_by(author, crafted.Unreduced(os.urandom(32)))


@trial("SIG-2", "bad-grant")
def grant_unreduced(author: Author) -> Variants:
    """A grant whose S has the group order added is invalid."""
    yield "S plus the order", granted_by(author, crafted.Unreduced(os.urandom(32)))


def weak_signers() -> dict[str, Signer]:
    keys = {f"a key of small order, {y[:2].hex()}": y for y in SMALL_ORDER}
    keys |= {f"{name}, negated": y[:31] + bytes([y[31] | 0x80]) for name, y in keys.items()}
    keys |= {f"a key whose y is p + {y}": (FIELD_PRIME + y).to_bytes(32, "little") for y in (0, 1)}
    signers: dict[str, Signer] = {name: crafted.TorsionKey(key) for name, key in keys.items()}
    return signers | {"R is the neutral point": crafted.OddR(0, crafted.NEUTRAL)}


@trial("SIG-3", "bad-signature")
def signature_of_small_order(author: Author) -> Variants:
    """A signature that meets the equation is still invalid if its key or R has small order."""
    for variant, signer in weak_signers().items():
        yield variant, signed_by(author, signer)


@trial("SIG-3", "bad-grant")
def grant_of_small_order(author: Author) -> Variants:
    """A grant that meets the equation is still invalid if its root or R has small order."""
    for variant, signer in weak_signers().items():
        yield variant, granted_by(author, signer)


trial.repeat_by_link()
