"""Faults in cards, routes, custody and mail."""

from sayso_router.wire import emission
from tests.conformance.mutants.patching import miscalling, mutant, overlooking, returning, setting

MAILER = "sayso_router.mailer:Mailer"
DIRECTORY = "sayso_router.store.directory:Directory"
MAILBOXES = "sayso_router.store.mailboxes:Mailboxes"


@mutant("CARD-1", "sayso_router.router:Router._card")
def never_says_that_it_is_a_hub(real, *arguments):
    return real(*arguments)._replace(transit=False)


@mutant("CARD-2", f"{DIRECTORY}.replace_card")
def ranks_cards_by_counter_alone(real, directory, card):
    return real(directory, card._replace(generation=1))


returning("keeps-a-revoked-card", "CARD-3", f"{DIRECTORY}.drop_card", None)
returning(
    "yields-to-its-old-card",
    "CARD-4",
    "sayso_router.router:Router._may_replace_foreign_card",
    False,
    silent=True,
)


@mutant("MAIL-1", "sayso_router.routes:Topology.__init__")
def routes_through_any_node(real, topology, node, peers, uplink, cards):
    real(topology, node, peers, uplink, {k: it._replace(transit=True) for k, it in cards.items()})


@mutant("MAIL-2", "sayso_router.routes:Topology.routes")
def hands_a_parcel_back(real, topology, recipient, came_from=None):
    return real(topology, recipient)


@mutant("MAIL-4", "sayso_router.store.custody:Custody.take")
def counts_no_hops(real, *arguments, **options):
    return real(*arguments, **(options | {"hops": 0}))


miscalling("has-no-code-for-the-wrong-lane", "MAIL-5", f"{MAILER}._take", "wrong-lane", "bad-body")
overlooking(
    "carries-though-it-offers-no-transit", "MAIL-6", f"{MAILER}._check_transit", "no-transit"
)
setting("allows-one-hop-more", "MAIL-6", "sayso_router.mailer:_MAX_HOPS", 16)


@mutant("MAIL-7", "sayso_router.store.links:LinkTable.note_all_down", silent=True)
def loses_custody_in_a_restart(real, links):
    links._db.run("DELETE FROM custody")
    return real(links)


_once_held = set()


@mutant("MAIL-8", "sayso_router.store.custody:Custody.renew")
def calls_a_released_parcel_a_duplicate(real, custody, parcel_id, *arguments):
    seen = parcel_id in _once_held
    _once_held.add(parcel_id)
    return real(custody, parcel_id, *arguments) or seen


@mutant("MAIL-9", "sayso_router.wire.sealing:_info")
def binds_no_sender(real, sender, mail):
    return real(bytes(32), mail)


@mutant("MAIL-10", f"{MAILER}._take")
def calls_repeated_mail_stored(real, *arguments):
    outcome = real(*arguments)
    return emission.STORED if outcome == emission.DUPLICATE else outcome


@mutant("MAIL-11", f"{MAILBOXES}.inbox")
def shows_mail_in_order_of_arrival(real, mailboxes, *arguments, **options):
    arrivals = mailboxes._db.column("SELECT id FROM journal ORDER BY pos")
    return sorted(real(mailboxes, *arguments, **options), key=lambda it: arrivals.index(it.id))


@mutant("MAIL-12", f"{MAILBOXES}.inbox")
def shows_a_thiefs_mail(real, *arguments, **options):
    return [it._replace(standing=True) for it in real(*arguments, **options)]


@mutant("MAIL-13", "sayso_router.store.keyring:Keyring.sealing_secrets")
def forgets_its_old_sealing_key(real, keyring):
    return {key: it for key, it in real(keyring).items() if key == keyring.sealing_key()}


@mutant("MAIL-14", f"{MAILER}._send_receipt")
def says_delivered_of_what_it_cannot_read(real, mailer, mail, outcome, *arguments):
    return real(mailer, mail, "delivered", *arguments)


@mutant("MAIL-15", f"{MAILER}._receive")
def takes_a_receipt_from_anyone(real, mailer, parcel, *arguments):
    if parcel.kind == "receipt":
        parcel = parcel._replace(node=mailer._router.db.value("SELECT recipient FROM outbox"))
    return real(mailer, parcel, *arguments)


setting(
    "retries-too-late",
    "MAIL-16",
    "sayso_router.store.custody:_FIRST_RETRY_MS",
    600_000,
    silent=True,
)


@mutant("MAIL-17", f"{MAILBOXES}.outbox")
def gives_up_on_mail_too_soon(real, mailboxes, actor, now, *arguments, **options):
    return real(mailboxes, actor, now + 2 * 86_400_000, *arguments, **options)
