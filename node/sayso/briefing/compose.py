"""Gathers a bulletin from the pulse, the mail, the team and the beliefs."""

import dataclasses
from itertools import chain
from typing import Any, Literal, NamedTuple

from sayso.briefing import members, memory
from sayso.briefing.news import Bookmark, belief_changes, ended_sessions, item_key, released_holds
from sayso.briefing.prompt import bulletin_text
from sayso.briefing.results import Bulletin, GroupChange
from sayso.common.caller import working_folder
from sayso.common.processes import is_named_by_pid
from sayso.common.quoting import utf8_size
from sayso.core.connection_warnings import connection_warnings
from sayso.core.context import Context
from sayso.core.projects import Scope
from sayso.core.repositories import PathNamer
from sayso.features.mail.api import messages_among
from sayso.features.mail.results import Message
from sayso.features.pulse.probes import run_probes
from sayso.features.pulse.prompt import author_text
from sayso.features.pulse.registry import Registry
from sayso.features.pulse.results import Announcement, Hold, Roster
from sayso.features.pulse.roster import DEFAULT_LIMIT, build_roster
from sayso.features.pulse.sessions import owner_of, register_caller
from sayso.features.pulse.signals import SUBAGENT
from sayso.features.pulse.trust_filter import TrustFilter
from sayso.features.team.queries import agenda
from sayso.rules.ontology import NOTE
from sayso_router.errors import SaysoError

# `asked` is `catchup`. The others are the hook's: with a prompt, and with a tool's result.
Occasion = Literal["asked", "prompt", "tool"]

_MAIL_LIMIT = 20
_LEAST_BUDGET = 500


class _Present(NamedTuple):
    """`lists` has what the session may be told, by the names of a bulletin's fields."""

    pos: int
    roster: Roster
    lists: dict[str, list[Any]]
    withheld: int


