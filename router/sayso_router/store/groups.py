"""The groups that this node follows or hosts, with their epochs, tickets and invitations."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

from sayso_router.store.db import Database
from sayso_router.store.queries import ALL_ROWS
from sayso_router.wire import groups

if TYPE_CHECKING:  # Hooks should not pay for loading it.
    from sayso_router.store.links import Link, LinkTable

_EXPIRED_INVITATIONS_KEPT = 1000
# Goes before the joiner of an invitation that has been closed, so that no later list reopens it.
SPENT = "-"
_IS_WAITING = f"joiner NOT LIKE '{SPENT}%'"


class Following(NamedTuple):
    """What the operator chose. `hub` is None if the node needs no link for the group.

    Under `review`, `approved` has the start of the id of each node that counts. It is None until
    this node has become a member.
    """

    name: str
    founder: str
    keeper: str
    hub: str | None = None
    review: bool = False
    approved: Sequence[str] | None = None
    has_left: bool = False

    @property
    def area(self) -> str:
        return groups.group_area(bytes.fromhex(self.founder), self.name)

    def hub_link(self, links: "LinkTable") -> "Link | None":
        return links.get(bytes.fromhex(self.hub)) if self.hub else None


class Progress(NamedTuple):
    """How far a node has got in a group that it follows."""

    # What keeps it from sealing, as a key of `groups.advice.REASONS`.
    obstacle: str | None = "unlisted"
    # The counter of its last request. The invitation is that one's, until the keeper has answered.
    counter: int = 0
    invitation: str | None = None
    expires: int = 0
    is_invitation_listed: bool = False
    was_refused: bool = False
    # Whether the hub's last subscription left the group out.
    is_cut_off: bool = False
    # The position of its request to leave, if the keeper may be counting it as a member.
    leave_pos: int = 0
    # The rest is a keeper's. `revoked` counts each member's revoked keys, as of the last list.
    offers: Mapping[str, Sequence[Any]] = {}
    revoked: Mapping[str, int] = {}
    awaits_sync: bool = False
    needs_epoch: bool = False
    needs_merge: bool = False


class Hosting(NamedTuple):
    """`name` is the area if the operator gave that."""

    area: str
    name: str
    keeper: str
    cap: int


def read_choice(kind: str, fields: Mapping[str, Any]) -> Following | Hosting:
    """`kind` is that of the emission which journals it."""
    return Following(**fields) if kind == "following" else Hosting(**fields)


class GroupTable:
    """Its store must be in format 2."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def followed(self) -> dict[str, Following]:
        if not self._db.has_groups:
            return {}
        rows = self._db.rows("SELECT area, value FROM followed ORDER BY name")
        return {area: Following(**json.loads(value)) for area, value in rows}

    def areas(self) -> set[str]:
        """Those that are followed or hosted."""
        return set(self._db.column("SELECT area FROM followed UNION SELECT area FROM hosted"))

    def following(self, area: str) -> Following | None:
        value = self._db.value("SELECT value FROM followed WHERE area = ?", (area,))
        return Following(**json.loads(value)) if value else None

    def follow(self, following: Following) -> None:
        self._db.run(
            "INSERT INTO followed VALUES (?, ?, ?, '{}', NULL, 0)"
            " ON CONFLICT (area) DO UPDATE SET value = excluded.value",
            (following.area, following.name, json.dumps(following._asdict())),
        )

    def unfollow(self, area: str) -> None:
        self._db.run("DELETE FROM followed WHERE area = ?", (area,))

    def progress(self, area: str) -> Progress:
        stored = self._db.value("SELECT progress FROM followed WHERE area = ?", (area,))
        return Progress(**json.loads(stored))

    def note(self, area: str, **changes: Any) -> None:
        """Sets fields of the group's `Progress`."""
        stored = json.dumps(self.progress(area)._replace(**changes)._asdict())
        sql = "UPDATE followed SET progress = ?1 WHERE area = ?2 AND progress != ?1"
        self._db.run(sql, (stored, area))

    def seal_with(self, area: str, epoch: str | None) -> None:
        sql = "UPDATE followed SET epoch = ?1 WHERE area = ?2 AND epoch IS NOT ?1"
        self._db.run(sql, (epoch, area))

    def epoch(self, area: str, name: str) -> bytes | None:
        sql = "SELECT key FROM epochs WHERE area = ? AND name = ?"
        key: bytes | None = self._db.value(sql, (area, name))
        return key

    def has_epochs(self, area: str) -> bool:
        return bool(self._db.rows("SELECT 1 FROM epochs WHERE area = ? LIMIT 1", (area,)))

    def listed_epochs(self, area: str) -> dict[str, bytes]:
        """Those that a list names. Anyone who can write to the group can send any number more."""
        return dict(
            self._db.rows(
                "SELECT name, key FROM epochs WHERE area = ?1 AND name IN"
                " (SELECT subject FROM group_records WHERE area = ?1 AND kind = ?2)",
                (area, groups.LIST),
            )
        )

    def add_epoch(self, area: str, key: bytes) -> bool:
        """Returns whether it is new."""
        sql = "INSERT OR IGNORE INTO epochs VALUES (?, ?, ?)"
        return bool(self._db.run(sql, (area, groups.epoch_name(key), key)))

    def garbled_epochs(self) -> list[tuple[str, str]]:
        """The area and name of each key that does not have its name."""
        rows = self._db.rows("SELECT area, name, key FROM epochs")
        return [(area, name) for area, name, key in rows if groups.epoch_name(key) != name]

    def drop_garbled_epochs(self) -> bool:
        """Returns whether there were any."""
        garbled = self.garbled_epochs()
        self._db.run_many("DELETE FROM epochs WHERE area = ? AND name = ?", garbled)
        return bool(garbled)

    def choices(self) -> dict[tuple[str, str], Following | Hosting | None]:
        """By kind and area. A row that is garbled gives None."""
        found: dict[tuple[str, str], Following | Hosting | None] = {}
        for kind, area, name, value, progress in self._db.rows(
            "SELECT 'following', area, name, value, progress FROM followed"
            " UNION ALL SELECT 'hosting', area, NULL, value, '{}' FROM hosted"
        ):
            found[kind, area] = None
            with suppress(TypeError, ValueError):
                Progress(**json.loads(progress))
                choice = read_choice(kind, json.loads(value))
                if choice.area == area and name in (choice.name, None):
                    found[kind, area] = choice
        return found

    def hosted(self) -> dict[str, Hosting]:
        rows = self._db.rows("SELECT area, value FROM hosted")
        return {area: Hosting(**json.loads(value)) for area, value in rows}

    def hosting(self, area: str) -> Hosting | None:
        value = self._db.value("SELECT value FROM hosted WHERE area = ?", (area,))
        return Hosting(**json.loads(value)) if value else None

    def host(self, hosting: Hosting) -> None:
        self._db.put("hosted", {"area": hosting.area}, value=json.dumps(hosting._asdict()))

    def unhost(self, area: str) -> None:
        self._db.run("DELETE FROM hosted WHERE area = ?", (area,))
        sql = f"UPDATE invitations SET joiner = ? || joiner WHERE area = ? AND {_IS_WAITING}"
        self._db.run(sql, (SPENT, area))

    def add_hosting_ticket(self, secret: bytes, name: str, cap: int) -> None:
        self._db.run(
            "DELETE FROM hosting_tickets WHERE secret_hash NOT IN (SELECT secret_hash FROM tickets)"
        )
        row = sha256(secret).digest(), name, cap
        self._db.run("INSERT INTO hosting_tickets VALUES (?, ?, ?)", row)

    def hosting_ticket(self, secret: bytes) -> tuple[str, int] | None:
        """The name and the cap."""
        sql = "SELECT name, cap FROM hosting_tickets WHERE secret_hash = ?"
        found: tuple[str, int] | None = self._db.row(sql, (sha256(secret).digest(),))
        return found

    def add_invitations(self, area: str, invitations: Mapping[str, int]) -> None:
        """Only the latest are kept, to tell whoever shows a closed one what is wrong with it."""
        rows = ((area, *each) for each in invitations.items())
        self._db.run_many("INSERT OR IGNORE INTO invitations VALUES (?, ?, ?, NULL)", rows)
        self._db.run(
            "DELETE FROM invitations WHERE area = ?1 AND hash IN (SELECT hash FROM invitations"
            " WHERE area = ?1 AND hash NOT IN (SELECT value FROM json_each(?2))"
            f" ORDER BY expires DESC LIMIT {ALL_ROWS} OFFSET ?3)",
            (area, json.dumps(list(invitations)), _EXPIRED_INVITATIONS_KEPT),
        )

    def invitation(self, area: str, name: str) -> tuple[int, str | None] | None:
        """Its expiry and its joiner."""
        sql = "SELECT expires, joiner FROM invitations WHERE area = ? AND hash = ?"
        found: tuple[int, str | None] | None = self._db.row(sql, (area, name))
        return found

    def joiners(self, area: str) -> dict[str, str]:
        """By invitation."""
        sql = f"SELECT hash, joiner FROM invitations WHERE area = ? AND {_IS_WAITING}"
        return dict(self._db.rows(sql, (area,)))

    def set_joiner(self, area: str, invitation: str, joiner: str) -> None:
        sql = "UPDATE invitations SET joiner = ? WHERE area = ? AND hash = ?"
        self._db.run(sql, (joiner, area, invitation))

    def with_expired_joiners(self, now: int) -> list[str]:
        sql = f"SELECT DISTINCT area FROM invitations WHERE {_IS_WAITING} AND expires < ?"
        return self._db.column(sql, (now,))
