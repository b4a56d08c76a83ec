"""notes.json: the two fields of a note, and which challenges are open (notes.md)."""

from collections.abc import Iterator
from typing import Any

from tools.vectors.cast import (
    ALICE,
    AREA,
    BOB,
    CAROL,
    DAVE,
    LATER,
    TIME,
    Author,
    Item,
    Json,
    digest,
    encode,
    fixed,
)
from tools.vectors.citations import REPOSITORY, citation, citations, paths

_OLD, _NEW, _OTHER = "We deploy on Fridays", "Never deploy on a Friday", "Deploy before noon"


def _note(text: Any, subject: str = "notes", **more: Any) -> Json:
    return {"subject": subject, "predicate": "note", "value": text, "many": True, **more}


def _content(statement: Json, annotations: Json) -> Json:
    return {"statement": statement, "method": "probe", "confidence": 90, **annotations}


def _against(*targets: Item) -> Json:
    return {"challenges": [each.id.hex() for each in targets]}


def _annotations() -> Json:
    def cites(**changes: Any) -> Json:
        return {"cites": [citation() | changes]}

    def cites_without(field: str) -> Json:
        return {"cites": [{name: each for name, each in citation().items() if name != field}]}

    ids = [fixed(f"note {number}").hex() for number in range(17)]
    valid = {
        "neither field": {},
        "one challenge": {"challenges": ids[:1]},
        "16 challenges": {"challenges": ids[:16]},
        "one id twice": {"challenges": ids[:1] * 2},
        "a whole file": cites(),
        "lines": cites(lines=[2, 3]),
        "both fields": {"challenges": ids[:1], **cites()},
        "16 citations": {"cites": [citation()] * 16},
        "four marks": cites(repository=[each[:32] for each in ids[:4]]),
        "a path of 512 code points": cites(path="\U0001f6d2" * 512),
        "size 0": cites(size=0),
        "the greatest numbers": cites(lines=[2**53 - 1] * 2, size=2**53 - 1),
        "an unknown field in a citation": cites(**{"org.example.x": 1}),
        "a path that is not plain, which only the chapter rules out": cites(path="../a"),
        "lines backwards, which only the chapter rules out": cites(lines=[3, 2]),
    }
    invalid = {
        "challenges is null": {"challenges": None},
        "challenges is a text": {"challenges": ids[0]},
        "no challenges": {"challenges": []},
        "17 challenges": {"challenges": ids},
        "an id is a number": {"challenges": [1]},
        "a short id after a good one": {"challenges": [ids[0], ids[1][:12]]},
        "a long id": {"challenges": [ids[0] + "00"]},
        "an id in capitals": {"challenges": [ids[0].upper()]},
        "an id that ends in a newline": {"challenges": [ids[0][:63] + "\n"]},
        "cites is null": {"cites": None},
        "cites is a map": {"cites": citation()},
        "no citations": {"cites": []},
        "17 citations": {"cites": [citation()] * 17},
        "a text after a good citation": {"cites": [citation(), "src/shop.py"]},
        **{f"no {field}": cites_without(field) for field in citation()},
        "repository is a text": cites(repository=REPOSITORY),
        "no marks": cites(repository=[]),
        "five marks": cites(repository=[each[:32] for each in ids[:5]]),
        "a long mark": cites(repository=ids[:1]),
        "an empty path": cites(path=""),
        "a path of 513 code points": cites(path="p" * 513),
        "lines is null": cites(lines=None),
        "one number in lines": cites(lines=[1]),
        "three numbers in lines": cites(lines=[1, 2, 3]),
        "line 0": cites(lines=[0, 1]),
        "a line is true": cites(lines=[True, 2]),
        "a negative size": cites(size=-1),
        "a fraction for a size": cites(size=0.5),
        "a short hash": cites(hash=REPOSITORY),
        "bad challenges beside good citations": {"challenges": [], **cites()},
        "bad citations beside good challenges": {"challenges": ids[:1], "cites": []},
    }
    return {
        sort: [{"name": name, "content": _content(_note(name), it)} for name, it in cases.items()]
        for sort, cases in [("valid", valid), ("invalid", invalid)]
    }


