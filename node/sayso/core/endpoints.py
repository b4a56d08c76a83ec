"""Reads the endpoints that a user gives, for a link, a ticket or an invitation."""

from collections.abc import Sequence

from sayso.core.arguments import as_list
from sayso.core.context import Context
from sayso_router.errors import SaysoError
from sayso_router.wire.tickets import MAX_ENDPOINTS, Endpoint

# Means no area or endpoint at all, where an empty list would mean "leave it as it is".
NONE = "none"


def read_endpoints(given: Sequence[str]) -> tuple[Endpoint, ...]:
    """URLs come first, since that is the order in which they are dialled (WS-2)."""
    texts = [each for each in as_list(given) if each != NONE]
    urls = [Endpoint.read_url(each) for each in texts if "://" in each]
    endpoints = (*urls, *(Endpoint.read(each) for each in texts if "://" not in each))
    if len(endpoints) > MAX_ENDPOINTS:
        raise SaysoError("bad-endpoint", f"give at most {MAX_ENDPOINTS} endpoints")
    for each in endpoints:
        if each.host in ("0.0.0.0", "::") or each.port == 0:
            remedy = "give the address that others reach this at"
            raise SaysoError("bad-endpoint", f"nobody can dial {each}: {remedy}")
    return endpoints


def own_endpoints(context: Context, given: Sequence[str]) -> tuple[Endpoint, ...]:
    """Where others can reach this node: as given, or else where it listens.

    A node behind a web server is not reached where it listens, so a card with a URL comes first.
    """
    get = context.router.settings.get
    if not given and get("urls"):
        given = get("urls") + get("endpoints", [])
    listening = context.home.is_served() and context.router.links.listening_at()
    if reachable := read_endpoints(given or ([listening] if listening else [])):
        return reachable
    cause = "the ticket has to say where this node listens"
    raise SaysoError("no-endpoint", f"{cause}: give --endpoint HOST:PORT")
