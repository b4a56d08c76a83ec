"""Saves what a damaged store still holds, works out again what the journal implies, and says what
is gone. Only the router's tables are saved: whoever follows the journal builds their own anew.
"""

import mmap
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sayso_router import rekey
from sayso_router.errors import SaysoError
from sayso_router.groups.recovery import Recovery
from sayso_router.progress import Progress
from sayso_router.router import Environment, Router
from sayso_router.store.damaged import DamagedStore, had_groups
from sayso_router.store.keyring import Keyring
from sayso_router.store.pages import Pages
from sayso_router.store.salvaged import DERIVED_FOR_GROUPS, LostEmission, SalvagedStore
from sayso_router.store.settings import SCRUB_DUE
from sayso_router.store.sqlite import SqliteDatabase, file_of
from sayso_router.wire import keys, names, sealing
from sayso_router.wire.control import Receipt, RevocationPart
from sayso_router.wire.keys import KeyPair

_REVOCATION_TABLES = {"revocation_parts", "revoked", "head_marks"}
# Damage to these loses nothing, as their rows are worked out again, fetched again or not needed.
_REPLACEABLE = {"lanes", "pruned", "changes", "erasures", "cards", "postponed", "receipts"}
_REPLACEABLE |= DERIVED_FOR_GROUPS
_GROUP_TABLES = {
    "followed",
    "hosted",
    "epochs",
    "group_links",
    "own_grants",
    "hosting_tickets",
    "invitations",
}
_CONSEQUENCES = {
    "journal": "emissions that no index can name any more",
    "settings": "settings: quotas, the grace period, the uplink, the URLs at which peers are"
    " dialled, probes, sessions, the names of projects,"
    " being a hub, and the record of what was imported or packed",
    "keys": "keys: mail that was sealed to a lost key and has yet to arrive will not open",
    "streams": "the count of expired mail, so the inbox may report messages as missing",
    "nicknames": "nicknames that you gave: those nodes have the names that they suggest",
    "links": "links: pair with those nodes again. A group's link is made anew, but to dial its hub"
    " needs `sayso link set HUB --endpoint HOST:PORT`",
    "reached": "the record of how far peers have read, by which `erase` says who had a text",
    "tickets": "tickets that were not yet used: make new ones",
    "refusals": "the log of refusals",
    "custody": "mail and receipts that were waiting here: their senders send them again",
    "inbox": "the text of received mail that no key here opens any more",
    "outbox": "this node's copy of the text of sent mail",
    "acknowledged": "which mail was acknowledged, so it shows again",
    "followed": "a keeper's open invitations, and a joiner's own: invite or join again",
    "hosted": "a hosted group that the journal no longer names: its keeper needs a new ticket",
    "epochs": "those keys of a group that the journal does not hold for a sealing key of this node",
    "group_links": "which links groups made: a pattern that is a group's area is taken for theirs",
    "own_grants": "the patterns that you gave to links which groups share: check `sayso links`",
    "hosting_tickets": "tickets to host a group that were not yet used: make new ones",
    "invitations": "which open invitations were used here, so each lets one more node connect",
}


@dataclass(frozen=True)
class Loss:
    """`tables` says of each table that may have lost rows what those were. `links` are peers."""

    emissions: list[LostEmission]
    tables: dict[str, str]
    links: list[bytes]


def salvage(
    source: Path,
    target: Path,
    environment: Environment,
    root: Callable[[], KeyPair],
    progress: Progress,
) -> Loss | None:
    """Fills an empty store from a file that nobody has open. None if that holds no trace of a node.

    `root` is called only if the signing key is gone.
    """
    with (
        source.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        closing(SqliteDatabase(target)) as db,
        db.writing(),
    ):
        if had_groups(Pages(data)):
            db.raise_format()
        damaged = DamagedStore(Pages(data), db)
        saved, broken = SalvagedStore(damaged, db), damaged.broken
        saved.copy_side_tables()
        lost = saved.copy_journal(progress)
        if not (node := saved.own_node()):
            return None
        if not Keyring(db).can_sign():
            broken.add("keys")
            _make_keys(db, saved, node, root(), environment)
        router = Router(db, environment)
        for card, _ in saved.emissions("card"):
            router.directory.replace_card(card)
        _restore_standing(router, saved, broken, lost)
        _restore_mail(router, saved, broken)
        if db.has_groups and "links" in broken:
            router.groups.links.remake(router.now())
        unlinked = _restore_links(router, broken, is_whole=not lost)
        if "settings" in broken:
            _restore_settings(router)
        # Other processes compare these with what they have cached, or with how a connection began.
        for name in ("topology", "mended"):
            router.settings.set(name, max(router.now(), router.settings.get(name, 0) + 1))
        router.refresh_card()
        _restore_groups(router, saved, broken, is_whole=not lost)
    tables = dict.fromkeys([*damaged.tables, *sorted(_GROUP_TABLES)])
    harmed = [t for t in tables if t in broken - _REPLACEABLE - _REVOCATION_TABLES]
    return Loss(lost, {t: _CONSEQUENCES.get(t, f"rows of `{t}`") for t in harmed}, unlinked)


