"""A group's constructions, and the means to write its records and sealed emissions."""

import base64
import hmac
from collections.abc import Sequence
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from tools.vectors.cast import ALICE, STATEMENT, Author, Item, Json, digest, encode, fixed

EPOCHS = [fixed("epoch 1"), fixed("epoch 2")]
PROPOSAL = {"statement": STATEMENT, "evidence": [fixed("evidence").hex()]}


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def epoch_name(key: bytes) -> str:
    return digest(encode(["sayso/1 epoch", key]))[:16].hex()


def list_proof(epoch: bytes, signer: Author) -> str:
    return hmac.digest(epoch, encode(["sayso/1 list", signer.key]), "sha256").hex()


def plaintext(area: str, kind: str = "proposal", content: Json = PROPOSAL) -> bytes:
    return f"{area} {kind} ".encode() + encode(content)


def body_key(epoch: bytes, salt: bytes, info: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, info).derive(epoch)


class Group:
    def __init__(self, name: str, founder: Author = ALICE) -> None:
        self.name, self.founder = name, founder
        self.area = "group." + digest(encode(["sayso/1 group", founder.node, name]))[:16].hex()

    def place(self, label: str, after: Item | None = None, seq: int = 1) -> Json:
        """A place in the stream with this label."""
        link = {"prev": after.id} if after else {}
        stream = fixed(f"{self.name} {label}", 16)
        return {"actor": "scout", "area": self.area, "stream": stream, "seq": seq, **link}

    def sealing(self, author: Author, place: Json, text: bytes, epoch: bytes = EPOCHS[0]) -> Json:
        """Each step from a plaintext to its ciphertext."""
        bound = [author.node, *(place[name] for name in ("actor", "area", "stream", "seq"))]
        info = encode(["sayso/1 sealed", *bound])
        salt = digest(info + text)[:16]
        key = body_key(epoch, salt, info)
        sealed = AESGCM(key).encrypt(bytes(12), text, None)
        return {"salt": salt, "info": info, "key": key, "plaintext": text, "ciphertext": sealed}

    def body(
        self, author: Author, place: Json, text: bytes, key: bytes = EPOCHS[0], **changes: Any
    ) -> bytes:
        steps = self.sealing(author, place, text, key)
        content = {"epoch": epoch_name(key), "sealed": base64url(steps["ciphertext"]), **changes}
        return bytes(steps["salt"]) + encode(content)

    def seal(self, author: Author, place: Json, text: bytes, key: bytes = EPOCHS[0]) -> Item:
        return author.emit_body("sealed", self.body(author, place, text, key), **place)

    def list(
        self,
        counter: int,
        members: Sequence[Author],
        removals: Sequence[Item] = (),
        undone: Sequence[Item] = (),
        by: Author | None = None,
        **fields: Any,
    ) -> Item:
        by, epoch = by or self.founder, EPOCHS[bool(removals or undone)]
        content = {
            "counter": counter,
            "members": {each.node.hex(): 1 for each in (self.founder, *members)},
            "epoch": epoch_name(epoch),
            "proof": list_proof(epoch, by),
            "invitations": {},
            "removals": [each.id[:8].hex() for each in removals],
            "undone": [each.id[:8].hex() for each in undone],
        }
        return by.emit("group-list", content, area=self.area, **fields)

    def removal(self, leaver: Author, *heads: Item, by: Author | None = None) -> Item:
        content = {"node": leaver.node.hex(), "heads": [each.id.hex() for each in heads]}
        return (by or self.founder).emit("group-removal", content, area=self.area)
