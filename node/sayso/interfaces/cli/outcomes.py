"""Results that are worth printing and still mean failure."""

from typing import Any

from sayso_router.errors import SaysoError


def failure(command: str, result: Any) -> SaysoError | None:
    if command == "unpack" and result.refused:
        first = result.refusals[0]
        return SaysoError(
            first.code,
            f"{result.refused:,} refused, starting with item {first.place:,}: {first.text}"
            f" ({first.code}); the rest were kept, so ask for a fresh packet to get these",
        )
    if command == "verify" and result.invalid:
        first = result.faults[0]
        return SaysoError(
            first.code,
            f"{result.invalid:,} invalid, starting with item {first.place:,}: {first.text}"
            f" ({first.code}); get a fresh packet, or restore the node from a backup",
        )
    if command == "sync" and (failed := [peer for peer in result.peers if peer.error]):
        return SaysoError(
            failed[0].code, "; ".join(f"{each.name}: {each.error}" for each in failed)
        )
    if command == "doctor" and result.failed:
        return SaysoError(
            "unwell", f"{result.failed:,} of the checks failed: the report says how to mend each"
        )
    if command == "consult" and result.failed:
        last = [each for each in result.consultations if each.outcome == "failed"][-1]
        stopped = "; the rest were not asked" if result.stopped else ""
        return SaysoError(
            last.code,
            f"the reasoner failed on {result.failed:,}, which stay pending: {last.reason}{stopped}",
        )
    return None
