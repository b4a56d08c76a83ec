"""The vectors of groups, against the reference and against the suite's own code."""

from contextlib import closing

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from sayso_conformance.cases.vectors import item as suite_item
from sayso_conformance.model.roster import Roster
from sayso_conformance.wire import groups as suite
from sayso_conformance.wire.names import read_ticket, ticket_text
from sayso_router.errors import Refusal
from sayso_router.groups.acts import GroupActs
from sayso_router.home import Home
from sayso_router.wire import bodies, cbor, emission, groups, sealed_bodies, sealing
from sayso_router.wire.tickets import Invitation, Ticket
from sayso_router.wire.verify import verify_all
from tests.spec.vectors import each, item, load
from tools.loopback import Clock, Node

GROUPS = load("groups")
SEALED, KEYS, INVITATIONS = GROUPS["sealed"], GROUPS["keys"], GROUPS["invitations"]
EPOCHS = {it["name"]: bytes.fromhex(it["key"]) for it in GROUPS["epochs"]}

raw = bytes.fromhex
both = pytest.mark.parametrize("code", [groups, suite], ids=["reference", "suite"])


def fields_of(case):
    binary = ("keeper", "founder", "node", "secret", "key")
    return {name: raw(it) if name in binary else it for name, it in case["fields"].items()}


def in_hex(found):
    return sorted(it.hex() for it in found)


@both
def test_areas_names_and_proofs(code):
    for it in GROUPS["areas"]:
        assert code.group_area(raw(it["founder"]), it["group"]) == it["area"]
    assert list(map(code.epoch_name, EPOCHS.values())) == list(EPOCHS)
    for it in GROUPS["list_proofs"]:
        assert code.list_proof(raw(it["epoch"]), raw(it["signing_key"])) == it["proof"]
    for it in GROUPS["request_proofs"]:
        assert code.request_proof(raw(it["key"]), it["area"], raw(it["joiner"])) == it["proof"]


def test_names():
    for name in (it["group"] for it in GROUPS["areas"]):
        assert groups.require_name(name) == name and suite.is_name(name)
    for name in GROUPS["invalid_names"]:
        with pytest.raises(Refusal) as caught:
            groups.require_name(name)
        assert caught.value.code == "bad-group" and not suite.is_name(name)


@each(INVITATIONS["valid"])
def test_a_valid_invitation(case):
    fields, read = fields_of(case), Invitation.read(case["text"])
    assert (read.area, read.hash) == (case["area"], case["hash"])
    assert suite.read_invitation(str(read)) == fields
    assert suite.read_invitation(case["text"]).items() >= fields.items()
    assert (suite.invited_area(fields), suite.invitation_hash(fields)) == (read.area, read.hash)
    is_as_written = case in INVITATIONS["valid"][:2]
    assert (str(read) == suite.invitation_text(fields) == case["text"]) == is_as_written


@each(INVITATIONS["invalid"])
def test_an_invalid_invitation(case):
    with pytest.raises(Refusal) as caught:
        Invitation.read(case["text"])
    assert caught.value.code == case["code"]
    with pytest.raises(ValueError):
        suite.read_invitation(case["text"])


@each(GROUPS["hosting_tickets"])
def test_a_hosting_ticket(case):
    read = Ticket.read(case["text"])
    assert (read.group, str(read)) == (case["fields"]["group"], case["text"])
    assert read_ticket(case["text"]) == fields_of(case)
    assert ticket_text(fields_of(case)) == case["text"]


def unsealed(case):
    """What the reference makes of an item, and what the suite does."""
    assert not isinstance(verify_all([item(case)])[0], Refusal)
    read = emission.read(item(case))
    place = sealed_bodies.Place(read.node, read.actor, read.area, read.stream, read.seq)
    expires, name = read.expires is not None, SEALED["group"]
    inner = sealed_bodies.unseal(read.body, place, EPOCHS.get, name, expires=expires)
    return [
        inner and (inner.area, inner.kind, cbor.decode(inner.body[bodies.SALT_BYTES :])),
        suite.unseal(suite_item(case), name, EPOCHS.values()),
    ]


@each(SEALED["opened"])
def test_a_sealed_emission_that_opens(case):
    assert unsealed(case) == [tuple(case["inner"].values())] * 2
    given = suite_item(case)
    steps = raw(case["plaintext"]), EPOCHS[given["epoch"]], raw(case["salt"])
    assert suite.seal(*steps, given.payload) == given.content


@each(SEALED["unopened"])
def test_a_sealed_emission_that_stays_unopened(case):
    assert unsealed(case) == [None, None]


@each(KEYS["cases"])
def test_sealed_keys(case):
    secret, read = raw(KEYS["secret"]), emission.read(item(case))
    taken = sealing.open_keys(read.area, groups.Keys.read(read.body), {raw(KEYS["seal"]): secret})
    assert [it.hex() for it in taken] == case["epochs"]
    taken = suite.unseal_keys(suite_item(case), X25519PrivateKey.from_private_bytes(secret))
    assert [it.hex() for it in taken] == case["epochs"]


@each(GROUPS["rosters"])
def test_a_roster_by_the_suite(case):
    roster = Roster(map(suite_item, case["items"]), case["area"], raw(case["keeper"]))
    assert roster.best.id.hex() == case["best"]
    for name in ("members", "leavers", "kept", "vouched"):
        assert in_hex(getattr(roster, name)) == case[name], name
    assert in_hex(roster.members if roster.is_current else ()) == case["may_seal"]


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "backwards"])
@each(GROUPS["rosters"])
def test_a_roster_by_the_reference(case, step, tmp_path):
    keeper, hub = raw(case["keeper"]), Invitation.read(INVITATIONS["valid"][0]["text"]).ticket
    with closing(Node(tmp_path, "eve", Clock())) as node:
        router = node.router
        Home(tmp_path / "eve").raise_format(router)
        GroupActs(router).join(Invitation(case["group"], keeper, keeper, hub, bytes(16)))
        with router.db.writing():
            for key in EPOCHS.values():
                router.groups.table.add_epoch(case["area"], key)
        for given in case["items"][::step]:
            router.admit(verify_all([item(given)]), None)
        roster = router.groups.records.roster(case["area"], case["keeper"])
        entries = router.journal.entries_for([raw(it["id"]) for it in case["items"]])
    [best] = (it for it in case["items"] if it["id"] == case["best"])
    assert roster.best.said == groups.MemberList.read(item(best).body)
    assert (sorted(roster.members), sorted(roster.leavers)) == (case["members"], case["leavers"])
    assert sorted(roster.members if roster.is_current else ()) == case["may_seal"]
    assert in_hex(it.id for it in entries if it.vouched) == case["vouched"]
