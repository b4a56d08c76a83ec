"""Every case about state, again, with the node killed between its steps (harness/killer.py).

No requirement makes an exception for a restart, so all are taken to be about state but those that
are listed here. A new requirement thus gets its kills without anyone having to think of them.
"""

from collections.abc import Iterable
from dataclasses import replace

from ..harness.case import Case


def _ids(prefix: str, *numbers: int) -> set[str]:
    return {f"{prefix}-{number}" for number in numbers}


# Each of these is settled within one item, one file or one connection. What WS-2 has a node keep,
# its own case checks after a kill.
MOMENTARY = {
    *_ids("ENC", 1, 2, 3, 4),
    *_ids("SIG", 1, 2, 3),
    *_ids("ID", 1, 2, 5),
    *_ids("EM", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11),
    *_ids("PKT", 2, 5),
    *_ids("LINK", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 14, 20, 22),
    *_ids("SYNC", 1, 3, 7, 10, 11, 14, 15, 23, 24, 25, 26),
    *_ids("VER", 1, 3, 4, 5),
    *("REV-1", "PULSE-15"),
    *_ids("WS", 1, 2, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15),
}


def repeats_of(cases: Iterable[Case]) -> list[Case]:
    """A case goes by its first requirement, which is the one that it is about above all."""
    return [
        replace(
            case,
            name=f"killed.{case.name}",
            summary=f"{case.summary} The node is killed between the steps.",
            repeats=case.name,
        )
        for case in cases
        if case.requirements[0] not in MOMENTARY and not (case.shares_node or case.stays_up)
    ]
