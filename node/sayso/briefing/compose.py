"""Gathers a bulletin from the pulse, the mail, the team and the beliefs."""

import dataclasses
from itertools import chain
from typing import Any

from sayso.briefing.news import Bookmark, belief_changes, ended_sessions, item_key, released_holds
from sayso.briefing.prompt import bulletin_text
from sayso.briefing.results import Bulletin
from sayso.common.caller import working_folder
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.core.repositories import PathNamer
from sayso.features.mail.api import MailApi
from sayso.features.pulse.probes import run_probes
from sayso.features.pulse.prompt import author_text
from sayso.features.pulse.roster import DEFAULT_LIMIT, build_roster
from sayso.features.pulse.sessions import register_caller
from sayso.features.team.queries import agenda
from sayso_router.errors import SaysoError

_MAIL_LIMIT = 20
_LEAST_BUDGET = 500


def compose_bulletin(
    context: Context,
    budget: int,
    probe_seconds: float | None,
    *,
    task: str | None = None,
    news: bool = False,
    repeat_holds: bool = False,
) -> Bulletin:
    """With `news`, it leaves out what the session was told last time.

    `repeat_holds` still includes others' holds on tasks and on this repository.
    """
    if budget < _LEAST_BUDGET:
        raise SaysoError("bad-budget", f"the budget has to be {_LEAST_BUDGET} or more")
    if probe_seconds:
        run_probes(context, probe_seconds)
    namer = PathNamer(context.router)
    repository = namer.target(working_folder())["repository"]
    with context.router.db.writing():
        namer.save()
        bookmarks = register_caller(context, context.area(None), task).registry.bookmarks
    tip = context.router.journal.tip().pos
    now = build_roster(context, repository, just_run=bool(probe_seconds))
    inbox = with_context(MailApi, context).inbox().messages
    goals, invariants, plans = agenda(context)
    lists: dict[str, list[Any]] = {
        "divergences": now.divergences,
        "failed_probes": now.failed_probes,
        "sessions": [s for s in now.sessions if s.trusted and not (news and s.you)],
        "holds": [h for h in now.holds if h.trusted and not (news and h.you)],
        "announcements": now.announcements,
        "mail": [each for each in inbox if each.trusted],
        "goals": goals,
        "invariants": sorted(invariants, key=lambda each: each.holds is not False),
        "plans": sorted(plans, key=lambda each: each.consented),
    }
    bookmark = Bookmark.of(tip, chain(*lists.values()), now)
    lists |= {"changes": [], "ended": [], "released": []}
    if news and (stored := bookmarks.get(context.actor, context.session)):
        last = Bookmark(**stored)
        repeated = (each for each in now.holds if repeat_holds and (each.here or each.task))
        old = set(last.told).difference(map(item_key, repeated))
        lists = {name: [e for e in lists[name] if item_key(e) not in old] for name in lists}
        lists["changes"] = belief_changes(context, last.pos)
        lists["ended"] = ended_sessions(context, last, now.sessions)
        lists["released"] = released_holds(context, last, now.holds)
    with context.router.db.writing(durable=False):
        bookmarks.put(context.actor, context.session, value=bookmark._asdict())

    kept: dict[str, Any] = {name: each[:DEFAULT_LIMIT] for name, each in lists.items()}
    kept["mail"] = lists["mail"][:_MAIL_LIMIT]
    unfiltered: list[Any] = [*now.sessions, *now.holds, *inbox]
    bulletin = Bulletin(
        **kept,
        orphans=now.orphans,
        vitals=now.vitals,
        omitted=sum(len(lists[name]) - len(kept[name]) for name in lists),
        withheld=now.withheld + sum(not each.trusted for each in unfiltered),
        text="",
    )
    reader = author_text(context.names.label(context.router.node, context.actor), context.session)
    return dataclasses.replace(bulletin, text=bulletin_text(bulletin, reader, budget, news=news))
