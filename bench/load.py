"""The standard load: claims on distinct subjects from 16 nodes, with bodies of about 300 bytes."""

import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sayso import Node
from sayso_router.wire import bodies, emission, keys, names, packets
from sayso_router.wire.emission import Emission, Heading, Slot

AUTHORS = 16
EMISSIONS_PER_CLAIM = 2

_VALUE_CHARACTERS = 190
_VOCABULARY = 5000


class Load(NamedTuple):
    """Each author's node id, and the packets that hold their claims."""

    authors: list[str]
    packets: list[Path]
    claims: int

    def put_into(self, node: Node) -> None:
        for packet in self.packets:
            node.unpack(packet)

    def trusted_by(self, node: Node) -> Node:
        for author in self.authors:
            node.trust(author)
        return node


class Author:
    """Signs with no store behind it, since a million emissions are wanted quickly."""

    def __init__(self, number: int) -> None:
        seeds = random.Random(number)
        root, key = (keys.KeyPair(seeds.randbytes(32)) for _ in range(2))
        self.signer = keys.grant(root, key, 1)
        self.slot = Slot(random.randbytes(16))
        self.id = names.node_text(root.public)

    def claim(self, subject: str, value: str, actor: str = "bench") -> Iterator[Emission]:
        statement = {"subject": subject, "predicate": "state", "value": value}
        how = {"method": "imported", "confidence": 100}
        yield (seen := self.say("observation", actor, {"statement": statement, **how}))
        yield self.say("proposal", actor, {"statement": statement, "evidence": [seen.id.hex()]})

    def say(self, kind: str, actor: str, content: dict[str, Any]) -> Emission:
        return self.sign(Heading(kind, actor, area="general"), content)

    def sign(
        self, heading: Heading, content: bodies.Content, *, salt: bytes = b"", alone: bool = False
    ) -> Emission:
        """With `alone`, it goes in a stream of its own."""
        body = bodies.write(salt or random.randbytes(bodies.SALT_BYTES), content)
        slot = Slot(random.randbytes(16)) if alone else self.slot
        signed = emission.sign(self.signer, heading, slot, time.time_ns() // 1_000_000, body)
        if not alone:
            self.slot = Slot(signed.stream, signed.seq + 1, signed.id)
        return signed


def vocabulary() -> list[str]:
    """Prose, and not noise, gives the search index ordinary work to do."""
    chance = random.Random(0)
    letters = "abcdefghiklmnoprstuvw"
    return ["".join(chance.choices(letters, k=chance.randint(2, 9))) for _ in range(_VOCABULARY)]


def make_load(
    folder: Path,
    emissions: int,
    *,
    first: int = 0,
    subject: str | None = None,
    authors: int = AUTHORS,
    signers: Sequence[Author] = (),
) -> Load:
    """Subjects are numbered from `first`. With `subject`, all claims are rivals on that one."""
    signers, claims = signers or list(map(Author, range(authors))), emissions // EMISSIONS_PER_CLAIM
    chance, words = random.Random(first), vocabulary()
    packet = folder / f"load-{first}-{emissions}.packet"
    with packet.open("wb") as file:
        file.write(packets.header(claims * EMISSIONS_PER_CLAIM))
        for number in range(first, first + claims):
            value = " ".join(chance.choices(words, k=40))[:_VALUE_CHARACTERS]
            about = (subject, value, f"a{number}") if subject else (f"subject-{number}", value)
            signed = signers[number % len(signers)].claim(*about)
            file.writelines(packets.write_item(each.item) for each in signed)
    return Load([each.id for each in signers], [packet], claims)
