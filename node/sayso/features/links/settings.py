"""Checks the settings of links, and lists the nodes that are known."""

from collections.abc import Sequence

from sayso.core.arguments import as_list
from sayso.core.context import Context
from sayso.features.links.results import KnownNode, Nodes
from sayso_router.errors import SaysoError
from sayso_router.store.links import Areas, Link
from sayso_router.wire import names

# Stands for no area at all, where an empty list would mean "leave it as it is".
NONE = "none"


def link_areas(both: Sequence[str], read: Sequence[str], write: Sequence[str]) -> Areas:
    return Areas(_patterns(read or both), _patterns(write or both))


def find_link(context: Context, who: str) -> Link:
    node = context.names.node(who)
    link = context.router.links.get(node)
    if link is None:
        raise SaysoError(
            "not-linked",
            f"there is no link to {context.names.name(node)}: `sayso links` lists them",
        )
    return link


def known_nodes(context: Context, nodes: set[bytes]) -> Nodes:
    router = context.router
    peers = set(router.links.peers())
    listed = []
    for node in nodes:
        card = held.card if (held := router.directory.card(node)) else None
        listed.append(
            KnownNode(
                node=names.node_text(node),
                name=router.directory.nickname(node),
                is_self=node == router.node,
                linked=node in peers,
                has_card=card is not None,
                transit=card is not None and card.transit,
                neighbours=[context.names.name(each) for each in card.neighbours] if card else [],
                endpoints=list(card.endpoints) if card else [],
            )
        )
    return Nodes(nodes=sorted(listed, key=lambda n: (not n.is_self, n.name or "~", n.node)))


def _patterns(given: Sequence[str]) -> tuple[str, ...]:
    return names.require_patterns(() if list(as_list(given)) == [NONE] else given)
