"""A bad emission is refused with its code, and the ones around it are kept."""

from hashlib import sha256

import pytest

from sayso_router.wire import cbor, emission, keys
from sayso_router.wire.emission import Item
from tests.support import held, items_of, packet_of

ROOT, KEY = keys.KeyPair(bytes(32)), keys.KeyPair(bytes(range(32)))
BODY = bytes(16) + cbor.encode({})


def payload(body=BODY, **fields):
    signer = keys.grant(ROOT, KEY, 1)
    return cbor.encode(
        {"v": 1, "kind": "news", "node": signer.node, "grant": signer.grant, "actor": "a"}
        | {"stream": bytes(16), "seq": 1, "time": 0, "area": "a", "body": sha256(body).digest()}
        | fields
    )


SOUND = emission.wrap(KEY, payload())
DEEP = payload(zzzzzzz=None)[:-1] + b"\x81" * 20 + b"\x00"
BAD = {
    "bad-signature": Item(SOUND[:-1] + bytes([SOUND[-1] ^ 1]), BODY),
    "bad-grant": Item(emission.wrap(keys.KeyPair(b"x" * 32), payload()), BODY),
    "body-mismatch": Item(SOUND, BODY + b"!"),
    "truncated": Item(SOUND[:-10], BODY),
    "too-large": Item(emission.wrap(KEY, payload(bytes(70_000))), bytes(70_000)),
    "too-deep": Item(emission.wrap(KEY, DEEP), BODY),
    "non-canonical": Item(emission.wrap(KEY, payload().replace(b"cseq\1", b"cseq\x18\1")), BODY),
}


@pytest.fixture
def items(make_node):
    author = make_node("author")
    author.claim("before", "p", "v")
    author.claim("later", "p", "v")
    return items_of(author)


def test_each_bad_emission_is_refused_and_spoils_no_other(items, node, cli, tmp_path):
    mixed = [*items[:3], *BAD.values(), Item(SOUND, BODY), *items[3:]]
    packet = packet_of(tmp_path / "packet", mixed)
    checked = cli.json(tmp_path / "no-node", "verify", packet, status=1)
    assert (checked["valid"], checked["invalid"]) == (len(items) + 1, len(BAD))
    result = cli.json(node.home, "unpack", packet, status=1)
    assert [(r["place"], r["code"]) for r in result["refusals"]] == list(enumerate(BAD, 4))
    assert (result["stored"], result["duplicate"]) == (len(items) + 1, 0)
    node.trust("author")
    assert held(node) == [("before", "p", "v"), ("later", "p", "v")]
    assert node.verify().invalid == 0


def test_a_packet_cut_short_gives_up_what_it_has(items, node, tmp_path):
    packet = packet_of(tmp_path / "packet", items)
    packet.write_bytes(packet.read_bytes()[:-20])
    result = node.unpack(packet)
    assert (result.stored, [each.code for each in result.refusals]) == (4, ["truncated"])
    result = node.unpack(packet_of(packet, items))
    assert (result.stored, result.duplicate, result.refused) == (1, 4, 0)


def test_local_areas_never_leave(node, tmp_path):
    node.claim("diary", "says", "a private thought", area="local.diary")
    node.claim("api", "is", "a public fact")
    node.pack(tmp_path / "packet")
    written = (tmp_path / "packet").read_bytes()
    assert b"a public fact" in written
    assert b"a private thought" not in written
