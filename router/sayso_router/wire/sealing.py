"""Seals and opens mail (MAIL-9), and the keys of a group (GRP-14), with HPKE."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor
from sayso_router.wire.emission import Emission, Heading
from sayso_router.wire.groups import EPOCH_BYTES, Keys, epoch_name

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)


def seal(sender: bytes, heading: Heading, sealing_key: bytes, text: str) -> bodies.Content:
    letter = cbor.encode({"text": cbor.normalise(text)})
    try:
        key = X25519PublicKey.from_public_bytes(sealing_key)
        sealed = _SUITE.encrypt(letter, key, _info(sender, heading))
    except ValueError:
        raise Refusal(
            "bad-card", "the recipient's card has a sealing key that is unusable"
        ) from None
    return {"seal": sealing_key.hex(), "sealed": bodies.base64url(sealed)}


def unseal(mail: Emission, secrets: Mapping[bytes, bytes]) -> str | None:
    """The text of mail, given our sealing secrets by public key; None if it is unreadable."""
    try:
        content = bodies.read("mail", mail.body)
        key = X25519PrivateKey.from_private_bytes(secrets[bytes.fromhex(content["seal"])])
        letter = _SUITE.decrypt(
            bodies.from_base64url(content["sealed"]), key, _info(mail.node, mail)
        )
        return str(bodies.read_content("letter", letter)["text"])
    except (Refusal, KeyError, InvalidTag, ValueError):
        return None


def seal_keys(area: str, epochs: Sequence[bytes], sealing_key: str) -> str | None:
    """None if the sealing key is unusable."""
    try:
        key = X25519PublicKey.from_public_bytes(bytes.fromhex(sealing_key))
        return bodies.base64url(_SUITE.encrypt(b"".join(epochs), key, _keys_info(area)))
    except ValueError:
        return None


def open_keys(area: str, keys: Keys, secrets: Mapping[bytes, bytes]) -> Iterator[bytes]:
    """The epochs that are sealed to any of our sealing keys, and have the names given."""
    for public, secret in secrets.items():
        with suppress(KeyError, InvalidTag, ValueError):
            sealed = bodies.from_base64url(keys.sealed[public.hex()])
            key = X25519PrivateKey.from_private_bytes(secret)
            joined = _SUITE.decrypt(sealed, key, _keys_info(area))
            if len(joined) == EPOCH_BYTES * len(keys.epochs):
                epochs = [joined[i : i + EPOCH_BYTES] for i in range(0, len(joined), EPOCH_BYTES)]
                yield from (
                    e for e, n in zip(epochs, keys.epochs, strict=True) if epoch_name(e) == n
                )


def _keys_info(area: str) -> bytes:
    return sha256(cbor.encode(["sayso/1 keys", area])).digest()


def _info(sender: bytes, mail: Heading | Emission) -> bytes:
    bound = ["sayso/1 mail", sender, mail.actor, mail.to, mail.to_actor]
    return sha256(cbor.encode(bound)).digest()
