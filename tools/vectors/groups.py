"""Group areas, proofs, invitations, sealed emissions and sealed keys (GRP-1 to GRP-18)."""

import hmac
from typing import Any

from tools.vectors import rosters
from tools.vectors.cast import (
    ABSENT,
    ALICE,
    BOB,
    CAROL,
    DAVE,
    LATER,
    STATEMENT,
    Author,
    Item,
    Json,
    checked_text,
    digest,
    encode,
    fixed,
    flipped,
)
from tools.vectors.group_cast import (
    EPOCHS,
    PROPOSAL,
    Group,
    base64url,
    epoch_name,
    list_proof,
    plaintext,
)
from tools.vectors.links import SEAL, SEALING_SECRET

TEAM, OTHER = Group("team"), Group("team", CAROL)
NAMES = ["team", "7", "a_b-c", "groups", "n" * 32]
RESERVED = ["general", "group", "local", "project", "sayso"]
MALFORMED = ["", "Team", "a.b", "a b", "a*", "team\n", "\xe9", "n" * 33]

# HPKE is randomised, so this is one sealing of both epochs of TEAM, to Bob.
_SEALED_KEYS = bytes.fromhex(
    "0cf2e12e16c2f426b6ce7e5f862bc29da411443b491a39e04413ff23c4f9a06569d1fc4f798d"
    "7086a52dfb853fc43c9b89fe505263f3046d6e11822745d68825b2ac8874c15d003827657d9a"
    "59cd2905dd0998362610795e70730c05e523b4dafd56a1c5fb3b3a90df346b12ff7fa1c6"
)
_BASE64URL = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
_TICKET = {
    "node": DAVE.node,
    "endpoints": ["hub.example.org:7450"],
    "secret": fixed("invitation's secret", 16),
    "expires": LATER,
}
_KEY = fixed("invitation's key", 16)
_INVITATION = {"name": TEAM.name, "keeper": ALICE.node, **_TICKET, "key": _KEY}


def _text(label: str = "sayso/1 invitation", **changes: Any) -> str:
    return "saysogroup1" + checked_text(label, encode({**_INVITATION, **changes}))


def _invitations() -> Json:
    plain, handed_on = _text(), {"keeper": BOB.node, "founder": ALICE.node}
    hashed = digest(encode(["sayso/1 invitation", TEAM.area, _TICKET["secret"]]))
    valid: dict[str, tuple[str, Json]] = {
        "plain": (plain, {}),
        "keeper is not the founder": (_text(**handed_on), handed_on),
        "upper case": (plain.upper(), {}),
        "unknown field": (_text(**{"org.example.x": 1}), {}),
    }
    invalid = {
        "a ticket": "sayso1" + checked_text("sayso/1 ticket", encode(_INVITATION)),
        "no prefix": plain.removeprefix("saysogroup1"),
        "another prefix": plain.replace("saysogroup1", "saysogroup2"),
        "another label": _text("sayso/1 ticket"),
        "one character wrong": plain[:40] + ("b" if plain[40] == "a" else "a") + plain[41:],
        "cut short": plain[:-8],
        "no name": _text(name=ABSENT),
        "long name": _text(name="n" * 33),
        "name with a dot": _text(name="a.b"),
        "reserved name": _text(name="general"),
        "no keeper": _text(keeper=ABSENT),
        "short founder": _text(founder=ALICE.node[:31]),
        "no key": _text(key=ABSENT),
        "short key": _text(key=_KEY[:15]),
        "no secret": _text(secret=ABSENT),
        "no endpoints": _text(endpoints=[]),
        "endpoint without a port": _text(endpoints=["hub.example.org"]),
    }
    return {
        "valid": [
            {
                "name": name,
                "text": text,
                "fields": {**_INVITATION, **changes},
                "area": TEAM.area,
                "hash": hashed,
            }
            for name, (text, changes) in valid.items()
        ],
        "invalid": [
            {"name": name, "text": text, "code": "bad-ticket"} for name, text in invalid.items()
        ],
    }


def _hosting_ticket(name: str, group: str) -> Json:
    fields = {**_TICKET, "secret": fixed("hosting ticket", 16), "group": group}
    text = "sayso1" + checked_text("sayso/1 ticket", encode(fields))
    return {"name": name, "text": text, "fields": fields}


def _opened() -> list[Json]:
    observation = {"statement": STATEMENT, "method": "probe", "confidence": 90}
    cases: dict[str, tuple[str, str, Json, bytes, Json]] = {
        "proposal": ("team", "proposal", PROPOSAL, EPOCHS[0], {}),
        "area below the name": ("team.db.disk", "proposal", PROPOSAL, EPOCHS[0], {}),
        "second epoch": ("team", "proposal", PROPOSAL, EPOCHS[1], {}),
        "later in a stream": (
            "team",
            "proposal",
            PROPOSAL,
            EPOCHS[0],
            {"seq": 300, "prev": fixed("prev")},
        ),
        "observation": ("team", "observation", observation, EPOCHS[0], {"session": "one"}),
        "spaces in the content": ("team", "org.example.poll", {"a b": "c d"}, EPOCHS[0], {}),
        "kind that may expire": (
            "team",
            "announcement",
            {"text": "Hi"},
            EPOCHS[0],
            {"expires": LATER},
        ),
    }
    found = []
    for name, (area, kind, content, epoch, fields) in cases.items():
        place, text = TEAM.place(name) | fields, plaintext(area, kind, content)
        item, steps = TEAM.seal(BOB, place, text, epoch), TEAM.sealing(BOB, place, text, epoch)
        inner = {"area": area, "kind": kind, "content": content}
        found.append({"name": name, **item.json(), **steps, "inner": inner})
    return found


