"""The methods of `Node` for mail."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sayso.common import times
from sayso.common.credentials import refuse_credentials
from sayso.common.quoting import short
from sayso.core.arguments import as_list, checked_limit
from sayso.core.base import NodeBase
from sayso.core.context import Context
from sayso.core.mail_routes import MailRoutes
from sayso.features.mail.results import (
    MOST_WITHHELD,
    Acknowledged,
    Inbox,
    Message,
    Outbox,
    Route,
    Sent,
)
from sayso.rules.claims import Author
from sayso_router.errors import SaysoError
from sayso_router.store.custody import MAX_CUSTODY_MS
from sayso_router.store.mailboxes import Outgoing
from sayso_router.store.queries import ALL_ROWS
from sayso_router.wire import names
from sayso_router.wire.emission import Heading

# The room that is left in an emission after the envelope, encryption and base64.
_MAX_TEXT_BYTES = 48_000
_MAX_TTL = timedelta(milliseconds=MAX_CUSTODY_MS)


class MailApi(NodeBase):
    def send(
        self, who: str, text: str, *, ttl: timedelta = timedelta(days=7), allow_secret: bool = False
    ) -> Sent:
        """Send a message that only the recipient's node can read.

        Args:
            who: actor@node, or a node for every actor on it.
            text: The message.
            ttl: How long to keep trying, up to 30 days.
            allow_secret: Send it even if it looks like a credential.
        """
        context, router = self._context, self._context.router
        if len(text.encode(errors="replace")) > _MAX_TEXT_BYTES:
            raise SaysoError(
                "too-large", f"a message takes at most {_MAX_TEXT_BYTES:,} bytes: split it"
            )
        if ttl > _MAX_TTL:
            raise SaysoError(
                "bad-duration", f"no node holds mail for more than {_MAX_TTL.days} days"
            )
        refuse_credentials(text, unless=allow_secret)
        with router.db.writing():
            node, actor = context.names.address(who)
            expires = router.now() + times.span(ttl)
            heading = Heading(
                "mail", self.actor, self.session, to=node, to_actor=actor, expires=expires
            )
            mail = context.mailer.send(heading, text)
            [sent] = router.mailboxes.outbox(self.actor, router.now(), mail.id)
            return _sent_result(context, sent, MailRoutes(context))

    def inbox(self, *, all: bool = False) -> Inbox:
        """List this actor's mail, each sender's in order.

        Reading consumes nothing: a message stays until `ack`.

        Args:
            all: Include what has been acknowledged.
        """
        context, router = self._context, self._context.router
        with context.reading():
            trust, among = context.projection.config.trust(), list[int]()
            for node in router.journal.nodes_with_expiring("mail"):
                most = MOST_WITHHELD if trust.overall(Author(node, "")) == "blocked" else ALL_ROWS
                among += (e.pos for e in router.journal.unexpired(0, "mail", node, limit=most))
            shown, withheld = messages_among(context, among, all=all)
            notices = [
                _sent_result(context, each, MailRoutes(context))
                for each in router.mailboxes.outbox(self.actor, router.now())
                if each.status in ("expired", "unreadable") and (all or not each.acknowledged)
            ]
        return Inbox(messages=shown, notices=notices, withheld=withheld)

    def ack(self, ids: Sequence[str] = (), *, all: bool = False) -> Acknowledged:
        """Mark messages as dealt with, so that they leave the inbox.

        Args:
            ids: The messages or notices.
            all: Everything now in the inbox.
        """
        context = self._context
        if bool(ids) == all:
            raise SaysoError("usage", "either name the messages to acknowledge, or give --all")
        # Naming a message that has been acknowledged already is no error.
        inbox = self.inbox(all=bool(ids))
        with context.router.db.writing():
            held = [each.id for each in inbox.messages] + [each.id for each in inbox.notices]
            chosen = held if all else [context.names.emission(i).id.hex() for i in as_list(ids)]
            if absent := set(chosen).difference(held):
                raise SaysoError(
                    "unknown-id", f"{short(min(absent))} is not in {self.actor}'s inbox"
                )
            context.router.mailboxes.acknowledge(map(bytes.fromhex, chosen), self.actor)
        return Acknowledged(acknowledged=chosen)

    def outbox(self, *, everyone: bool = False, limit: int = 100, all: bool = False) -> Outbox:
        """List the latest mail that this actor sent, and what became of it.

        Args:
            everyone: That of this node's other actors too, without its text.
            limit: At most this many.
            all: No limit.
        """
        context, most = self._context, checked_limit(limit, all)
        if everyone:
            context.caller.require_operator("`outbox --everyone`")
        actor, routes = None if everyone else self.actor, MailRoutes(context)
        with context.router.db.reading():
            sent = context.router.mailboxes.outbox(actor, context.router.now())
            latest = sent if most is None else sent[-most:]
            messages = [_sent_result(context, each, routes) for each in latest]
        return Outbox(messages=messages, total=len(sent))

    def route(self, who: str) -> Route:
        """Show the path that mail would take, or say why there is none.

        Args:
            who: The recipient.
        """
        context, router = self._context, self._context.router
        with router.db.reading():
            node, _ = context.names.address(who)
            ways = MailRoutes(context)
            routes = [] if node == router.node else ways.to(node)
            paths = [[context.names.name(hop) for hop in (router.node, *r.path)] for r in routes]
            by_uplink = bool(routes) and routes[0].by_uplink
            if node == router.node:
                paths, reason = [[context.names.name(node)]], "that is this node"
            elif router.directory.card(node) is None:
                paths = []
                reason = "its card has not arrived, so mail cannot be sealed: run `sayso sync`"
            elif routes and not by_uplink:
                reason = "a direct link" if len(routes[0].path) == 1 else "the shortest path"
                if ways.is_served and not ways.is_open(routes[0]):
                    reason += f", but {paths[0][1]} is not connected"
            else:
                reason = ways.why_none(node) + "; the default uplink will try" * by_uplink
            return Route(
                to=context.names.name(node),
                path=paths[0] if paths else [],
                by_uplink=by_uplink,
                reason=reason,
                alternatives=paths[1:],
            )


def messages_among(
    context: Context, positions: list[int], *, all: bool = False
) -> tuple[list[Message], int]:
    """The caller's mail at these positions in the journal, and how much more is withheld."""
    trust, inbox = context.projection.config.trust(), context.router.mailboxes.inbox
    waiting = [each for each in inbox(context.actor, positions) if all or not each.acknowledged]
    shown = [
        Message(
            id=each.id.hex(),
            from_=context.names.label(each.node, each.actor),
            node=names.node_text(each.node),
            text=each.text,
            time=times.moment(each.time),
            trusted=level == "trusted",
            acknowledged=bool(each.acknowledged),
            missing_before=each.missing_before,
        )
        for each in waiting
        if each.standing and (level := trust.overall(Author(each.node, each.actor))) != "blocked"
    ]
    return shown, len(waiting) - len(shown)


def _sent_result(context: Context, mail: Outgoing, routes: MailRoutes) -> Sent:
    status: Any = mail.status
    parcel = context.router.custody.held(mail.id) if status == "queued" else None
    return Sent(
        id=mail.id.hex(),
        to=context.names.label(mail.recipient, mail.to_actor),
        status=status,
        text=mail.text if mail.actor == context.actor else None,
        time=times.moment(mail.time),
        expires=times.moment(mail.expires),
        actor=mail.actor,
        waiting=routes.why_waiting(parcel) if parcel else None,
    )
