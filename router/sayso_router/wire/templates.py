"""Splits an envelope of the usual shape into what its whole stream shares, and what is its own.

The usual shape is that of an emission in an area, after the first of its stream. The shared parts
are the stream's template: the key, the node, the grant, the area and the names of the fields.
"""

import re
from functools import lru_cache
from itertools import chain

from sayso_router.wire import cbor

# The groups take turns: one that is shared, then one that is the envelope's own. An area and a kind
# hold no space, so each ends at the first `\x58\x20`, and the fields after them cannot be mistaken.
# It matches a `seq` and a `time` only in their one valid encoding.
_USUAL = re.compile(
    rb"""
    (\xd2\x84\x58\x26\xa2\x01\x32\x04\x58\x20 .{32} \xa0\x59)  (...)
    (\x61v\x01 \x63seq)  ([\x02-\x17] | \x18[\x18-\xff] | \x19[^\0]. | \x1a(?!\0\0)....)
    (\x64area .{1,2} [^\x20]{0,128}? \x64body\x58\x20)  (.{32})
    (\x64kind)  (.{1,2} [^\x20]{0,64}?)
    (\x64node\x58\x20 .{32} \x64prev\x58\x20)  (.{32})
    (\x64time\x1b\0)  ((?!\0\0\0) [\0-\x1f] .{6})
    (\x65actor)  (.{2,66}?)
    (\x65grant\x82 .{1,9}? \x58\x40 .{64} \x66stream\x50 .{16})  (.*)
    (\x58\x40)  (.{64})
    """,
    re.VERBOSE | re.DOTALL,
)
_PARTS = _USUAL.groups // 2
# A packed envelope is the array of its own parts. A whole one starts with a tag.
_PACKED_HEAD = bytes([0x80 + _PARTS])

Template = tuple[bytes, ...]


def split(envelope: bytes) -> tuple[Template, tuple[bytes, ...]] | None:
    """The template and the envelope's own parts. None if it has another shape.

    Those are: the payload's length with its count of fields, `seq`, the body's hash, `kind`,
    `prev`, `time`, `actor`, all the optional fields that come last, and the signature.
    """
    if found := _USUAL.fullmatch(envelope):
        parts = found.groups()
        return parts[::2], parts[1::2]
    return None


def whole(stored: bytes, template: bytes | None) -> bytes:
    """An envelope as it was signed. What is damaged comes back as it is, and fails to verify."""
    if template is None or stored[:1] != _PACKED_HEAD:
        return stored
    try:
        pairs = zip(read(template), cbor.decode_own(stored), strict=True)
        return b"".join(chain.from_iterable(pairs))
    except (TypeError, ValueError):
        return stored


@lru_cache(maxsize=1024)
def read(stored: bytes) -> Template:
    """A damaged template is empty, and so fits no envelope."""
    try:
        return tuple(cbor.decode_own(stored))
    except (TypeError, ValueError):
        return ()
