"""Envelopes, their bodies, and all that a node which trusts their authors does with them.

An input is an envelope and a body as they travel. Or it is pairs of a payload and a content, which
are hashed and signed here; the payload's `body` then holds the salt.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any

from fuzz import sequences, stage
from sayso import Node
from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor, control, emission, names
from sayso_router.wire.emission import Emission, Item, Parcel
from sayso_router.wire.verify import Verified, verify_all

IS_CBOR = True
_MOST_ITEMS = 12


def seeds() -> Iterator[bytes]:
    emissions, pulse = stage.vectors("emissions"), stage.vectors("pulse")
    sound = stage.small(emissions["valid"] + emissions["not_live"] + pulse["valid"])
    for each in sound[:5] + stage.small(emissions["invalid"]):
        yield sequences.join(*each)
    histories = stage.vectors("beliefs")["histories"] + stage.vectors("team")["histories"]
    groups = [[each] for each in sound] + [stage.small(each["items"]) for each in histories]
    for group in groups:
        yield sequences.join(*(part for each in group[:_MOST_ITEMS] for part in _opened(each)))


def check(data: bytes) -> bool:
    values = sequences.split(data)[: 2 * _MOST_ITEMS]
    pairs = zip(values[::2], values[1::2], strict=False)
    checked = verify_all([each for pair in pairs if (each := _item(*pair))])
    for each in checked:
        if isinstance(each, Refusal):
            stage.assert_stated(each)
        else:
            _assert_one_encoding(each)
    taken = [each for each in checked if not isinstance(each, Refusal)]
    if taken:
        with _reader().copy() as node:
            _admit_and_read(node, taken)
    return bool(taken)


def _payload(envelope: bytes) -> Any:
    return cbor.decode(b"\x84" + envelope[2:42] + b"\x40" + envelope[43:])[2]


def _opened(item: Item) -> tuple[Any, Any]:
    payload = cbor.decode(_payload(item.envelope))
    if item.body is None:
        return item
    salt, content = item.body[: bodies.SALT_BYTES], item.body[bodies.SALT_BYTES :]
    with suppress(Refusal):
        content = cbor.decode(content)
    return payload | {"body": salt}, content


def _item(first: Any, second: Any) -> Item | None:
    if type(first) is bytes:
        return Item(first, second if type(second) is bytes else None)
    if type(first) is not dict or type(first.get("body")) is not bytes:
        return None
    known = [each for each in stage.authors() if each[1].node == first.get("node")]
    signer = next((s for _, s in known if s.grant == first.get("grant")), stage.authors()[0][1])
    if first.get("kind") == "revocation":
        second = _root_signed(second)
    body = first["body"] + (second if type(second) is bytes else cbor.encode(second))
    signed = first | {"node": signer.node, "grant": signer.grant, "body": sha256(body).digest()}
    return Item(emission.wrap(signer.key, cbor.encode(signed)), body)


def _root_signed(content: Any) -> Any:
    with suppress(KeyError, TypeError, ValueError, StopIteration):
        root = next(root for root, _ in stage.authors() if root.public.hex() == content["node"])
        key, group = bytes.fromhex(content["key"]), bytes.fromhex(content["set"])
        heads = tuple(map(bytes.fromhex, content["heads"]))
        numbers = content["part"], content["parts"]
        part = control.RevocationPart(root.public, key, content["number"], group, *numbers, heads)
        return content | {"signature": root.sign(part.message()).hex()}
    return content


def _assert_one_encoding(taken: Emission) -> None:
    assert taken.item.size <= emission.MAX_BYTES
    signer = next(each for _, each in stage.authors() if each.key.public == taken.key)
    payload = cbor.encode(cbor.decode(_payload(taken.envelope)))
    assert emission.wrap(signer.key, payload) == taken.envelope
    if taken.kind in control.READERS:
        assert taken.body is not None
        content = bodies.read(taken.kind, taken.body)
        assert bodies.write(taken.body[: bodies.SALT_BYTES], content) == taken.body


@cache
def _reader() -> stage.Template:
    def trust_most(node: Node) -> None:
        for _, signer in stage.authors()[:-1]:
            node.trust(names.node_text(signer.node))
        node.ontology_claims(on=True)

    return stage.Template("reader", trust_most)


def _admit_and_read(node: Node, taken: list[Verified]) -> None:
    """Whatever was stored, no view may fail, or one emission could silence a node for good."""
    node._context.router.admit([each for each in taken if each.area], None)
    node._context.mailer.take([Parcel(each.item, 0, 0) for each in taken if each.to], None)
    beliefs = node.beliefs(all=True).beliefs
    for belief in beliefs[:2]:
        node.why(belief.subject, belief.predicate)
        node.flipbook([belief.subject])
        node.recall(belief.subject)
    views = node.pending, node.log, node.timeline, node.nodes, node.inbox, node.who, node.briefing
    for view in (*views, node.plans, node.procedures, node.status):
        view()
    assert node.verify().invalid == 0
    if beliefs:
        assert node.digest().digest == node.rebuild().digest
