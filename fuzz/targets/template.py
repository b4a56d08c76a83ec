"""The quick reading of envelopes against the strict one, and packing them.

An input is an envelope. It is read once the seeds have been, so that a shape is known which it
nearly has. If it is taken, its own shape is known too, and each of its own parts is then varied.
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain, product

from fuzz import stage
from sayso_router.errors import Refusal
from sayso_router.wire import cbor, emission, templates
from sayso_router.wire.emission import Emission, Heading, Item, Slot
from sayso_router.wire.keys import NodeSigner

IS_CBOR = False
_BODY = b"any bytes will do"
# Each length of `seq`, and the names of fields where only a value should be.
_SEQS = (2, 23, 24, 255, 256, 65_535, 65_536, 2**32 - 1, 2**32)
_MISLEADING = b"dprevX dtime\x1b\0eactoregrant\x82\x01X@".ljust(32)
_HEADINGS = (
    Heading("proposal", "scout", area="general"),
    Heading("k", "dbodyX dkind", "egrant X@", area="a" * 32),
    Heading("a" * 32, "é" * 32, area="dbody", expires=2**50),
    Heading("retraction", "scout", area="general", withdraws=(_MISLEADING,)),
)


@cache
def _seeds() -> list[bytes]:
    signer = stage.authors()[0][1]
    usual = [
        emission.sign(signer, heading, Slot(bytes(16), seq, _MISLEADING), time, _BODY).envelope
        for heading, seq, time in product(_HEADINGS, _SEQS, (2**32 - 1, 2**32, 2**53 - 1))
    ]
    return [*usual, _with_decoy(signer, usual[1])]


def _with_decoy(signer: NodeSigner, envelope: bytes) -> bytes:
    """Adds an unknown field, which sorts before `body` and looks like all that follows it."""
    payload = envelope[envelope.index(b"\x61v\x01") - 1 : -66]
    decoy = payload[payload.index(b"\x64body") :]
    return emission.wrap(signer.key, cbor.encode(cbor.decode(payload) | {"arfa": decoy}))


def seeds() -> Iterator[bytes]:
    yield from _seeds()


def check(data: bytes) -> bool:
    taken = read_both_ways(Item(data, None))
    for body in (_BODY, _BODY + b"!", bytes(emission.MAX_BYTES)):
        read_both_ways(Item(data, body))
    if parts := templates.split(data):
        template, own = parts
        assert templates.whole(cbor.encode_own(own), cbor.encode_own(template)) == data
        for at, byte in product(range(len(own)), (b"\0", b"\x18", b"\xff")):
            varied = (*own[:at], own[at][:-1] + byte, *own[at + 1 :])
            envelope = b"".join(chain.from_iterable(zip(template, varied, strict=True)))
            read_both_ways(Item(envelope, None))
    assert isinstance(templates.whole(data, data), bytes)  # Damage must not raise.
    return isinstance(taken, Emission)


def read_both_ways(item: Item) -> Emission | tuple[str, str]:
    results = []
    for read in (emission.read_strictly, emission.read, emission.read):
        try:
            results.append(read(item))
        except Refusal as refusal:
            results.append((refusal.code, refusal.text))
    assert results[0] == results[1] == results[2]
    return results[0]