def compose_start(
    context: Context, budget: int, probe_seconds: float | None, task: str | None = None
) -> Bulletin:
    """All that is so now, and a digest of memory in up to a third of the budget."""
    now = _look(context, budget, probe_seconds, task)
    known = memory.digest(context, min(budget // 3, budget - _LEAST_BUDGET), task)
    room = budget - utf8_size(known.text) - bool(known.text)
    bulletin = _tell(context, now, now.lists, None, room, news=False)
    if not context.router.db.is_read_only:
        memory.mark_told(context, known)
    text = "\n".join(filter(None, (bulletin.text, known.text)))
    return dataclasses.replace(bulletin, beliefs=list(known.beliefs), text=text)


def compose_news(
    context: Context, budget: int, probe_seconds: float | None, occasion: Occasion
) -> Bulletin:
    """What the session has not been told."""
    now = _look(context, budget, probe_seconds, None)
    stored = Registry(context.router).bookmarks.get(context.actor, context.session)
    last, lists = Bookmark(**stored) if stored else None, dict(now.lists)
    for name in ("sessions", "holds"):
        lists[name] = [each for each in lists[name] if not each.you]
    if last:
        taken_back, claims = members.taken_back(context, last.pos)
        lists["group_changes"] = [*lists["group_changes"], *taken_back]
        lists["changes"] = belief_changes(context, last.pos, claims)
        lists["ended"] = ended_sessions(context, last, now.roster.sessions)
        lists["released"] = released_holds(context, last, now.roster.holds)
    if occasion != "asked":  # Or each unregistered agent would be news, and then its end would.
        for name in ("sessions", "ended"):
            lists[name] = [each for each in lists[name] if not is_named_by_pid(each.session)]
    return _tell(context, now, lists, last, budget, news=True, occasion=occasion)


def _look(context: Context, budget: int, probe_seconds: float | None, task: str | None) -> _Present:
    if budget < _LEAST_BUDGET:
        raise SaysoError("bad-budget", f"the budget has to be {_LEAST_BUDGET} or more")
    context.require_beliefs()
    db, namer = context.router.db, PathNamer(context.router)
    probing = None if db.is_read_only else probe_seconds
    if probing:
        run_probes(context, probing)
    repository = namer.target(working_folder())["repository"]
    if not db.is_read_only:
        with db.writing():
            namer.save()
            # Other nodes hear of a subagent only once it holds something.
            register_caller(context, None if owner_of(context).parent else context.area(None), task)
    pos = context.router.journal.tip().pos
    roster = build_roster(context, repository, just_run=bool(probing))
    with context.reading():
        mail = TrustFilter(context.router).unexpired(0, ["mail"])  # Unread mail outlasts its ttl.
        inbox, _ = messages_among(context, [each.pos for each in mail.entries])
    roster = dataclasses.replace(roster, more_withheld=roster.more_withheld or mail.is_partial)
    (goals, invariants, plans), scope = agenda(context), context.scope
    lists: dict[str, list[Any]] = {
        "divergences": [
            d for d in roster.divergences if not context.projects.is_elsewhere(d.area, scope)
        ],
        "failed_probes": roster.failed_probes,
        "sessions": [s for s in roster.sessions if s.trusted and SUBAGENT not in (s.session or "")],
        # A hold on a task is told in every project, since a repair is often of the machine.
        "holds": [h for h in roster.holds if h.trusted and (h.task or _is_near(scope, h))],
        "announcements": [each for each in roster.announcements if not scope.hides(each.area)],
        "mail": [each for each in inbox if each.trusted],
        "goals": goals,
        "invariants": sorted(invariants, key=lambda each: each.holds is not False),
        "plans": sorted(plans, key=lambda each: each.consented),
        "group_changes": members.memberships(context),
    }
    unfiltered: list[Any] = [*roster.sessions, *roster.holds, *inbox]
    withheld = roster.withheld + sum(not each.trusted for each in unfiltered)
    return _Present(pos, roster, lists | {"changes": [], "ended": [], "released": []}, withheld)


def _tell(
    context: Context,
    now: _Present,
    lists: dict[str, list[Any]],
    last: Bookmark | None,
    budget: int,
    *,
    news: bool,
    occasion: Occasion = "asked",
) -> Bulletin:
    """Formats what is new since the bookmark, and marks as told only what fitted the budget."""
    told = {*map(item_key, chain(*lists.values()))}.intersection(last.told if last else ())
    told |= _no_news(lists["group_changes"], told, is_first=last is None)

    def is_due(item: Any) -> bool:
        if (
            occasion == "prompt"
            and isinstance(item, Hold)
            and (item.here or item.task)
            and _is_near(context.scope, item)
        ):
            return True  # These bear on whatever the prompt asks, so they are repeated.
        if occasion != "asked" and _is_own_announcement(context, item):
            return False
        return item_key(item) not in told

    due = {name: list(filter(is_due, each)) for name, each in lists.items()}
    kept: dict[str, Any] = {name: each[:DEFAULT_LIMIT] for name, each in due.items()}
    kept["mail"] = due["mail"][:_MAIL_LIMIT]
    omitted = sum(len(due[name]) - len(kept[name]) for name in due)
    if occasion == "prompt":  # A note comes if it bears on the prompt, and waits for `catchup`.
        kept["changes"] = [each for each in kept["changes"] if each.predicate != NOTE]
    elif occasion == "tool":
        kept = {name: each * (name in ("announcements", "mail")) for name, each in kept.items()}
    bulletin = Bulletin(
        **kept,
        orphans=now.roster.orphans,
        vitals=now.roster.vitals,
        connection_warnings=[] if news else connection_warnings(context),
        group_warnings=[] if news else _group_warnings(context),
        omitted=0 if occasion == "tool" else omitted,
        withheld=0 if occasion == "tool" else now.withheld,
        more_withheld=occasion != "tool" and now.roster.more_withheld,
        text="",
    )
    reader = author_text(context.names.label(context.router.node, context.actor), context.session)
    text, shown = bulletin_text(bulletin, reader, context.projects.names(), budget, news=news)
    told |= {*map(item_key, shown)}
    untold = [each for each in chain(*due.values()) if item_key(each) not in told]
    _save(context, now, last or Bookmark(now.pos, [], [], {}), told, untold)
    return dataclasses.replace(bulletin, text=text)


def _save(
    context: Context, now: _Present, last: Bookmark, told: set[str], untold: list[Any]
) -> None:
    if context.router.db.is_read_only:
        return
    registry, key = Registry(context.router), (context.actor, context.session)
    current = dataclasses.replace(
        now.roster, sessions=now.lists["sessions"], holds=now.lists["holds"]
    )
    has_heard_all = not any(isinstance(each, Announcement | Message) for each in untold)
    with context.router.db.writing(durable=False):
        registry.bookmarks.put(*key, value=last.moved_on(now.pos, current, told, untold)._asdict())
        registry.heard.put(*key, value=now.pos if has_heard_all else None)


def _no_news(changes: list[GroupChange], told: set[str], *, is_first: bool) -> set[str]:
    """The keys of memberships from before the session first asked, or this node joined."""
    entered = {each.group for each in changes if each.you and item_key(each) not in told}
    return {
        item_key(each)
        for each in changes
        if each.event != "unapproved" and not members.is_taking_back(each)
        if is_first or (each.group in entered and not each.you)
    }


def _group_warnings(context: Context) -> list[str]:
    found = [notice] if (notice := context.scope.notice) else []
    if context.router.db.has_groups:
        from sayso.core.group_status import group_warnings  # Only such a node should load it.

        found += group_warnings(context)
    return found


def _is_near(scope: Scope, hold: Hold) -> bool:
    return hold.here or not (hold.area and scope.hides(hold.area))


def _is_own_announcement(context: Context, item: Any) -> bool:
    if not (context.session and isinstance(item, Announcement)):
        return False
    return (item.node, item.session) == (context.node_id, context.session)
