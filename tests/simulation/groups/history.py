"""Reads every emission that ever existed, by the spec and with none of the node's code."""

from base64 import urlsafe_b64decode
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from math import inf
from typing import NamedTuple

import cbor2
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from nacl.public import Box, PrivateKey, PublicKey

_SALT = 16


class Emission(NamedTuple):
    id: bytes
    machine: str | None
    moment: int
    known: frozenset[bytes]
    key: bytes
    payload: dict
    salt: bytes
    content: dict

    @property
    def mark(self):
        return self.id.hex()[:16]

    def __str__(self):
        return f"{self.machine}'s {self.payload['kind']} {self.id.hex()[:8]}"


class History:
    def __init__(self, record):
        self._record = record
        self.lists, self.removals = self.of_kind("group-list"), self.of_kind("group-removal")
        self.revocations = self.of_kind("revocation")

    def of_kind(self, kind):
        """Oldest first."""
        found = []
        for each, (machine, moment, envelope, body, known) in self._record.written.items():
            if (fact := self._record.facts[each]).kind == kind:
                payload = cbor2.loads(cbor2.loads(envelope).value[2])
                parts = fact.key, payload, body[:_SALT], cbor2.loads(body[_SALT:])
                found.append(Emission(each, machine, moment, known, *parts))
        return found

    @cached_property
    def sealed(self):
        return self.of_kind("sealed")

    @cached_property
    def undone(self):
        """The moment at which each mark was first undone."""
        return {mark: e.moment for e in reversed(self.lists) for mark in e.content["undone"]}

    def lists_of(self, name):
        return [e for e in self.lists if self._record.ids[name].hex() in e.content["members"]]

    def removals_of(self, name):
        return [e for e in self.removals if e.content["node"] == self._record.ids[name].hex()]

    def revocations_of(self, key):
        return [each for each in self.revocations if each.content["key"] == key.hex()]

    def cancelled_at(self, emission):
        """When its key was revoked by a node that had forgotten it, if that ever happened."""
        blind = (e for e in self.revocations_of(emission.key) if emission.id not in e.known)
        return next((each.moment for each in blind), None)

    def rejoined_at(self, removal):
        """When its leaver first used an invitation that was made after it."""
        ids, node = self._record.ids, removal.content["node"]
        joins = (each for each in self._record.joins if ids[each.machine].hex() == node)
        return next((each.moment for each in joins if each.invited > removal.moment), None)

    def ended_at(self, removal):
        """When it was rightly undone, or was cancelled. Infinite if it is in force for good."""
        undone = self.undone.get(removal.mark, inf)
        is_right = (self.rejoined_at(removal) or inf) < undone
        return min(undone if is_right else inf, self.cancelled_at(removal) or inf)

    def epochs_for(self, secrets):
        """Each key that these sealing secrets can get, with the record that brings it."""
        info = sha256(cbor2.dumps(["sayso/1 keys", self._record.area])).digest()
        for each in self.of_kind("group-keys"):
            for seal, text in each.content["sealed"].items():
                if secret := secrets.get(bytes.fromhex(seal)):
                    data = urlsafe_b64decode(text + "==")
                    box = Box(PrivateKey(secret), PublicKey(data[:32]))  # See `../sealing.py`.
                    keys = box.decrypt(data[32:], info[:24])
                    yield from ((keys[at : at + 32], each) for at in range(0, len(keys), 32))


def epoch_name(key):
    return sha256(cbor2.dumps(["sayso/1 epoch", key])).hexdigest()[:32]


def plaintext(sealed, epochs):
    """Tries every key, whichever one the body names. None if none opens it."""
    bound = [sealed.payload[each] for each in ("node", "actor", "area", "stream", "seq")]
    info, data = cbor2.dumps(["sayso/1 sealed", *bound]), sealed.content["sealed"]
    for epoch in epochs:
        cipher = AESGCM(HKDF(SHA256(), 32, sealed.salt, info).derive(epoch))
        with suppress(InvalidTag):
            return cipher.decrypt(bytes(12), urlsafe_b64decode(data + "=="), None)
    return None
