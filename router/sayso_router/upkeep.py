"""Periodic maintenance: drops what has expired, and clears destroyed text out of the files.

A server runs it every few seconds. Commands such as `sync` run it once.
"""

from sayso_router import scrubber
from sayso_router.mailer import Mailer
from sayso_router.router import Router
from sayso_router.store.clock import ClockRecord
from sayso_router.store.mailboxes import REMEMBERED_MS
from sayso_router.wire.emission import SKEW_MS


def run_maintenance(router: Router, mailer: Mailer) -> None:
    with router.db.writing():
        now = ClockRecord(router.db).time_to_delete_by(router.now())
        router.custody.drop_expired(now)
        router.custody.fix_schedule(router.now())
        router.mailboxes.forget_old(now)
        expired = router.journal.expired(now - SKEW_MS, router.node, now - REMEMBERED_MS)
        if expired:
            router.journal.prune(sorted(set(expired) - router.mailboxes.in_use()))
        router.erasures.destroy_hidden(now)
        router.keyring.forget_old_sealing_keys(now)
        mailer.requeue()
        router.refresh_card()
    scrubber.scrub_in_passing(router)
