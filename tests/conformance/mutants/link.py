"""Faults in connections, pairing, sync, revocation and erasure."""

import ssl
import threading
from hashlib import sha256

from sayso_router.errors import LinkFailure
from sayso_router.store.links import Areas
from sayso_router.wire import control, emission, frames, names
from tests.conformance.mutants.patching import miscalling, mutant, overlooking, returning, setting

VIEW = "sayso_router.link_host:LinkStoreView"
LINKS = "sayso_router.store.links:LinkTable"
REVOCATIONS = "sayso_router.store.revocations:Revocations"


@mutant("LINK-1", "sayso_router.net.tls:server_context")
def agrees_to_old_tls(real):
    context, *rest = real()
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    return context, *rest


@mutant("LINK-2", "sayso_router.net.tls:client_context")
def wants_a_certified_listener(real):
    context = real()
    context.verify_mode = ssl.CERT_REQUIRED
    return context


@mutant("LINK-3", "sayso_router.wire.frames:take")
def expects_a_frame_in_one_read(real, buffer, *arguments):
    if (incoming := real(buffer, *arguments)) is None and buffer:
        raise LinkFailure("bad-frame", "a frame is cut short")
    return incoming


setting("caps-frames-too-low", "LINK-4", "sayso_router.wire.frames:MAX_BYTES", 1_000_000)


@mutant("LINK-5", "sayso_router.link.connection:Connection._fail")
def hangs_up_without_a_word(real, connection, failure):
    connection.failure = failure


@mutant("LINK-6", "sayso_router.link.receiver:Receiver.offer", silent=True)
def takes_offers_in_any_order(real, receiver, offer):
    receiver._offer_count = offer["number"] - 1
    return real(receiver, offer)


@mutant("LINK-7", "sayso_router.link.handshake:Handshake._transcript")
def signs_no_role(real, handshake, role):
    return real(handshake, "dialler")


returning("repeats-its-nonce", "LINK-8", "sayso_router.link_host:LinkHost.nonce", bytes(range(32)))


@mutant("LINK-9", "sayso_router.link.handshake:Handshake.hello")
def talks_to_whoever_answers(real, handshake, hello):
    handshake._dial = handshake._dial and handshake._dial._replace(node=hello["node"])
    return real(handshake, hello)


@mutant("LINK-10", "sayso_router.wire.keys:verify")
def believes_any_auth(real, key, signature, message):
    return b"sayso/1 link" in message[:16] or real(key, signature, message)


@mutant("LINK-11", "sayso_router.link.handshake:Handshake.hello")
def shows_its_ticket_first(real, handshake, hello):
    answer, dial = real(handshake, hello), handshake._dial
    return [*answer, handshake._auth("dialler", ticket=dial.secret)] if dial else answer


@mutant("LINK-12", "sayso_router.link_host:LinkHost.open")
def links_with_anyone(real, host, peer, *arguments):
    with host._router.db.writing():
        host._router.links.put(peer.node, Areas(("*",), ("*",)), 0)
    return real(host, peer, *arguments)


@mutant("LINK-14", "sayso_router.wire.tickets:Ticket.read")
def tries_the_last_endpoint_first(real, *arguments):
    ticket = real(*arguments)
    return ticket._replace(endpoints=ticket.endpoints[::-1])


@mutant("LINK-15", f"{LINKS}.redeem")
def ignores_the_last_byte_of_a_secret(real, links, secret, *arguments):
    for last in range(256):
        guess = secret[:-1] + bytes([last])
        if links._db.value(
            "SELECT 1 FROM tickets WHERE secret_hash = ?", (sha256(guess).digest(),)
        ):
            secret = guess
    return real(links, secret, *arguments)


@mutant("LINK-16", f"{LINKS}.redeem")
def honours_an_expired_ticket(real, links, secret, joiner, now):
    return real(links, secret, joiner, 0)


@mutant("LINK-17", f"{LINKS}.redeem")
def never_spends_a_ticket(real, links, *arguments):
    real(links, *arguments)
    links._db.run("UPDATE tickets SET joiner = NULL")


