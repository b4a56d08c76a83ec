"""Faults in encoding, signatures, admission, streams and packets."""

import base64
from hashlib import sha256
from itertools import islice

import cbor2
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from nacl import bindings

from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor, emission
from tests.conformance.mutants.patching import miscalling, mutant, overlooking, returning, setting

GROUP_ORDER = 2**252 + 27742317777372353535851937790883648493


@mutant("ENC-1", "sayso_router.wire.bodies:write")
def writes_every_float_in_full(real, salt, content):
    return salt + cbor2.dumps(cbor.decode(cbor.encode(content)))


miscalling(
    "has-one-code-for-bad-cbor",
    "ENC-2",
    "sayso_router.wire.cbor:decode",
    "truncated",
    "non-canonical",
)
setting("nests-one-deeper", "ENC-3", "sayso_router.wire.cbor:MAX_DEPTH", 17)
setting("nests-one-less", "ENC-3", "sayso_router.wire.cbor:MAX_DEPTH", 15)


@mutant("ENC-4", "sayso_router.wire.cbor:_check_members")
def takes_64_bit_integers(real, members, *arguments):
    return real([it for it in members if type(it) is not int], *arguments)


@mutant("ENC-4", "sayso_router.wire.cbor:decode")
def ignores_trailing_bytes(real, data, **options):
    try:
        return real(data, **options)
    except Refusal as refusal:
        if refusal.code != "non-canonical":
            raise
        return real(data[: cbor.first_length(data)], **options)


@mutant("SIG-1", "sayso_router.wire.keys:verify")
def refuses_keys_of_mixed_order(real, key, signature, message):
    return bindings.crypto_core_ed25519_is_valid_point(key) and real(key, signature, message)


@mutant("SIG-2", "sayso_router.wire.keys:verify")
def reduces_the_scalar(real, key, signature, message):
    scalar = int.from_bytes(signature[32:], "little") % GROUP_ORDER
    return real(key, signature[:32] + scalar.to_bytes(32, "little"), message)


@mutant("SIG-3", "sayso_router.wire.keys:verify")
def verifies_as_openssl_does(real, key, signature, message):
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except InvalidSignature:
        return False
    return True


@mutant("ID-1", "sayso_router.wire.names:node_text")
def writes_ids_in_capitals(real, node):
    return real(node).upper()


@mutant("ID-2", "sayso_router.wire.names:read_checked_text")
def skips_the_check_bytes(real, label, text):
    return real(label, text) or base64.b32decode(text + "=" * (-len(text) % 8), casefold=True)[:-3]


@mutant("ID-5", "sayso_router.wire.names:matches")
def matches_any_prefix(real, pattern, area):
    return real(f"{pattern}*", area)


@mutant("ID-6", "sayso_router.wire.names:carries")
def lets_local_areas_out(real, patterns, area):
    return real(patterns, area) or (area.startswith("local.") and "*" in patterns)


@mutant("ID-7", "sayso_router.wire.names:is_local")
def takes_locality_for_local(real, area):
    return area.startswith("local")


@mutant("EM-1", "sayso_router.wire.bodies:write")
def derives_salt_from_content(real, salt, content):
    return real(sha256(cbor.encode(content)).digest()[: len(salt)], content)


setting("takes-one-byte-more", "EM-2", "sayso_router.wire.emission:MAX_BYTES", 65_537)
setting("takes-one-byte-less", "EM-2", "sayso_router.wire.emission:MAX_BYTES", 65_535)
overlooking(
    "reads-any-version", "EM-4", "sayso_router.wire.emission:_check_fields", "unsupported-version"
)
setting("lets-claims-expire", "EM-6", "sayso_router.wire.emission:_LASTING_KINDS", frozenset())
returning("skips-the-grant", "EM-7", "sayso_router.wire.keys:verify_grant", True)
returning("skips-the-signature", "EM-8", "sayso_router.wire.emission:is_signed", True)


@mutant("EM-3", "sayso_router.wire.emission:_payload_bytes")
def allows_a_byte_after_the_envelope(real, envelope):
    try:
        return real(envelope)
    except Refusal as refusal:
        return real(envelope[:-1] if refusal.code == "non-canonical" else envelope)


@mutant("EM-5", "sayso_router.wire.emission:_conflict_between_fields")
def needs_no_prev(real, payload):
    return real({name: it for name, it in payload.items() if name != "prev"} | {"seq": 1})


_granted = set()


