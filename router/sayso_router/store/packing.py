"""Stores a hub's envelopes without the parts that each stream shares. It needs format 2.

A packed row is lost with its stream's template, so only copies are packed, which a peer can send
again. What was written here stays whole, and so does whatever revokes, erases or admits.
"""

from sayso_router.store.db import Database
from sayso_router.store.queries import ROWS_PER_STEP
from sayso_router.wire import cbor, templates
from sayso_router.wire.emission import UNERASABLE_KINDS


class Packer:
    """For one write transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._templates: dict[int, templates.Template] = {}

    def packed(self, envelope: bytes, kind: str, stream: int) -> bytes:
        """The envelope as it is to be stored. A stream's first usual one gives it its template."""
        if kind in UNERASABLE_KINDS or not (parts := templates.split(envelope)):
            return envelope
        template, own = parts
        if stream not in self._templates:
            self._templates[stream] = self._template_of(stream, template)
        return cbor.encode_own(own) if template == self._templates[stream] else envelope

    def _template_of(self, stream: int, offered: templates.Template) -> templates.Template:
        stored = self._db.value("SELECT template FROM streams WHERE ref = ?", (stream,))
        if stored is None:
            stored = cbor.encode_own(offered)
            self._db.run("UPDATE streams SET template = ? WHERE ref = ?", (stored, stream))
        return templates.read(stored)


def pack_old_rows(db: Database) -> None:
    """For the rows from before the node was a hub in format 2. Only a vacuum frees the room."""
    after = 0
    while True:
        with db.writing(durable=False):
            packer = Packer(db)
            rows = db.rows(
                "SELECT pos, here, envelope, kind, stream FROM journal"
                " WHERE pos > ? ORDER BY pos LIMIT ?",
                (after, ROWS_PER_STEP),
            )
            changed = [
                (packed, pos)
                for pos, here, envelope, *rest in rows
                if not here and (packed := packer.packed(envelope, *rest)) != envelope
            ]
            db.run_many("UPDATE journal SET envelope = ? WHERE pos = ?", changed)
        if not rows:
            return
        after = rows[-1][0]
        if changed:
            db.let_others_write()
