"""Tickets (LINK-14), invitations to a group (GRP-18), and the endpoints in them."""

import re
from typing import Any, NamedTuple

from sayso_router.errors import Refusal
from sayso_router.wire import cbor, groups, names, shapes

SECRET_BYTES = 16
MAX_ENDPOINTS = 8

_MAX_LENGTH = 8192
_ENDPOINT = re.compile(r"(?:\[([0-9A-Za-z:.%]+)\]|([A-Za-z0-9._-]{1,249})):([0-9]{1,5})")
_TICKET_FIELDS = {
    "node": shapes.PUBLIC_KEY,
    "endpoints": shapes.array(shapes.text(3, 255), 1, MAX_ENDPOINTS),
    "secret": shapes.octets(SECRET_BYTES),
    "expires": shapes.NATURAL,
}


class Endpoint(NamedTuple):
    host: str
    port: int

    @classmethod
    def read(cls, text: str) -> "Endpoint":
        found = _ENDPOINT.fullmatch(text)
        # A host with no colon would be written back without its brackets, and might not read again.
        if not found or int(found[3]) > 65_535 or ":" not in (found[1] or ":"):
            raise Refusal(
                "bad-endpoint",
                f"{text[:80]!r} is not HOST:PORT: write it like hub.example.org:7450 or [::1]:7450",
            )
        return cls(found[1] or found[2], int(found[3]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Ticket(NamedTuple):
    """With `group`, a name or a group area, its user may have that group hosted."""

    node: bytes
    endpoints: tuple[Endpoint, ...]
    secret: bytes
    expires: int
    group: str | None = None

    @classmethod
    def read(cls, text: str) -> "Ticket":
        ticket, fields = _TICKET.read(text)
        return ticket._replace(group=fields["group"]) if names.AREA(fields.get("group")) else ticket

    def __str__(self) -> str:
        return _TICKET.write(self, {})


class Invitation(NamedTuple):
    """`ticket` is for the hub, which never sees `key`."""

    name: str
    founder: bytes
    keeper: bytes
    ticket: Ticket
    key: bytes

    @classmethod
    def read(cls, text: str) -> "Invitation":
        ticket, fields = _INVITATION.read(text)
        try:
            name = groups.require_name(fields["name"])
        except Refusal:
            raise _INVITATION.bad("`name` is malformed") from None
        keeper = fields["keeper"]
        return cls(name, fields.get("founder", keeper), keeper, ticket, fields["key"])

    def __str__(self) -> str:
        founder = None if self.founder == self.keeper else self.founder
        more = {"name": self.name, "founder": founder, "keeper": self.keeper, "key": self.key}
        return _INVITATION.write(self.ticket, more)

    @property
    def area(self) -> str:
        return groups.group_area(self.founder, self.name)

    @property
    def hash(self) -> str:
        return groups.invitation_hash(self.area, self.ticket.secret)


def read_either(text: str) -> Ticket | Invitation:
    is_invitation = _unfolded(text).lower().startswith("saysog")
    return Invitation.read(text) if is_invitation else Ticket.read(text)


class _Form(NamedTuple):
    noun: str
    prefix: str
    label: str
    fields: shapes.Fields

    def read(self, text: str) -> tuple[Ticket, dict[str, Any]]:
        text = _unfolded(text)
        if text[: len(self.prefix)].lower() != self.prefix:
            raise self.bad(f"it does not start with {self.prefix}")
        encoded = names.read_checked_text(self.label, text[len(self.prefix) :])
        if encoded is None:
            raise self.bad("it is cut short or mistyped")
        try:
            fields = cbor.decode(encoded)
            fault = self.fields.fault(fields)
            endpoints = () if fault else tuple(map(Endpoint.read, fields["endpoints"]))
        except Refusal as refusal:
            raise self.bad(refusal.text) from None
        if fault:
            raise self.bad(fault)
        return Ticket(fields["node"], endpoints, fields["secret"], fields["expires"]), fields

    def write(self, ticket: Ticket, more: dict[str, Any]) -> str:
        fields = ticket._asdict() | more | {"endpoints": [str(each) for each in ticket.endpoints]}
        given = {name: value for name, value in fields.items() if value is not None}
        return self.prefix + names.checked_text(self.label, cbor.encode(given))

    def bad(self, reason: str) -> Refusal:
        return Refusal("bad-ticket", f"this is not {self.noun}: {reason}; copy it again, whole")


_TICKET = _Form("a ticket", "sayso1", "sayso/1 ticket", shapes.Fields(_TICKET_FIELDS))
_INVITATION = _Form(
    *("an invitation", "saysogroup1", "sayso/1 invitation"),
    shapes.Fields(
        _TICKET_FIELDS
        | {"name": names.AREA, "keeper": shapes.PUBLIC_KEY, "key": shapes.octets(SECRET_BYTES)},
        {"founder": shapes.PUBLIC_KEY},
    ),
)


def _unfolded(text: str) -> str:
    """Mail programs and terminals fold long lines."""
    return "".join(text[:_MAX_LENGTH].split()).strip("\ufeff\"'")
