"""Sealed mail (routing.md)."""

import base64
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from ..spec import meets_schema
from .cbor import Map, encode, sha256
from .emission import Emission, read_content

SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)


def _info(envelope: Map) -> bytes:
    parties = [envelope["node"], envelope["actor"], envelope["to"], envelope.get("to_actor")]
    return sha256(encode(["sayso/1 mail", *parties]))


def seal(letter: Any, sealing_key: str, envelope: Map) -> Map:
    """The content of mail whose envelope has these fields."""
    public = X25519PublicKey.from_public_bytes(bytes.fromhex(sealing_key))
    sealed = SUITE.encrypt(encode(letter), public, info=_info(envelope))
    return {"seal": sealing_key, "sealed": base64.urlsafe_b64encode(sealed).decode().rstrip("=")}


def unseal(mail: Emission, private: X25519PrivateKey) -> Map | None:
    """The letter, or None if the mail does not open."""
    if not mail.is_well_formed:
        return None
    try:
        sealed = base64.urlsafe_b64decode(mail["sealed"] + "=" * (-len(mail["sealed"]) % 4))
        letter = read_content(SUITE.decrypt(sealed, private, info=_info(mail.payload)))
    except (InvalidTag, ValueError):
        return None
    return letter if letter is not None and meets_schema("letter", letter) else None
