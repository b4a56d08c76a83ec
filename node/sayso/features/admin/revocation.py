"""Revokes the keys of a node that was lost or stolen."""

from datetime import datetime

from sayso.common import times
from sayso.common.quoting import short
from sayso.core.context import Context
from sayso.core.to_results import log_entry
from sayso.features.admin.results import RevokedKey
from sayso_router import rekey
from sayso_router.errors import SaysoError
from sayso_router.wire.keys import KeyPair

_SHOWN = 10


def first_lost_position(
    context: Context, node: bytes, cut: str | None, received_after: datetime | None
) -> int:
    """The journal position from which the key's emissions lose their standing."""
    bounds = [context.router.journal.tip().pos + 1]
    if cut:
        entry = context.names.emission(cut)
        if entry.node != node:
            raise SaysoError("bad-id", f"{short(entry.id)} is not from the node of that root")
        bounds.append(entry.pos)
    if received_after:
        late = context.router.journal.first_received_after(node, times.instant(received_after))
        bounds += [each.pos for each in late]
    return min(bounds)


def keys_to_revoke(context: Context, node: bytes, prefix: str | None) -> list[bytes]:
    router = context.router
    known = set(router.streams.keys_of(node)) - {router.keyring.signer().key.public}
    if prefix:
        chosen = [each for each in known if each.hex().startswith(prefix.lower())]
        if len(chosen) != 1:
            listed = ", ".join(sorted(short(each) for each in known)) or "none"
            raise SaysoError(
                "unknown-key", f"{prefix[:64]!r} does not pick one of its keys: {listed}"
            )
        return chosen
    chosen = sorted(each for each in known if not router.revocations.number(node, each))
    if not chosen:
        raise SaysoError(
            "nothing-to-revoke",
            f"this node knows no unrevoked key of {context.names.name(node)}, apart from any in use"
            " here: `sayso sync` first, give --key to correct a revocation,"
            " or use `sayso key rotate`",
        )
    return chosen


def revoke_key(
    context: Context, root: KeyPair, key: bytes, first_lost: int, dry_run: bool
) -> RevokedKey:
    router = context.router
    signed = router.streams.shared_under_key(root.public, key)
    before = [pos for pos in signed if pos < first_lost]
    after, kept = [*signed][len(before) :], {signed[pos] for pos in before}
    report = RevokedKey(
        key=key.hex(),
        kept=len(before),
        lost=len(after),
        last_kept=[log_entry(context, e) for e in router.journal.entries_at(before[-_SHOWN:])],
        cut=[log_entry(context, e) for e in router.journal.entries_at(after[:_SHOWN])],
    )
    if not dry_run:
        heads = rekey.heads_under(router, root.public, key, lambda each, *_: each.id in kept)
        number = router.revocations.highest_number(root.public, key) + 1
        rekey.revoke(router, root, key, number, heads)
    return report
