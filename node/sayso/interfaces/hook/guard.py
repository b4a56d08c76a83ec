"""Decides which attempts `--guard` denies: the first of each, and never the second."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from sayso.features.pulse.registry import Registry
from sayso.features.pulse.signals import Owner
from sayso_router.router import Router

# A destructive command is stopped afresh this long after it went through. That is not at once,
# because an agent that has it in two of its settings runs the hook twice for one attempt.
_STOPPED_AGAIN_MS = 60_000
_MOST_REMEMBERED = 1000


class Attempt(NamedTuple):
    """`facts` tell it from others. Leave to write a file lasts, and leave to destroy does not."""

    facts: tuple[object, ...]
    destroys: bool


def denies(router: Router, me: Owner, attempts: Sequence[Attempt]) -> bool:
    """Call it in a write transaction, and deny only once that has committed.

    Otherwise a store that cannot be written would deny every attempt.
    """
    denied, now = Registry(router).denied, router.now()
    # By hash, when the leave for each ends. None is for leave that is unused, or lasts.
    known = denied.get(me.actor, me.session) or {}
    known = {key: end for key, end in known.items() if end is None or end > now}
    keys = {sha256(ascii(each.facts).encode()).hexdigest()[:16]: each for each in attempts}
    is_first = not known.keys() >= keys.keys()
    for key, each in keys.items():
        if is_first or not each.destroys:
            known[key] = None
        else:
            known[key] = known[key] or now + _STOPPED_AGAIN_MS
    denied.put(me.actor, me.session, value=dict([*known.items()][-_MOST_REMEMBERED - len(keys) :]))
    return is_first
