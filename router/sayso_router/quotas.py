"""Token buckets that limit the rate of each link and of each author. No I/O.

The unit is one emission of up to 1 KiB; a larger one costs a unit for each KiB.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from sayso_router.errors import Refusal
from sayso_router.wire.emission import Emission, Item
from sayso_router.wire.names import NETWORK_AREA

_SECOND = 1000
_HOUR = 3600 * _SECOND
_MOST_BUCKETS = 20_000
# All the new authors on one link together get this many authors' quotas.
_NEW_AUTHORS_PER_LINK = 16
# Any peer may write the network area, and new authors cost nothing to make (CARD-6).
_NETWORK_PER_KEY_HOUR = 1_000
_NETWORK_PER_LINK_HOUR = 20_000


class Limits(NamedTuple):
    link_per_second: int = 50_000
    author_per_hour: int = 1_000_000
    custody_per_link: int = 65_536


def units(size: int) -> int:
    return -(-size // 1024) or 1


class RateLimiter:
    """A bucket is kept as the milliseconds that it needs to refill, and when that was measured."""

    def __init__(self) -> None:
        self._buckets: dict[Hashable, tuple[float, int]] = {}

    def delay(self, peer: bytes, items: Iterable[Item], limits: Limits, now: int) -> int:
        """Charges a link, and says how many milliseconds these items have to wait."""
        cost = sum(units(item.size) for item in items) * _SECOND / limits.link_per_second
        owed = self._owed(peer, now) + cost
        self._buckets[peer] = owed, now
        return max(0, int(owed - _SECOND))

    def charge(
        self,
        peer: bytes,
        emission: Emission,
        limits: Limits,
        now: int,
        is_known: Callable[[Emission], bool],
    ) -> None:
        """Charges the emission to its author and its link, or else refuses it and charges neither.

        Each signing key has its own bucket, so a stolen key cannot use up its successor's. New keys
        cost nothing to make, so one that is not known also needs room in its link's bucket.
        """
        cost = units(len(emission.envelope) + len(emission.body or b""))
        is_network = emission.area == NETWORK_AREA
        if is_network:
            kind, per_key, per_link = emission.kind, _NETWORK_PER_KEY_HOUR, _NETWORK_PER_LINK_HOUR
        else:
            kind, per_key = None, limits.author_per_hour
            per_link = _NEW_AUTHORS_PER_LINK * per_key
        # An emission that costs more than a whole bucket still passes when the bucket is full.
        author, link = (emission.node, emission.key, kind), (peer, kind)
        by_key = self._owed(author, now) + (cost / per_key if cost < per_key else 1) * _HOUR
        by_link = self._owed(link, now) + (cost / per_link if cost < per_link else 1) * _HOUR
        if by_key > _HOUR + 1:
            what = f"too much of kind {kind}" if kind else "too much"
            raise Refusal("over-quota", f"the author has sent {what} for now")
        if by_link > _HOUR + 1 and (is_network or not is_known(emission)):
            what = f"of kind {kind}" if kind else "from new authors"
            raise Refusal("over-quota", f"the link has brought too much {what} for now")
        self._buckets[author] = by_key, now
        self._buckets[link] = by_link if by_link < _HOUR else _HOUR, now
        if len(self._buckets) > _MOST_BUCKETS:
            # To forget a bucket is to refill it, which matters least for those that owe least.
            ranked = sorted(self._buckets, key=lambda bucket: self._owed(bucket, now))
            self._buckets = {each: self._buckets[each] for each in ranked[_MOST_BUCKETS // 2 :]}

    def _owed(self, bucket: Hashable, now: int) -> float:
        owed, since = self._buckets.get(bucket, (0, now))
        if now == since:  # As for all but the first item of a batch.
            return owed
        if now < since:  # The clock was set back, which must not add to the debt.
            self._buckets[bucket] = owed, now
            return owed
        return max(0, owed - (now - since))
