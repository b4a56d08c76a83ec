"""Requests and replies."""

import json
from collections.abc import Callable
from typing import Any

from sayso_router.errors import SaysoError
from sayso_router.wire.cbor import MAX_INTEGER

Message = dict[str, Any]


def read(line: bytes) -> Message:
    request: Message = json.loads(line, parse_int=_number)
    return request


def _number(digits: str) -> int | float:
    """Every JSON number stands for the nearest binary64."""
    return int(digits) if abs(float(digits)) <= MAX_INTEGER else float(digits)


def answer(act: Callable[[], Message | None]) -> Message:
    try:
        return act() or {}
    except SaysoError as error:
        return {"error": error.code, "text": error.text}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        return {"error": "bad-request", "text": repr(error)}
