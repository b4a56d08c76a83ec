"""The results in notes.json are written out, so a literal reading of notes.md checks them."""

import re
from hashlib import sha256

import pytest

from sayso_conformance.cases.vectors import item
from sayso_conformance.model.fold import digest, fold
from sayso_conformance.model.journal import Journal
from sayso_conformance.model.policy import Entry, Policy
from sayso_conformance.spec import meets_schema
from sayso_conformance.wire.names import NODE_LABEL, read_checked_text
from sayso_router.errors import Refusal
from sayso_router.wire import bodies
from tests.spec.vectors import each, load

VECTORS = load("notes")


def bad_fields(content):
    return [name for name in content if not meets_schema("annotations", {name: content[name]})]


@each(VECTORS["annotations"]["valid"])
def test_valid_annotations(case):
    assert bad_fields(case["content"]) == []
    assert bodies.validate("annotations", case["content"])


@each(VECTORS["annotations"]["invalid"])
def test_invalid_annotations_have_one_bad_field_and_are_sound_observations(case):
    assert len(bad_fields(case["content"])) == 1
    with pytest.raises(Refusal):
        bodies.validate("annotations", case["content"])
    assert bodies.validate("observation", case["content"])


def test_paths():
    not_plain = re.compile(r"[\\:\0]|(^|/)(|\.|\.\.|\.git)(/|\Z)", re.IGNORECASE)
    assert [path for path in VECTORS["paths"]["plain"] if not_plain.search(path)] == []
    assert [path for path in VECTORS["paths"]["not_plain"] if not not_plain.search(path)] == []


@each(VECTORS["citations"])
def test_citations(case):
    cited = case["citation"]
    assert meets_schema("annotations", {"cites": [cited]})
    pieces = bytes.fromhex(case["file"]).removeprefix(b"\xef\xbb\xbf").split(b"\n")
    lines = [it.rstrip(b" \t\r") + b"\n" for it in (pieces if pieces[-1] else pieces[:-1])]
    first, last = cited.get("lines", (1, len(lines)))
    count = last - first + 1
    texts = [b"".join(lines[at : at + count]) for at in range(len(lines) - count + 1)]
    found = [(len(text), sha256(text).hexdigest()) for text in texts]
    assert ((cited["size"], cited["hash"]) in found) == case["unchanged"]


def note_of(claim):
    said = claim["statement"]
    is_note = said["predicate"] == "note" and isinstance(said["value"], str) and said.get("many")
    return (claim.area, said["subject"], said["value"]) if is_note else None


def open_challenges(journal, verdicts, beliefs):
    believed = {
        (it.area, it.subject, it.value)
        for it in beliefs
        if (it.predicate, it.status) == ("note", "believed")
    }
    nameable = {
        it.id.hex(): note_of(it)
        for it in journal.held.values()
        if it.kind in ("observation", "proposal") and it.is_well_formed
        if it.id in journal.standing - journal.erased
    }
    sources = [support.source for verdict in verdicts for support in verdict.support]
    return {
        (challenger, target)
        for witness in sources
        if witness.kind == "observation" and (challenger := note_of(witness)) in believed
        if "challenges" not in bad_fields(witness.content)
        for target in map(nameable.get, witness.content.get("challenges", []))
        if target in believed and target[0] == witness.area and target != challenger
    }


@each(VECTORS["histories"])
def test_histories(case):
    journal = Journal(map(item, case["items"]))
    assert len(journal.held) == len(case["items"])
    trust = [
        Entry(read_checked_text(NODE_LABEL, it["node"]), it["area"], it["weight"])
        for it in case["trust"]
    ]
    verdicts = Policy(journal, trust, {}, VECTORS["now"]).verdicts().values()
    beliefs = fold(verdicts, VECTORS["now"])
    assert digest(beliefs) == case["digest"]
    pairs = open_challenges(journal, verdicts, beliefs)
    assert sorted([challenger[2], target[2]] for challenger, target in pairs) == case["open"]
