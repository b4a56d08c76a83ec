"""The nodes heard of: each one's best card, and its nickname here."""

from itertools import count
from typing import NamedTuple

from sayso_router.errors import Refusal, SaysoError
from sayso_router.store.db import Database
from sayso_router.store.journal import Journal
from sayso_router.store.settings import Settings
from sayso_router.wire import names
from sayso_router.wire.control import Card
from sayso_router.wire.emission import Emission

SHORTEST_PREFIX = 4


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
        self._db.run(
            "REPLACE INTO cards VALUES (?, ?, ?, ?, ?)",
            (emission.node, emission.id, emission.key, emission.generation, card.counter),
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
        suffixed = f"{name[:23]}-{names.node_text(node)[:4]}"
        for number in count():
            choice = name if number == 0 else suffixed if number == 1 else f"{suffixed}-{number}"
            if not self._taken(choice, node) and self.starting_with(choice) in ([], [node]):
                self._db.run("INSERT INTO nicknames VALUES (?, ?)", (node, choice))
                return

    def set_nickname(self, node: bytes, name: str) -> None:
        if self._taken(names.require("name", name), node):
            raise SaysoError("name-taken", f"{name!r} already names another node: choose another")
        self._db.run("REPLACE INTO nicknames VALUES (?, ?)", (node, name))

    def _taken(self, name: str, node: bytes) -> bool:
        return name.lower() == "self" or self.named(name) not in (None, node)
