"""Finds the links and trust entries that were set for `general`, and miss the projects' areas."""

import shlex
from collections.abc import Iterator, Sequence

from sayso.common.caller import DEFAULT_AREA
from sayso.core.context import Context
from sayso.projection import trust_entries
from sayso.rules.claims import Author
from sayso.rules.trust import Trust, TrustSetting, Voice
from sayso_router.wire import names

_PROJECTS = "project.*"
# Stands for the area of a repository that nobody has seen yet.
_ANY_PROJECT = "project.0123456789abcdef"
_OR_OFF = "or repeat this setup with `--no-projects`."


def left_out_by_projects(context: Context) -> list[str]:
    """A warning for each, with the command that mends it."""
    with context.router.db.reading():
        return [*_links(context), *_trust(context)]


def _misses_projects(patterns: tuple[str, ...]) -> bool:
    return names.carries(patterns, DEFAULT_AREA) and not names.carries(patterns, _ANY_PROJECT)


def _address(context: Context, node: bytes, actor: str | None) -> str:
    """A node with no name here gets its whole id, as commands may not know the short one."""
    name = context.names.name(node)
    name = names.node_text(node) if name == names.short_node_text(node) else name
    return f"{actor}@{name}" if actor else name


def _remedy(*words: str) -> str:
    return f"Run `{shlex.join(['sayso', *words])}`, {_OR_OFF}"


def _flags(flag: str, patterns: Sequence[str]) -> list[str]:
    return [word for each in (*patterns, _PROJECTS) for word in (flag, each)]


def _links(context: Context) -> Iterator[str]:
    for link in context.router.links.all():
        # Without what a group adds, which would outlast the membership if it were set by hand.
        own = context.router.links.own_areas(link.peer)
        sides = {"--read": own.read, "--write": own.write} if own else {}
        flags = [w for f, each in sides.items() if _misses_projects(each) for w in _flags(f, each)]
        if flags:
            peer = _address(context, link.peer, None)
            yield (
                f"The link with {peer} carries `general` but not `{_PROJECTS}`, so notes made in a"
                f" repository will not cross it. {_remedy('link', 'set', peer, *flags)}"
            )


def _trust(context: Context) -> Iterator[str]:
    db = context.router.db
    rows = trust_entries.trust_rows(db) if trust_entries.is_built(db) else []
    trust = Trust(TrustSetting(*row) for row in rows)
    for node, actor in dict.fromkeys((each.node, each.actor) for each in trust.entries):
        author, who = Author(node, actor or ""), _address(context, node, actor)
        general, project = (trust.of_author(author, each) for each in (DEFAULT_AREA, _ANY_PROJECT))
        if isinstance(general, Voice) and project == "stranger":
            yield (
                f"{who} is trusted in `general` but not in `{_PROJECTS}`, so its notes made in a"
                f" repository will not be believed. {_remedy('trust', who, '--area', _PROJECTS)}"
            )
        elif general == "blocked" and isinstance(project, Voice):
            yield (
                f"{who} is blocked in `general` but not in `{_PROJECTS}`, so its notes made in a"
                f" repository will be believed. {_remedy('block', who, '--area', _PROJECTS)}"
            )
