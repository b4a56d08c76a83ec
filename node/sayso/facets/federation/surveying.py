"""The network and the journal seen from above, a page at a time."""

from bisect import bisect_right
from collections import deque
from collections.abc import Mapping, Set
from itertools import pairwise

from sayso import times
from sayso.facets.base import bound, operator_only, skip
from sayso.facets.federation.linking import Linking
from sayso.results.running import Refusal
from sayso.results.surveying import (
    Forks,
    HeldParcel,
    MappedNode,
    NetworkMap,
    Parcels,
    Refusals,
    SeenFork,
    Timeline,
)
from sayso_router.errors import SaysoError
from sayso_router.wire import names
from sayso_router.wire.emission import Emission
from sayso_router.wire.verify import verify_all

_MOST_SPANS = 1000
_FAR = 2**31


class Surveying(Linking):
    def network_map(self, *, limit: int = 50, offset: int = 0, all: bool = False) -> NetworkMap:
        """List the other nodes, nearest first, with their links and routes.

        Args:
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        router, page = self._router, _page(limit, offset, all)
        with router.db.reading():
            cards, topology = router.directory.cards(), self._post.topology()
            states = {names.read_node(each.node): each for each in self.links().links}
            listed = {node: set(card.neighbours) for node, card in cards.items()}
            # Anyone can list anyone, so an edge counts only when both of its ends do.
            edges = {
                node: {each for each in others if node in listed.get(each, ())} - {router.node}
                for node, others in listed.items()
            } | {router.node: set(states)}
            hops, custody = _distances(router.node, edges), router.custody.counts()
            known = router.directory.nicknames()
            others = sorted(
                {*router.directory.nodes(), *states} - {router.node},
                key=lambda node: (hops.get(node, _FAR), known.get(node, "~").lower(), node),
            )
            routes = {node: topology.routes(node) for node in others[page]}
            passed = {hop for found in routes.values() for best in found[:1] for hop in best.path}
            waypoints = [router.node, *sorted(passed.difference(routes))]
            routes |= {node: topology.routes(node) for node in waypoints[1:]}

            def mapped(node: bytes) -> MappedNode:
                best = next(iter(routes.get(node, ())), None)
                near = edges.get(node, set()).intersection(routes)
                return MappedNode(
                    node=names.node_text(node),
                    name=self._name(node),
                    hops=hops.get(node),
                    route=[names.node_text(each) for each in best.path] if best else None,
                    by_uplink=bool(best and best.by_uplink),
                    transit=node in cards and cards[node].transit,
                    neighbours=sorted(map(names.node_text, near)),
                    link=states.get(node),
                    in_custody=custody.get(node, 0),
                )

            return NetworkMap(
                nodes=list(map(mapped, others[page])),
                waypoints=list(map(mapped, waypoints)),
                total=len(others),
            )

    @operator_only
    def network_custody(self, *, limit: int = 50, offset: int = 0, all: bool = False) -> Parcels:
        """List the mail and receipts that wait here, oldest first.

        Args:
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        custody = self._router.custody
        with self._router.db.reading():
            rows = custody.oldest(bound(limit, all) or -1, skip(offset))
            emissions = verify_all([each.item for each in rows])
            parcels = [
                HeldParcel(
                    id=each.id.hex(),
                    kind=each.kind,
                    from_=self._label(each.node, each.actor),
                    to=self._label(each.to, each.to_actor),
                    via=self._name(via) if via else None,
                    attempts=attempts,
                    expires=times.moment(until),
                )
                for each, (_, via, attempts, until) in zip(emissions, rows, strict=True)
                if isinstance(each, Emission) and each.to
            ]
            return Parcels(parcels=parcels, total=sum(custody.counts().values()))

    def network_forks(self, *, limit: int = 50, offset: int = 0, all: bool = False) -> Forks:
        """List the places where a node signed two emissions, latest first.

        Args:
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        db, page = self._router.db, _page(limit, offset, all)
        with db.reading():
            slots = self._router.journal.forked_slots()
            sides = [self._router.journal.in_slot(*slot) for slot in slots[page]]
            forks = [
                SeenFork(
                    node=names.node_text(rivals[0].node),
                    name=self._name(rivals[0].node),
                    area=rivals[0].area,
                    seq=seq,
                    ids=[each.id.hex() for each in rivals],
                    time=times.moment(rivals[-1].received),
                )
                for (_, seq), rivals in zip(slots[page], sides, strict=True)
            ]
            return Forks(forks=forks, total=len(slots))

    def network_refusals(self, *, limit: int = 50, offset: int = 0, all: bool = False) -> Refusals:
        """List why emissions were lately refused, latest first.

        Args:
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        with self._router.db.reading():
            kept = self._router.links.refusals()
            refusals = [
                Refusal(
                    time=times.moment(each.time),
                    via=self._name(each.via) if each.via else None,
                    code=each.code,
                    text=each.text,
                )
                for each in kept[_page(limit, offset, all)]
            ]
        return Refusals(refusals=refusals, total=len(kept))

    def timeline(self, *, spans: int = 60) -> Timeline:
        """Count what the journal took in, from its first emission until now.

        Args:
            spans: How many equal spans to count in.
        """
        if not 1 <= spans <= _MOST_SPANS:
            raise SaysoError("bad-limit", f"ask for 1 to {_MOST_SPANS:,} spans")
        db, end = self._router.db, self._router.now()

        def received(pos: int) -> int:
            found = self._router.journal.received_at(pos)
            return end if found is None else found

        # The journal is in order of receipt, so it can be bisected and need not be read.
        with db.reading():
            positions, start = range(1, self._router.journal.tip().pos + 1), min(received(1), end)
            edges = [0]
            for span in range(1, spans + 1):
                until = start + (end - start) * span // spans
                edges.append(bisect_right(positions, until, edges[-1], key=received))
        return Timeline(
            start=times.moment(start),
            end=times.moment(end),
            counts=[later - earlier for earlier, later in pairwise(edges)],
        )


def _page(limit: int, offset: int, everything: bool) -> slice:
    most, first = bound(limit, everything), skip(offset)
    return slice(first, None if most is None else first + most)


def _distances(origin: bytes, edges: Mapping[bytes, Set[bytes]]) -> dict[bytes, int]:
    hops, frontier = {origin: 0}, deque([origin])
    while frontier:
        node = frontier.popleft()
        for each in edges.get(node, set()) - hops.keys():
            hops[each] = hops[node] + 1
            frontier.append(each)
    return hops
