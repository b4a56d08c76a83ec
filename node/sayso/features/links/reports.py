"""What `nodes`, `network map`, `network custody` and `network forks` report."""

from collections import deque
from collections.abc import Mapping, Set
from functools import lru_cache

from sayso.common import times
from sayso.core.arguments import checked_limit, checked_offset, page_of
from sayso.core.context import Context
from sayso.core.link_status import link_states
from sayso.core.mail_routes import MailRoutes
from sayso.features.links import results
from sayso_router.store.queries import ALL_ROWS
from sayso_router.wire import names
from sayso_router.wire.emission import Emission
from sayso_router.wire.tickets import read_urls
from sayso_router.wire.verify import verify_all

_UNREACHABLE = 2**31


def known_nodes(context: Context, nodes: set[bytes]) -> results.Nodes:
    router, listed = context.router, []
    peers, nicknames = set(router.links.peers()), router.directory.nicknames()
    name = lru_cache(maxsize=4096)(lambda node: nicknames.get(node) or names.short_node_text(node))
    for node in nodes:
        card = held.card if (held := router.directory.card(node)) else None
        listed.append(
            results.KnownNode(
                node=names.node_text(node),
                name=nicknames.get(node),
                is_self=node == router.node,
                linked=node in peers,
                has_card=card is not None,
                transit=card is not None and card.transit,
                neighbours=list(map(name, card.neighbours)) if card else [],
                endpoints=[*map(str, read_urls(list(card.urls))), *card.endpoints] if card else [],
            )
        )
    return results.Nodes(nodes=sorted(listed, key=lambda n: (not n.is_self, n.name or "~", n.node)))


def network_map(context: Context, limit: int, offset: int, all: bool) -> results.NetworkMap:
    router, page = context.router, page_of(limit, offset, all)
    with router.db.reading():
        cards, ways = router.directory.cards(), MailRoutes(context)
        states = {names.read_node(each.node): each for each in link_states(context).links}
        listed = {node: set(card.neighbours) for node, card in cards.items()}
        # A card can name any neighbour, so an edge counts only if each end lists the other.
        edges = {
            node: {each for each in others if node in listed.get(each, ())} - {router.node}
            for node, others in listed.items()
        } | {router.node: set(states)}
        hops, custody = _distances(router.node, edges), router.custody.counts()
        known = router.directory.nicknames()
        others = sorted(
            {*router.directory.nodes(), *states} - {router.node},
            key=lambda node: (hops.get(node, _UNREACHABLE), known.get(node, "~").lower(), node),
        )
        routes = {node: ways.to(node) for node in others[page]}
        passed = {hop for found in routes.values() for best in found[:1] for hop in best.path}
        waypoints = [router.node, *sorted(passed.difference(routes))]
        routes |= {node: ways.to(node) for node in waypoints[1:]}

        def mapped(node: bytes) -> results.MappedNode:
            best = next(iter(routes.get(node, ())), None)
            near = edges.get(node, set()).intersection(routes)
            return results.MappedNode(
                node=names.node_text(node),
                name=context.names.name(node),
                hops=hops.get(node),
                route=[names.node_text(each) for each in best.path] if best else None,
                by_uplink=bool(best and best.by_uplink),
                transit=node in cards and cards[node].transit,
                neighbours=sorted(map(names.node_text, near)),
                link=states.get(node),
                in_custody=custody.get(node, 0),
                route_is_open=bool(best and ways.is_open(best)),
            )

        nodes, passed_nodes = list(map(mapped, others[page])), list(map(mapped, waypoints))
        return results.NetworkMap(nodes=nodes, waypoints=passed_nodes, total=len(others))


def parcels_in_custody(context: Context, limit: int, offset: int, all: bool) -> results.Parcels:
    custody, ways = context.router.custody, MailRoutes(context)
    with context.router.db.reading():
        rows = custody.oldest(checked_limit(limit, all) or ALL_ROWS, checked_offset(offset))
        emissions = verify_all([each.item for each in rows])
        parcels = [
            results.HeldParcel(
                id=each.id.hex(),
                kind=each.kind,
                from_=context.names.label(each.node, each.actor),
                to=context.names.label(each.to, each.to_actor),
                via=context.names.name(row.via) if row.via else None,
                attempts=row.attempts,
                expires=times.moment(row.until),
                waiting=ways.why_waiting(row),
            )
            for each, row in zip(emissions, rows, strict=True)
            if isinstance(each, Emission) and each.to
        ]
        return results.Parcels(parcels=parcels, total=sum(custody.counts().values()))


def forks(context: Context, limit: int, offset: int, all: bool) -> results.Forks:
    db, page = context.router.db, page_of(limit, offset, all)
    with db.reading():
        slots = context.router.streams.forked_slots()
        sides = [context.router.streams.in_slot(*slot) for slot in slots[page]]
        forks = [
            results.SeenFork(
                node=names.node_text(rivals[0].node),
                name=context.names.name(rivals[0].node),
                area=rivals[0].area,
                seq=seq,
                ids=[each.id.hex() for each in rivals],
                time=times.moment(rivals[-1].received),
            )
            for (_, seq), rivals in zip(slots[page], sides, strict=True)
        ]
        return results.Forks(forks=forks, total=len(slots))


def _distances(origin: bytes, edges: Mapping[bytes, Set[bytes]]) -> dict[bytes, int]:
    hops, frontier = {origin: 0}, deque([origin])
    while frontier:
        node = frontier.popleft()
        for each in edges.get(node, set()) - hops.keys():
            hops[each] = hops[node] + 1
            frontier.append(each)
    return hops
