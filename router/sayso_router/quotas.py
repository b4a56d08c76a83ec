"""Token buckets that limit the rate of each link and of each author. No I/O.

The unit is one emission of up to 1 KiB; a larger one costs a unit for each KiB.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from sayso_router.wire.emission import Emission, Item
from sayso_router.wire.names import NETWORK_AREA

_SECOND = 1000
_HOUR = 3600 * _SECOND
_PRUNE_AT = 10_000
# Any peer may write the network area, and new authors cost nothing to make (CARD-6).
_NETWORK_PER_KEY_HOUR = 1_000
_NETWORK_PER_LINK_HOUR = 20_000


class Limits(NamedTuple):
    link_per_second: int = 50_000
    author_per_hour: int = 1_000_000
    custody_per_link: int = 65_536


def units(size: int) -> int:
    return max(1, -(-size // 1024))


class RateLimiter:
    """A bucket is kept as the milliseconds that it needs to refill, and when that was measured."""

    def __init__(self) -> None:
        self._buckets: dict[Hashable, tuple[float, int]] = {}
        self._prune_at = _PRUNE_AT

    def delay(self, peer: bytes, items: Iterable[Item], limits: Limits, now: int) -> int:
        """Charges a link, and says how many milliseconds these items have to wait."""
        cost = sum(units(item.size) for item in items) * _SECOND / limits.link_per_second
        owed = self._owed(peer, now) + cost
        self._buckets[peer] = owed, now
        return max(0, int(owed - _SECOND))

    def allow(self, peer: bytes, emission: Emission, limits: Limits, now: int) -> bool:
        """Whether the author's quota has room for the emission, which is then charged to it.

        Each signing key has its own bucket, so a stolen key cannot use up its successor's.
        """
        author, kind = (emission.node, emission.key), emission.kind
        if emission.area == NETWORK_AREA:
            return self._take(
                now,
                ((author, kind), 1 / _NETWORK_PER_KEY_HOUR),
                ((peer, kind), 1 / _NETWORK_PER_LINK_HOUR),
            )
        # An emission that costs more than a whole bucket still passes when the bucket is full.
        return self._take(now, (author, min(units(emission.item.size) / limits.author_per_hour, 1)))

    def _take(self, now: int, *shares: tuple[Hashable, float]) -> bool:
        """Takes its share from every bucket, or else from none."""
        owed = [(bucket, self._owed(bucket, now) + share * _HOUR) for bucket, share in shares]
        if any(amount > _HOUR + 1 for _, amount in owed):
            return False
        for bucket, amount in owed:
            self._buckets[bucket] = amount, now
        if len(self._buckets) > self._prune_at:
            kept = list(self._buckets.items())
            self._buckets = {bucket: state for bucket, state in kept if sum(state) > now}
            self._prune_at = max(_PRUNE_AT, 2 * len(self._buckets))
        return True

    def _owed(self, bucket: Hashable, now: int) -> float:
        owed, since = self._buckets.get(bucket, (0, now))
        if now < since:  # The clock was set back, which must not add to the debt.
            self._buckets[bucket] = owed, now
            return owed
        return max(0, owed - (now - since))