@mutant("EM-7", "sayso_router.wire.keys:verify_grant")
def checks_a_keys_grant_once(real, node, key, *grant):
    if real(node, key, *grant):
        _granted.add(key)
    return key in _granted


@mutant("EM-9", "sayso_router.wire.emission:read")
def takes_any_body(real, item):
    return real(item._replace(body=None))._replace(body=item.body)


@mutant("EM-10", "sayso_router.wire.bodies:validate")
def takes_any_name_on_a_card(real, schema, content):
    named = schema == "card" and isinstance(content, dict) and "name" in content
    return real(schema, content | {"name": "sound"} if named else content)


@mutant("EM-11", "sayso_router.wire.emission:read")
def opens_every_body(real, item):
    if (read := real(item)).kind == "proposal" and read.body:
        bodies.read("proposal", read.body)
    return read


returning("drops-a-late-body", "EM-12", "sayso_router.store.journal:Journal.supply_body", None)


@mutant("EM-13", "sayso_router.wire.emission:read")
def refuses_the_far_future(real, item):
    if (read := real(item)).time > 4_000_000_000_000:
        raise Refusal("bad-envelope", "this is dated in the future")
    return read


@mutant("EM-14", "sayso_router.wire.verify:verify_all")
def refuses_a_whole_batch(real, items, **options):
    results = real(items, **options)
    refusal = next((it for it in results if isinstance(it, Refusal)), None)
    return [refusal] * len(results) if refusal else results


@mutant("EM-15", "sayso_router.wire.packets:write_item")
def encodes_bodies_again(real, item):
    try:
        body = item.body and item.body[:16] + cbor.encode(cbor2.loads(item.body[16:]))
    except (cbor2.CBORError, ValueError):
        body = item.body
    return real(item._replace(body=body))


@mutant("EM-16", "sayso_router.router:Router.admit")
def calls_a_repeat_stored(real, *arguments, **options):
    outcomes = real(*arguments, **options)
    return [emission.STORED if it == emission.DUPLICATE else it for it in outcomes]


@mutant("EM-17", "sayso_router.store.keyring:Keyring.next_slot")
def skips_a_number(real, *arguments):
    slot = real(*arguments)
    return slot and slot._replace(seq=slot.seq + 1)


@mutant("EM-18", "sayso_router.store.keyring:_stream_name")
def keeps_one_stream_for_everything(real, heading):
    return real(heading) if (heading.area or "").startswith("local") else "all"


@mutant("EM-19", "sayso_router.router:Router._admit_one")
def refuses_what_follows_a_gap(real, router, arrival, *arguments):
    if arrival.prev and not router.journal.held([arrival.prev]):
        raise Refusal("bad-envelope", "its predecessor is missing")
    return real(router, arrival, *arguments)


@mutant("EM-20", "sayso_router.router:Router._admit_one")
def keeps_one_side_of_a_fork(real, router, arrival, *arguments):
    if router.streams.at_offset(arrival, 0):
        return emission.DUPLICATE
    return real(router, arrival, *arguments)


returning("forks-after-a-restore", "EM-21", "sayso_router.store.keyring:Keyring.close_stream", None)
returning("lets-nothing-expire", "EM-23", "sayso_router.wire.emission:is_expired", False)
setting("allows-no-skew", "EM-23", "sayso_router.wire.emission:SKEW_MS", 0)


@mutant("EM-24", "sayso_router.link_host:LinkStoreView._may_read")
def sends_what_has_expired(real, view, area, expires, *arguments):
    return real(view, area, None, *arguments)


@mutant("PKT-1", "sayso_router.wire.packets:header")
def miscounts_a_packet(real, count):
    return real(count - 1)


miscalling(
    "takes-a-newer-packet-for-junk",
    "PKT-2",
    "sayso_router.wire.packets:_read_header",
    "unsupported-version",
    "bad-packet",
)


@mutant("PKT-3", "sayso_router.wire.packets:Reader.__iter__")
def stops_at_the_count(real, reader):
    return islice(real(reader), reader.count)


@mutant("PKT-4", "sayso_router.wire.packets:Reader.__iter__")
def says_nothing_of_a_cut(real, reader):
    return (it for it in real(reader) if getattr(it, "code", "") != "truncated")


@mutant("PKT-5", "sayso_router.wire.packets:Reader.__iter__")
def says_nothing_of_damage(real, reader):
    return (it for it in real(reader) if getattr(it, "code", "") != "bad-packet")
