"""Links, nodes and packets."""

from collections.abc import Sequence

from sayso.interfaces.cli.render.page import BAD, FAINT, GOOD, STRONG, WARN, Page, Span
from sayso.quoting import age, plural
from sayso.results.federating import (
    Fault,
    Invitation,
    Joined,
    Links,
    LinkState,
    Nodes,
    Packed,
    Quotas,
    Synced,
    Unpacked,
)

_FAULTS_SHOWN = 10


def _areas(patterns: Sequence[str]) -> str:
    return "every shareable area" if "*" in patterns else ", ".join(patterns) or "no area"


def show_invite(page: Page, result: Invitation) -> None:
    """Standard output has only the ticket, so that a shell can capture it."""
    page.line((result.ticket, STRONG))
    aside = page.aside
    aside.line()
    aside.line(
        f"Whoever uses this first can read {_areas(result.read)}, and write {_areas(result.write)}."
    )
    aside.line(f"Their claims are not trusted until you say so. It expires {age(result.expires)}.")
    aside.hint(
        f"Keep `sayso serve --listen` reachable at {result.endpoints[0]};"
        " they run `sayso join TICKET`."
    )


def show_join(page: Page, result: Joined) -> None:
    page.line(("Linked", GOOD), " to ", (result.name, STRONG), (f"  {result.node}", FAINT))
    page.line(
        f"This node lets it read {_areas(result.read)}, and write {_areas(result.write)}."
        " Its own side of the link may allow less."
    )
    trust = "" if result.trusted else f", and `sayso trust {result.name}` to count its claims"
    page.hint(f"Run `sayso sync` or `sayso serve` to exchange{trust}.")


def _hint_pending(page: Page, count: int) -> None:
    if count:
        page.hint(f"Not yet believed: {plural(count, 'claim')}. `sayso pending` says why.")


def show_sync(page: Page, result: Synced) -> None:
    for peer in result.peers:
        refused = f", refused {peer.refused:,}" if peer.refused else ""
        refused += f", it refused {peer.refused_by_peer:,}" if peer.refused_by_peer else ""
        state: Span = ("  failed", BAD) if peer.error else ""
        page.line(
            (peer.name, STRONG),
            f": received {peer.received:,}, sent {peer.sent:,}",
            (refused, WARN),
            state,
        )
    if result.postponed:
        page.hint(f"A quota put off {result.postponed:,}: sync again later, or see `sayso quota`.")
    if result.received:
        _hint_pending(page, result.pending)
    if not result.peers:
        page.line(
            "There is no peer to dial. Use `sayso join`,"
            " or `sayso serve --listen` for peers that dial in."
        )


def link_table(page: Page, links: Sequence[LinkState]) -> None:
    def state(link: LinkState) -> Span:
        if link.connected:
            return "connected", GOOD
        return (f"seen {age(link.last_seen)}" if link.last_seen else "not yet synced"), FAINT

    page.table(
        ("peer", "state", "may read", "may write", "dialled at", "behind"),
        (
            [
                each.name + (" (uplink)" if each.uplink else ""),
                state(each),
                *(", ".join(each.read) or "none", ", ".join(each.write) or "none"),
                *(", ".join(each.endpoints) or "it dials in", f"{each.behind:,}"),
            ]
            for each in links
        ),
    )
    for each in links:
        if each.trouble and not each.connected:
            page.line((f"{each.name}: {each.trouble}", WARN))
    if not links:
        page.line("No links. Make one with `sayso invite` here and `sayso join` there.")


def show_links(page: Page, result: Links) -> None:
    link_table(page, result.links)


def show_nodes(page: Page, result: Nodes) -> None:
    def role(is_self: bool, linked: bool, transit: bool) -> str:
        return ", ".join(["self"] * is_self + ["peer"] * linked + ["transit"] * transit)

    page.table(
        ("name", "node", "is", "neighbours"),
        (
            [
                *((each.name or "", STRONG), (each.node, FAINT)),
                role(each.is_self, each.linked, each.transit),
                ", ".join(each.neighbours)
                if len(each.neighbours) < 6
                else str(len(each.neighbours)),
            ]
            for each in result.nodes
        ),
    )


def show_quota(page: Page, result: Quotas) -> None:
    page.line(f"A link is slowed past {result.link_per_second:,} a second.")
    page.line(f"An author is put off past {result.author_per_hour:,} an hour.")
    page.line(f"Mail held for others is refused past {result.custody_per_link:,} from one link.")
    page.hint("An emission counts once for each KiB.")


def show_pack(page: Page, result: Packed) -> None:
    page.line((f"Packed {plural(result.emissions, 'emission')}", GOOD), f" into {result.file}.")


def fault_table(page: Page, faults: Sequence[Fault]) -> None:
    page.table(
        ("item", "code", "cause"),
        ([f"{f.place:,}", (f.code, BAD), f.text] for f in faults[:_FAULTS_SHOWN]),
    )
    if len(faults) > _FAULTS_SHOWN:
        page.hint(f"--json lists all {len(faults):,}.")


def show_unpack(page: Page, result: Unpacked) -> None:
    page.line(
        f"{result.stored:,} stored, {result.duplicate:,} duplicate, {result.refused:,} refused."
    )
    fault_table(page, result.refusals)
    if result.stored:
        _hint_pending(page, result.pending)


show_link_set = show_unlink = show_links
show_nick = show_card = show_nodes