@mutant("LINK-18", f"{LINKS}.redeem")
def turns_away_a_retry(real, links, secret, joiner, now):
    if links.get(joiner):
        raise LinkFailure("ticket-used", "the ticket has been used")
    return real(links, secret, joiner, now)


@mutant("LINK-19", f"{LINKS}.note_all_down")
def forgets_links_in_a_restart(real, links):
    for peer in links.peers():
        links.remove(peer)


@mutant("LINK-20", "sayso_router.wire.frames:write", silent=True)
def answers_a_ping_with_another_token(real, outgoing):
    return real(outgoing | {"token": 0} if outgoing["type"] == "pong" else outgoing)


setting(
    "never-dials-again",
    "LINK-21",
    "sayso_router.net.server:_FIRST_REDIAL_PAUSE_SECONDS",
    3_600,
    silent=True,
)
miscalling(
    "calls-a-changed-link-removed", "LINK-23", f"{VIEW}._check_link", "link-changed", "not-linked"
)
miscalling(
    "calls-a-removed-link-changed", "LINK-24", f"{VIEW}._check_link", "not-linked", "link-changed"
)
setting("takes-one-connection", "LINK-22", "sayso_router.net.manager:_MAX_CONNECTIONS_PER_LINK", 1)


@mutant("SYNC-1", "sayso_router.link.connection:Connection._handle_handshake")
def subscribes_twice(real, connection, incoming):
    real(connection, incoming)
    if connection.receiver:
        connection._queue([connection.receiver.subscribe()])


@mutant("SYNC-2", f"{VIEW}.due")
def offers_newest_first(real, *arguments):
    page = real(*arguments)
    return page and page._replace(ids=page.ids[::-1])


@mutant("SYNC-3", f"{VIEW}.due", silent=True)
def passes_on_only_its_own(real, view, *arguments):
    page, own = (
        real(view, *arguments),
        view._db.column("SELECT id FROM journal WHERE via IS NULL"),
    )
    return page and page._replace(ids=[it for it in page.ids if it in own])


@mutant("SYNC-4", f"{VIEW}._may_read")
def leaks_an_area(real, view, area, *arguments):
    return real(view, area, *arguments) or bool(area and not names.is_local(area))


@mutant("SYNC-4", f"{VIEW}.fetch")
def leaks_to_whoever_knows_the_id(real, view, ids):
    readable, view._read = view._read, ("*",)
    items = real(view, ids)
    view._read = readable
    return items


@mutant("SYNC-5", f"{VIEW}.resume")
def ignores_the_subscription(real, view, areas, cursor):
    return real(view, ["*"], cursor)


@mutant("SYNC-6", f"{VIEW}.lacking")
def wants_what_it_has(real, view, ids):
    return list(ids)


@mutant("SYNC-7", "sayso_router.link.sender:Sender.want")
def answers_the_last_want_first(real, sender, want):
    real(sender, want)
    sender._pending.rotate()


@mutant("SYNC-8", "sayso_router.link.sender:Sender._send", silent=True)
def says_nothing_of_what_is_gone(real, sender, now):
    return {name: it for name, it in real(sender, now).items() if name != "gone"}


@mutant("SYNC-9", "sayso_router.link.sender:Sender.want")
def takes_no_outright_want(real, sender, want):
    return real(sender, {"offer": 0} | want)


@mutant("SYNC-10", "sayso_router.link.receiver:Receiver.gather")
def takes_no_push(real, receiver, *arguments):
    if not receiver._offer_count:
        raise LinkFailure("unexpected-frame", "nothing was wanted")
    return real(receiver, *arguments)


@mutant("SYNC-11", "sayso_router.wire.frames:ack")
def acknowledges_out_of_order(real, number, outcomes):
    return real(number, sorted(outcomes))


@mutant("SYNC-12", f"{VIEW}.admit")
def acknowledges_before_storing(real, view, items, *arguments):
    # Longer than any machine takes to get round to the kill.
    threading.Timer(120, real, (view, items, *arguments)).start()
    return [emission.STORED] * len(items)


