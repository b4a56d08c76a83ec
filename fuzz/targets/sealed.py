"""Sealed bodies. An input is tried as a content, and as a plaintext under a right key.

A body opens exactly if GRP-11 allows it, and then only in its own place and with its own salt.
"""

import re
from collections.abc import Iterator

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from sayso_router.wire import bodies, cbor, groups, names
from sayso_router.wire.sealed_bodies import Inner, Place, unseal

IS_CBOR = True
_GROUP, _EPOCH, _SALT = "crew", b"e" * 32, b"s" * 16
_PLACE = Place(b"n" * 32, "agent", f"group.{'0f' * 16}", b"t" * 16, 3)
_NEVER = (
    *("card", "revocation", "erasure", "receipt", "mail", "sealed"),
    *("group-list", "group-removal", "group-request", "group-keys"),
)
_LASTING = ("observation", "proposal", "retraction", "adjudication")
_SOUND = [f"crew.db {each} ".encode() + cbor.encode({"a": "b c"}) for each in (*_LASTING, "hold")]


def seeds() -> Iterator[bytes]:
    yield from (*_SOUND, b"crew org.example.note ", b"crewel proposal \xa0", b"crew")
    yield from (f"crew {each} \0".encode() for each in _NEVER)
    yield from (cbor.encode(seal(_EPOCH, _PLACE, _SALT, each)) for each in _SOUND)


def seal(epoch: bytes, place: Place, salt: bytes, plaintext: bytes) -> bodies.Content:
    """The product cannot be made to seal a plaintext of the wrong form."""
    key = HKDF(SHA256(), 32, salt, cbor.encode(["sayso/1 sealed", *place])).derive(epoch)
    sealed = AESGCM(key).encrypt(bytes(12), plaintext, None)
    return {"epoch": groups.epoch_name(epoch), "sealed": bodies.base64url(sealed)}


def check(data: bytes) -> bool:
    if outer := _unseal(_SALT + data):  # Nothing can be forged, or written in a second way.
        plaintext = f"{outer.area} {outer.kind} ".encode() + outer.body[len(_SALT) :]
        assert plaintext in _SOUND
        assert cbor.decode(data)["sealed"] == seal(_EPOCH, _PLACE, _SALT, plaintext)["sealed"]
    body = bodies.write(_SALT, seal(_EPOCH, _PLACE, _SALT, data))
    inner = _expected(data)
    assert _unseal(body) == inner
    assert _unseal(body, expires=True) == (None if inner and inner.kind in _LASTING else inner)
    assert not (_unseal(body, _PLACE._replace(seq=4)) or _unseal(b"S" + body[1:]))
    return bool(outer or inner)


def _unseal(body: bytes, place: Place = _PLACE, *, expires: bool = False) -> Inner | None:
    return unseal(body, place, {groups.epoch_name(_EPOCH): _EPOCH}.get, _GROUP, expires=expires)


def _expected(plaintext: bytes) -> Inner | None:
    if not (found := re.fullmatch(rb"(crew(?:\.[!-~]*)?) ([!-~]+) (.*)", plaintext, re.DOTALL)):
        return None
    area, kind = found[1].decode(), found[2].decode()
    is_allowed = names.AREA(area) and names.KIND(kind) and kind not in _NEVER
    return Inner(area, kind, _SALT + found[3]) if is_allowed else None
