"""Sealed keys. An input is the content of a `group-keys` record, as it travels.

Or that is followed by a plaintext, which is sealed here to the reader's key and put in the record.
Exactly the keys that were sealed, and that have the names given, may come out.
"""

from collections.abc import Iterator
from hashlib import sha256

from nacl.public import PrivateKey

from fuzz import sequences
from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor, sealing
from sayso_router.wire.groups import Keys

IS_CBOR = True
_AREA = f"group.{'0f' * 16}"
_SECRETS = {bytes(PrivateKey(each).public_key): each for each in (b"1" * 32, b"2" * 32)}
_SEAL, _OTHER_SEAL = (each.hex() for each in _SECRETS)
_EPOCHS = [bytes([n]) * 32 for n in range(3)]


def _name(epoch: bytes) -> str:
    return sha256(cbor.encode(["sayso/1 epoch", epoch])).hexdigest()[:32]


def seeds() -> Iterator[bytes]:
    for epochs in (_EPOCHS[:1], _EPOCHS):
        sealed = {each: sealing.seal_keys(_AREA, epochs, each) for each in (_SEAL, _OTHER_SEAL)}
        content = {"epochs": list(map(_name, epochs)), "sealed": sealed}
        yield sequences.join(content)
        yield sequences.join(content, b"".join(epochs))


def check(data: bytes) -> bool:
    content, plaintext, *_ = *sequences.split(data), None, None
    try:
        keys = Keys.read(bytes(bodies.SALT_BYTES) + cbor.encode(content))
    except Refusal:
        return False
    opened = list(sealing.open_keys(_AREA, keys, _SECRETS))
    assert all(each in _EPOCHS and _name(each) in keys.epochs for each in opened)
    assert not list(sealing.open_keys(_AREA + "0", keys, _SECRETS))
    for seal in keys.sealed:  # A card may name any of these as its sealing key.
        assert len(sealing.seal_keys(_AREA, _EPOCHS[:1], seal) or "") in (0, 107)
    if type(plaintext) is bytes:
        keys = keys._replace(sealed={_SEAL: sealing.seal_keys(_AREA, [plaintext], _SEAL) or ""})
        opened = list(sealing.open_keys(_AREA, keys, _SECRETS))
        named = [(plaintext[32 * at : 32 * at + 32], name) for at, name in enumerate(keys.epochs)]
        fits = len(plaintext) == 32 * len(named)
        assert opened == [key for key, name in named if fits and _name(key) == name]
    return bool(opened)
