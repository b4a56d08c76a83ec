"""Chooses the next hop for a parcel (MAIL-1 to MAIL-3). No I/O."""

from collections import deque
from collections.abc import Container, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from sayso_router.wire.control import Card

# Peers choose the recipients, so the cache of routes needs a bound.
_MAX_CACHED = 4096


class Route(NamedTuple):
    """A way to a recipient: every node after this one, or just the default uplink."""

    path: tuple[bytes, ...]
    by_uplink: bool = False

    @property
    def hop(self) -> bytes:
        return self.path[0]


class Topology:
    """The network as one node sees it: its own links, and the best cards of those it can reach."""

    def __init__(
        self, node: bytes, peers: Sequence[bytes], uplink: bytes | None, cards: Mapping[bytes, Card]
    ) -> None:
        self._node = node
        self._peers = frozenset(peers)
        self._uplink = uplink if uplink in self._peers else None
        self._listed = {each: frozenset(card.neighbours) for each, card in cards.items()}
        self._transit = frozenset(each for each, card in cards.items() if card.transit)
        self._cache: dict[tuple[bytes, bytes | None], list[Route]] = {}

    def routes(self, recipient: bytes, came_from: bytes | None = None) -> list[Route]:
        """The shortest route through each peer that has one, best first."""
        avoid = None if came_from == recipient else came_from
        found = self._cache.get((recipient, avoid))
        if found is None:
            if len(self._cache) >= _MAX_CACHED:
                self._cache.clear()
            found = self._cache[recipient, avoid] = self._search(recipient, avoid)
        return found

    def _search(self, recipient: bytes, avoid: bytes | None) -> list[Route]:
        onward: dict[bytes, tuple[bytes, ...]] = {recipient: (recipient,)}
        frontier = deque([recipient])
        unvisited = set(self._transit) - {self._node, avoid, recipient}
        while frontier:
            nearer = frontier.popleft()
            for node in sorted(unvisited & self._listed.get(nearer, frozenset())):
                if nearer in self._listed[node]:
                    unvisited.remove(node)
                    onward[node] = (node, *onward[nearer])
                    frontier.append(node)
        found = [Route(path) for hop, path in onward.items() if hop in self._peers]
        if self._uplink and self._uplink != avoid and self._uplink not in onward:
            found.append(Route((self._uplink,), by_uplink=True))
        return found


def choose(
    routes: Sequence[Route], online: Container[bytes], *, origin: bool, attempt: int, seed: bytes
) -> bytes | None:
    """The peer to hand a parcel to now, or None to keep it for later.

    The parcel's `origin` tries its routes in turn. Any other node draws one, using `seed`.
    """
    usable = [route for route in routes if route.hop in online]
    if not usable:
        return None
    best = usable[0]
    if len(best.path) == 1 and not best.by_uplink:
        return best.hop
    if origin:
        return usable[attempt % len(usable)].hop
    if attempt == 0:
        # With detours on the first attempt, mail for an offline node would travel in circles.
        as_short = len(best.path) == len(routes[0].path) and best.by_uplink == routes[0].by_uplink
        return best.hop if as_short else None
    # Hops must not vary in step with each other, or some paths would never be tried.
    draw = int.from_bytes(sha256(seed + attempt.to_bytes(8)).digest()[:4])
    return usable[draw % len(usable)].hop
