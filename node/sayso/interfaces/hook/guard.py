"""Decides which attempts `--guard` denies: the first of each, and never the second."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from sayso.features.pulse.registry import Registry
from sayso.features.pulse.signals import Owner
from sayso_router.router import Router

# A denial gives a permit for the next attempt. A permit to destroy work expires, or a model that
# obeyed the denial would keep it for ever. It stays valid briefly after its use, because an agent
# that has the hook in two settings files runs it twice.
_UNUSED_PERMIT_MS, _USED_PERMIT_MS = 3_600_000, 60_000
# So soon after a denial, a retry goes through even if the holder has touched more files meanwhile.
_RETRY_MS = 60_000
_MOST_REMEMBERED = 1000


class Attempt(NamedTuple):
    """`facts` identify it. If it `destroys` work its permit expires, and otherwise that lasts."""

    facts: tuple[object, ...]
    destroys: bool


def denies(router: Router, me: Owner, attempts: Sequence[Attempt]) -> bool:
    """Call it in a write transaction, and deny only once that has committed.

    Otherwise a store that cannot be written would deny every attempt.
    """
    denied, now = Registry(router).denied, router.now()
    # By hash, when the permit for each attempt ends, or None if it does not.
    known = denied.get(me.actor, me.session) or {}
    latest = now + _UNUSED_PERMIT_MS  # Any later end was set before the clock went back.
    known = {key: end for key, end in known.items() if end is None or now < end <= latest}
    keys = {sha256(ascii(each.facts).encode()).hexdigest()[:16]: each for each in attempts}
    is_retry = any((known.get(key) or 0) > latest - _RETRY_MS for key in keys)
    is_first = not (is_retry or known.keys() >= keys.keys())
    end = now + (_UNUSED_PERMIT_MS if is_first else _USED_PERMIT_MS)
    for key, each in keys.items():
        sooner = end if is_first else min(end, known.get(key) or end)
        known[key] = sooner if each.destroys else None
    denied.put(me.actor, me.session, value=dict([*known.items()][-_MOST_REMEMBERED - len(keys) :]))
    return is_first
