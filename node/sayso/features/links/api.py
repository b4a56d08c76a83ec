"""The methods of `Node` for links."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from sayso.common import times
from sayso.core.arguments import as_list
from sayso.core.base import NodeBase, operator_only
from sayso.core.endpoints import own_endpoints, read_endpoints
from sayso.core.link_status import link_states, recent_refusals
from sayso.core.results import Links, Refusals
from sayso.features.links import reports, results
from sayso.features.links.checks import checked_quota, find_link, link_areas
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress, quiet
from sayso_router.store.links import Areas
from sayso_router.wire import groups, names, tickets
from sayso_router.wire.tickets import Invitation, Ticket

if TYPE_CHECKING:
    import trio

_USUAL_CAP = 250
_EVERYTHING = Areas(("*",), ("*",))


class LinksApi(NodeBase):
    @operator_only
    def invite(
        self,
        *,
        endpoints: Sequence[str] = (),
        areas: Sequence[str] = ("*",),
        read: Sequence[str] = (),
        write: Sequence[str] = (),
        ttl: timedelta = timedelta(days=1),
        group: str | None = None,
        members: int = _USUAL_CAP,
    ) -> results.Invitation:
        """Make a one-use ticket for another node to pair with.

        Args:
            endpoints: Where the joiner can reach this node: HOST:PORT, or a ws:// or wss:// URL.
                By default, what its card says if that has a URL, or else where it listens.
            areas: The joiner may read and write areas that match this pattern.
            read: It may read these instead, or none.
            write: It may write these instead, or none.
            ttl: How long the ticket is good for.
            group: Instead, host a group of this name for the joiner. For a group that is to get a
                new keeper, give its area.
            members: With --group, link at most so many nodes to it.
        """
        router, reachable = self._context.router, own_endpoints(self._context, endpoints)
        exposed = link_areas(areas, read, write)
        secret, expires = router.random(tickets.SECRET_BYTES), router.now() + times.span(ttl)
        backup = None
        if group is not None:
            _check_hosting(group, members, exposed)
            backup = self._context.home.raise_format(router)
            exposed = Areas((), ())
        with router.db.writing():
            router.links.forget_old_tickets(router.now())
            router.links.add_ticket(secret, exposed, expires)
            if group:
                router.groups.table.add_hosting_ticket(secret, group, members)
        return results.Invitation(
            ticket=str(Ticket(router.node, reachable, secret, expires, group)),
            endpoints=[str(each) for each in reachable],
            read=list(exposed.read),
            write=list(exposed.write),
            expires=times.moment(expires),
            group=group,
            members=members if group else None,
            backup=str(backup) if backup else None,
        )

    def links(self) -> Links:
        """List this node's links, with their areas and their state."""
        return link_states(self._context)

    @operator_only
    def link_set(
        self,
        who: str,
        *,
        read: Sequence[str] = (),
        write: Sequence[str] = (),
        endpoints: Sequence[str] = (),
        uplink: bool | None = None,
        rate: int | None = None,
    ) -> Links:
        """Change a link. It applies to open connections too.

        Args:
            who: The peer.
            read: The peer may read areas that match this pattern, or none.
            write: The peer may write areas that match this pattern, or none.
            endpoints: HOST:PORT, or a ws:// or wss:// URL, to dial the peer at; or none.
            uplink: Send it the mail for which there is no route.
            rate: Emissions a second to take from it; 0 for the node's usual quota.
        """
        router = self._context.router
        with router.db.writing():
            link = find_link(self._context, who)
            if read or write:
                own = router.links.own_areas(link.peer) or Areas((), ())
                areas = link_areas((), read or own.read, write or own.write)
                router.links.put(link.peer, areas, router.now())
            if endpoints:
                router.links.set_endpoints(link.peer, read_endpoints(endpoints))
            if uplink or (uplink is False and router.links.uplink() == link.peer):
                router.links.set_uplink(link.peer if uplink else None)
            if rate is not None:
                router.links.set_rate(link.peer, checked_quota(rate) if rate else None)
        return Links(links=[k for k in self.links().links if k.node == names.node_text(link.peer)])

    @operator_only
    def unlink(self, who: str) -> Links:
        """Remove a link.

        What came over it stays, and so does any trust. A link stays for any group that it carries.

        Args:
            who: The peer.
        """
        context = self._context
        with context.router.db.writing():
            links, peer = context.router.links, find_link(context, who).peer
            if not links.own_areas(peer) and any(links.groups_of(peer).values()):
                cause = f"the link to {context.names.name(peer)} is there for a group"
                remedy = "it ends with `sayso group leave`, or when the keeper removes that member"
                raise SaysoError("in-group", f"{cause}: {remedy}")
            if links.own_areas(peer):
                links.put(peer, None, context.router.now())
            for area, is_carried in links.groups_of(peer).items():
                if not is_carried:
                    context.router.groups.links.remove(peer, area, context.router.now())
            context.router.refresh_card()
        return self.links()

    def nodes(self) -> results.Nodes:
        """List every node that this one has heard of."""
        router = self._context.router
        with router.db.reading():
            heard_of = {*router.directory.nodes(), *router.links.peers()}
            return reports.known_nodes(self._context, heard_of)

    @operator_only
    def nick(self, who: str, name: str) -> results.Nodes:
        """Give a node a nickname, which is known only here.

        Args:
            who: Its present nickname, or its id.
            name: The new nickname.
        """
        context = self._context
        with context.router.db.writing():
            node = context.names.node(who)
            context.router.directory.set_nickname(node, name)
            return reports.known_nodes(context, {node})

    def card(
        self,
        *,
        name: str | None = None,
        transit: bool | None = None,
        neighbours: bool | None = None,
        endpoints: Sequence[str] = (),
    ) -> results.Nodes:
        """Show or change what this node tells every other about itself.

        Args:
            name: The name that it suggests for itself.
            transit: Carry mail for others, as a hub does by default.
            neighbours: List its peers. Without that, mail finds it only from them.
            endpoints: HOST:PORT, or a ws:// or wss:// URL, to advertise; or none.
        """
        context = self._context
        plain, urls = tickets.plain_and_urls(read_endpoints(endpoints))
        changes = {
            "name": name and names.require("name", name),
            "transit": transit,
            "list_neighbours": neighbours,
            "endpoints": plain if endpoints else None,
            "urls": urls if endpoints else None,
        }
        if given := {setting: value for setting, value in changes.items() if value is not None}:
            context.caller.require_operator("changing the card")
            with context.router.db.writing():
                for setting, value in given.items():
                    context.router.settings.set(setting, value)
                context.router.refresh_card()
        with context.router.db.reading():
            return reports.known_nodes(context, {context.router.node})

    def quota(
        self,
        *,
        link_per_second: int | None = None,
        author_per_hour: int | None = None,
        custody_per_link: int | None = None,
    ) -> results.Quotas:
        """Show or set how much this node takes in.

        An emission counts once for each KiB.

        Args:
            link_per_second: Past this, a link is slowed.
            author_per_hour: Past this, one signing key's emissions are put off until later.
            custody_per_link: Past this, no more of a link's mail is held for others.
        """
        router = self._context.router
        asked = {
            "link_per_second": link_per_second,
            "author_per_hour": author_per_hour,
            "custody_per_link": custody_per_link,
        }
        if given := {name: checked_quota(n) for name, n in asked.items() if n is not None}:
            self._context.caller.require_operator("changing a quota")
            with router.db.writing():
                router.settings.set("quotas", {**router.settings.get("quotas", {}), **given})
        return results.Quotas(**router.limits()._asdict())

    @operator_only
    def join(
        self,
        ticket: str,
        *,
        areas: Sequence[str] = ("*",),
        read: Sequence[str] = (),
        write: Sequence[str] = (),
        trust: bool = False,
        name: str | None = None,
        review: bool = False,
        new_keeper: bool = False,
        wait: timedelta = timedelta(seconds=5),
        progress: Progress = quiet,
    ) -> results.Joined:
        """Join a group by an invitation, or pair with the node that made a ticket.

        A group's members believe each other in its areas. A ticket's link only carries claims, and
        trust is a separate act.

        Args:
            ticket: From `sayso group invite` or `sayso invite` on the other node.
            areas: The inviter may read and write areas that match this pattern.
            read: It may read these instead, or none.
            write: It may write these instead, or none.
            trust: Also trust the inviter, in the areas that it may write.
            name: What this node suggests that others call it. On the command line, this also
                creates the node if there is none.
            review: In a group, believe a later member only once you approve it.
            new_keeper: Accept the inviter as the new keeper of a group that this node is in.
            wait: How long to wait for the keeper to admit this node.
        """
        from sayso.features.links import connecting, joining

        context, given = self._context, tickets.read_either(ticket)
        exposed, seconds = link_areas(*map(as_list, (areas, read, write))), wait.total_seconds()
        name = name and names.require("name", name)
        if not isinstance(given, Invitation):
            if review or new_keeper:
                cause = "--review and --new-keeper go with an invitation to a group"
                raise SaysoError("usage", f"{cause}, and this is a ticket for a link")
            self.card(name=name)
            return connecting.join(context, given, exposed, trust)
        if trust or exposed != _EVERYTHING:
            cause = "a group's link carries only the group, whose members are believed there"
            raise SaysoError("usage", f"{cause}: leave out --area, --read, --write and --trust")
        self.card(name=name)
        is_known = joining.show_secret(context, given, new_keeper=new_keeper)
        backup = context.home.raise_format(context.router)
        following = joining.request(context, given, review=review)
        joined = joining.await_answer(context, following, seconds, progress, is_known=is_known)
        return replace(joined, backup=str(backup) if backup else None)

    def sync(self, *, progress: Progress = quiet) -> results.Synced:
        """Exchange once with every peer that can be dialled.

        It returns when both sides have stored everything. A peer that fails does not stop the
        others; its entry in `peers` has the error.
        """
        from sayso.features.links import connecting

        return connecting.sync(self._context, progress)

    async def serve(
        self,
        *,
        listen: str | None = None,
        websocket: str | None = None,
        router_only: bool = False,
        task_status: "trio.TaskStatus[str | None] | None" = None,
    ) -> None:
        """Run the node and keep its links up, until cancelled.

        It needs trio; other programs use `serving`. With `nursery.start`, it returns the address
        that it listens on once it is ready: that of `listen`, or else the URL of `websocket`.

        Args:
            listen: HOST:PORT to accept peers on. With neither this nor `websocket`, it only dials.
            websocket: HOST:PORT to accept peers on inside WebSockets, as from a web server.
            router_only: Be a hub: carry emissions and mail, and keep no beliefs.
        """
        from sayso.features.links import connecting
        from sayso_router.net.listener import Listener

        listener = Listener(listen, websocket)
        await connecting.serve(self._context, listener, router_only, task_status)

    def serving(
        self, *, listen: str | None = None, websocket: str | None = None, router_only: bool = False
    ) -> AbstractContextManager[str | None]:
        """Run the node in a background thread, for the length of a `with` block.

        It gives the address that it listens on, as `serve` does. Should the node stop by itself,
        that is logged at once, and raised as the block ends.

        Args:
            listen: HOST:PORT to accept peers on. With neither this nor `websocket`, it only dials.
            websocket: HOST:PORT to accept peers on inside WebSockets, as from a web server.
            router_only: Be a hub: carry emissions and mail, and keep no beliefs.
        """
        from sayso.features.links import connecting
        from sayso_router.net.listener import Listener

        return connecting.serving(self._context, Listener(listen, websocket), router_only)

    def network_map(
        self, *, limit: int = 50, offset: int = 0, all: bool = False
    ) -> results.NetworkMap:
        """List the other nodes, nearest first, with their links and routes.

        Args:
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        return reports.network_map(self._context, limit, offset, all)

    @operator_only
    def network_custody(
        self, *, limit: int = 50, offset: int = 0, all: bool = False
    ) -> results.Parcels:
        """List the mail and receipts that wait here, oldest first.

        Args:
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        return reports.parcels_in_custody(self._context, limit, offset, all)

    def network_forks(
        self, *, limit: int = 50, offset: int = 0, all: bool = False
    ) -> results.Forks:
        """List the places where a node signed two emissions, latest first.

        Args:
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        return reports.forks(self._context, limit, offset, all)

    def network_refusals(self, *, limit: int = 50, offset: int = 0, all: bool = False) -> Refusals:
        """List why emissions were lately refused, latest first.

        Args:
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        return recent_refusals(self._context, limit, offset, all)


def _check_hosting(group: str, members: int, exposed: Areas) -> None:
    if not groups.is_group_area(group):
        groups.require_name(group)
    if type(members) is not int or not 1 <= members <= groups.MAX_MEMBERS:
        raise SaysoError("bad-group", f"a group has from 1 to {groups.MAX_MEMBERS} members")
    if exposed != _EVERYTHING:
        cause = "a group's links carry only the group"
        raise SaysoError("usage", f"{cause}: leave out --area, --read and --write")
