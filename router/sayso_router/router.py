"""The router and its stores. Emissions enter the journal only through `emit` and `admit`."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sayso_router.errors import Refusal, SaysoError
from sayso_router.quotas import Limits, RateLimiter
from sayso_router.store.db import Database
from sayso_router.store.directory import Directory
from sayso_router.store.erasures import Erasures
from sayso_router.store.journal import Journal
from sayso_router.store.keyring import Keyring
from sayso_router.store.revocations import Revocations
from sayso_router.store.settings import Settings
from sayso_router.store.streams import Streams
from sayso_router.store.sync import SyncQueries
from sayso_router.wire import bodies, control, names
from sayso_router.wire import emission as envelopes
from sayso_router.wire.control import Card
from sayso_router.wire.emission import DUPLICATE, STORED, Emission, Heading, Outcome, Slot
from sayso_router.wire.verify import Verified

if TYPE_CHECKING:
    from sayso_router.groups.coordinator import Groups
    from sayso_router.store.custody import Custody
    from sayso_router.store.links import Link, LinkTable
    from sayso_router.store.mailboxes import Mailboxes
    from sayso_router.store.packing import Packer
    from sayso_router.store.replicas import Replicas
    from sayso_router.store.sealed_rows import SealedRows, Sealing

# The actor of the emissions that the node writes by itself, such as cards and receipts.
NODE_ACTOR = "sayso"

# Each of these starts its own stream: a peer gets only some, and would see gaps in a shared one.
_OWN_STREAM_KINDS = ("card", "receipt")
_CONFLICTS_THAT_MEAN_A_CLONE = 3
_DAY_MS = _CONFLICT_MEMORY_MS = 86_400_000
_SIGNED_ELSEWHERE_MEMORY_MS = 30 * _DAY_MS
_MAX_CONFLICT_PAUSE_MS = 3_600_000


def _wall_clock() -> int:
    return time.time_ns() // 1_000_000


class Environment(NamedTuple):
    """The router's only sources of time and randomness, so that a simulation can replace them."""

    now: Callable[[], int] = _wall_clock
    random: Callable[[int], bytes] = os.urandom


# Raises a Refusal to keep an emission out of the journal.
Check = Callable[[Emission], None]
# Makes a body from its salt, for the slot that its envelope will have.
BodyMaker = Callable[[bytes, Slot], bytes]


def clear_body(content: bodies.Content) -> BodyMaker:
    """For a body that is not sealed, and so does not depend on its slot."""
    return lambda salt, slot: bodies.write(salt, content)


def _accept_all(emission: Emission) -> None:
    """Refuses nothing."""


