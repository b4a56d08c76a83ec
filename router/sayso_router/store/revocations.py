"""Which keys are revoked, and which of their emissions keep their standing (REV-2 to REV-6)."""

from collections.abc import Iterable

from sayso_router.store.db import Database
from sayso_router.store.journal import split_ids
from sayso_router.store.streams import Streams
from sayso_router.wire import control, names
from sayso_router.wire.emission import Emission


class Revocations:
    """`add` and `judge` return the ids whose standing they changed."""

    def __init__(self, db: Database, streams: Streams) -> None:
        self._db = db
        self._streams = streams

    def number(self, node: bytes, key: bytes) -> int:
        """The number of the revocation in force; 0 for a key that is not revoked."""
        found = self._db.value("SELECT number FROM revoked WHERE node = ? AND key = ?", (node, key))
        return int(found or 0)

    def highest_number(self, node: bytes, key: bytes) -> int:
        """Counts incomplete revocations too, since their other parts may yet arrive."""
        found = self._db.value(
            "SELECT max(number) FROM revocation_parts WHERE node = ? AND key = ?", (node, key)
        )
        return int(found or 0)

    def add(self, part: control.RevocationPart) -> list[bytes]:
        signer = (part.node, part.key)
        if not self._db.run(
            "INSERT OR IGNORE INTO revocation_parts VALUES (?, ?, ?, ?, ?, ?, ?)",
            (*signer, part.number, part.set, part.parts, part.part, b"".join(part.heads)),
        ):
            return []
        in_force = self.number(*signer)
        rows = self._db.rows(
            "SELECT part, marks FROM revocation_parts"
            " WHERE node = ? AND key = ? AND number = ? AND set_id = ? AND parts = ?",
            (*signer, part.number, part.set, part.parts),
        )
        if part.number < in_force or len({index for index, _ in rows}) < part.parts:
            return []
        if part.number > in_force:
            self._db.run("DELETE FROM head_marks WHERE node = ? AND key = ?", signer)
            self._db.put("revoked", {"node": part.node, "key": part.key}, number=part.number)
        self._db.run_many(
            "INSERT OR IGNORE INTO head_marks VALUES (?, ?, ?)",
            ((*signer, mark) for _, marks in rows for mark in split_ids(marks)),
        )
        return self._judge_key(*signer)

    def _judge_key(self, node: bytes, key: bytes) -> list[bytes]:
        marks = set(
            self._db.column("SELECT mark FROM head_marks WHERE node = ? AND key = ?", (node, key))
        )
        ancestors: set[tuple[bytes, int, bytes | None]] = set()
        changed = {}
        for each, had, _ in self._streams.under_key(node, key):
            slot = (each.stream, each.seq, each.id)
            has = _is_local(each) or slot in ancestors or control.mark(each.id) in marks
            ancestors.discard(slot)
            if has:
                ancestors.add((each.stream, each.seq - 1, each.prev))
            if has != had:
                changed[each.id] = has
        self._set_standing(changed.items())
        return list(changed)

    def judge(self, arrivals: Iterable[Emission]) -> list[bytes]:
        """Works out the standing of rows just appended, and of the ancestors that gain it."""
        listed = list(arrivals)
        revoked = {signer for signer in {(e.node, e.key) for e in listed} if self.number(*signer)}
        under_revoked_key = [e for e in listed if (e.node, e.key) in revoked and not _is_local(e)]
        self._set_standing((each.id, False) for each in under_revoked_key)
        changed = [each.id for each in under_revoked_key]
        for each in under_revoked_key:
            if self._is_head(each) or any(
                standing and later.prev == each.id
                for later, standing in self._streams.at_offset(each, 1)
            ):
                changed += self._give_standing(each)
        return changed

    def _is_head(self, emission: Emission) -> bool:
        return bool(
            self._db.value(
                "SELECT 1 FROM head_marks WHERE node = ? AND key = ? AND mark = ?",
                (emission.node, emission.key, control.mark(emission.id)),
            )
        )

    def _give_standing(self, emission: Emission) -> list[bytes]:
        """Gives standing to the emission and its unbroken line of ancestors. Returns their ids."""
        restored = []
        chain = [emission]
        while chain:
            restored.append(chain[0].id)
            chain = [
                earlier
                for earlier, standing in self._streams.at_offset(chain[0], -1)
                if earlier.id == chain[0].prev and not standing
            ]
        self._set_standing((each, True) for each in restored)
        return restored

    def _set_standing(self, standings: Iterable[tuple[bytes, bool]]) -> None:
        self._db.run_many("UPDATE journal SET standing = ?2 WHERE id = ?1", standings)


def _is_local(emission: Emission) -> bool:
    """Local areas never cross a link, so no thief wrote these, and they keep their standing."""
    return emission.area is not None and names.is_local(emission.area)
