"""Tickets. An input is tried as text, and as the bytes of a ticket whose check digits are right."""

from collections.abc import Iterator

from fuzz import stage
from sayso_router.errors import Refusal
from sayso_router.wire import cbor, names
from sayso_router.wire.tickets import MAX_ENDPOINTS, Ticket

IS_CBOR = True
_PREFIX, _LABEL = "sayso1", "sayso/1 ticket"


def seeds() -> Iterator[bytes]:
    cases = stage.vectors("identity")["tickets"]
    with_urls = stage.vectors("websocket")["tickets"]
    for text in (each["text"] for each in cases["valid"] + cases["invalid"] + with_urls):
        yield text.encode()
        yield names.read_checked_text(_LABEL, text[len(_PREFIX) :]) or b""


def check(data: bytes) -> bool:
    typed = _read(data.decode(errors="surrogateescape"))
    text = _PREFIX + names.checked_text(_LABEL, data)
    summed = _read(text)
    if summed:
        fields = cbor.decode(data)
        assert cbor.encode(fields) == data
        assert (summed.node, summed.secret) == (fields["node"], fields["secret"])
        assert _read(f"{text[:40].upper()}\r\n  {text[40:]}\n") == summed
    return bool(typed or summed)


def _read(text: str) -> Ticket | None:
    try:
        ticket = Ticket.read(text)
    except Refusal as refusal:
        assert refusal.code == "bad-ticket"
        assert refusal.text.isprintable() and len(refusal.text) < 1200
        return None
    assert 1 <= len(ticket.endpoints) <= 2 * MAX_ENDPOINTS
    assert Ticket.read(str(ticket)) == ticket
    return ticket
