"""Tickets (LINK-14), invitations to a group (GRP-18), and the endpoints and URLs in them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sayso_router.errors import Refusal
from sayso_router.wire import cbor, groups, names, shapes

SECRET_BYTES = 16
MAX_ENDPOINTS = 8

_MAX_LENGTH = 8192
_HOST = r"(?:\[([0-9A-Za-z:.%]+)\]|([A-Za-z0-9._-]{1,249}))"
_ENDPOINT = re.compile(rf"{_HOST}:([0-9]{{1,5}})")
# Not compiled here, as most processes never meet a URL.
_URL = rf"wss?://{_HOST}(?::([0-9]{{1,5}}))?(?:/[A-Za-z0-9._~%!$&'()*+,;=:@/?-]*)?"
_TICKET_FIELDS = {
    "node": shapes.PUBLIC_KEY,
    "endpoints": shapes.array(shapes.text(3, 255), 1, MAX_ENDPOINTS),
    "secret": shapes.octets(SECRET_BYTES),
    "expires": shapes.NATURAL,
}


class Endpoint(NamedTuple):
    """With `url`, as it was written, the link runs inside a WebSocket to that host and port."""

    host: str
    port: int
    url: str = ""

    @classmethod
    def read(cls, text: str) -> "Endpoint":
        found = _ENDPOINT.fullmatch(text)
        if not (found and _is_sound(found)):
            raise Refusal(
                "bad-endpoint",
                f"{text[:80]!r} is not HOST:PORT: write it like hub.example.org:7450 or [::1]:7450",
            )
        return cls(found[1] or found[2], int(found[3]))

    @classmethod
    def read_url(cls, text: str) -> "Endpoint":
        found = re.fullmatch(_URL, text) if len(text) <= shapes.MAX_URL_BYTES else None
        if not (found and _is_sound(found)):
            shown = "that" if "@" in text else repr(text[:80])  # It may hold a password.
            raise Refusal(
                "bad-endpoint",
                f"{shown} is not a link's URL: write it like wss://hub.example.org/sayso, with"
                f" ws:// or wss://, no user or fragment, and at most {shapes.MAX_URL_BYTES} bytes",
            )
        return cls(found[1] or found[2], int(found[3] or _usual_port(text)), text)

    @property
    def host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def has_outer_tls(self) -> bool:
        return self.url.startswith("wss:")

    @property
    def host_header(self) -> str:
        return self.host_and_port.removesuffix(f":{_usual_port(self.url)}")

    @property
    def path(self) -> str:
        return "/" + "".join(self.url.split("/", 3)[3:])

    def __str__(self) -> str:
        return self.url or self.host_and_port


# Stands in a ticket that has only URLs, since release 1.0 refuses one without `endpoints` (WS-1).
PLACEHOLDER = Endpoint("needs-websocket.invalid", 0)


def read_urls(field: object) -> tuple[Endpoint, ...]:
    """The field `urls` of a ticket, an invitation or a card. What is malformed is left out."""
    found = []
    if isinstance(field, list) and shapes.URLS(field):
        for each in field:
            with suppress(Refusal):
                found.append(Endpoint.read_url(each))
    return tuple(found)


def plain_and_urls(endpoints: Sequence[Endpoint]) -> tuple[list[str], list[str]]:
    """The two are written and stored apart, because release 1.0 would refuse a URL."""
    plain = [str(each) for each in endpoints if not each.url]
    return plain, [each.url for each in endpoints if each.url]


def _is_sound(found: re.Match[str]) -> bool:
    # A host with no colon would be written back without its brackets, and might not read again.
    return int(found[3] or 0) <= 65_535 and ":" in (found[1] or ":")


def _usual_port(url: str) -> int:
    return 443 if url.startswith("wss:") else 80


class Ticket(NamedTuple):
    """`endpoints` has the URLs first. With `group`, a name or a group area, its user may have
    that group hosted.
    """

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
        usable = (*read_urls(fields.get("urls")), *(e for e in endpoints if e != PLACEHOLDER))
        endpoints = usable or (PLACEHOLDER,)
        return Ticket(fields["node"], endpoints, fields["secret"], fields["expires"]), fields

    def write(self, ticket: Ticket, more: dict[str, Any]) -> str:
        plain, urls = plain_and_urls(ticket.endpoints)
        places = {"endpoints": plain or [str(PLACEHOLDER)], "urls": urls or None}
        fields = ticket._asdict() | more | places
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
