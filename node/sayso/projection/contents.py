"""The only place in the node that reads the body of a journal row."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from sayso_router.errors import Refusal
from sayso_router.store.journal import Entry, Journal
from sayso_router.wire import bodies, cbor

# In CBOR, a text of 64 bytes starts with "x@".
_HEX_ID = re.compile(rb"x@([0-9a-f]{64})")


class Opened(NamedTuple):
    """What a row says. `content` is None if the body is missing, erased or badly encoded."""

    area: str | None
    kind: str
    content: Any


def open_entry(entry: Entry) -> Opened:
    """The content is not checked against the schema of its kind."""
    try:
        content = cbor.decode((entry.body or b"")[bodies.SALT_BYTES :], allow_bytes=False)
    except Refusal:
        content = None
    return Opened(entry.area, entry.kind, content)


# Opening every row would make a search ten times slower. These two look at the encoded bytes, in
# which text is plain UTF-8. They can find too much, so a caller opens what they return.


def may_contain(journal: Journal, text: str, *, any_case: bool = False) -> list[int]:
    """The positions of the rows that may hold a text, erased ones among them."""
    return journal.containing(text.encode(errors="replace"), any_case=any_case)


def may_cite(journal: Journal, ids: Collection[bytes]) -> set[bytes]:
    """The ids of the proposals that may name any of these as evidence."""
    wanted = {each.hex().encode() for each in ids}
    proposals = journal.bodies("proposal") if wanted else ()
    return {each for each, body in proposals if not wanted.isdisjoint(_HEX_ID.findall(body))}
