"""Checks the clock."""

from collections.abc import Iterator

from sayso.common.quoting import plural
from sayso.interfaces.doctor import Check
from sayso_router.router import Router
from sayso_router.wire.emission import SKEW_MS

_SET_CLOCK = "set it, best by turning on network time"
# A clock that has been put right stops being reported after this.
_RECENT_MS = 86_400_000


def clock(router: Router) -> Iterator[Check]:
    """No time server is asked. The evidence is when emissions were dated and when they came."""
    now = router.now()
    latest = router.journal.last_received() or now
    if latest > now + SKEW_MS:
        text = f"the journal was written {_span(latest - now)} from now, so the clock has gone back"
        yield Check("clock", "failed", text, _SET_CLOCK)
        return
    # Only each node's newest emission is compared: an older one may just have been slow to come.
    newest = router.journal.newest_of_each_peer(now - _RECENT_MS)
    ahead = [(e.node, lead) for e in newest if (lead := e.time - e.received) > SKEW_MS]
    for node, lead in ahead:
        name = router.directory.name(node)
        text = f"{name}'s clock is {_span(lead)} ahead of this one, so its claims are deferred"
        yield Check("clock", "warning", text, f"find which is wrong, and {_SET_CLOCK}")
    if not ahead:
        yield Check("clock", "ok", "it has not gone back, and no other node's is ahead of it")


def _span(milliseconds: int) -> str:
    minutes = round(milliseconds / 60_000)
    if minutes < 120:
        return plural(minutes, "minute")
    return plural(minutes // 60, "hour") if minutes < 2880 else plural(minutes // 1440, "day")
