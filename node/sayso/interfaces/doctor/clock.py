"""Checks the clock."""

from collections.abc import Iterator

from sayso.common.quoting import plural
from sayso.common.times import stamp_at
from sayso.features.claims.store import dated_ahead
from sayso.interfaces.doctor import Check
from sayso_router.router import Router
from sayso_router.store.clock import ClockRecord
from sayso_router.wire.emission import SKEW_MS

_SET_CLOCK = "set it, best by turning on network time"


def clock(router: Router) -> Iterator[Check]:
    """No time server is asked. The evidence is when emissions were dated and when they came."""
    yield from list(_faults(router)) or [
        Check("clock", "ok", "it has not gone back lately, and no other node's is ahead of it")
    ]


def _faults(router: Router) -> Iterator[Check]:
    now, record = router.now(), ClockRecord(router.db)
    shown = stamp_at(now, "seconds")
    if back := record.step_back(now):
        text = f"it has gone back by {_span(back)}, to {shown}"
        # The store cannot tell a clock that is slow now from one that was fast before. But a time
        # before the node was made is unlikely to be the right one.
        if (router.journal.received_at(1) or 0) > now + SKEW_MS:
            text += ", which is before this node was made"
            yield Check("clock", "failed", text, f"unless that is the right time, {_SET_CLOCK}")
            return
        remedy = f"nothing, if that is the right time; otherwise {_SET_CLOCK}"
        yield Check("clock", "warning", text, remedy)
    if count := len(dated_ahead(router)):
        claims = plural(count, "claim of this node's is", "claims of this node's are")
        text = f"{claims} dated ahead: believed here, but deferred by peers"
        yield Check("clock", "warning", text, f"if it is now {shown}, `sayso retract --redate`")
    for node, lead in record.leads_of_peers(now).items():
        name = router.directory.name(node)
        text = f"{name}'s clock is {_span(lead)} ahead of this one, so its claims are deferred"
        yield Check("clock", "warning", text, f"find which is wrong, and {_SET_CLOCK}")


def _span(milliseconds: int) -> str:
    minutes = round(milliseconds / 60_000)
    if minutes < 120:
        return plural(minutes, "minute")
    return plural(minutes // 60, "hour") if minutes < 2880 else plural(minutes // 1440, "day")
