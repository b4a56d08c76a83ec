"""The nodes heard of: each one's best card, and its nickname here."""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from sayso_router.errors import Refusal, SaysoError
from sayso_router.store.db import Database
from sayso_router.store.journal import Journal
from sayso_router.store.queries import ROWS_PER_STEP
from sayso_router.store.settings import Settings
from sayso_router.wire import names
from sayso_router.wire.control import Card
from sayso_router.wire.emission import Emission

SHORTEST_PREFIX = 4
# The room for the cards of nodes that no chain of links leads to, in bytes of their bodies. Some
# are honest: a hub need not list its peers, and mail can go by packet. It fits about 5,000 such.
_UNREACHABLE_BYTES = 1 << 20


class HeldCard(NamedTuple):
    card: Card
    key: bytes
    generation: int
    here: bool


class Directory:
    def __init__(self, db: Database, journal: Journal, settings: Settings) -> None:
        self._db = db
        self._journal = journal
        self._settings = settings

    def card(self, node: bytes) -> HeldCard | None:
        row = self._db.row(
            "SELECT body, key, generation, here FROM cards JOIN journal USING (id)"
            " WHERE cards.node = ?",
            (node,),
        )
        return HeldCard(Card.read(row[0]), *row[1:]) if row else None

    def cards(self) -> dict[bytes, Card]:
        rows = self._db.rows("SELECT cards.node, body FROM cards JOIN journal USING (id)")
        return {node: Card.read(body) for node, body in rows}

    def reachable_cards(self, starts: Iterable[bytes]) -> dict[bytes, Card]:
        """The cards of these nodes, of the neighbours that those list, and so on."""
        sql = "SELECT cards.node, body FROM cards JOIN journal USING (id) WHERE cards.node IN (?)"
        found: dict[bytes, Card] = {}
        unread = set(self._db.column("SELECT node FROM cards"))
        frontier = unread.intersection(starts)
        while frontier:
            unread -= frontier
            cards = {node: Card.read(body) for node, body in self._db.rows_for(sql, frontier)}
            frontier = {n for card in cards.values() for n in unread.intersection(card.neighbours)}
            found |= cards
        return found

    def spare_cards(self, starts: Iterable[bytes]) -> list[bytes]:
        """The ids of a step's worth of the cards that are unreachable, and find no room.

        The largest go first, and then the oldest. That of a node which we have mailed stays.
        """
        held = self._db.rows(
            "SELECT cards.node, id, length(body) FROM cards CROSS JOIN journal USING (id)"
            " WHERE cards.node NOT IN (SELECT recipient FROM outbox)"
            " ORDER BY length(body) / 1024 DESC, pos"
        )
        if sum(size for *_, size in held) <= _UNREACHABLE_BYTES:
            return []
        reachable = self.reachable_cards(starts)
        unreachable = [(card, size) for node, card, size in held if node not in reachable]
        excess = sum(size for _, size in unreachable) - _UNREACHABLE_BYTES
        to_free, spare = min(excess, 2 * _UNREACHABLE_BYTES), []
        for card, size in unreachable[:ROWS_PER_STEP]:
            if to_free > 0:
                spare.append(card)
            to_free -= size
        return spare

    def forget(self, card_ids: Iterable[bytes]) -> None:
        """Drops cards, and the nicknames that they suggested if nothing else knows their nodes."""
        for entry in self._journal.entries_for(card_ids):
            self._db.run("DELETE FROM cards WHERE node = ?", (entry.node,))
            self._journal.prune([entry.id])
            name = Card.read(entry.body).name
            self._db.run(
                "DELETE FROM nicknames WHERE node = ?1"
                " AND (name = ?2 OR substr(name, 1, length(?3)) = ?3)"
                " AND NOT EXISTS (SELECT 1 FROM streams WHERE node = ?1)"
                " AND NOT EXISTS (SELECT 1 FROM reached WHERE peer = ?1)",
                (entry.node, name, _suffixed(name, entry.node)),
            )
            self._settings.touch("topology")

    def replace_card(self, emission: Emission) -> None:
        """Drops the node's old card, or refuses a worse one (CARD-2). The caller then appends."""
        card = Card.read(emission.body)
        held = self._db.row(
            "SELECT generation, counter, id FROM cards JOIN journal USING (id)"
            " WHERE cards.node = ?",
            (emission.node,),
        )
        if held and held > (emission.generation, card.counter, emission.id):
            raise Refusal("superseded", "a better card of that node is held")
        if held:
            self._journal.prune([held[2]])
        self._db.put(
            "cards",
            {"node": emission.node},
            id=emission.id,
            key=emission.key,
            generation=emission.generation,
            counter=card.counter,
        )
        self._settings.touch("topology")
        self.suggest_nickname(emission.node, card.name)

    def drop_card(self, node: bytes, key: bytes) -> None:
        """Forgets the node's card if this revoked key signed it (CARD-3)."""
        self._journal.prune(
            self._db.column(
                "DELETE FROM cards WHERE node = ? AND key = ? RETURNING id", (node, key)
            )
        )
        self._settings.touch("topology")

    def nodes(self) -> list[bytes]:
        return self._db.column("SELECT node FROM nicknames UNION SELECT node FROM streams")

    def nicknames(self) -> dict[bytes, str]:
        return dict(self._db.rows("SELECT node, name FROM nicknames"))

    def nickname(self, node: bytes) -> str | None:
        name: str | None = self._db.value("SELECT name FROM nicknames WHERE node = ?", (node,))
        return name

    def name(self, node: bytes) -> str:
        """What people see: the nickname, or else the start of the id."""
        return self.nickname(node) or names.short_node_text(node)

    def named(self, name: str) -> bytes | None:
        node: bytes | None = self._db.value("SELECT node FROM nicknames WHERE name = ?", (name,))
        return node

    def starting_with(self, prefix: str) -> list[bytes]:
        """The nodes whose id has this prefix. It uses an index, as it runs for every new card."""
        if len(prefix) < SHORTEST_PREFIX or not (bounds := names.node_bounds(prefix)):
            return []
        near = self._db.column(
            "SELECT node FROM nicknames WHERE node BETWEEN ?1 AND ?2"
            " UNION SELECT node FROM streams WHERE node BETWEEN ?1 AND ?2",
            bounds,
        )
        return [node for node in near if names.node_text(node).startswith(prefix.lower())]

    def suggest_nickname(self, node: bytes, name: str) -> None:
        """Adds a suffix if the name is taken, or is a prefix of another node's id (ID-4)."""
        if self.nickname(node):
            return
        suffixed = _suffixed(name, node)
        for number in count():
            choice = name if number == 0 else suffixed if number == 1 else f"{suffixed}-{number}"
            if not self._taken(choice, node) and self.starting_with(choice) in ([], [node]):
                self._db.run("INSERT INTO nicknames VALUES (?, ?)", (node, choice))
                return

    def set_nickname(self, node: bytes, name: str) -> None:
        if self._taken(names.require("name", name), node):
            raise SaysoError("name-taken", f"{name!r} already names another node: choose another")
        self._db.put("nicknames", {"node": node}, name=name)

    def _taken(self, name: str, node: bytes) -> bool:
        return name.lower() == "self" or self.named(name) not in (None, node)


def _suffixed(name: str, node: bytes) -> str:
    return f"{name[:23]}-{names.node_text(node)[:4]}"
