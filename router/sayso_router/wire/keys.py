"""Ed25519 keys and grants. Verification follows SIG-1 to SIG-3, whatever libsodium's version."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from sayso_router.wire import cbor


@cache
def sodium() -> Any:
    """PyNaCl's bindings. They take 6 ms to load, and most runs of the hook sign nothing."""
    from nacl import bindings

    return bindings


class KeyPair:
    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        pair: tuple[bytes, bytes] = sodium().crypto_sign_seed_keypair(seed)
        self.public, self._secret = pair

    def sign(self, message: bytes) -> bytes:
        return bytes(sodium().crypto_sign(message, self._secret)[: sodium().crypto_sign_BYTES])


class NodeSigner(NamedTuple):
    """A signing key, with the grant that lets it speak for a node."""

    node: bytes
    key: KeyPair
    generation: int
    root_signature: bytes

    @property
    def grant(self) -> list[int | bytes]:
        return [self.generation, self.root_signature]


def verify(key: bytes, signature: bytes, message: bytes) -> bool:
    return _sodium_accepts(key, signature, message) and (
        not _sodium_is_cofactored() or _openssl_accepts(key, signature, message)
    )


def _sodium_accepts(key: bytes, signature: bytes, message: bytes) -> bool:
    try:
        sodium().crypto_sign_open(signature + message, key)
    except _bad_signature():
        return False
    return True


def _bad_signature() -> type[Exception]:
    from nacl.exceptions import BadSignatureError

    return BadSignatureError


@cache
def _sodium_is_cofactored() -> bool:
    """Whether libsodium accepts this signature from the spec's vectors, which breaks SIG-1.

    Some versions do, and OpenSSL then checks too, or this node would disagree with the others.
    """
    key = bytes.fromhex("ca97bb2f3d3699362ce85305b7a7ff781209f60a60c48c817c4ae7512400b923")
    signature = bytes.fromhex(
        "ad4e0b36c778db47f20b7477faf91bd27ed42fd80a27e870843eef892feb0750"
        "a1b0786a3823c3b47956a7e051f99b7b7051a36bd1ae704431321b6243b03403"
    )
    return _sodium_accepts(key, signature, b"sayso 2")


def _openssl_accepts(key: bytes, signature: bytes, message: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def grant(root: KeyPair, key: KeyPair, generation: int) -> NodeSigner:
    signature = root.sign(_grant_message(root.public, key.public, generation))
    return NodeSigner(root.public, key, generation, signature)


@lru_cache(maxsize=4096)  # Every emission of a key repeats the same grant.
def verify_grant(node: bytes, key: bytes, generation: int, signature: bytes) -> bool:
    return verify(node, signature, _grant_message(node, key, generation))


def _grant_message(node: bytes, key: bytes, generation: int) -> bytes:
    return cbor.encode(["sayso/1 grant", node, key, generation])
