"""The checks of admission that need nothing but the item (EM-2 to EM-10, ID-7)."""

from collections.abc import Callable, Sequence
from typing import NewType

from sayso_router.errors import Refusal
from sayso_router.wire import control, emission, keys, names
from sayso_router.wire.emission import Emission, Item

# Only this module makes one, so the type checker keeps unverified emissions out of the journal.
Verified = NewType("Verified", Emission)


def verify_all(
    items: Sequence[Item],
    *,
    allow_local: bool = False,
    is_known_good: Callable[[Emission], bool] = lambda emission: False,
) -> list[Verified | Refusal]:
    """Gives each item its own result, so that one bad item spoils no other (EM-14).

    `is_known_good` says of an emission that a worker process has found its signature good.
    """
    results: list[Verified | Refusal] = []
    for item in items:
        try:
            results.append(Verified(_check_all_but_signature(item, allow_local)))
        except Refusal as refusal:
            results.append(refusal)
    # Workers start at the front of the batch, so starting at the back avoids waiting for them.
    for index, each in reversed(list(enumerate(results))):
        if not (
            isinstance(each, Refusal) or is_known_good(each) or emission.is_signed(each.envelope)
        ):
            results[index] = Refusal("bad-signature", "the signing key did not sign this envelope")
    return results


def _check_all_but_signature(item: Item, allow_local: bool) -> Emission:
    read = emission.read(item)
    if not keys.verify_grant(read.node, read.key, read.generation, read.root_signature):
        raise Refusal("bad-grant", "the node's root did not grant this signing key")
    if read.area and not allow_local and names.is_local(read.area):
        raise Refusal("local-area", f"the area {read.area} never leaves its node")
    if read.kind in control.READERS:
        control.READERS[read.kind](read.body)
    return read
