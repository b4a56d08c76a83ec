"""Says when a node is cut off from its peers, or has something that it has not sent.

A model reads these sentences. All that they hold of a peer's is its name, in quotation marks.
"""

from collections.abc import Sequence

from sayso.common import times
from sayso.common.quoting import age, plural, quoted
from sayso.core.context import Context
from sayso_router.link.advice import ADVICE
from sayso_router.router import Router
from sayso_router.store import backlog
from sayso_router.store.links import Link

SEE_DOCTOR = "`sayso doctor` says why"
# A node that is synced by hand counts as up to date for this long, if it has nothing to send.
_QUIET_MS = 3_600_000
# Over a connected link, mail leaves well within this time.
_MAIL_DELAY_MS = 60_000
_MOST_NAMED, _MOST_COUNTED = 3, 1000


def connection_warnings(context: Context) -> list[str]:
    """At most three sentences, each a cause, a colon and a remedy. It writes and dials nothing."""
    router = context.router
    with router.db.reading():
        links = router.links.all()
        is_served = bool(links) and context.home.is_served()
        down = [each for each in links if not (is_served and each.connected)]
        found = [
            _failing(router, down, is_served),
            _not_listening(router, down) if is_served else _not_served(context, down),
            _unsent_mail(router, links, is_served, is_connected=len(down) < len(links)),
        ]
    return [each for each in found if each]


def _failing(router: Router, down: Sequence[Link], is_served: bool) -> str | None:
    """Only links that this node dials count. A peer that dials in may just be asleep."""
    failing = [each for each in down if each.endpoints and each.trouble]
    if not failing:
        return None
    cut_off = f"this node is cut off from {_describe(router, failing)}"
    # Any other trouble may hold the peer's own words.
    if len(troubles := {each.trouble for each in failing}) == 1 and troubles <= {*ADVICE.values()}:
        return f"{cut_off}, because {failing[0].trouble}"
    retry = "" if is_served else "; then `sayso sync`, or `sayso service install` to keep trying"
    return f"{cut_off}: {SEE_DOCTOR}{retry}"


def _not_served(context: Context, down: Sequence[Link]) -> str | None:
    router = context.router
    idle = [each for each in down if not (each.endpoints and each.trouble)]
    waiting = _count_unsent(router, idle)
    is_quiet = all(abs(router.now() - (each.seen or each.created)) > _QUIET_MS for each in idle)
    if not idle or not (waiting or is_quiet):
        return None
    if any(each.endpoints for each in idle) and not context.is_hub:
        remedy = "run `sayso sync`, or stay connected with `sayso service install`"
    else:
        options = "--router-only " * context.is_hub + "--listen HOST:PORT"
        remedy = f"let peers dial in with `sayso service install -- {options}`"
    cause = f"no server is running, so this node is not connected to {_describe(router, idle)}"
    return f"{cause}: {remedy}"


def _not_listening(router: Router, down: Sequence[Link]) -> str | None:
    stranded = [each for each in down if not each.endpoints]
    if not stranded or router.links.listening_at():
        return None
    cause = f"the server is not listening, so it cannot be reached by {_describe(router, stranded)}"
    return f"{cause}: serve with `--listen HOST:PORT`"


def _unsent_mail(
    router: Router, links: Sequence[Link], is_served: bool, *, is_connected: bool
) -> str | None:
    """Mail that a peer has taken is on its way, though its recipient may be asleep."""
    written = router.custody.unsent_since(router.now())
    count = sum(not is_connected or abs(router.now() - each) > _MAIL_DELAY_MS for each in written)
    if not count:
        return None
    if not links:
        remedy = "this node has no links, so `sayso join` a hub, or carry mail with `sayso pack`"
    elif not is_served and any(each.endpoints for each in links):
        remedy = "run `sayso sync`"
    else:
        remedy = "see `sayso outbox`, and `sayso route WHO` for the link that has to come up"
    return f"{plural(count, 'message has', 'messages have')} not been sent: {remedy}"


def _describe(router: Router, links: Sequence[Link]) -> str:
    """Such as: "hub" (last connected 3h ago, 2 emissions unsent)."""
    who = ", ".join(quoted(router.directory.name(each.peer)) for each in links[:_MOST_NAMED])
    if more := len(links[_MOST_NAMED:]):
        who += f" and {more:,} more"
    seen, now = max(each.seen or 0 for each in links), times.moment(router.now())
    facts = [f"last connected {age(times.moment(seen), now)}" if seen else "never synced"]
    if waiting := _count_unsent(router, links):
        at_least = "at least " * (waiting == _MOST_COUNTED)
        facts.append(f"{at_least}{plural(waiting, 'emission')} unsent")
    return f"{who} ({', '.join(facts)})"


def _count_unsent(router: Router, links: Sequence[Link]) -> int:
    """How many emissions wait for the peer that is furthest behind, among those that are named."""
    counts = (backlog.count(router.db, each, None, _MOST_COUNTED) for each in links[:_MOST_NAMED])
    return max(counts, default=0)
