"""Invitations, and a ticket's `group`. An input is tried as text, and with right check digits."""

import re
from collections.abc import Callable, Iterator

from sayso_router.errors import Refusal
from sayso_router.wire import cbor, names
from sayso_router.wire.tickets import Endpoint, Invitation, Ticket, read_either

IS_CBOR = True
_FORMS = {Invitation: ("saysogroup1", "sayso/1 invitation"), Ticket: ("sayso1", "sayso/1 ticket")}


def seeds() -> Iterator[bytes]:
    ticket = Ticket(b"h" * 32, (Endpoint("hub.example.org", 7450),), b"s" * 16, 2**40)
    for each in (
        Invitation("crew", b"k" * 32, b"k" * 32, ticket, b"i" * 16),
        Invitation("a-b_0" * 6, b"f" * 32, b"k" * 32, ticket, b"i" * 16),
        ticket._replace(group="crew"),
        ticket._replace(group=f"group.{'0f' * 16}"),
    ):
        prefix, label = _FORMS[type(each)]
        yield str(each).encode()
        yield names.read_checked_text(label, str(each)[len(prefix) :]) or b""


def check(data: bytes) -> bool:
    is_taken = bool(_read(data.decode(errors="surrogateescape")))
    for prefix, label in _FORMS.values():
        text = prefix + names.checked_text(label, data)
        if not (found := _read(text)):
            continue
        is_taken, fields = True, cbor.decode(data)
        assert _read(f" '{text[:9].upper()}\r\n  {text[9:]}'\n") == found
        if isinstance(found, Invitation):
            said = fields["name"], fields.get("founder", fields["keeper"]), fields["key"]
            assert (found.name, found.founder, found.key) == said
        else:
            assert found.group in (None, fields.get("group"))
    return is_taken


def _read(text: str) -> Ticket | Invitation | None:
    found = _attempt(read_either, text)
    assert found == (_attempt(Invitation.read, text) or _attempt(Ticket.read, text))
    if isinstance(found, Invitation):
        assert re.fullmatch(r"[a-z0-9_-]{1,32}", found.name) and not names.is_local(found.name)
        assert names.AREA(found.area) and len(found.hash) == 64 and found.ticket.group is None
    elif found and found.group is not None:
        assert names.AREA(found.group) and found.group.isprintable()
    assert found is None or read_either(str(found)) == found
    return found


def _attempt(read: Callable[[str], Ticket | Invitation], text: str) -> Ticket | Invitation | None:
    try:
        return read(text)
    except Refusal as refusal:
        assert refusal.code == "bad-ticket"
        assert refusal.text.isprintable() and len(refusal.text) < 1200
        return None
