"""This node's signing and sealing keys, and the streams that it writes with them."""

from functools import lru_cache

from sayso_router.store.db import Database
from sayso_router.wire.emission import Emission, Heading, Slot
from sayso_router.wire.keys import KeyPair, NodeSigner, sodium, verify_grant

# MAIL-13 asks for 30 days. A sender may be slow to hear of the new card.
_OLD_SEALING_KEY_MS = 90 * 86_400_000

_key_pair = lru_cache(maxsize=64)(KeyPair)


class Keyring:
    def __init__(self, db: Database) -> None:
        self._db = db

    def node(self) -> bytes:
        return bytes(self._db.value("SELECT node FROM keys ORDER BY generation DESC LIMIT 1"))

    def signer(self) -> NodeSigner:
        """Read afresh each time, as another process may have rotated."""
        node, secret, generation, signature = self._db.row(
            "SELECT node, signing_secret, generation, root_signature FROM keys"
            " ORDER BY generation DESC LIMIT 1"
        )
        return NodeSigner(node, _key_pair(secret), generation, signature)

    def can_sign(self) -> bool:
        """False if the key in use is gone, or is not the one that the root granted."""
        sql = "SELECT length(signing_secret) FROM keys ORDER BY generation DESC LIMIT 1"
        if self._db.value(sql) != 32:
            return False
        node, key, generation, signature = self.signer()
        return verify_grant(node, key.public, generation, signature)

    def sealing_key(self) -> bytes:
        return bytes(
            self._db.value("SELECT sealing_key FROM keys ORDER BY generation DESC LIMIT 1")
        )

    def sealing_secrets(self) -> dict[bytes, bytes]:
        return dict(self._db.rows("SELECT sealing_key, sealing_secret FROM keys"))

    def install(self, signer: NodeSigner, sealing_secret: bytes, now: int) -> None:
        self._db.run(
            "UPDATE keys SET signing_secret = NULL, retired = ? WHERE retired IS NULL", (now,)
        )
        self._db.run(
            "INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?, NULL)",
            (
                signer.generation,
                signer.node,
                signer.key.seed,
                signer.root_signature,
                sodium().crypto_scalarmult_base(sealing_secret),
                sealing_secret,
            ),
        )
        self.close_streams()

    def forget_old_sealing_keys(self, now: int) -> None:
        self._db.run("DELETE FROM keys WHERE retired < ?", (now - _OLD_SEALING_KEY_MS,))

    def next_slot(self, heading: Heading) -> Slot | None:
        row = self._db.row(
            "SELECT stream, seq + 1, head FROM lanes WHERE lane = ?", (_stream_name(heading),)
        )
        return Slot(*row) if row else None

    def advance(self, heading: Heading, written: Emission) -> None:
        lane = {"lane": _stream_name(heading)}
        self._db.put("lanes", lane, stream=written.stream, seq=written.seq, head=written.id)

    def heads(self) -> list[bytes]:
        return self._db.column("SELECT head FROM lanes")

    def close_stream(self, stream: bytes) -> None:
        self._db.run("DELETE FROM lanes WHERE stream = ?", (stream,))

    def close_streams(self) -> None:
        self._db.run("DELETE FROM lanes")


def _stream_name(heading: Heading) -> str:
    """The key of the table `lanes`, which has the last slot of each stream that this node writes.

    Each area or address has one stream. An area's expiring emissions have another (EM-17, EM-18).
    """
    if heading.to:
        return f"{heading.to_actor or ''}@{heading.to.hex()}"
    return f"{heading.area}{'' if heading.expires is None else ' expiring'}"
