"""JSON Lines: one value to a line. Values spread over lines, or in one array, are read too."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.features.files.importers.rows import import_error, place_of
from sayso_router.errors import SaysoError

_BETWEEN = re.compile(r"[\s,\ufeff]*")


def records(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with the line on which it starts."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    decoder = json.JSONDecoder(object_pairs_hook=_unique_keys)
    at, counted, line = 0, 0, 1
    while (gap := _BETWEEN.match(text, at)) and (at := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            record, at = decoder.raw_decode(text, at)
        except (RecursionError, ValueError) as error:
            # The parser notices a truncated line only on the next one, so step back to it.
            stop = len(text[: getattr(error, "pos", at)].rstrip())
            line += text.count("\n", at, stop)
            raise import_error(place_of(path, line), _not_json(error)) from None
        if not isinstance(record, dict):
            raise import_error(place_of(path, line), "this is not a JSON object")
        yield line, record


def read_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except (RecursionError, ValueError) as error:
        raise _not_json(error) from None


def _not_json(error: Exception) -> SaysoError:
    if isinstance(error, RecursionError):
        return SaysoError("too-deep", "the JSON is nested too deeply")
    return SaysoError("bad-value", f"this is not JSON ({getattr(error, 'msg', error)})")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last of two equal keys, and silently lose the other."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found
