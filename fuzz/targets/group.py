"""Signed records and sealed emissions of any content, at a node that keeps, follows and hosts.

An input is maps with `by`, `group`, `kind` and `content`, and perhaps `expires`, `withdraws` and
`late`, which holds the body back until the end. With `inner`, an area, it is sealed under a right
key. A number where an id belongs stands for an earlier emission of the input.

Afterwards all three groups have to work, once their keepers have done what is due.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fuzz import group_stage, sequences
from fuzz.group_stage import FOLLOWED, HOSTED, KEPT, NAMES, Author, admit, area_of, author
from sayso import Node
from sayso_router import upkeep
from sayso_router.errors import Refusal
from sayso_router.router import Router
from sayso_router.wire import cbor, groups
from sayso_router.wire.emission import Emission, Heading

IS_CBOR = True
_MOST_ITEMS = 10
# `keeper` keeps the other two groups, and `thief` has the node's own key. `honest` writes nothing.
_AUTHORS = ("member", "stranger", "keeper", "thief")
_STATEMENT = {"subject": "db", "predicate": "port", "value": 5432}
_OBSERVATION = {"statement": _STATEMENT, "method": "seen", "confidence": 90}


def seeds() -> Iterator[bytes]:
    template, invitation = group_stage.template()
    member, stranger, epoch = author("member"), author("stranger"), b"2" * 32
    with template.copy() as node:
        router = node._context.router
        for group, name in enumerate(NAMES):
            keeper = 3 if name == KEPT else 2
            said = group_stage.sound_list(router, _authors(router)[keeper], name, epoch)
            keys = group_stage.sealed_keys(router, name, epoch).content()
            claim = [
                _step(0, "observation", _OBSERVATION, inner=f"{name}.db", late=True),
                _step(
                    0, "proposal", {"statement": _STATEMENT, "evidence": [0]}, inner=f"{name}.db"
                ),
            ]
            for steps in (
                [*claim, _step(keeper, groups.REMOVAL, {"node": member.id, "heads": [1]})],
                [*claim, _step(0, "retraction", {}, inner=name, withdraws=[0, 1])],
                [*claim, _step(0, "erasure", {"targets": [0]})],
                [_step(0, "org.example.note", {"text": "hi"}, inner=name, expires=2**44)],
                [_step(0, groups.KEYS, keys), _step(keeper, groups.LIST, said.content())],
                [_step(keeper, groups.LIST, said._replace(counter=99).content(), late=True)],
                [_step(0, groups.REQUEST, {"counter": 2, "leave": True})],
                [_step(0, "card", member.card._replace(counter=2, seal=bytes(32)).content())],
                [_step(1, groups.REQUEST, stranger.request(invitation).content())],
            ):
                yield sequences.join(*(each | {"group": group} for each in steps))


def _step(by: int, kind: str, content: Any, **more: Any) -> dict[str, Any]:
    return {"by": by, "kind": kind, "content": content, **more}


def _authors(router: Router) -> list[Author]:
    return [*map(author, _AUTHORS[:-1]), Author(router.keyring.signer())]


def check(data: bytes) -> bool:
    with group_stage.template()[0].copy() as node:
        router, signed = node._context.router, []
        authors = _authors(router)
        for step in sequences.split(data)[:_MOST_ITEMS]:
            if each := _sign(router, authors, step, signed):
                signed.append(each)
                admit(router, [each._replace(body=None) if step.get("late") else each])
        if signed:
            admit(router, signed)
            upkeep.run_maintenance(router, node._context.mailer)
            _assert_working(node, is_robbed=any(each.node == router.node for each in signed))
    return bool(signed)


def _sign(
    router: Router, authors: list[Author], step: Any, earlier: list[Emission]
) -> Emission | None:
    with suppress(Refusal, TypeError, LookupError, AttributeError):
        name, kind, content = NAMES[step["group"]], step["kind"], step["content"]
        for field in {"heads", "targets", "evidence"}.intersection(content):
            ids = [earlier[e].id.hex() if type(e) is int else e for e in content[field]]
            content = content | {field: ids}
        heading = Heading(
            *(kind, "agent", None, "sayso.net" if kind == "card" else area_of(router, name)),
            expires=step.get("expires"),
            withdraws=tuple(earlier[each].id for each in step.get("withdraws", ())),
        )
        if "inner" not in step:
            return authors[step["by"]].sign(heading, content)
        plaintext = f"{step['inner']} {kind} ".encode()
        plaintext += content if type(content) is bytes else cbor.encode(content)
        epoch = group_stage.epoch_of(router, name)
        return authors[step["by"]].sign(heading._replace(kind="sealed"), plaintext, epoch)
    return None


def _assert_working(node: Node, *, is_robbed: bool) -> None:
    router, newcomer, epoch = node._context.router, author("newcomer"), b"3" * 32
    for view in (node.groups, node.pending, node.log, node.who, node.briefing, node.status):
        view()
    if is_robbed:
        node.key_rotate()
    admit(router, newcomer.ask_to_join(group_stage.invite(router)))
    group_stage.begin_epoch(router, author("keeper", generation=2), epoch)
    with router.db.writing():
        assert router.groups.redeem(epoch[:16], newcomer.signer.node)
    assert router.links.groups_of(newcomer.signer.node)[area_of(router, HOSTED)]

    # The thief of a keeper's key may have removed anyone.
    writers = {KEPT: newcomer if is_robbed else author("honest"), FOLLOWED: author("honest")}
    for name, writer in writers.items():
        node.claim("afterwards", "own", True, area=name)
        _claim(router, writer, name)
        found = node.beliefs("afterwards", area=name).beliefs
        assert {each.predicate for each in found} == {"own", "another's"}, name
    assert node.verify().invalid == 0
    assert node.digest().digest == node.rebuild().digest


def _claim(router: Router, writer: Author, name: str) -> None:
    def seal(kind: str, content: dict[str, Any]) -> Emission:
        plaintext = f"{name} {kind} ".encode() + cbor.encode(content | {"statement": statement})
        heading = Heading("sealed", "agent", area=area_of(router, name))
        return writer.sign(heading, plaintext, group_stage.epoch_of(router, name))

    statement = {"subject": "afterwards", "predicate": "another's", "value": True}
    observation = seal("observation", _OBSERVATION)
    admit(router, [observation, seal("proposal", {"evidence": [observation.id.hex()]})])
