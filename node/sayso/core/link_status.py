"""The state of the links and the latest refusals, which more than one command reports."""

from sayso.common import times
from sayso.core.arguments import page_of
from sayso.core.context import Context
from sayso.core.group_status import ended_groups, group_names
from sayso.core.results import GroupName, Links, LinkState, Refusal, Refusals
from sayso_router.store.links import put_off_by
from sayso_router.wire import names


def link_states(context: Context) -> Links:
    router, served = context.router, context.home.is_served()
    with router.db.reading():
        uplink, groups = router.links.uplink(), group_names(context)
        links = [
            LinkState(
                node=names.node_text(link.peer),
                name=context.names.name(link.peer),
                read=list(link.areas.read),
                write=list(link.areas.write),
                endpoints=[str(each) for each in link.endpoints],
                uplink=link.peer == uplink,
                rate=link.rate,
                connected=served and bool(link.connected),
                last_seen=times.optional_moment(link.seen),
                behind=router.backlog(link),
                trouble=link.trouble,
                postponed_by_peer=router.links.count_postponed(put_off_by(link.peer)),
                groups=[
                    GroupName(area=area, name=name)
                    for area, name in groups.items()
                    if area in (*link.areas.read, *link.areas.write)
                ],
            )
            for link in router.links.all()
        ]
    return Links(links=links, ended_groups=ended_groups(context))


def clone_warnings(context: Context) -> list[str]:
    router = context.router
    remedy = "stop it, then `sayso key rotate`" if router.is_key_outdated() else "stop one of them"
    return [f"another copy of this node seems to be running: {remedy}"] * router.has_clone()


def recent_refusals(context: Context, limit: int, offset: int, all: bool) -> Refusals:
    with context.router.db.reading():
        kept = context.router.links.refusals()
        refusals = [
            Refusal(
                time=times.moment(each.time),
                via=context.names.name(each.via) if each.via else None,
                code=each.code,
                text=each.text,
            )
            for each in kept[page_of(limit, offset, all)]
        ]
    return Refusals(refusals=refusals, total=len(kept))
