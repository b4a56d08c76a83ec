"""The network seen from above."""

from collections.abc import Sized

from sayso.interfaces.cli.render.page import Page, short
from sayso.quoting import age
from sayso.results.surveying import Forks, MappedNode, NetworkMap, Parcels, Refusals


def _close(page: Page, shown: Sized, total: int, if_none: str) -> None:
    if not total:
        page.hint(if_none)
    elif len(shown) < total:
        page.hint(f"That is {len(shown):,} of {total:,}; --offset and --limit give others.")


def show_network_map(page: Page, result: NetworkMap) -> None:
    named = {each.node: each.name for each in (*result.nodes, *result.waypoints)}

    def row(each: MappedNode) -> list[str]:
        link = ("up" if each.link.connected else "down") if each.link else ""
        route = " > ".join(named[hop] for hop in each.route) if each.route else "none"
        behind = f"{each.link.behind:,}" if each.link else ""
        return [each.name, link, behind, route + " (the uplink will try)" * each.by_uplink]

    page.table(["node", "link", "behind", "route"], map(row, result.nodes))
    _close(page, result.nodes, result.total, "No other node is known: `sayso join TICKET`.")


def show_network_custody(page: Page, result: Parcels) -> None:
    page.table(
        ["id", "kind", "from", "to", "expires"],
        ([short(p.id), p.kind, p.from_, p.to, age(p.expires)] for p in result.parcels),
    )
    _close(page, result.parcels, result.total, "No mail waits here.")


def show_network_forks(page: Page, result: Forks) -> None:
    page.table(
        ["node", "area", "number", "emissions", "seen"],
        (
            [f.name, f.area or "mail", str(f.seq), " ".join(map(short, f.ids[:4])), age(f.time)]
            for f in result.forks
        ),
    )
    _close(page, result.forks, result.total, "No stream has forked.")


def show_network_refusals(page: Page, result: Refusals) -> None:
    page.table(
        ["when", "from", "code", "why"],
        (
            [age(each.time), each.via or "a packet", each.code, each.text]
            for each in result.refusals
        ),
    )
    _close(page, result.refusals, result.total, "Nothing has been refused.")
