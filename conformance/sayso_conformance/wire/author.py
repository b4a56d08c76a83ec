"""An author played by the suite: it writes sound emissions, or any other kind on request."""

from collections.abc import Iterable, Sequence
from random import Random, SystemRandom
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from .cbor import Map, encode, sha256
from .emission import ENVELOPE_START, HOUR, PROTECTED_START, SALT, Emission, now, signed_message
from .names import NETWORK_AREA
from .sealing import seal
from .signatures import Key, Signer, grant_message, mark, revocation_message

AREA = "conformance"
UNKNOWN_KIND = "org.example.conformance"

# As the value of a field, leaves the field out. None would be null.
ABSENT: Any = object()


class Claim(NamedTuple):
    observation: Emission
    proposal: Emission


def present(fields: Map) -> Map:
    return {name: value for name, value in fields.items() if value is not ABSENT}


def statement(value: Any, subject: str = "db", predicate: str = "port", **more: Any) -> Map:
    return {"subject": subject, "predicate": predicate, "value": value, **more}


def observation_of(said: Map) -> Map:
    return {"statement": said, "method": "probe", "confidence": 90}


def ids(emissions: Iterable[Emission]) -> list[bytes]:
    return [emission.id for emission in emissions]


def hex_ids(emissions: Iterable[Emission]) -> list[str]:
    return [emission.id.hex() for emission in emissions]


class Author:
    """A node with one signing key. Keyword `fields` override those of the payload."""

    def __init__(
        self,
        *,
        root: Signer | None = None,
        key: Signer | None = None,
        generation: int = 1,
        random: Random | None = None,
    ) -> None:
        self._random = random or SystemRandom()
        self.root = root or Key(self._random.randbytes(32))
        self.key = key or Key(self._random.randbytes(32))
        self.node = self.root.public
        self.generation = generation
        granted = grant_message(self.node, self.key.public, generation)
        self.grant = (generation, self.root.sign(granted))
        self.sealing_key = X25519PrivateKey.from_private_bytes(self._random.randbytes(32))
        self._tips: dict[tuple[Any, ...], Emission] = {}
        self._cards = 0

    def successor(self) -> "Author":
        """The same node with its next signing key."""
        return Author(root=self.root, generation=self.generation + 1, random=self._random)

    def salted(self, content: Any) -> bytes:
        return self._random.randbytes(SALT) + encode(content)

    def draft(self, kind: str, body: bytes, fields: Map) -> Map:
        """The payload of an emission that starts a stream."""
        destination = {"expires": now() + HOUR} if "to" in fields else {"area": AREA}
        usual = {
            "v": 1,
            "kind": kind,
            "node": self.node,
            "grant": self.grant,
            "actor": "alice",
            "stream": self._random.randbytes(16),
            "seq": 1,
            "time": now(),
            "body": sha256(body),
        }
        return present(usual | destination | fields)

    def sign(self, payload: bytes, body: bytes | None) -> Emission:
        protected = PROTECTED_START + self.key.public
        signature = self.key.sign(signed_message(protected, payload))
        envelope = ENVELOPE_START + protected + b"\xa0" + encode(payload) + encode(signature)
        return Emission(envelope, body)

    def emit(self, kind: str, content: Any, *, after: Any = ABSENT, **fields: Any) -> Emission:
        """Signs `content`, which is the whole body if it is bytes.

        The emission follows `after` in its stream, starts a stream if that is None, and by default
        follows the last one for the same destination.
        """
        body = content if isinstance(content, bytes) else self.salted(content)
        payload = self.draft(kind, body, fields)
        lane = (*map(payload.get, ("area", "to", "to_actor")), "expires" in payload)
        previous = self._tips.get(lane) if after is ABSENT else after
        if previous is not None:
            stream, seq = previous.payload["stream"], previous.payload["seq"]
            payload = present(
                payload | {"stream": stream, "seq": seq + 1, "prev": previous.id} | fields
            )
        emission = self.sign(encode(payload), body)
        if after is ABSENT:
            self._tips[lane] = emission
        return emission

    def sample(self, **fields: Any) -> Emission:
        """A sound emission, for when its content does not matter."""
        return self.observe(statement(5432), **fields)

    def samples(self, count: int, **fields: Any) -> list[Emission]:
        return [self.sample(**fields) for _ in range(count)]

    def chain(self, count: int, after: Emission | None = None) -> list[Emission]:
        """A stream of bare envelopes, for a case that needs thousands."""
        first = self.emit(UNKNOWN_KIND, b"", after=after).bodiless()
        emissions = [first]
        for seq in range(first.payload["seq"] + 1, first.payload["seq"] + count):
            payload = first.payload | {"seq": seq, "prev": emissions[-1].id}
            emissions.append(self.sign(encode(payload), None))
        return emissions

    def observe(self, said: Map, **fields: Any) -> Emission:
        return self.emit("observation", observation_of(said), **fields)

    def propose(self, said: Map, *evidence: Emission, **fields: Any) -> Emission:
        return self.emit("proposal", {"statement": said, "evidence": hex_ids(evidence)}, **fields)

    def claim(self, said: Map, *, replaces: Sequence[Emission] = (), **fields: Any) -> Claim:
        observation = self.observe(said, **fields)
        withdraws = ids(replaces) or ABSENT
        return Claim(observation, self.propose(said, observation, withdraws=withdraws, **fields))

    def retract(self, *targets: Emission, **fields: Any) -> Emission:
        return self.emit("retraction", {}, withdraws=ids(targets), **fields)

    def erase(self, *targets: Emission, **fields: Any) -> Emission:
        return self.emit("erasure", {"targets": hex_ids(targets)}, **fields)

    def revocation(self, *heads: Emission, **changes: Any) -> Map:
        """The content by which the root revokes this signing key."""
        content = {
            "node": self.node.hex(),
            "key": self.key.public.hex(),
            "number": 1,
            "set": self._random.randbytes(16).hex(),
            "part": 1,
            "parts": 1,
            "heads": [mark(head.id) for head in heads],
        } | changes
        return content | {"signature": self.root.sign(revocation_message(content)).hex()}

    def publish(self, revocation: Map, **fields: Any) -> Emission:
        return self.emit("revocation", revocation, **({"area": NETWORK_AREA} | fields))

    def revoked(self, *heads: Emission, **changes: Any) -> Emission:
        """A revocation of this signing key, published under the node's next key."""
        return self.successor().publish(self.revocation(*heads, **changes))

    def card_content(self, neighbours: Iterable[bytes] = (), **changes: Any) -> Map:
        self._cards += 1
        usual = {
            "counter": self._cards,
            "name": "conformance",
            "seal": self.sealing_key.public_key().public_bytes_raw().hex(),
            "transit": False,
            "neighbours": [node.hex() for node in neighbours],
        }
        return present(usual | changes)

    def card(self, *neighbours: bytes, **changes: Any) -> Emission:
        content = self.card_content(neighbours, **changes)
        return self.emit("card", content, area=NETWORK_AREA, after=None)

    def mail(self, card: Emission, text: str, **fields: Any) -> Emission:
        """Mail to the node whose card this is."""
        return self.emit(
            "mail", self.sealed(card, {"text": text}, **fields), to=card.node, **fields
        )

    def sealed(self, card: Emission, letter: Any, **fields: Any) -> Map:
        envelope = {"node": self.node, "actor": "alice", "to": card.node} | fields
        return seal(letter, card["seal"], envelope)

    def receipt(self, mail: Emission, outcome: str = "delivered") -> Emission:
        content = {"mail": mail.id.hex(), "outcome": outcome}
        return self.emit("receipt", content, to=mail.node, after=None)
