"""Clears destroyed text out of the store's files."""

from sayso_router.errors import StoreError
from sayso_router.router import Router

# Code that destroys text sets the setting `scrub_due` to True. `scrub` takes it through these
# stages: the store's file is being rewritten, and then only its write-ahead log is left to empty.
_REWRITING, _ONLY_LOG_LEFT = "rewriting", "log"
_REWRITE_PAUSE_MS = 3_600_000


def scrub_in_passing(router: Router) -> None:
    if router.settings.get("scrub_due") == _ONLY_LOG_LEFT or not _rewritten_lately(router):
        scrub(router, timeout=0)


def scrub(router: Router, timeout: float = 10.0) -> bool:
    """Clears destroyed text out of the files. False if it has to be tried again later."""
    due = router.settings.get("scrub_due")
    if not due:
        return True
    if due != _ONLY_LOG_LEFT:
        with router.db.writing(durable=False):
            router.settings.set("scrub_due", _REWRITING)
            router.settings.set("rewritten", router.now())
        try:
            router.db.vacuum()
        except StoreError:  # VACUUM needs disk space for a second copy of the store.
            router.db.truncate_log(timeout)
            return False
        _set_stage(router, _REWRITING, _ONLY_LOG_LEFT)
    if not router.db.truncate_log(timeout):
        return False
    _set_stage(router, _ONLY_LOG_LEFT, None)
    return True


def _set_stage(router: Router, done: str, following: str | None) -> None:
    """Does nothing if more text was destroyed meanwhile, as the scrub must then start over."""
    with router.db.writing(durable=False):
        if router.settings.get("scrub_due") == done:
            router.settings.set("scrub_due", following)


def _rewritten_lately(router: Router) -> bool:
    """Peers can ask for any number of erasures, and must not keep the store busy with rewrites."""
    return bool(0 <= router.now() - router.settings.get("rewritten", 0) < _REWRITE_PAUSE_MS)
