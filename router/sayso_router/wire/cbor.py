"""The strict CBOR subset of spec/encoding.md: one encoding for each value."""

import io
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

import cbor2

from sayso_router.errors import Refusal

MAX_INTEGER = 2**53 - 1
MAX_DEPTH = 16


class _NoTags(Mapping[int, Callable[..., Any]]):
    """Stops cbor2 before it acts on a built-in tag, which its `tag_hook` does not."""

    def __getitem__(self, tag: int) -> NoReturn:
        raise cbor2.CBORDecodeError("tags are not allowed")

    def __iter__(self) -> Iterator[int]:
        return iter(())

    def __len__(self) -> int:
        return 0


_NO_TAGS = _NoTags()

# The keys of maps that passed the check. Nearly every map has the same keys as an earlier one.
_valid_key_sets: set[tuple[str, ...]] = set()
_REMEMBERED_MAPS, _REMEMBERED_KEY_BYTES = 512, 256


def encode(value: object) -> bytes:
    """Encodes a value that is already in the subset. Values from users go through `normalise`."""
    return cbor2.dumps(value, canonical=True)


def decode(data: bytes, *, allow_bytes: bool = True) -> Any:
    """Decodes exactly one value in its one encoding (ENC-2, ENC-3, ENC-4)."""
    try:
        value = cbor2.loads(
            data,
            semantic_decoders=_NO_TAGS,
            max_depth=MAX_DEPTH,
            allow_indefinite=False,
            strict_hashable_types=True,
        )
    except cbor2.CBORDecodeEOF:
        raise Refusal("truncated", "the bytes end before the value does") from None
    except cbor2.CBORDecodeError as error:
        if "nesting depth" in str(error):
            raise _too_deep() from None
        raise Refusal("non-canonical", str(error)) from None
    # This also catches duplicate keys, long heads and trailing bytes. With the keys known to be in
    # order, the plain encoder gives the same in less time, unless it has floats to shorten.
    has_floats = _check_members((value,), 0, allow_bytes)
    if (encode if has_floats else cbor2.dumps)(value) != data:
        raise Refusal("non-canonical", "this is not the one valid encoding of the value")
    return value


def encode_own(value: object) -> bytes:
    """For what stays on this node, and has no maps or floats. It is quicker than `encode`."""
    return cbor2.dumps(value)


def decode_own(data: bytes) -> Any:
    """For what this node has encoded itself. It checks no rule, and raises only ValueError."""
    try:
        return cbor2.loads(data, semantic_decoders=_NO_TAGS)
    except cbor2.CBORDecodeError as error:
        raise ValueError(error) from None


def _check_members(members: Any, depth: int, allow_bytes: bool) -> bool:
    """Returns whether there are floats among them."""
    has_floats = False
    for member in members:
        kind = type(member)
        if kind is str or (kind is bytes and allow_bytes) or kind is bool or member is None:
            continue
        if kind is int:
            if abs(member) > MAX_INTEGER:
                raise Refusal("non-canonical", "an integer is beyond 2^53 - 1")
        elif kind is dict or kind is list:
            if depth == MAX_DEPTH:
                raise _too_deep()
            if kind is dict:
                if (keys := tuple(member)) not in _valid_key_sets:
                    _check_keys(keys)
                member = member.values()
            has_floats |= _check_members(member, depth + 1, allow_bytes)
        elif kind is not float:
            raise Refusal("non-canonical", f"a value of type {kind.__name__} is not allowed here")
        elif not math.isfinite(member) or _is_integer(member):
            raise Refusal("non-canonical", f"{member} is not allowed as a float")
        else:
            has_floats = True
    return has_floats


def _check_keys(keys: tuple[Any, ...]) -> None:
    if any(type(key) is not str for key in keys):
        raise Refusal("non-canonical", "a map has a key that is not text")
    order = [(len(encoded), encoded) for encoded in map(str.encode, keys)]
    if order != sorted(order):
        raise Refusal("non-canonical", "the keys of a map are out of order")
    if sum(length + 1 for length, _ in order) <= _REMEMBERED_KEY_BYTES:
        if len(_valid_key_sets) >= _REMEMBERED_MAPS:
            _valid_key_sets.clear()
        _valid_key_sets.add(keys)


def normalise(value: object, depth: int = 0) -> Any:
    """Returns a JSON value as the subset holds it, or says why the subset cannot hold it."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        try:
            return value.encode().decode()
        except UnicodeEncodeError:
            raise Refusal("bad-value", "the text is not valid Unicode") from None
    if isinstance(value, int):
        if abs(value) > MAX_INTEGER:
            raise Refusal("bad-value", "an integer is beyond 2^53 - 1; give it as text")
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise Refusal("bad-value", f"{value} is not a finite number")
        return int(value) if _is_integer(value) else float(value)
    if not isinstance(value, list | tuple | Mapping):
        raise Refusal("bad-value", f"a value of type {type(value).__name__} is not JSON")
    if depth == MAX_DEPTH:
        raise _too_deep()
    if not isinstance(value, Mapping):
        return [normalise(member, depth + 1) for member in value]
    if not all(isinstance(key, str) for key in value):
        raise Refusal("bad-value", "a map has a key that is not text")
    return {normalise(key): normalise(member, depth + 1) for key, member in value.items()}


def first_length(data: bytes) -> int:
    """How many bytes the first value of a CBOR sequence takes."""
    stream = io.BytesIO(data)
    try:
        cbor2.CBORDecoder(
            stream, semantic_decoders=_NO_TAGS, max_depth=MAX_DEPTH, read_size=1
        ).decode()
    except cbor2.CBORDecodeError as error:
        raise Refusal("non-canonical", str(error)) from None
    return stream.tell()


def read_bytes_head(data: bytes, start: int) -> tuple[int, int] | None:
    """The span of the definite byte string whose head is at `start`; None if it is not one.

    The span may run past the end of `data`.
    """
    if start >= len(data):
        return start + 1, start + 1
    info = data[start] - 0x40
    if 0 <= info < 24:
        return start + 1, start + 1 + info
    if 24 <= info < 28:
        begin = start + 1 + (1 << (info - 24))
        return begin, begin + int.from_bytes(data[start + 1 : begin])
    return None


def _is_integer(number: float) -> bool:
    return number.is_integer() and abs(number) <= MAX_INTEGER


def _too_deep() -> Refusal:
    return Refusal("too-deep", f"arrays and maps are nested more than {MAX_DEPTH} deep")
