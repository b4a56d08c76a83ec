"""The quick reading of an envelope gives what the strict one does, and packing loses nothing."""

import pytest

from fuzz.targets import template
from sayso_router.wire import cbor, emission, templates
from sayso_router.wire.emission import Item

SEEDS = list(template.seeds())
USUAL = SEEDS[1]


def test_the_next_envelope_of_a_stream_is_not_read_in_full(monkeypatch):
    following = SEEDS[4]
    expected = emission.read_strictly(Item(following, None))
    assert emission.read(Item(USUAL, None)).seq != expected.seq
    monkeypatch.delattr(emission, "read_strictly")
    assert emission.read(Item(following, None)) == expected


@pytest.mark.parametrize(
    "seed", [USUAL, SEEDS[40], SEEDS[-1]], ids=["usual", "misleading", "decoy"]
)
def test_no_change_of_one_byte_makes_the_two_readings_differ(seed):
    taken = []
    for at, byte in enumerate(seed):
        for other in {0, 1, 0x17, 0x18, 0x20, 0xFF, byte ^ 1}:
            emission.read(Item(seed, None))
            changed = Item(seed[:at] + bytes([other]) + seed[at + 1 :], None)
            taken.append(isinstance(template.read_both_ways(changed), emission.Emission))
    assert True in taken and False in taken


def test_every_length_of_seq_and_time_is_read_alike():
    assert all(map(template.check, SEEDS))


def test_a_packed_envelope_is_under_half_the_size():
    _, own = templates.split(USUAL)
    assert len(cbor.encode_own(own)) < len(USUAL) / 2


@pytest.mark.parametrize(
    "damaged", [b"", b"\xff", b"\x01", cbor.encode([1] * 9), cbor.encode([b""])]
)
def test_what_is_damaged_comes_back_as_it_is(damaged):
    shared, own = map(cbor.encode_own, templates.split(USUAL))
    assert templates.whole(own, damaged) == own
    assert templates.whole(own[:-5], shared) == own[:-5]
