"""Prints a result or a failure, as JSON or for people."""

import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

from sayso.common.quoting import printable
from sayso.core.operation import as_json
from sayso.core.page import Page
from sayso_router.errors import SaysoError

_Render = Callable[[Page, Any], None]


def show(
    render: _Render,
    result: object,
    in_json: bool,
    failure: SaysoError | None = None,
    project_names: Mapping[str, str] | None = None,
) -> None:
    if in_json:
        print(json.dumps(as_json(result) | (_error_fields(failure) if failure else {})), flush=True)
    else:
        render(Page(project_names=project_names), result)


def show_text(field: str, text: str, in_json: bool) -> None:
    print(json.dumps({field: text}) if in_json else text)


def fail(error: SaysoError, in_json: bool) -> None:
    if in_json:
        print(json.dumps(_error_fields(error)))
    print(f"sayso: {printable(error.text)}", file=sys.stderr)


def failure_in(command: str, result: Any) -> SaysoError | None:
    """Some results are worth printing, and still mean that the command failed."""
    if command == "unpack" and result.refused:
        remedy = "the rest were kept, so ask for a fresh packet to get these"
        return _bad_items(f"{result.refused:,} refused", result.refusals[0], remedy)
    if command == "verify" and result.invalid:
        remedy = "get a fresh packet, or mend the node with `sayso rebuild`"
        if result.faults[0].code == "corrupt-index":  # It comes last, so nothing else is wrong.
            remedy = "only the search index is damaged, so run `sayso rebuild`"
        return _bad_items(f"{result.invalid:,} invalid", result.faults[0], remedy)
    if command == "sync" and (failed := [peer for peer in result.peers if peer.error]):
        return SaysoError(failed[0].code, "; ".join(f"{p.name}: {p.error}" for p in failed))
    if command in ("sync", "unpack") and result.fault:
        return SaysoError(result.fault_code, f"what arrived is stored, but {result.fault}")
    if command == "doctor" and result.failed:
        text = f"{result.failed:,} of the checks failed: the report says how to mend each"
        return SaysoError("unwell", text)
    # The agent may well start with another PATH than this shell has.
    if command == "setup" and (bad := [c for c in result.checks if c.problem and c.name != "PATH"]):
        return SaysoError("check-failed", f"the {bad[0].name} does not work: {bad[0].problem}")
    if command == "consult" and result.failed:
        last = [each for each in result.consultations if each.outcome == "failed"][-1]
        text = f"the reasoner failed on {result.failed:,}, which stay pending: {last.reason}"
        return SaysoError(last.code, text + ("; the rest were not asked" if result.stopped else ""))
    return None


def _bad_items(count: str, first: Any, remedy: str) -> SaysoError:
    text = f"{count}, starting with item {first.place:,}: {first.text} ({first.code}); {remedy}"
    return SaysoError(first.code, text)


def _error_fields(error: SaysoError) -> dict[str, str]:
    return {"error": error.text, "code": error.code}
