"""Drops what has expired or is no longer needed, and clears destroyed text out of the files.

The work comes in steps of bounded size. A server takes all that are due every few seconds, and so
do commands such as `sync`. Any other use of the node takes one now and then.
"""

from sayso_router import scrubber
from sayso_router.mailer import Mailer
from sayso_router.router import Router
from sayso_router.store import totals
from sayso_router.store.clock import ClockRecord
from sayso_router.store.leftovers import Leftovers
from sayso_router.store.mailboxes import REMEMBERED_MS
from sayso_router.store.packing import pack_old_rows
from sayso_router.store.queries import ROWS_PER_STEP
from sayso_router.wire.emission import SKEW_MS

# The value of the setting `topology` when no card was last found that had to go.
_CARDS_CHECKED = "upkeep cards"


def run_maintenance(router: Router, mailer: Mailer) -> None:
    while take_step(router, mailer):
        router.db.let_others_write()
    router.refresh_card()
    scrubber.scrub_in_passing(router)


def take_step(router: Router, mailer: Mailer) -> bool:
    """Returns whether more may be due. It signs nothing, and so needs no fsync."""
    with router.db.writing(durable=False):
        now = ClockRecord(router.db).time_to_delete_by(router.now())
        scrubber.drop_unfinished_backup(router)
        router.custody.fix_schedule(router.now())
        router.keyring.forget_old_sealing_keys(now)
        unfinished = [
            router.custody.drop_expired(now),
            router.mailboxes.forget_old(now),
            _prune_expired(router, now),
            router.erasures.destroy_hidden(now),
            Leftovers(router.db, router.journal, router.settings).drop_some(now),
            totals.advance(router.db),
        ]
        if router.db.has_groups:
            router.groups.end_lapsed_links()
            unfinished.append(router.groups.open_some())
        mailer.requeue()
    return _drop_spare_cards(router) or any(unfinished)


def compact(router: Router, mailer: Mailer) -> None:
    """Drops all that can go, and rewrites the file without the space that it took."""
    with router.db.writing(durable=False):
        Leftovers(router.db, router.journal, router.settings).start_again()
    run_maintenance(router, mailer)
    if router.packs_envelopes():
        pack_old_rows(router.db)
    scrubber.rewrite(router)


def _prune_expired(router: Router, now: int) -> bool:
    expired = router.journal.expired(now - SKEW_MS, router.node, now - REMEMBERED_MS)
    router.journal.prune(expired)
    return len(expired) == ROWS_PER_STEP


def _drop_spare_cards(router: Router) -> bool:
    """Finding them reads many cards, so it is done without the lock, and only after a change."""
    with router.db.reading():
        topology = router.settings.get("topology")
        if topology == router.settings.get(_CARDS_CHECKED):
            return False
        members = router.groups.members() if router.db.has_groups else ()
        spare = router.directory.spare_cards([router.node, *router.links.peers(), *members])
    with router.db.writing(durable=False):
        router.directory.forget(spare)
        router.settings.set(_CARDS_CHECKED, topology)
    return bool(spare)
