"""Writes in the inner areas of a followed group, where everything is sealed (GRP-8, GRP-9)."""

from sayso_router.errors import SaysoError
from sayso_router.router import BodyMaker, Router, clear_body
from sayso_router.store.sealed_rows import Sealing
from sayso_router.wire import bodies, sealed_bodies
from sayso_router.wire.bodies import Content
from sayso_router.wire.emission import SEALED, Emission, Heading, Slot, may_be_sealed
from sayso_router.wire.groups import EPOCH_BYTES
from sayso_router.wire.sealed_bodies import Inner, Place


def emit(router: Router, sealing: Sealing, heading: Heading, content: Content) -> Emission:
    only_withdraws = heading.kind in ("retraction", "release")
    targets = router.journal.entries_for(heading.withdraws)
    # A withdrawal applies only within the area of its envelope, so these need a clear one.
    if clear := tuple(e.id for e in targets if e.area == heading.area and not e.group_area):
        kind = "retraction" if heading.expires is None else "release"
        ending = heading._replace(kind=kind, withdraws=clear)
        ended = router.sign_and_append(ending, clear_body({}))
        heading = heading._replace(withdraws=tuple(e for e in heading.withdraws if e not in clear))
        if only_withdraws and not heading.withdraws:
            return ended
    if sealing.epoch is None and heading.kind == "retraction":
        sealing = sealing._replace(epoch=router.random(EPOCH_BYTES))
    emission = router.sign_and_append(*prepare(router, sealing, heading, content))
    inner = _inner(heading, content, (emission.body or b"")[: bodies.SALT_BYTES])
    router.sealed_rows.save_opened(sealing.area, [(router.journal.tip().pos, *inner)])
    return emission


def prepare(
    router: Router, sealing: Sealing, heading: Heading, content: Content
) -> tuple[Heading, BodyMaker]:
    """The heading that goes on the wire, and what makes the sealed body."""
    epoch = require_epoch(router, sealing, heading.area)
    assert may_be_sealed(heading.kind, expires=heading.expires is not None)

    def make_body(salt: bytes, slot: Slot) -> bytes:
        place = Place(router.node, heading.actor, sealing.area, slot.stream, slot.seq)
        return bodies.write(salt, sealed_bodies.seal(epoch, place, _inner(heading, content, salt)))

    return heading._replace(kind=SEALED, area=sealing.area), make_body


def require_epoch(router: Router, sealing: Sealing, area: str | None) -> bytes:
    if area == sealing.area:
        cause = f"{area} is only how the group {sealing.name} travels"
        raise SaysoError("bad-area", f"{cause}: write in the area {sealing.name}")
    if sealing.epoch is None:
        from sayso_router.groups import advice  # The hook should not pay for loading it.

        raise advice.no_key(router, sealing.area)
    return sealing.epoch


def _inner(heading: Heading, content: Content, salt: bytes) -> Inner:
    return Inner(heading.area or "", heading.kind, bodies.write(salt, content))
