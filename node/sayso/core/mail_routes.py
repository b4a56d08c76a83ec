"""Says which way mail goes just now, or why it waits. More than one command reports that."""

from collections.abc import Sequence
from functools import cached_property

from sayso.core.context import Context
from sayso_router.routes import Route, Topology
from sayso_router.store.custody import HeldParcel


class MailRoutes:
    """Make one for each query, and use it inside one read transaction."""

    def __init__(self, context: Context) -> None:
        self._context, self._router = context, context.router

    @cached_property
    def is_served(self) -> bool:
        return self._context.home.is_served()

    @cached_property
    def _connected(self) -> set[bytes]:
        links = self._router.links.all() if self.is_served else []
        return {each.peer for each in links if each.connected}

    def to(self, recipient: bytes, came_from: bytes | None = None) -> Sequence[Route]:
        """The best first, but those that start over an open link before any other."""
        routes = self._context.mailer.topology().routes(recipient, came_from)
        return sorted(routes, key=lambda each: not self.is_open(each))

    def is_open(self, route: Route) -> bool:
        return route.hop in self._connected

    def why_waiting(self, parcel: HeldParcel) -> str:
        name = self._context.names.name
        if parcel.until < self._router.now():
            return "it has expired, and will be dropped"
        if parcel.awaits_recipient:
            return f"it was passed on, and a copy waits for {name(parcel.recipient)} to connect"
        if not (routes := self.to(parcel.recipient, parcel.via)):
            return f"there is no route, as {self.why_none(parcel.recipient)}"
        hop, was_sent = name(routes[0].hop), parcel.is_own_mail and parcel.attempts
        sent = "it has been sent, and no receipt has come"
        if not self.is_open(routes[0]):
            cause = f"{hop} is not connected" if self.is_served else "this node is not running"
            return f"{sent}; {cause}" if was_sent else cause
        if parcel.was_put_off:
            return f"{hop} has put it off for now"
        return sent if was_sent else f"{hop} has yet to take it"

    def why_none(self, recipient: bytes) -> str:
        router = self._router
        if not (peers := router.links.peers()):
            return "this node has no links: join a hub, or carry the mail with `sayso pack`"
        cards = router.directory.reachable_cards(peers)
        all_transit = {node: card._replace(transit=True) for node, card in cards.items()}
        for route in Topology(router.node, peers, None, all_transit).routes(recipient):
            hops = (each for each in route.path[:-1] if not cards[each].transit)
            if refusing := list(map(self._context.names.name, hops)):
                return f"the way leads through {', '.join(refusing)}, which offers no transit"
        return "no chain of links that both ends list on their cards leads there"