class _History:
    """Records what is said, and what is expected of it. It works out nothing but the digest.

    Alice, Bob and Dave are trusted, and Carol is a stranger.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._items: list[Item] = []

    def add(self, item: Item) -> Item:
        self._items.append(item)
        return item

    def observe(self, author: Author, statement: Json, annotations: Json, **fields: Any) -> Item:
        return self.add(author.emit("observation", _content(statement, annotations), **fields))

    def claim(
        self, author: Author, statement: Json, annotations: Json | None = None, **fields: Any
    ) -> tuple[Item, Item]:
        seen = self.observe(author, statement, annotations or {}, **fields)
        return seen, self.add(author.propose(statement, seen, **fields))

    def retract(self, author: Author, *targets: Item) -> None:
        self.add(author.emit("retraction", {}, withdraws=[each.id for each in targets]))

    def erase(self, author: Author, *targets: Item) -> None:
        self.add(author.emit("erasure", {"targets": [each.id.hex() for each in targets]}))

    def gives(self, believed: list[str | Json], *pairs: tuple[str, str]) -> Json:
        """A text stands for its note. A statement has an `area` if that is not the usual one."""
        statements = [_note(each) if isinstance(each, str) else each for each in believed]
        rows = [
            [it.get("area", AREA), it["subject"], it["predicate"], "believed", it["value"], []]
            for it in statements
        ]
        rows.sort(key=lambda row: (row[:3], encode(row[4])))
        return {
            "name": self._name,
            "trust": [{"node": it.text, "area": "*", "weight": 1} for it in (ALICE, BOB, DAVE)],
            "items": [each.json() for each in self._items],
            "open": sorted(pairs),
            "digest": digest(b"".join(map(encode, rows))),
        }


def _begin(name: str) -> tuple[_History, Item, Item]:
    """A history in which Alice has made the old note, with its observation and its proposal."""
    history = _History(name)
    return history, *history.claim(ALICE, _note(_OLD))


def _who_challenges() -> Iterator[Json]:
    """The first condition."""
    history, old, _ = _begin("a stranger's challenge")
    history.claim(CAROL, _note(_NEW), _against(old))
    yield history.gives([_OLD])

    history, old, _ = _begin("a trusted proposer cites a stranger's observation")
    history.add(BOB.propose(_note(_NEW), history.observe(CAROL, _note(_NEW), _against(old))))
    yield history.gives([_OLD])

    history, old, _ = _begin("a stranger's observation is cited beside a witness")
    rumour = history.observe(CAROL, _note(_NEW), _against(old))
    history.add(BOB.propose(_note(_NEW), rumour, history.observe(BOB, _note(_NEW), {})))
    yield history.gives([_OLD, _NEW])

    history, old, _ = _begin("a trusted proposer cites another's trusted observation")
    history.add(DAVE.propose(_note(_NEW), history.observe(BOB, _note(_NEW), _against(old))))
    yield history.gives([_OLD, _NEW], (_NEW, _OLD))

    history, old, _ = _begin("only a stranger cites the trusted observation")
    history.add(CAROL.propose(_note(_NEW), history.observe(BOB, _note(_NEW), _against(old))))
    history.claim(DAVE, _note(_NEW))
    yield history.gives([_OLD, _NEW])

    history, old, _ = _begin("challenger dated in the future")
    history.claim(BOB, _note(_NEW), _against(old), time=LATER)
    history.claim(DAVE, _note(_NEW))
    yield history.gives([_OLD, _NEW])

    history, old, _ = _begin("challenger no longer holds")
    history.claim(BOB, _note(_NEW, until=TIME), _against(old))
    yield history.gives([_OLD])

    history, old, _ = _begin("challenger retracted")
    history.retract(BOB, *history.claim(BOB, _note(_NEW), _against(old)))
    yield history.gives([_OLD])

    history, old, _ = _begin("challenger retracted, and said again without the challenge")
    history.retract(BOB, *history.claim(BOB, _note(_NEW), _against(old)))
    history.claim(BOB, _note(_NEW))
    yield history.gives([_OLD, _NEW])

    history, old, _ = _begin("challenger erased")
    history.erase(BOB, *history.claim(BOB, _note(_NEW), _against(old)))
    yield history.gives([_OLD])

    history, old, _ = _begin("challenger is not a note")
    history.claim(BOB, rule := _note(_NEW, predicate="rule"), _against(old))
    yield history.gives([_OLD, rule])


def _what_is_named() -> Iterator[Json]:
    """The second condition."""
    history, old, _ = _begin("named by its observation")
    history.claim(BOB, _note(_NEW), _against(old))
    yield history.gives([_OLD, _NEW], (_NEW, _OLD))

    history, _, proposal = _begin("named by its proposal")
    history.claim(BOB, _note(_NEW), _against(proposal))
    yield history.gives([_OLD, _NEW], (_NEW, _OLD))

    history, old, proposal = _begin("several ids, of which one is not held")
    other, _ = history.claim(DAVE, _note(_OTHER))
    history.claim(BOB, _note(_NEW), _against(ALICE.observe(), old, proposal, other))
    yield history.gives([_OLD, _NEW, _OTHER], (_NEW, _OLD), (_NEW, _OTHER))

    history, _, _ = _begin("target in another area")
    elsewhere, _ = history.claim(ALICE, _note(_OLD), area="dev")
    history.claim(BOB, _note(_NEW), _against(elsewhere))
    yield history.gives([_OLD, _NEW, _note(_OLD, area="dev")])

    history, old, proposal = _begin("target said again")
    again = history.observe(ALICE, _note(_OLD), {}, time=TIME - 1)
    history.add(ALICE.propose(_note(_OLD), again, withdraws=[old.id, proposal.id]))
    history.claim(BOB, _note(_NEW), _against(old))
    yield history.gives([_OLD, _NEW], (_NEW, _OLD))

    history, old, proposal = _begin("target erased, and said again")
    history.erase(ALICE, old, proposal)
    history.claim(ALICE, _note(_OLD), time=TIME - 1)
    history.claim(BOB, _note(_NEW), _against(old, proposal))
    yield history.gives([_OLD, _NEW])

    history, _, _ = _begin("target without standing")
    stolen = history.claim(DAVE, _note(_OLD))
    history.add(Author("dave", 2).emit("revocation", DAVE.revocation([])[0], area="sayso.net"))
    history.claim(BOB, _note(_NEW), _against(*stolen))
    yield history.gives([_OLD, _NEW])

    history, _, _ = _begin("target is a stranger's copy of a believed note")
    history.claim(BOB, _note(_NEW), _against(*history.claim(CAROL, _note(_OLD))))
    yield history.gives([_OLD, _NEW], (_NEW, _OLD))

    for name, statement in [
        ("another predicate", _note(_OLD, predicate="rule")),
        ("its value is no text", _note(5432)),
        ("it is not one of many", _note(_OLD, many=False)),
    ]:
        history = _History(f"target is not a note: {name}")
        history.claim(BOB, _note(_NEW, "deploys"), _against(*history.claim(ALICE, statement)))
        yield history.gives([statement, _note(_NEW, "deploys")])

    history, _, _ = _begin("target is no claim")
    unknown = history.add(ALICE.emit("org.example.x", _content(_note(_OLD), {})))
    malformed = history.add(ALICE.emit("observation", {"statement": _note(_OLD)}))
    history.claim(BOB, _note(_NEW), _against(unknown, malformed))
    yield history.gives([_OLD, _NEW])


def _what_is_challenged() -> Iterator[Json]:
    """The third condition."""
    history, old, proposal = _begin("target retracted")
    history.claim(BOB, _note(_NEW), _against(old))
    history.retract(ALICE, old, proposal)
    yield history.gives([_NEW])

    history, old, proposal = _begin("target retracted, but another voice says the same")
    history.claim(DAVE, _note(_OLD))
    history.claim(BOB, _note(_NEW), _against(old))
    history.retract(ALICE, old, proposal)
    yield history.gives([_OLD, _NEW], (_NEW, _OLD))

    history, old, proposal = _begin("target replaced by another text")
    history.claim(BOB, _note(_NEW), _against(old))
    other = history.observe(ALICE, _note(_OTHER), {})
    history.add(ALICE.propose(_note(_OTHER), other, withdraws=[old.id, proposal.id]))
    yield history.gives([_NEW, _OTHER])

    history = _History("target was never believed")
    history.claim(BOB, _note(_NEW), _against(*history.claim(CAROL, _note(_OLD))))
    yield history.gives([_NEW])

    history, old, _ = _begin("a note challenges itself")
    history.claim(BOB, _note(_OLD), _against(old))
    yield history.gives([_OLD])

    history, old, _ = _begin("the same text on another subject")
    history.claim(BOB, _note(_OLD, "deploys"), _against(old))
    yield history.gives([_OLD, _note(_OLD, "deploys")], (_OLD, _OLD))

    history, old, _ = _begin("both notes have one author")
    history.claim(ALICE, _note(_NEW), _against(old))
    yield history.gives([_OLD, _NEW], (_NEW, _OLD))

    history, old, _ = _begin("each challenges the other")
    new, _ = history.claim(BOB, _note(_NEW), _against(old))
    history.claim(ALICE, _note(_OLD), _against(new))
    yield history.gives([_OLD, _NEW], (_NEW, _OLD), (_OLD, _NEW))


def _ignored_fields() -> Iterator[Json]:
    history, old, _ = _begin("malformed citations beside a good challenge")
    history.claim(BOB, _note(_NEW), _against(old) | {"cites": ["src/shop.py"]})
    yield history.gives([_OLD, _NEW], (_NEW, _OLD))

    history, old, _ = _begin("a malformed challenge beside a good citation")
    history.claim(BOB, _note(_NEW), {"challenges": old.id.hex(), "cites": [citation()]})
    yield history.gives([_OLD, _NEW])

    history, old, _ = _begin("a malformed id beside a good one")
    history.claim(BOB, _note(_NEW), {"challenges": [old.id.hex(), "oops"]})
    yield history.gives([_OLD, _NEW])

    history, old, _ = _begin("a challenge in a proposal")
    evidence = [history.observe(BOB, _note(_NEW), {}).id.hex()]
    proposal = {"statement": _note(_NEW), "evidence": evidence, **_against(old)}
    history.add(BOB.emit("proposal", proposal))
    yield history.gives([_OLD, _NEW])


def vectors() -> Json:
    histories = [*_what_is_named(), *_who_challenges(), *_what_is_challenged(), *_ignored_fields()]
    return {
        "now": TIME,
        "citations": citations(),
        "paths": paths(),
        "annotations": _annotations(),
        "histories": histories,
    }
