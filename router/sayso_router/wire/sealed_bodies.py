"""Seals and opens the bodies of a group's emissions (GRP-8, GRP-11)."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor, names
from sayso_router.wire.bodies import SALT_BYTES, Content
from sayso_router.wire.emission import SEALED, may_be_sealed
from sayso_router.wire.groups import epoch_name

# Each body has a key of its own, so the nonce is never used twice.
_NONCE = bytes(12)


class Place(NamedTuple):
    """The fields of the envelope that a body is bound to."""

    node: bytes
    actor: str
    area: str
    stream: bytes
    seq: int


class Inner(NamedTuple):
    """What a sealed body says. `body` is its salt and the inner content, as in a clear body."""

    area: str
    kind: str
    body: bytes


def seal(epoch: bytes, place: Place, inner: Inner) -> Content:
    salt, encoded = inner.body[:SALT_BYTES], inner.body[SALT_BYTES:]
    plaintext = f"{inner.area} {inner.kind} ".encode() + encoded
    sealed = _cipher(epoch, salt, place).encrypt(_NONCE, plaintext, None)
    return {"epoch": epoch_name(epoch), "sealed": bodies.base64url(sealed)}


def unseal(
    body: bytes,
    place: Place,
    epoch_named: Callable[[str], bytes | None],
    group: str,
    *,
    expires: bool,
) -> Inner | None:
    """None if its epoch is not held, or if it has to stay unopened."""
    salt = body[:SALT_BYTES]
    try:
        content = bodies.read(SEALED, body)
        if not (epoch := epoch_named(content["epoch"])):
            return None
        cipher = _cipher(epoch, salt, place)
        plaintext = cipher.decrypt(_NONCE, bodies.from_base64url(content["sealed"]), None)
        area, kind, encoded = plaintext.split(b" ", 2)
        inner = Inner(area.decode(), kind.decode(), salt + encoded)
    except (Refusal, InvalidTag, ValueError):
        return None
    return inner if _is_allowed(inner.area, inner.kind, group, expires) else None


@lru_cache(maxsize=256)
def _is_allowed(area: str, kind: str, group: str, expires: bool) -> bool:
    is_inner = names.AREA(area) and area.partition(".")[0] == group
    return bool(is_inner and names.KIND(kind) and may_be_sealed(kind, expires=expires))


def _cipher(epoch: bytes, salt: bytes, place: Place) -> AESGCM:
    return AESGCM(HKDF(SHA256(), 32, salt, cbor.encode(["sayso/1 sealed", *place])).derive(epoch))
