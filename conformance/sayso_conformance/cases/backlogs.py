"""Backlogs that outgrow one frame, for the cases about the limits on what a node itself writes.

Every frame from the node is checked against every limit, in any case. So these cases need only
give it more to say than a frame holds, by each way that there is, and see that all of it comes.
"""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

import trio

from ..harness.case import Section
from ..harness.stage import Stage
from ..wire.emission import MAX_ITEM, Emission
from ..wire.frames import MAX_FRAME, MAX_LIST


class Backlog(NamedTuple):
    name: str
    size: int
    # Of each entry's content, in bytes.
    filling: int
    summary: str

    async def of(self, write: Callable[[str], Emission]) -> list[Emission]:
        """In a thread, as signing so many would hold up the cases that run beside this one."""
        return await trio.to_thread.run_sync(lambda: list(map(write, self.texts)))

    @property
    def texts(self) -> list[str]:
        return [f"{number:04}".ljust(self.filling, "x") for number in range(self.size)]

    def in_frames(self, emissions: list[Emission]) -> list[list[Emission]]:
        """Lists that each fit a frame of ours."""
        step = min(MAX_LIST, MAX_FRAME // (2 * self.filling + 1_000))
        return [emissions[at : at + step] for at in range(0, len(emissions), step)]


MANY = Backlog("many", MAX_LIST + 76, 0, "more entries than a list holds")
BULKY = Backlog("bulky", 48, MAX_ITEM * 2 // 3, "more bytes than two frames hold")
# Here the envelopes and the heads of the arrays decide whether a frame is too long.
MIDDLING = Backlog("middling", MAX_LIST, 900, "one full list, which outgrows a frame")

Script = Callable[[Backlog, Stage], Awaitable[None]]


def with_each(
    section: Section, requirements: str, *backlogs: Backlog, **options: Any
) -> Callable[[Script], Script]:
    """Declares one case for each of the backlogs, by default all."""

    options.setdefault("stays_up", True)

    def declare(script: Script) -> Script:
        for backlog in backlogs or (MANY, BULKY, MIDDLING):
            section.add(
                f"{script.__name__}.{backlog.name}",
                f"{inspect.getdoc(script)} The backlog has {backlog.summary}.",
                requirements,
                partial(script, backlog),
                **options,
            )
        return script

    return declare
