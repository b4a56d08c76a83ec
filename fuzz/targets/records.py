"""The four records of a group. An input is a content, and each reader is given it.

What a reader takes has the types that later code relies on, and reads the same once written back.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from fuzz import stage
from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor
from sayso_router.wire.groups import MAX_COUNTER, Keys, MemberList, Removal, Request

IS_CBOR = True
_SALT = bytes(bodies.SALT_BYTES)


def seeds() -> Iterator[bytes]:
    one, other = "a1" * 32, "b2" * 32
    for each in (
        MemberList(1, {one: 1}, one[:32], other, {}, [], []),
        MemberList(7, {one: 1, other: 9}, one[:32], other, {one: 5}, [one[:16]], [other[:16]]),
        *(Removal(one, []), Removal(one, [one, other])),
        *(Request(1), Request(2, one, other)),
        Keys([one[:32], other[:32]], {one: "A" * 150, other: "_" * 107}),
    ):
        yield cbor.encode(each.content())


def check(data: bytes) -> bool:
    is_taken = False
    for reader in (MemberList, Removal, Request, Keys):
        try:
            record = reader.read(_SALT + data)
        except Refusal as refusal:
            stage.assert_stated(refusal)
            continue
        is_taken = True
        assert reader.read(bodies.write(_SALT, record.content())) == record
        _assert_usable(record)
    return is_taken


def _assert_usable(record: MemberList | Removal | Request | Keys) -> None:
    if isinstance(record, MemberList):
        _assert_numbers(1, [record.counter, *record.members.values()])
        _assert_numbers(0, record.invitations.values())
        _assert_hex(32, [record.proof, *record.members, *record.invitations])
        _assert_hex(16, [record.epoch])
        _assert_hex(8, record.marks)
    elif isinstance(record, Removal):
        _assert_hex(32, [record.node, *record.heads])
    elif isinstance(record, Request):
        _assert_numbers(1, [record.counter])
        _assert_hex(32, [] if record[1:] == (None, None) else record[1:])
    else:
        _assert_hex(16, record.epochs)
        _assert_hex(32, record.sealed)
        assert all(re.fullmatch(r"[\w-]+", each, re.ASCII) for each in record.sealed.values())


def _assert_numbers(least: int, numbers: Iterable[Any]) -> None:
    assert all(type(each) is int and least <= each <= MAX_COUNTER for each in numbers)


def _assert_hex(size: int, texts: Iterable[Any]) -> None:
    assert all(re.fullmatch(f"[0-9a-f]{{{2 * size}}}", each) for each in texts)
