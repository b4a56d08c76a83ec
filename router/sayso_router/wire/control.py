"""The bodies that a router reads: cards, revocations, erasures and receipts."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor, keys, shapes
from sayso_router.wire.bodies import Content

MAX_TARGETS = MAX_HEADS = 512
MAX_NEIGHBOURS = 900


class Card(NamedTuple):
    counter: int
    name: str
    seal: bytes
    transit: bool
    neighbours: tuple[bytes, ...] = ()
    endpoints: tuple[str, ...] = ()
    # As they were written. `tickets.read_urls` picks those that are well formed.
    urls: tuple[str, ...] = ()

    @classmethod
    def read(cls, body: bytes | None) -> "Card":
        content = bodies.read("card", body)
        return cls(
            content["counter"],
            content["name"],
            bytes.fromhex(content["seal"]),
            content["transit"],
            _from_hex(content.get("neighbours", ())),
            tuple(content.get("endpoints", ())),
            tuple(content["urls"]) if shapes.URLS(content.get("urls")) else (),  # WS-3
        )

    def content(self) -> Content:
        lists = {
            "neighbours": _to_hex(self.neighbours),
            "endpoints": list(self.endpoints),
            "urls": list(self.urls),
        }
        return {
            "counter": self.counter,
            "name": self.name,
            "seal": self.seal.hex(),
            "transit": self.transit,
            **{name: members for name, members in lists.items() if members},
        }


class RevocationPart(NamedTuple):
    node: bytes
    key: bytes
    number: int
    set: bytes
    part: int
    parts: int
    heads: tuple[bytes, ...]
    signature: bytes = b""

    @classmethod
    def read(cls, body: bytes | None) -> "RevocationPart":
        """REV-1."""
        content = bodies.read("revocation", body)
        part = cls(
            bytes.fromhex(content["node"]),
            bytes.fromhex(content["key"]),
            content["number"],
            bytes.fromhex(content["set"]),
            content["part"],
            content["parts"],
            _from_hex(content["heads"]),
            bytes.fromhex(content["signature"]),
        )
        if part.part > part.parts:
            raise Refusal("bad-revocation", f"there is no part {part.part} of {part.parts}")
        if not keys.verify(part.node, part.signature, part.message()):
            raise Refusal("bad-revocation", "the node's root did not sign this revocation")
        return part

    def message(self) -> bytes:
        *signed, _signature = self
        return cbor.encode(["sayso/1 revocation", *signed])

    def content(self) -> Content:
        fields = {**self._asdict(), "heads": _to_hex(self.heads)}
        return {name: v.hex() if isinstance(v, bytes) else v for name, v in fields.items()}


class Receipt(NamedTuple):
    mail: bytes
    outcome: str

    @classmethod
    def read(cls, body: bytes | None) -> "Receipt":
        content = bodies.read("receipt", body)
        return cls(bytes.fromhex(content["mail"]), content["outcome"])

    def content(self) -> Content:
        return {"mail": self.mail.hex(), "outcome": self.outcome}


def read_erasure(body: bytes | None) -> tuple[bytes, ...]:
    return _from_hex(bodies.read("erasure", body)["targets"])


def erasure(targets: Iterable[bytes]) -> Content:
    return {"targets": _to_hex(targets)}


READERS = {
    "card": Card.read,
    "revocation": RevocationPart.read,
    "erasure": read_erasure,
    "receipt": Receipt.read,
}


def mark(head: bytes) -> bytes:
    """The hash by which a revocation lists a head, without revealing the head's id."""
    return sha256(cbor.encode(["sayso/1 head", head])).digest()


def revocation(
    root: keys.KeyPair, key: bytes, number: int, set_id: bytes, heads: Iterable[bytes]
) -> list[RevocationPart]:
    marks = sorted({mark(head) for head in heads})
    chunks = [marks[at : at + MAX_HEADS] for at in range(0, len(marks), MAX_HEADS)] or [[]]
    parts = [
        RevocationPart(root.public, key, number, set_id, index, len(chunks), tuple(chunk))
        for index, chunk in enumerate(chunks, 1)
    ]
    return [part._replace(signature=root.sign(part.message())) for part in parts]


def _from_hex(texts: Iterable[str]) -> tuple[bytes, ...]:
    return tuple(map(bytes.fromhex, texts))


def _to_hex(ids: Iterable[bytes]) -> list[str]:
    return [each.hex() for each in ids]
