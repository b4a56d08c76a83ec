"""Mail: sealing and sending it, carrying it for others, receiving it, and receipts."""

import threading
from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import cache, partial

from sayso_router import quotas, routes
from sayso_router.errors import Refusal, SaysoError
from sayso_router.router import NODE_ACTOR, Router
from sayso_router.store.custody import MAX_CUSTODY_MS, WaitingParcel
from sayso_router.wire import emission as envelopes
from sayso_router.wire import frames
from sayso_router.wire.cbor import MAX_INTEGER
from sayso_router.wire.control import Receipt
from sayso_router.wire.emission import DUPLICATE, STORED, Emission, Heading, Outcome, Parcel
from sayso_router.wire.verify import Verified, verify_all

_MAX_HOPS = 15
_RECEIPT_MS = 7 * 86_400_000
# How many KiB of parcels go into one `carry` frame, whose limit is 1,024.
_FRAME_UNITS = 896


class Mailer:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._custody = router.custody
        self._cached: tuple[object, routes.Topology] | None = None
        self._lock = threading.Lock()
        # Open connections of this process, by peer.
        self.online: Counter[bytes] = Counter()
        # Peers that take no parcels, or have stopped acknowledging them. Routes avoid these.
        self.not_taking_parcels: set[bytes] = set()

    def topology(self) -> routes.Topology:
        router = self._router
        with router.db.reading(), self._lock:
            version = router.db.session, router.settings.get("topology")
            if self._cached is None or self._cached[0] != version:
                links = router.links
                cards = router.directory.reachable_cards(links.peers())
                self._cached = (
                    version,
                    routes.Topology(router.node, links.peers(), links.uplink(), cards),
                )
            return self._cached[1]

    def send(self, heading: Heading, text: str) -> Emission:
        from sayso_router.wire import sealing  # Slow to load, and a hub never needs it.

        router = self._router
        assert heading.to is not None
        with router.db.writing():
            held = router.directory.card(heading.to)
            if held is None:
                raise SaysoError(
                    "no-card",
                    "the recipient's card has not arrived, so there is no key to seal to:"
                    " run `sayso sync`, or unpack a packet from that node",
                )
            mail = router.emit(heading, sealing.seal(router.node, heading, held.card.seal, text))
            router.mailboxes.add_to_outbox(mail, text)
            if mail.to == router.node:
                self._receive(mail, 0)
            else:
                self._custody.take(mail, router.now(), retry=True)
        return mail

    def take(self, parcels: Sequence[Parcel], via: bytes | None) -> list[Outcome]:
        """Receives parcels from a peer or, with no `via`, from a packet."""
        checked = verify_all([parcel.item for parcel in parcels])
        outcomes = []
        with self._router.db.writing():
            for parcel, each in zip(parcels, checked, strict=True):
                try:
                    if isinstance(each, Refusal):
                        raise each
                    outcomes.append(self._take(each, parcel, via))
                except Refusal as refusal:
                    outcomes.append(Outcome.of(refusal))
                    self._router.links.note_refusals(via, outcomes[-1:], self._router.now())
        return outcomes

    def _take(self, emission: Verified, parcel: Parcel, via: bytes | None) -> Outcome:
        router, now = self._router, self._router.now()
        if emission.to is None:  # MAIL-5
            raise Refusal("wrong-lane", "an emission of an area is not a parcel")
        if emission.body is None:
            raise Refusal("bad-body", "a parcel needs its body")
        if envelopes.is_expired(emission.expires, now):
            raise Refusal("expired", "the parcel has expired")
        hops = parcel.hops + 1
        if emission.to != router.node and self._custody.renew(
            emission.id, parcel.attempt, via, hops
        ):
            return DUPLICATE
        if via:
            router.quota_check(via)(emission)
        if emission.to == router.node:
            [outcome] = router.admit([emission], via)
            if not outcome.code:
                self._receive(emission, parcel.attempt)
            return outcome
        if via:
            self._check_transit(emission.to, parcel, via)
        if emission.node == router.node and not router.journal.held([emission.id]):  # EM-21
            router.keyring.close_stream(emission.stream)
        self._custody.take(emission, now, via=via, hops=hops, attempt=parcel.attempt)
        return STORED

    def _check_transit(self, recipient: bytes, parcel: Parcel, via: bytes) -> None:
        """Refuses a parcel that this node cannot carry for another (MAIL-6)."""
        if not self._router.offers_transit():
            raise Refusal("no-transit", "this node carries no mail for others")
        if parcel.hops >= _MAX_HOPS:
            raise Refusal("hop-limit", "the parcel has crossed too many links")
        if not self.topology().routes(recipient, via):
            raise Refusal("no-route", "this node knows no way to the recipient")
        held = self._custody.units_from(via) + quotas.units(parcel.item.size)
        if held > self._router.limits().custody_per_link:
            raise Refusal("over-quota", "too much mail from this link is waiting here")

    def _receive(self, emission: Emission, attempt: int) -> None:
        """Acts on a journalled parcel that is for this node, whether it is new or a repeat."""
        from sayso_router.wire import sealing

        router = self._router
        [entry] = router.journal.entries_for([emission.id])
        if emission.kind == "mail":
            text = sealing.unseal(emission, router.keyring.sealing_secrets())
            router.mailboxes.deliver(emission, None if entry.erased else text)
            if entry.standing:
                self._send_receipt(emission, "unreadable" if text is None else "delivered", attempt)
        elif emission.kind == "receipt":
            receipt = Receipt.read(emission.body)
            if router.mailboxes.recipient_of(receipt.mail) == emission.node:  # MAIL-15
                router.mailboxes.add_receipt(emission.id, receipt)
                if entry.standing:
                    self._custody.release(receipt.mail)

    def _send_receipt(self, mail: Emission, outcome: str, attempt: int) -> None:
        """Repeated mail gets the same receipt again, so it cannot grow the journal (MAIL-14)."""
        router, now = self._router, self._router.now()
        earlier = router.mailboxes.receipt_for(mail.id)
        receipt = router.journal.emission(earlier) if earlier else None
        if receipt is None or envelopes.is_expired(receipt.expires, now):
            if router.is_revoked():
                return
            assert mail.expires is not None
            expires = max(now + _RECEIPT_MS, min(mail.expires, now + MAX_CUSTODY_MS))
            heading = Heading("receipt", NODE_ACTOR, to=mail.node, expires=expires)
            receipt = router.emit(heading, Receipt(mail.id, outcome).content())
            router.mailboxes.note_receipt(mail.id, receipt.id)
        if mail.node == router.node:
            self._receive(receipt, 0)
        elif not self._custody.renew(receipt.id, attempt):
            self._custody.take(receipt, now, attempt=attempt)

    def possible_hops(self) -> frozenset[bytes]:
        """The peers for which `ready` may have anything, now or later."""
        recipients = self._custody.recipients()
        if not recipients:
            return frozenset()
        topology = self.topology()
        return frozenset(route.hop for each in recipients for route in topology.routes(each))

    def ready(self, peer: bytes, in_flight: Container[bytes]) -> list[Parcel]:
        """A frame's worth of the parcels whose next hop is this peer."""
        router, now = self._router, self._router.now()
        chosen: list[bytes] = []
        room = _FRAME_UNITS
        takes_parcels = cache(self.takes_parcels)
        with router.db.reading():
            topology = None
            for recipient in self._custody.recipients():
                topology = topology or self.topology()
                if all(route.hop != peer for route in topology.routes(recipient)):
                    continue
                for each in self._custody.waiting(
                    recipient, now, recipient_online=recipient == peer
                ):
                    if each.units > room or len(chosen) == frames.MAX_ENTRIES:
                        return self._custody.parcels(chosen)
                    hop = self._next_hop(topology.routes(recipient, each.via), each, takes_parcels)
                    if hop == peer and each.id not in in_flight:
                        chosen.append(each.id)
                        room -= each.units
            return self._custody.parcels(chosen)

    def takes_parcels(self, peer: bytes) -> bool | None:
        """None if the peer is not connected, here or to another replica."""
        if peer in self.online:
            return peer not in self.not_taking_parcels
        return self._router.replicas.takes_parcels(peer) if self._router.db.is_shared else None

    def _next_hop(
        self,
        candidates: Sequence[routes.Route],
        parcel: WaitingParcel,
        takes_parcels: Callable[[bytes], bool | None],
    ) -> bytes | None:
        choose = partial(
            routes.choose,
            online={each.hop for each in candidates if takes_parcels(each.hop) is not None},
            # A repeated receipt picks its hop as a forwarded parcel does. If it went through the
            # routes in step with the mail's attempts, it might meet a bad hop every time.
            origin=parcel.via is None and bool(parcel.retry or not parcel.tries),
            attempt=min(parcel.tries, MAX_INTEGER),
            seed=parcel.seed + self._router.node,
        )
        preferred = [
            route
            for route in candidates
            if route.hop not in self.not_taking_parcels and takes_parcels(route.hop) is not False
        ]
        return choose(preferred) or choose(candidates)

    def parcels_answered(
        self, peer: bytes, parcels: Sequence[Parcel], outcomes: Sequence[Outcome]
    ) -> None:
        """Ends custody of parcels that a peer answered, or plans a retry (MAIL-7, MAIL-16)."""
        router, now = self._router, self._router.now()
        # If this commit is lost, the parcels are only sent again.
        with router.db.writing(durable=False):
            for parcel, outcome in zip(parcels, outcomes, strict=True):
                parcel_id = parcel.item.id
                recipient = self._custody.recipient_of(parcel_id)
                if self._custody.retry_later(parcel_id, now):
                    continue
                if outcome.temporary:
                    self._custody.refused_for_now(parcel_id, now)
                elif recipient and recipient != peer and router.links.get(recipient):
                    # The recipient is our own peer and was offline. Keep a copy for its return.
                    self._custody.keep_for_recipient(parcel_id)
                else:
                    self._custody.release(parcel_id)

    def requeue(self) -> None:
        """Queues mail again if its receipt has lost its standing through a revocation."""
        router = self._router
        with router.db.writing():
            for mail_id in router.mailboxes.unanswered_and_unqueued(router.now()):
                mail = router.journal.emission(mail_id)
                if mail and mail.body and mail.to != router.node:
                    self._custody.take(mail, router.now(), retry=True, attempt=1)
