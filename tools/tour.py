"""Fills the examples in spec/tour.md by running the reference router."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import closing
from json import dumps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sayso_router.store.links import Areas
from sayso_router.wire import bodies, cbor, names
from sayso_router.wire.emission import Emission, Heading, Item
from tools.loopback import Clock, Node, Pair, Said
from tools.requirements import SPEC

TARGET = SPEC / "tour.md"

_BLOCK = re.compile(r"(<!-- make spec: ([a-z]+) -->\n```text\n).*?(```\n)", re.DOTALL)
NOTES_AT = 50
_MEANINGS = {
    "v": "the version",
    "seq": "first in its stream, so no prev",
    "body": "the hash of the body",
    "node": "Alice's id, which is her root key",
    "time": "2026-01-01",
    "grant": "generation 1, and the root's\nsignature for the signing key",
    "stream": "a random id",
}


def _row(parts: list[bytes], note: str, indent: int = 0) -> Iterator[str]:
    """Hex on the left, in lines of at most 16 bytes to a part, and the note on the right."""
    words = [part[at : at + 16].hex() for part in parts for at in range(0, len(part), 16)]
    lines = textwrap.wrap(
        " ".join(words),
        NOTES_AT - 2,
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + 2),
    )
    notes = note.split("\n")
    for at, line in enumerate(lines):
        yield (line.ljust(NOTES_AT) + "".join(notes[at : at + 1])).rstrip()


def _parts(value: Any) -> list[bytes]:
    """The encoding of a value, with the head of each array and byte string set apart."""
    encoded = cbor.encode(value)
    if isinstance(value, list):
        return [encoded[:1], *(part for member in value for part in _parts(member))]
    return [encoded.removesuffix(value), value] if isinstance(value, bytes) else [encoded]


def _map(fields: Mapping[str, Any], indent: int) -> Iterator[str]:
    for name, value in fields.items():
        key = cbor.encode(name)
        if isinstance(value, dict):
            yield from _row([key, cbor.encode(value)[:1]], f"{name}: a map of {len(value)}", indent)
            yield from _map(value, indent + 2)
            continue
        shown = [] if isinstance(value, bytes | list) else [dumps(value)]
        note = ", ".join([*shown, *filter(None, [_MEANINGS.get(name)])])
        yield from _row([key, *_parts(value)], f"{name}: {note}", indent)


def _envelope(emission: Emission) -> Iterator[str]:
    data = emission.envelope
    span = cbor.read_bytes_head(data, 43)
    assert span is not None
    begin, end = span
    payload = cbor.decode(data[begin:end])
    yield from _row([data[:1], data[1:2]], "tag 18 (COSE_Sign1), an array of 4")
    yield from _row([data[2:4], data[4:5]], "protected header: 38 bytes, a map of 2")
    yield from _row([data[5:6], data[6:7]], "1 (algorithm): -19, Ed25519", 2)
    yield from _row([data[7:8], data[8:10], data[10:42]], "4 (key id): Alice's signing key", 2)
    yield from _row([data[42:43]], "unprotected header: empty")
    note = f"payload: {end - begin} bytes, a map of {len(payload)}"
    yield from _row([data[43:begin], data[begin : begin + 1]], note)
    yield from _map(payload, 2)
    yield from _row([data[end : end + 2], data[end + 2 :]], "the signing key's signature")


def _body(body: bytes) -> Iterator[str]:
    salt, content = body[: bodies.SALT_BYTES], body[bodies.SALT_BYTES :]
    fields = cbor.decode(content)
    yield from _row([salt], "salt")
    yield from _row([content[:1]], f"content: a map of {len(fields)}")
    yield from _map(fields, 2)


def _brief(value: Any, known: Mapping[bytes, str]) -> str:
    if isinstance(value, bytes):
        return f"<{known[value]}>" if value in known else f"{value[:4].hex()}.."
    if not isinstance(value, list):
        return dumps(value)
    if value and isinstance(value[0], bytes) and (name := known.get(Item(value[0], None).id)):
        return f"<{name}>"
    return f"[{', '.join(_brief(member, known) for member in value)}]"


def _frames(transcript: list[Said], known: Mapping[bytes, str]) -> Iterator[str]:
    for by_dialler, frame in transcript:
        lead = f"{'Bob   ->' if by_dialler else 'Alice ->'} {frame['type']:<10}"
        numbers_first = sorted(frame.items(), key=lambda field: type(field[1]) is not int)
        yield lead + "  ".join(
            f"{name}={f'<{len(value)} bytes>' if name == 'cursor' else _brief(value, known)}"
            for name, value in numbers_first
            if name != "type"
        )


def _observe(node: Node, port: int) -> Emission:
    statement = {"subject": "db", "predicate": "port", "value": port}
    content = {"statement": statement, "method": "probe", "confidence": 90}
    return node.router.emit(Heading("observation", "scout", area="ops.services"), content)


def examples(alice: Node, bob: Node) -> dict[str, list[str]]:
    """Plays the tour's story, and returns the lines of each example."""
    areas = Areas(read=("ops.*",), write=("ops.*",))
    first = _observe(alice, 5432)
    ticket = alice.invite(areas)
    pair = Pair(bob.join(ticket, areas), alice.listen(), alice.clock)
    opening = pair.settle()
    known = {alice.id: "Alice", bob.id: "Bob", ticket.secret: "secret", first.id: "observation"}
    for each in alice.router.journal.latest(kind="card"):
        known[each.id] = f"{known[each.node]}'s card"
    known[_observe(alice, 5433).id] = "second observation"
    push = pair.settle()
    pair.dialler.request_sync()
    barrier = pair.settle()
    welcomed = [each.frame["type"] for each in opening].index("welcome") + 1
    return {
        "envelope": list(_envelope(first)),
        "body": list(_body(first.body or b"")),
        "ids": [f"emission  {first.id.hex()}", f"node      {names.node_text(alice.id)}"],
        "ticket": textwrap.wrap(str(ticket), 96),
        "handshake": list(_frames(opening[:welcomed], known)),
        "sync": list(_frames(opening[welcomed:], known)),
        "push": list(_frames(push, known)),
        "barrier": list(_frames(barrier, known)),
    }


def render() -> str:
    """The tour, with its prose as it stands and its examples made afresh."""
    clock = Clock()
    with (
        TemporaryDirectory() as folder,
        closing(Node(Path(folder), "alice", clock)) as alice,
        closing(Node(Path(folder), "bob", clock)) as bob,
    ):
        lines = examples(alice, bob)
    source = TARGET.read_text(encoding="utf-8")
    text = _BLOCK.sub(lambda block: block[1] + "\n".join([*lines.pop(block[2]), block[3]]), source)
    assert not lines, f"the tour has no place for {list(lines)}"
    return text


if __name__ == "__main__":
    TARGET.write_text(render(), encoding="utf-8", newline="\n")
