"""Prints a result or a failure, as JSON or for people."""

import json
import sys
from collections.abc import Callable
from typing import Any

from sayso.common.quoting import printable
from sayso.core.operation import as_json
from sayso.core.page import Page
from sayso_router.errors import SaysoError


def show(
    render: Callable[[Page, Any], None],
    result: object,
    in_json: bool,
    failure: SaysoError | None = None,
) -> None:
    if in_json:
        print(json.dumps(as_json(result) | (_error_fields(failure) if failure else {})), flush=True)
    else:
        render(Page(), result)


def show_text(field: str, text: str, in_json: bool) -> None:
    print(json.dumps({field: text}) if in_json else text)


def fail(error: SaysoError, in_json: bool) -> None:
    if in_json:
        print(json.dumps(_error_fields(error)))
    print(f"sayso: {printable(error.text)}", file=sys.stderr)


def _error_fields(error: SaysoError) -> dict[str, str]:
    return {"error": error.text, "code": error.code}