class Router:
    def __init__(self, db: Database, environment: Environment | None = None) -> None:
        self.db = db
        self.now, self.random = environment or Environment()
        self.settings = Settings(db)
        self.keyring = Keyring(db)
        self.journal = Journal(db)
        self.streams = Streams(db)
        self.sync_queries = SyncQueries(db)
        self.revocations = Revocations(db, self.streams)
        self.erasures = Erasures(db, self.journal, self.settings)
        self.directory = Directory(db, self.journal, self.settings)
        self.quotas = RateLimiter()
        self.node = self.keyring.node()

    # These are loaded on first use, as the hook before each write of an agent's needs none.
    @cached_property
    def custody(self) -> "Custody":
        from sayso_router.store.custody import Custody

        return Custody(self.db, self.settings)

    @cached_property
    def links(self) -> "LinkTable":
        from sayso_router.store.links import LinkTable

        return LinkTable(self.db, self.journal, self.settings)

    @cached_property
    def mailboxes(self) -> "Mailboxes":
        from sayso_router.store.mailboxes import Mailboxes

        return Mailboxes(self.db)

    @cached_property
    def replicas(self) -> "Replicas":
        """It may be used only if `db.is_shared`."""
        from sayso_router.store.replicas import Replicas

        return Replicas(self.db, self.settings)

    @cached_property
    def groups(self) -> "Groups":
        """This and `sealed_rows` may be used only if `db.has_groups`."""
        from sayso_router.groups.coordinator import Groups

        return Groups(self)

    @cached_property
    def sealed_rows(self) -> "SealedRows":
        from sayso_router.store.sealed_rows import SealedRows

        return SealedRows(self.db, self.journal)

    def sealing(self, area: str | None) -> "Sealing | None":
        """The followed group that an area belongs to, if any."""
        if not area or names.is_local(area) or not self.db.has_groups:
            return None
        return self.sealed_rows.sealing(area)

    def can_write(self, area: str) -> bool:
        """False in a group for which this node has no key that it may use."""
        sealing = self.sealing(area)
        return sealing is None or (sealing.epoch is not None and area != sealing.area)

    def require_key(self, area: str) -> None:
        """Raises the reason, if `can_write` is false."""
        if sealing := self.sealing(area):
            from sayso_router.groups import writing

            writing.require_epoch(self, sealing, area)

    def limits(self) -> Limits:
        return Limits(**self.settings.get("quotas", {}))

    def quota_check(self, via: bytes) -> Check:
        """A check that charges each emission from this peer to the quotas."""
        limits, now = self.limits(), self.now()

        def is_known(emission: Emission) -> bool:
            return self.sync_queries.was_heard_before(emission.node, emission.key, now - _DAY_MS)

        return lambda emission: self.quotas.charge(via, emission, limits, now, is_known)

    def emit(self, heading: Heading, content: bodies.Content) -> Emission:
        """Signs an emission and journals it as written here. In a group's areas it is sealed."""
        with self.db.writing():
            if heading.kind != "erasure" and (sealing := self.sealing(heading.area)):
                from sayso_router.groups import writing

                return writing.emit(self, sealing, heading, content)
            return self.sign_and_append(heading, clear_body(content))

    def sign_and_append(self, heading: Heading, make_body: BodyMaker) -> Emission:
        """Seals nothing. It is only for `emit`, and for the code of groups."""
        with self.db.writing():
            # The slot is read inside the transaction, so two processes never fork a stream.
            continues_stream = heading.kind not in _OWN_STREAM_KINDS
            slot = self.keyring.next_slot(heading) if continues_stream else None
            emission = self._sign(heading, make_body, slot or Slot(self.random(16)))
            if continues_stream:
                self.keyring.advance(heading, emission)
            if heading.kind == "card":
                self.directory.replace_card(emission)
            self._append([emission], here=True)
        return emission

    def size_of(self, heading: Heading, content: bodies.Content) -> int:
        """The bytes that it would take, even late in a stream. Too many is a refusal."""
        late = Slot(self.random(16), 2**31, bytes(32))
        if sealing := self.sealing(heading.area):
            from sayso_router.groups import writing

            return self._sign(*writing.prepare(self, sealing, heading, content), late).item.size
        return self._sign(heading, clear_body(content), late).item.size

    def _sign(self, heading: Heading, make_body: BodyMaker, slot: Slot) -> Emission:
        signer = self.keyring.signer()
        is_shared = not (heading.area and names.is_local(heading.area))
        if is_shared and self.revocations.number(signer.node, signer.key.public):
            raise SaysoError(
                "revoked",
                "this node's signing key has been revoked, so nobody would accept what it signs:"
                " run `sayso key rotate`",
            )
        if is_shared:  # After a power cut its slot would be signed again, which forks the stream.
            self.db.require_durable()
        body = make_body(self.random(bodies.SALT_BYTES), slot)
        return envelopes.sign(signer, heading, slot, self.now(), body)

    def admit(
        self,
        checked: Sequence[Verified | Refusal],
        via: bytes | None,
        check: Check = _accept_all,
        check_new: Check = _accept_all,
    ) -> list[Outcome]:
        """Journals emissions from the peer `via`, or from a packet if that is None.

        `check` is run on every emission, and `check_new` only on those that are not duplicates.
        """
        with self.db.writing():
            now = self.now()
            held = self.journal.held(each.id for each in checked if not isinstance(each, Refusal))
            outcomes: list[Outcome] = []
            batch: list[Emission] = []
            for each in checked:
                try:
                    if isinstance(each, Refusal):
                        raise each
                    check(each)
                    if envelopes.is_expired(each.expires, now):  # EM-23
                        raise Refusal("expired", "the emission has expired")
                    outcomes.append(self._admit_one(each, held, batch, via, check_new))
                except Refusal as refusal:
                    outcomes.append(Outcome.of(refusal))
            self._append(batch, via=via)
            self.links.note_refusals(via, outcomes, now)
            if any(not isinstance(e, Refusal) and e.area == names.NETWORK_AREA for e in checked):
                self.refresh_card()
            if self.db.has_groups:
                self.groups.settle()
        return outcomes

    def _admit_one(
        self,
        emission: Emission,
        held: dict[bytes, bool],
        batch: list[Emission],
        via: bytes | None,
        check_new: Check,
    ) -> Outcome:
        """Adds a new emission to `batch`. `held` says of each known id if its body is missing."""
        known = emission.id in held
        if known and not (held[emission.id] and emission.body is not None):
            return DUPLICATE
        check_new(emission)
        if known or emission.area == names.NETWORK_AREA:
            # The checks below read the store, so it must hold the earlier items of the batch.
            self._append(batch, via=via)
            batch.clear()
        if known:  # EM-12
            if not self.journal.held([emission.id])[emission.id]:
                return DUPLICATE
            self.journal.supply_body(emission)
            if self.db.has_groups:
                self.groups.take_body(emission)
        else:
            if emission.kind == "card":
                if self.revocations.number(emission.node, emission.key):  # CARD-3
                    raise Refusal("revoked", "the card's signing key has been revoked")
                self.directory.replace_card(emission)
            if emission.node == self.node:  # EM-21
                self.keyring.close_stream(emission.stream)
                self._note_signed_elsewhere(emission)
            batch.append(emission)
        held[emission.id] = emission.body is None
        return STORED

    def _append(
        self, batch: Sequence[Emission], *, here: bool = False, via: bytes | None = None
    ) -> None:
        """Appends, then applies revocations and erasures, which may arrive before their targets."""
        if not batch:
            return
        now = self.now()
        self.journal.append(batch, now, here=here, via=via, packer=None if here else self._packer())
        rejudged = self.revocations.judge(batch)
        targets = [] if here else [each.id for each in batch]
        for each in batch:
            if each.kind == "erasure":
                targets += self.erasures.add(each.id, each.body)
            elif each.kind == "revocation":
                part = control.RevocationPart.read(each.body)
                rejudged += self.revocations.add(part)
                if self.revocations.number(part.node, part.key):
                    self.directory.drop_card(part.node, part.key)
        if rejudged:
            self.journal.note_changes(dict.fromkeys(rejudged))
            targets += self.erasures.targets_of(rejudged)
        self.erasures.apply(targets, now)
        # Little that this node writes is news for its groups, which spares the hook an import.
        if (not here or batch[0].kind in envelopes.UNERASABLE_KINDS) and self.db.has_groups:
            self.groups.take(batch, rejudged, here=here)

    def packs_envelopes(self) -> bool:
        return self.db.has_groups and bool(self.settings.get("hub"))

    def _packer(self) -> "Packer | None":
        if not self.packs_envelopes():
            return None
        from sayso_router.store.packing import Packer

        return Packer(self.db)

    def erase(
        self, ids: Iterable[bytes], area: str, actor: str, session: str | None = None
    ) -> None:
        """Destroys bodies of our own in one area, and asks every other node to."""
        listed = list(ids)
        with self.db.writing():
            for start in range(0, len(listed), control.MAX_TARGETS):
                content = control.erasure(listed[start : start + control.MAX_TARGETS])
                self.emit(Heading("erasure", actor, session, area), content)

    def refresh_card(self) -> None:
        """Publishes a card if this node's best known card is out of date (CARD-1, CARD-4)."""
        with self.db.writing():
            signer = self.keyring.signer()
            held = self.directory.card(self.node)
            if self.is_revoked():
                return
            counter = 0
            if held and held.generation >= signer.generation:
                counter = held.card.counter
                current = held.key == signer.key.public and held.card == self._card(counter)
                replaceable = held.generation == signer.generation and counter < 2**53 - 1
                if (
                    (current and held.here)
                    or not replaceable
                    or not (held.here or self._may_replace_foreign_card())
                ):
                    return
            heading = Heading("card", NODE_ACTOR, area=names.NETWORK_AREA)
            self.emit(heading, self._card(counter + 1).content())

    def _card(self, counter: int) -> Card:
        get = self.settings.get
        neighbours = self.links.peers() if get("list_neighbours", True) else []
        return Card(
            counter,
            get("name"),
            self.keyring.sealing_key(),
            self.offers_transit(),
            tuple(sorted(neighbours[: control.MAX_NEIGHBOURS])),
            tuple(get("endpoints", ())),
            tuple(get("urls", ())),
        )

    def backlog(self, link: "Link") -> int:
        """How many emissions the peer may read, and has not acknowledged or has put off."""
        from sayso_router.store import backlog

        return backlog.count(self.db, link, self.now())

    def is_revoked(self) -> bool:
        """Whether the key in use has been revoked, as can happen after a restore from a backup."""
        return bool(self.revocations.number(self.node, self.keyring.signer().key.public))

    def offers_transit(self) -> bool:
        return bool(self.settings.get("transit", self.settings.get("hub", False)))

    def _may_replace_foreign_card(self) -> bool:
        """Whether to replace, now, a card of this node that was written elsewhere (CARD-5).

        Each yes is counted and doubles the pause, as two running copies would never stop.
        """
        now = self.now()
        count, last = self._card_conflicts()
        if count and now < last + min(250 << min(count, 20), _MAX_CONFLICT_PAUSE_MS):
            return False
        self.settings.set("card_contests", [count + 1, now])
        return True

    def _card_conflicts(self) -> tuple[int, int]:
        """How many such cards were replaced lately, and when the last one was."""
        count, last = self.settings.get("card_contests", (0, 0))
        return (count, last) if 0 <= self.now() - last < _CONFLICT_MEMORY_MS else (0, 0)

    def _note_signed_elsewhere(self, emission: Emission) -> None:
        """Looks for a copy of this node, given an emission of our own that was not written here.

        A node that was rolled back gets such emissions too, but all were signed before it got the
        first. One that was signed after that shows that a copy is still writing.
        """
        now = self.now()
        if emission.key != self.keyring.signer().key.public:
            return
        noticed, _ = self.settings.get("signed_elsewhere", (0, False))
        if not 0 <= now - noticed < _SIGNED_ELSEWHERE_MEMORY_MS:
            self.settings.set("signed_elsewhere", [now, False])
        elif noticed < emission.time <= now:
            self.settings.set("signed_elsewhere", [now, True])

    def is_key_outdated(self) -> bool:
        """Whether this node's best card has a later generation than the key in use (CARD-2)."""
        held = self.directory.card(self.node)
        return held is not None and held.generation > self.keyring.signer().generation

    def has_clone(self) -> bool:
        """Whether another copy of this node seems to be running."""
        noticed, by_a_copy = self.settings.get("signed_elsewhere", (0, False))
        return (
            (by_a_copy and 0 <= self.now() - noticed < _CONFLICT_MEMORY_MS)
            or self.is_key_outdated()
            or self._card_conflicts()[0] >= _CONFLICTS_THAT_MEAN_A_CLONE
        )
