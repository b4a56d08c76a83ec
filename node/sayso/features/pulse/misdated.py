"""Clears up the signals that a wrong clock has dated ahead, which would otherwise stay for long."""

from sayso.features.pulse import signals
from sayso.features.pulse.signal_journal import SignalJournal
from sayso_router.router import Router
from sayso_router.store.clock import DAY_MS, ClockRecord

# A day more than the longest ttl.
_LONGEST_MS = 31 * DAY_MS
_PRUNED_AT_ONCE = 500


def clear_up(router: Router) -> None:
    if not router.db.is_read_only:
        _end_own_holds(router)
        _prune(router)


def _end_own_holds(router: Router) -> None:
    """Ends the holds from before the clock went back, for peers that go by `expires` alone.

    A session that is still running takes its holds again.
    """
    now = router.now()

    def misdated() -> list[signals.Signal]:
        kinds = ("hold", "release")
        rows = [e for k in kinds for e in router.journal.unexpired(now, k, router.node) if e.here]
        if all(each.received <= now for each in rows):  # The usual case, which opens no body.
            return []
        return [each for each in signals.current(rows) if each.has_unknown_age(now)]

    if not misdated() or router.is_revoked():
        return
    pulse = SignalJournal(router)
    with router.db.writing():
        for hold in misdated():
            pulse.release(hold.owner, [hold])
            if pulse.registry.get(hold.owner.actor, hold.owner.session):
                pulse.emit("hold", hold.owner, hold.area, hold.content, hold.expires - hold.time)


def _prune(router: Router) -> None:
    """Not sooner, as a row that is forgotten may be sent again, and would then seem new."""
    now, record = router.now(), ClockRecord(router.db)
    is_done_today = 0 <= now - router.settings.get("swept", 0) < DAY_MS
    if is_done_today or not record.has_expiring_after(now + _LONGEST_MS):
        return
    old = record.overstaying(signals.KINDS, now, _LONGEST_MS, _PRUNED_AT_ONCE)
    with router.db.writing(durable=False):
        router.journal.prune(old)
        if len(old) < _PRUNED_AT_ONCE:
            router.settings.set("swept", now)
