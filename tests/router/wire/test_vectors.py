"""The wire code gives the results that the spec's vectors demand."""

from contextlib import closing

import pytest

from sayso_router.errors import Refusal
from sayso_router.home import Home
from sayso_router.router import Environment
from sayso_router.wire import bodies, cbor, control, emission, keys, names, packets, sealing
from sayso_router.wire.control import Card
from sayso_router.wire.tickets import PLACEHOLDER, Endpoint, Ticket, read_either, read_urls
from sayso_router.wire.verify import verify_all
from tests.spec.vectors import each, item, load

ENCODING, IDENTITY, EMISSIONS = load("encoding"), load("identity"), load("emissions")
WEBSOCKET = load("websocket")
unhex = bytes.fromhex


def code_of(function, *arguments):
    with pytest.raises(Refusal) as caught:
        function(*arguments)
    return caught.value.code


@pytest.fixture
def router(tmp_path):
    router = Home(tmp_path).create("reader", environment=Environment(now=lambda: EMISSIONS["now"]))
    with closing(router.db):
        yield router


@each(ENCODING["valid"])
def test_value_has_one_encoding(case):
    assert repr(cbor.decode(unhex(case["encoded"]))) == repr(case["value"])
    assert cbor.encode(cbor.normalise(case["value"])).hex() == case["encoded"]


@each(ENCODING["bytes"])
def test_bytes_are_allowed_only_outside_content(case):
    assert cbor.decode(unhex(case["encoded"])).hex() == case["bytes"]
    with pytest.raises(Refusal):
        cbor.decode(unhex(case["encoded"]), allow_bytes=False)


@each(ENCODING["invalid"])
def test_bad_encoding(case):
    assert code_of(cbor.decode, unhex(case["encoded"])) == case["code"]


@each(load("signatures")["cases"])
def test_signature(case):
    arguments = (unhex(case[name]) for name in ("key", "signature", "message"))
    assert keys.verify(*arguments) is case["valid"]


@each(load("keys")["nodes"])
def test_keys_and_grant(case):
    root, key = (keys.KeyPair(unhex(case[name])) for name in ("root_seed", "key_seed"))
    signer = keys.grant(root, key, case["generation"])
    assert names.node_text(signer.node) == case["text"]
    assert (key.public.hex(), signer.root_signature.hex()) == (case["key"], case["signature"])


@each(IDENTITY["node_ids"]["valid"])
def test_node_id(case):
    assert names.read_node(case["text"]).hex() == case["node"]


@each(IDENTITY["node_ids"]["invalid"])
def test_bad_node_id(case):
    assert code_of(names.read_node, case["text"]) == "bad-node"


@each(IDENTITY["tickets"]["valid"])
def test_ticket(case):
    ticket = Ticket.read(case["text"])
    assert (ticket.node.hex(), ticket.secret.hex()) == (case["node"], case["secret"])
    assert ticket.expires == case["expires"]
    assert list(map(str, ticket.endpoints)) == case["endpoints"]


@each(IDENTITY["tickets"]["valid"][:2])
def test_ticket_is_written_back_the_same(case):
    assert str(Ticket.read(case["text"])) == case["text"]


@each(IDENTITY["tickets"]["invalid"])
def test_bad_ticket(case):
    assert code_of(Ticket.read, case["text"]) == case["code"]


@each(WEBSOCKET["urls"]["valid"])
def test_url(case):
    url = Endpoint.read_url(case["text"])
    found = [str(url), url.host, url.port, url.host_header, url.path]
    assert found == [case[name] for name in ("text", "host", "port", "host_header", "path")]


@each(WEBSOCKET["urls"]["invalid"])
def test_bad_url(case):
    assert code_of(Endpoint.read_url, case["text"]) == "bad-endpoint"


@pytest.mark.parametrize("form", ["tickets", "invitations"])
def test_the_urls_of_tickets_and_invitations(form):
    for number, case in enumerate(WEBSOCKET[form]):
        found = read_either(case["text"])
        endpoints = getattr(found, "ticket", found).endpoints
        assert [str(it) for it in endpoints if it != PLACEHOLDER] == case["dialled"], case["name"]
        assert number >= 2 or str(found) == case["text"]


@each(WEBSOCKET["cards"])
def test_the_urls_of_a_card(case):
    assert list(map(str, read_urls(list(Card.read(item(case).body).urls)))) == case["urls"]


@pytest.mark.parametrize("form", IDENTITY["names"])
def test_names(form):
    shape, cases = getattr(names, form.upper().replace(" ", "_")), IDENTITY["names"][form]
    assert list(filter(shape, cases["valid"] + cases["invalid"])) == cases["valid"]


def test_patterns():
    for case in IDENTITY["patterns"]:
        assert names.matches(case["pattern"], case["area"]) is case["matches"], case


def test_valid_emissions_are_stored(router):
    cases = EMISSIONS["valid"] + EMISSIONS["not_live"]
    checked = verify_all([item(case) for case in cases])
    assert [getattr(one, "id", one) for one in checked] == [unhex(case["id"]) for case in cases]
    outcomes = router.admit([one for one in checked if one.area], None)
    assert set(outcomes) == {emission.STORED}


def test_invalid_emissions_are_refused_with_their_codes(router):
    cases = EMISSIONS["invalid"]
    outcomes = router.admit(verify_all([item(case) for case in cases]), None)
    found = {case["name"]: outcome.code for case, outcome in zip(cases, outcomes, strict=True)}
    assert found == {case["name"]: case["code"] for case in cases}


@each(EMISSIONS["not_live"])
def test_body_that_is_not_live(case):
    read = emission.read(item(case))
    assert code_of(bodies.read, read.kind, read.body) == "bad-body"


@each(load("packets")["readable"])
def test_packet(case):
    found = packets.Reader(unhex(case["packet"]))
    results = [one if isinstance(one, Refusal) else verify_all([one])[0] for one in found]
    assert [one.code for one in results if isinstance(one, Refusal)] == case["refused"]
    stored = [one.id.hex() for one in results if not isinstance(one, Refusal)]
    assert stored == case["stored"] + case["may_store"]


@each(load("packets")["unreadable"])
def test_not_a_packet(case):
    assert code_of(packets.Reader, unhex(case["packet"])) == case["code"]


@each(load("mail")["cases"])
def test_mail(case):
    secrets = {unhex(load("mail")["seal"]): unhex(load("mail")["secret"])}
    assert sealing.unseal(verify_all([item(case)])[0], secrets) == case["text"]


def test_revocation_marks_and_signed_bytes():
    vectors = load("revocation")
    for head in vectors["heads"]:
        assert control.mark(unhex(head["id"])).hex() == head["mark"]
    for part in vectors["parts"]:
        assert control.RevocationPart.read(item(part).body).message().hex() == part["signed"]


@pytest.mark.parametrize("backwards", [False, True])
def test_standing_changes_only_with_the_last_part(router, backwards):
    cases, (first, last) = load("revocation")["emissions"], load("revocation")["parts"]

    def standing_after(arrivals):
        router.admit(verify_all([item(case) for case in arrivals]), None)
        entries = router.journal.entries_for(unhex(case["id"]) for case in cases)
        return {entry.id.hex(): bool(entry.standing) for entry in entries}

    if backwards:
        found = standing_after([last, first, *reversed(cases)])
    else:
        assert all(standing_after([*cases, first]).values())
        found = standing_after([last])
    assert found == {case["id"]: case["standing"] for case in cases}