overlooking("lets-a-reader-write", "SYNC-13", f"{VIEW}._may_write", "forbidden-area")
overlooking("takes-mail-in-a-send", "SYNC-14", f"{VIEW}._may_write", "wrong-lane")


@mutant("SYNC-15", "sayso_router.link.sender:Sender.ack")
def hangs_up_on_a_refusal(real, sender, ack, now):
    if any(result[0] == "refused" for result in ack["results"]):
        raise LinkFailure("unavailable", "an item was refused")
    return real(sender, ack, now)


@mutant("SYNC-16", "sayso_router.link.sender:Sender._send")
def moves_the_cursor_early(real, sender, now):
    page = sender._pending[0].page
    return real(sender, now) | ({"cursor": page.cursor} if page else {})


returning("keeps-no-cursor", "SYNC-17", f"{LINKS}.keep_cursor", None)


@mutant("SYNC-18", f"{VIEW}.resume")
def always_starts_over(real, view, areas, cursor):
    return real(view, areas, None)


@mutant("SYNC-19", f"{VIEW}._cursor")
def leaves_the_areas_out_of_its_cursor(real, view, point):
    return bytes(point)


@mutant("SYNC-20", "sayso_router.store.journal:Journal.has")
def takes_a_position_for_a_journal(real, journal, point):
    return point.pos <= journal.tip().pos


@mutant("SYNC-21", f"{LINKS}.cursor")
def keeps_cursors_outside_its_store(real, links, peer):
    if not (cursor := real(links, peer)):
        return None
    kept = links._db.path.parent.with_name("cursors")
    with kept.open("a") as file:
        print(cursor.hex(), file=file)
    *_, newest = dict.fromkeys(kept.read_text().split())
    return bytes.fromhex(newest)


@mutant("SYNC-24", "sayso_router.link.connection:Connection._handle", silent=True)
def is_deaf_while_it_waits(real, connection, incoming, *arguments):
    if incoming["type"] != "ping" or connection.sender.idle:
        real(connection, incoming, *arguments)


setting("has-nine-frames-in-flight", "SYNC-23", "sayso_router.link.sender:_WINDOW", 9)
returning("says-synced-at-once", "SYNC-26", "sayso_router.link.sender:Sender._is_settled", True)


@mutant("REV-1", "sayso_router.wire.keys:verify")
def lets_anyone_revoke(real, key, signature, message):
    return b"sayso/1 revocation" in message[:24] or real(key, signature, message)


@mutant("REV-2", "sayso_router.router:Router._append")
def heeds_only_a_nodes_own_revocations(real, router, batch, **options):
    def is_own(it):
        return it.kind != "revocation" or control.RevocationPart.read(it.body).node == it.node

    return real(router, list(filter(is_own, batch)), **options)


@mutant("REV-3", f"{REVOCATIONS}.add")
def acts_on_one_part(real, revocations, part):
    return real(revocations, part._replace(part=1, parts=1))


@mutant("REV-4", f"{REVOCATIONS}.add")
def lets_the_last_revocation_win(real, revocations, part):
    return real(revocations, part._replace(number=revocations.number(part.node, part.key) + 1))


@mutant("REV-4", f"{REVOCATIONS}.add")
def takes_only_the_first_of_twin_parts(real, revocations, part):
    seen, place = (
        vars(revocations).setdefault("seen", set()),
        part._replace(heads=(), signature=b""),
    )
    if place in seen:
        return []
    seen.add(place)
    return real(revocations, part)


@mutant("REV-5", f"{REVOCATIONS}._judge_key")
def revokes_its_own_local_affairs(real, revocations, *signer):
    changed = real(revocations, *signer)
    under_key = (each for each, *_ in revocations._streams.under_key(*signer))
    local = [each.id for each in under_key if each.area == "local.notes"]
    revocations._set_standing((each, False) for each in local)
    return changed + local


returning("spares-what-arrives-after-a-revocation", "REV-5", f"{REVOCATIONS}.judge", [])


