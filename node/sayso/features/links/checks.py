"""Checks the areas and quotas that a user gives for a link."""

from collections.abc import Sequence

from sayso.core.arguments import as_list
from sayso.core.context import Context
from sayso.core.endpoints import NONE
from sayso_router.errors import SaysoError
from sayso_router.store.links import Areas, Link
from sayso_router.wire import names

_MAX_QUOTA = 10**12


def link_areas(both: Sequence[str], read: Sequence[str], write: Sequence[str]) -> Areas:
    return Areas(_patterns(read or both), _patterns(write or both))


def find_link(context: Context, who: str) -> Link:
    node = context.names.node(who)
    link = context.router.links.get(node)
    if link is None:
        cause = f"there is no link to {context.names.name(node)}"
        raise SaysoError("not-linked", f"{cause}: `sayso links` lists them")
    return link


def checked_quota(value: int) -> int:
    if type(value) is not int or not 1 <= value <= _MAX_QUOTA:
        raise SaysoError("bad-quota", "a quota is a whole number of 1 or more")
    return value


def _patterns(given: Sequence[str]) -> tuple[str, ...]:
    return names.require_patterns(() if list(as_list(given)) == [NONE] else given)