def _make_keys(
    db: SqliteDatabase, saved: SalvagedStore, node: bytes, root: KeyPair, environment: Environment
) -> None:
    """The old key is lost and not stolen, so it is not revoked."""
    if root.public != node:
        raise SaysoError("wrong-root", "root.key is another node's: put back this node's own")
    now, random = environment
    known = [card.generation for card, _ in saved.emissions("card") if card.node == node]
    generation = rekey.next_generation(max([saved.last_generation(), *known]), now())
    Keyring(db).install(keys.grant(root, KeyPair(random(32)), generation), random(32), now())


def _restore_standing(
    router: Router, saved: SalvagedStore, broken: set[str], lost: list[LostEmission]
) -> None:
    """The journal and the tables each make up for the other, so what was in force stays so."""
    if broken & _REVOCATION_TABLES:
        parts = [RevocationPart.read(each.body) for each, _ in saved.emissions("revocation")]
        for part in (*saved.take_revocation_parts(), *parts):
            router.revocations.add(part)
    for erasure, _ in saved.emissions("erasure"):
        router.erasures.add(erasure.id, erasure.body)
    # An erasure of ours may never have left, and then a peer would send its target back whole.
    saved.keep_erased(each.id for each in lost if each.id and each.node in (router.node, None))


def _restore_mail(router: Router, saved: SalvagedStore, broken: set[str]) -> None:
    mailboxes, secrets = router.mailboxes, router.keyring.sealing_secrets()
    saved.drop_mail_of_lost_rows()
    all_opened = True
    for mail, is_erased in saved.emissions("mail"):
        if "inbox" in broken and mail.to == router.node:
            text = None if is_erased else sealing.unseal(mail, secrets)
            all_opened &= bool(is_erased) or text is not None
            mailboxes.deliver(mail, text)
        if "outbox" in broken and mail.node == router.node and not is_erased:
            saved.list_sent_mail(mail)
    for emission, _ in saved.emissions("receipt"):
        receipt = Receipt.read(emission.body)
        if "inbox" in broken and emission.node == router.node:
            mailboxes.note_receipt(receipt.mail, emission.id)
        if mailboxes.recipient_of(receipt.mail) == emission.node:  # MAIL-15
            mailboxes.add_receipt(emission.id, receipt)
    if all_opened:
        broken.discard("inbox")


def _restore_links(router: Router, broken: set[str], *, is_whole: bool) -> list[bytes]:
    """Returns the peers whose links are gone. What they were allowed is not guessed."""
    links, peers = router.links, router.links.peers()
    if not is_whole or broken & {"journal", "postponed"}:
        for peer in peers:  # SYNC-21: each offers everything again, our own emissions included.
            links.keep_cursor(peer, None)
        router.settings.set("signed_elsewhere", None)  # Those must not pass for a copy's.
    if links.uplink() not in (None, *peers):
        links.set_uplink(None)
    held = router.directory.card(router.node)
    listed = held.card.neighbours if held and "links" in broken else ()
    return [each for each in listed if each not in peers]


def _restore_groups(
    router: Router, saved: SalvagedStore, broken: set[str], *, is_whole: bool
) -> None:
    is_whole &= "journal" not in broken
    voices = {}
    if router.db.has_groups:
        saved.note_lost_lists(router.node)
        voices = {} if is_whole else saved.voices()
    elif router.journal.written_here(router.node, names.GROUPS_AREA):
        # The schema was lost, and with it the way to these tables.
        file_of(router.db).raise_format()
        broken |= _GROUP_TABLES
    else:
        return
    if router.groups.table.drop_garbled_epochs():
        broken.add("epochs")
    if is_whole:
        broken.discard("hosted")
    Recovery(router).run(broken, voices, is_journal_whole=is_whole)


def _restore_settings(router: Router) -> None:
    """The node's own card repeats some of them."""
    implied: dict[str, object] = {"name": router.directory.name(router.node)}
    if held := router.directory.card(router.node):
        implied = {
            "name": held.card.name,
            "transit": held.card.transit or None,
            "endpoints": list(held.card.endpoints) or None,
            "urls": list(held.card.urls) or None,
            "list_neighbours": False if router.links.peers() and not held.card.neighbours else None,
        }
    for name, value in (implied | {SCRUB_DUE: True}).items():
        router.settings.set(name, router.settings.get(name, value))