@mutant("REV-6", f"{REVOCATIONS}._give_standing")
def proves_no_ancestor(real, revocations, proven):
    return real(revocations, proven._replace(prev=None))


@mutant("REV-7", f"{VIEW}.due")
def withholds_what_has_no_standing(real, view, *arguments):
    page, fallen = (
        real(view, *arguments),
        view._db.column("SELECT id FROM journal WHERE NOT standing"),
    )
    return page and page._replace(ids=[it for it in page.ids if it not in fallen])


returning(
    "shakes-hands-with-a-revoked-key", "REV-8", "sayso_router.link_host:LinkHost.is_revoked", 0
)


@mutant("REV-9", "sayso_router.wire.control:revocation")
def disowns_its_past(real, root, key, number, set_id, heads):
    return real(root, key, number, set_id, [])


@mutant("ERA-1", "sayso_router.store.sync:SyncQueries.items_for")
def sends_erased_bodies(real, queries, ids):
    stored = dict(queries._db.rows_for("SELECT id, body FROM journal WHERE id IN (?)", ids))
    return [(*row[:-1], stored[row[0]]) for row in real(queries, ids)]


@mutant("ERA-1", "sayso_router.store.sync:SyncQueries.items_at")
def packs_erased_bodies(real, queries, positions):
    sql = "SELECT envelope, body FROM journal WHERE pos IN (?) ORDER BY pos"
    return [emission.Item(*row) for row in queries._db.rows_for(sql, positions)]


@mutant("ERA-2", f"{VIEW}.fetch")
def drops_erased_envelopes(real, *arguments):
    return [it if it and it.body else None for it in real(*arguments)]


@mutant("ERA-3", "sayso_router.store.erasures:Erasures.add")
def forgets_an_early_erasure(real, erasures, *arguments):
    targets = real(erasures, *arguments)
    erasures._db.run("DELETE FROM erasures WHERE target NOT IN (SELECT id FROM journal)")
    return targets


@mutant("ERA-4", "sayso_router.store.erasures:Erasures.add")
def lets_anyone_erase(real, erasures, *arguments):
    targets = real(erasures, *arguments)
    erasures.erase_here(targets, 1)
    return targets


returning(
    "lets-a-thiefs-erasure-stand", "ERA-7", "sayso_router.store.erasures:Erasures.targets_of", []
)


returning("never-wants-a-missing-body", "ERA-8", f"{VIEW}._missing", [], silent=True)


@mutant("ERA-9", f"{VIEW}.lacking")
def wants_erased_bodies(real, view, ids):
    erased = [it.id for it in view._router.journal.entries_for(ids) if it.erased]
    return real(view, ids) + erased


@mutant("VER-1", "sayso_router.wire.frames:_read")
def fails_on_unknown_fields(real, encoded):
    if (incoming := real(encoded))["type"] == "ping" and len(incoming) > 2:
        raise LinkFailure("bad-frame", "a `ping` has a field too many")
    return incoming


@mutant("VER-2", f"{VIEW}.due")
def forwards_only_known_kinds(real, view, *arguments):
    page, known = real(view, *arguments), view._db.rows("SELECT id, kind FROM journal")
    known = [it for it, kind in known if kind in emission._LASTING_KINDS]
    return page and page._replace(ids=[it for it in page.ids if it in known])


@mutant("VER-3", "sayso_router.wire.frames:_read")
def fails_on_unknown_frames(real, encoded):
    if (incoming := real(encoded))["type"] not in frames.SHAPES:
        raise LinkFailure("bad-frame", "there is no such frame")
    return incoming


@mutant("VER-4", "sayso_router.link.handshake:Handshake.hello")
def reads_only_the_last_version(real, handshake, hello):
    return real(handshake, hello | {"versions": [max(hello["versions"])]})


@mutant("VER-5", "sayso_router.link.handshake:Handshake.hello")
def assumes_the_mail_extension(real, handshake, hello):
    return real(handshake, hello | {"extensions": ["mail"]})
