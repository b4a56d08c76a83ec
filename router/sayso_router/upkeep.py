"""What has to happen as time passes. A running node does it regularly, and `sync` does it once."""

from sayso_router.errors import StoreError
from sayso_router.post import Post
from sayso_router.router import Router
from sayso_router.store.mailboxes import REMEMBERED_MS
from sayso_router.wire.emission import SKEW_MS

# The stages of the setting `scrub_due`, which whoever destroys text sets to True.
_REWRITING, _LOG_LEFT = "rewriting", "log"
_REWRITE_PAUSE_MS = 3_600_000


def run_maintenance(router: Router, post: Post) -> None:
    now = router.now()
    with router.db.writing():
        router.custody.drop_expired(now)
        router.custody.mend_schedule(now)
        router.mailboxes.forget_old(now)
        expired = router.journal.expired(now - SKEW_MS, router.node, now - REMEMBERED_MS)
        if expired:
            router.journal.prune(sorted(set(expired) - router.mailboxes.in_use()))
        router.erasures.destroy_hidden(now)
        router.keyring.forget_old_seals(now)
        post.requeue()
        router.refresh_card()
    if router.settings.get("scrub_due") == _LOG_LEFT or not _rewritten_lately(router):
        scrub(router, patience=0)


def scrub(router: Router, patience: float = 10.0) -> bool:
    """Clears destroyed text out of the files. If something is in the way, it stays due."""
    due = router.settings.get("scrub_due")
    if not due:
        return True
    if due != _LOG_LEFT:
        with router.db.writing(durable=False):
            router.settings.set("scrub_due", _REWRITING)
            router.settings.set("rewritten", router.now())
        try:
            router.db.rewrite()
        except StoreError:  # It needs room for a second copy.
            router.db.scrub(patience)
            return False
        _advance(router, _REWRITING, _LOG_LEFT)
    if not router.db.scrub(patience):
        return False
    _advance(router, _LOG_LEFT, None)
    return True


def _advance(router: Router, done: str, left: str | None) -> None:
    """Text destroyed in the meantime has started the scrub over, and that must stand."""
    with router.db.writing(durable=False):
        if router.settings.get("scrub_due") == done:
            router.settings.set("scrub_due", left)


def _rewritten_lately(router: Router) -> bool:
    """Peers can ask for any number of erasures, and must not keep the store busy with rewrites."""
    return bool(0 <= router.now() - router.settings.get("rewritten", 0) < _REWRITE_PAUSE_MS)
