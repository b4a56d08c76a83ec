"""What the commands for links print."""

from collections.abc import Sequence, Sized

from sayso.common.quoting import age, quoted, short
from sayso.core.page import BAD, FAINT, GOOD, STRONG, WARN, Page, Span
from sayso.core.results import Links, Refusals
from sayso.core.text import hint_pending, link_ended_text, link_table, tell_of_backup
from sayso.features.links import results

_REASONS_SHOWN = 5


def show_invite(page: Page, result: results.Invitation) -> None:
    """Standard output has only the ticket, so that a shell can capture it."""
    page.line((result.ticket, STRONG))
    aside = page.aside
    aside.line()
    if result.group:
        hosted = f"the group {result.group} hosted here, with up to {result.members} members"
        aside.line(f"Whoever uses this first gets {hosted}. It expires {age(result.expires)}.")
        name = "NAME --take-over" if "." in result.group else result.group
        aside.hint(f"They run `sayso group create {name} --hub TICKET`.")
        tell_of_backup(aside, result.backup)
        return
    read, write = _areas(result.read), _areas(result.write)
    aside.line(f"Whoever uses this first can read {read}, and write {write}.")
    aside.line(f"Their claims are not trusted until you say so. It expires {age(result.expires)}.")
    at = result.endpoints[0]
    option = "--websocket" if "://" in at else "--listen"
    aside.hint(f"Keep `sayso serve {option}` reachable at {at}; they run `sayso join TICKET`.")


def _show_group_join(page: Page, result: results.Joined) -> None:
    group = result.group or ""
    if result.state == "member":
        members = ", ".join(result.members or ())
        page.line(("Joined", GOOD), " ", (group, STRONG), f", whose members are {members}.")
        page.line(f"They believe each other in the areas {group} and {group}.*, and in no other.")
    else:
        page.line(("Asked", WARN), " to join ", (group, STRONG), ".")
    if result.reason:
        page.warn(f"You cannot write there yet, since {result.reason}.")
    if not result.is_served:
        page.hint("Run `sayso service install` to stay connected, or `sayso sync` now and then.")
    tell_of_backup(page, result.backup)


def show_join(page: Page, result: results.Joined) -> None:
    if result.group:
        _show_group_join(page, result)
        return
    page.line(("Linked", GOOD), " to ", (result.name, STRONG), (f"  {result.node}", FAINT))
    page.line(
        f"This node lets it read {_areas(result.read)}, and write {_areas(result.write)}."
        " Its own side of the link may allow less."
    )
    trust = "" if result.trusted else f", and `sayso trust {result.name}` to count its claims"
    page.hint(f"Run `sayso sync` or `sayso serve` to exchange{trust}.")


def show_sync(page: Page, result: results.Synced) -> None:
    for peer in result.peers:
        final = [each for each in peer.refusals if not each.temporary]
        unstored = {
            "refused": sum(each.count for each in final if not each.by_peer),
            "put off": peer.postponed,
            "it refused": sum(each.count for each in final if each.by_peer),
            "it put off": peer.postponed_by_peer,
        }
        refused = "".join(f", {verb} {count:,}" for verb, count in unstored.items() if count)
        state: Span = ("  failed", BAD) if peer.error else ""
        counts = f": received {peer.received:,}, sent {peer.sent:,}"
        page.line((peer.name, STRONG), counts, (refused, WARN), state)
        for each in peer.refusals[:_REASONS_SHOWN]:
            verb = "Put off" if each.temporary else "Refused"
            where = "there" if each.by_peer else "here"
            page.hint(f"  {verb} {where}: {quoted(each.text, 200)} ({each.code})")
    if any(each.postponed_by_peer for each in result.peers):
        page.hint("What a peer put off is kept for it: sync again later.")
    for warning in result.warnings:
        page.line((f"Warning: {warning}", BAD))
    if result.postponed:
        page.hint(f"A quota put off {result.postponed:,}: sync again later, or see `sayso quota`.")
    if result.received:
        hint_pending(page, result.pending)
    if result.ended_groups and not result.peers:
        page.line(f"Nothing was synced: {link_ended_text(result.ended_groups)}.")
    elif not result.peers:
        page.line(
            "There is no peer to dial. Use `sayso join`,"
            " or `sayso serve --listen` for peers that dial in."
        )


def show_links(page: Page, result: Links) -> None:
    link_table(page, result.links, result.ended_groups)


def show_nodes(page: Page, result: results.Nodes) -> None:
    def row(each: results.KnownNode) -> list[Span]:
        roles = ["self"] * each.is_self + ["peer"] * each.linked + ["transit"] * each.transit
        count = len(each.neighbours)
        neighbours = ", ".join(each.neighbours) if count < 6 else str(count)
        return [(each.name or "", STRONG), (each.node, FAINT), ", ".join(roles), neighbours]

    page.table(("name", "node", "is", "neighbours"), map(row, result.nodes))


def show_quota(page: Page, result: results.Quotas) -> None:
    page.line(f"A link is slowed past {result.link_per_second:,} a second.")
    page.line(f"An author is put off past {result.author_per_hour:,} an hour.")
    page.line(f"Mail held for others is refused past {result.custody_per_link:,} from one link.")
    page.hint("An emission counts once for each KiB.")


def show_network_map(page: Page, result: results.NetworkMap) -> None:
    named = {each.node: each.name for each in (*result.nodes, *result.waypoints)}

    def is_shut(each: results.MappedNode) -> bool:
        return bool(each.route and not each.route_is_open)

    def row(each: results.MappedNode) -> list[str]:
        link = ("up" if each.link.connected else "down") if each.link else ""
        route = " > ".join(named[hop] for hop in each.route) if each.route else "none"
        behind = f"{each.link.behind:,}" if each.link else ""
        route += " (the uplink will try)" * each.by_uplink
        return [each.name, link, behind, route + ", not connected" * is_shut(each)]

    page.table(["node", "link", "behind", "route"], map(row, result.nodes))
    _page_footer(page, result.nodes, result.total, "No other node is known: `sayso join TICKET`.")


def show_network_custody(page: Page, result: results.Parcels) -> None:
    rows = [[short(p.id), p.kind, p.from_, p.to, age(p.expires), p.waiting] for p in result.parcels]
    page.table(["id", "kind", "from", "to", "expires", "waits because"], rows)
    _page_footer(page, result.parcels, result.total, "No mail waits here.")


def show_network_forks(page: Page, result: results.Forks) -> None:
    rows = [
        [f.name, f.area or "mail", str(f.seq), " ".join(map(short, f.ids[:4])), age(f.time)]
        for f in result.forks
    ]
    page.table(["node", "area", "number", "emissions", "seen"], rows)
    _page_footer(page, result.forks, result.total, "No stream has forked.")


def show_network_refusals(page: Page, result: Refusals) -> None:
    rows = [[age(r.time), r.via or "a packet", r.code, r.text] for r in result.refusals]
    page.table(["when", "from", "code", "why"], rows)
    _page_footer(page, result.refusals, result.total, "Nothing has been refused.")


def _areas(patterns: Sequence[str]) -> str:
    return "every shareable area" if "*" in patterns else ", ".join(patterns) or "no area"


def _page_footer(page: Page, shown: Sized, total: int, if_none: str) -> None:
    if not total:
        page.hint(if_none)
    elif len(shown) < total:
        page.hint(f"That is {len(shown):,} of {total:,}; --offset and --limit give others.")