def _unopened() -> list[Json]:
    place, text = TEAM.place("unopened"), plaintext("team.dns")
    body, sealed = TEAM.body(BOB, place, text), TEAM.sealing(BOB, place, text)["ciphertext"]
    spelled = base64url(sealed)
    assert len(sealed) % 3, "the last character has to have spare bits"

    def copied(author: Author = BOB, **changes: Any) -> Item:
        return author.emit_body("sealed", body, **(place | changes))

    def spoiled(**changes: Any) -> Item:
        return BOB.emit_body("sealed", TEAM.body(BOB, place, text, **changes), **place)

    def holding(inner: bytes, **fields: Any) -> Item:
        return TEAM.seal(BOB, place | fields, inner)

    cases = {
        "epoch that is not held": TEAM.seal(BOB, place, text, fixed("epoch 3")),
        "name of another epoch": spoiled(epoch=epoch_name(EPOCHS[1])),
        "ciphertext damaged": spoiled(sealed=base64url(flipped(sealed, 20))),
        "tag damaged": spoiled(sealed=base64url(flipped(sealed))),
        "another salt": BOB.emit_body("sealed", flipped(body, 0), **place),
        "copied by another node": copied(CAROL),
        "copied to another actor": copied(actor="spy"),
        "copied to another stream": copied(stream=fixed("another stream", 16)),
        "copied to another seq": copied(seq=2, prev=fixed("prev")),
        "copied from another group": BOB.emit_body(
            "sealed", TEAM.body(BOB, place | {"area": OTHER.area}, text), **place
        ),
        "spare bits set": spoiled(
            sealed=spelled[:-1] + _BASE64URL[_BASE64URL.index(spelled[-1]) + 1]
        ),
        "padding": spoiled(sealed=spelled + "=" * (-len(spelled) % 4)),
        "content breaks the schema": spoiled(epoch=ABSENT),
        "one space": holding(b"team proposal"),
        "two spaces together": holding(plaintext("team ")),
        "area of no group": holding(plaintext("ops")),
        "area that only starts with the name": holding(plaintext("teams")),
        "malformed area": holding(plaintext("team..db")),
        "the group area inside": holding(plaintext(TEAM.area)),
        "malformed kind": holding(plaintext("team", "Proposal")),
        "control kind": holding(plaintext("team", "erasure", {"targets": [fixed("id").hex()]})),
        "record": holding(plaintext("team", "group-request", {"counter": 1, "leave": True})),
        "sealed twice": holding(b"team sealed " + body[16:]),
        "mail": holding(plaintext("team", "mail", {}), expires=LATER),
        "proposal that expires": holding(text, expires=LATER),
    }
    return [{"name": name, **item.json()} for name, item in cases.items()]


def _keys() -> Json:
    first, second = map(epoch_name, EPOCHS)

    def record(
        names: list[str], sealed: bytes = _SEALED_KEYS, to: bytes = SEAL, area: str = TEAM.area
    ) -> Item:
        content = {"epochs": names, "sealed": {to.hex(): base64url(sealed)}}
        return CAROL.emit("group-keys", content, area=area)

    both = [first, second]
    cases = {
        "opens": (record(both), EPOCHS),
        "one name wrong": (record([epoch_name(fixed("epoch 3")), second]), EPOCHS[1:]),
        "names in the wrong order": (record([second, first]), []),
        "for another sealing key": (record(both, to=fixed("carol seal")), []),
        "in another group": (record(both, area=OTHER.area), []),
        "ciphertext damaged": (record(both, flipped(_SEALED_KEYS)), []),
        "encapsulated key of small order": (record(both, bytes(32) + _SEALED_KEYS[32:]), []),
    }
    return {
        "secret": SEALING_SECRET,
        "seal": SEAL,
        "info": digest(encode(["sayso/1 keys", TEAM.area])),
        "cases": [
            {"name": name, **item.json(), "epochs": epochs}
            for name, (item, epochs) in cases.items()
        ],
    }


def vectors() -> Json:
    asked = encode(["sayso/1 request", TEAM.area, BOB.node])
    return {
        "areas": [
            {"founder": each.founder.node, "group": each.name, "area": each.area}
            for each in (*map(Group, NAMES), OTHER)
        ],
        "invalid_names": RESERVED + MALFORMED,
        "epochs": [{"key": each, "name": epoch_name(each)} for each in EPOCHS],
        "list_proofs": [
            {"epoch": EPOCHS[0], "signing_key": each.key, "proof": list_proof(EPOCHS[0], each)}
            for each in (DAVE, Author("dave", 2))
        ],
        "request_proofs": [
            {
                "key": _KEY,
                "area": TEAM.area,
                "joiner": BOB.node,
                "proof": hmac.digest(_KEY, asked, "sha256"),
            }
        ],
        "invitations": _invitations(),
        "hosting_tickets": [
            _hosting_ticket("for a founder", TEAM.name),
            _hosting_ticket("for a new keeper", TEAM.area),
        ],
        "sealed": {
            "group": TEAM.name,
            "keeper": ALICE.node,
            "area": TEAM.area,
            "opened": _opened(),
            "unopened": _unopened(),
        },
        "keys": _keys(),
        "rosters": rosters.vectors(),
    }
