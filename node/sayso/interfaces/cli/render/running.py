"""The node itself: its state, its checks and its keys."""

from typing import TYPE_CHECKING

from sayso.interfaces.cli.render.claims import log_table
from sayso.interfaces.cli.render.network import fault_table, link_table
from sayso.interfaces.cli.render.page import BAD, FAINT, GOOD, STRONG, WARN, Page, short
from sayso.quoting import age, plural
from sayso.results.running import Exported, Identity, Revoked, Rotated, Saved, Status, Verification

if TYPE_CHECKING:
    from sayso.interfaces.cli.serve import Serving

_LISTED = 10


def show_init(page: Page, result: Identity) -> None:
    page.line(("Created", GOOD), " node ", (result.name, STRONG), f" in {result.home}")
    page.line(f"Its id is {result.node}")
    page.hint(
        "Next: `sayso claim SUBJECT PREDICATE VALUE`, or link to another with `sayso join TICKET`."
    )


def show_restore(page: Page, result: Identity) -> None:
    page.line(("Restored", GOOD), " node ", (result.name, STRONG), f" in {result.home}")
    page.hint("Run `sayso sync` or `sayso serve` to get back what happened since the backup.")


def show_serve(page: Page, result: "Serving") -> None:
    where = f"listening on {result.listening}" if result.listening else "dialling out only"
    page.line(
        f"{'Hub' if result.router_only else 'Node'} ", (result.name, STRONG), f" is up, {where}."
    )
    if result.http:
        page.line(f"HTTP is at {result.http}. ", ("Open it with `sayso console`.", FAINT))


def show_status(page: Page, result: Status) -> None:
    page.line((result.name, STRONG), (f"  {result.node}", FAINT))
    where = f"listening on {result.listening}" if result.listening else "dialling out only"
    serving = f"serving{' as a hub' if result.hub else ''}, {where}"
    page.line(f"Kept in {result.home}; ", (serving, GOOD) if result.serving else "not serving")
    counts = [plural(result.emissions, "emission")]
    if not result.hub:
        counts += [
            f"{getattr(result, name):,} {name}" for name in ("believed", "contested", "pending")
        ]
    if result.in_custody:
        counts.append(f"{plural(result.in_custody, 'parcel')} waiting")
    page.line(", ".join(counts))
    page.line()
    link_table(page, result.links)
    for each in result.refusals:
        via = each.via or "a packet"
        page.line((f"Refused from {via}, {age(each.time)}: {each.text} ({each.code})", WARN))
    for warning in result.warnings:
        page.line((f"Warning: {warning}", BAD))


def show_verify(page: Page, result: Verification) -> None:
    page.line(
        (f"{result.valid:,} valid, {result.invalid:,} invalid", BAD if result.invalid else GOOD),
        f", {plural(result.forks, 'fork')}, {plural(result.gaps, 'gap')}.",
    )
    fault_table(page, result.faults)
    for fork in result.fork_list[:_LISTED]:
        sides = " and ".join(map(short, fork.ids[:4]))
        page.line(
            (f"Fork: {short(fork.node)} signed {sides} as number {fork.seq} in {fork.area}", WARN)
        )
    for gap in result.gap_list[:_LISTED]:
        page.hint(f"Gap: numbers {gap.first} to {gap.last} from {short(gap.node)} in {gap.area}")


def show_backup(page: Page, result: Saved) -> None:
    keys = "the root key too" if result.has_root else "the signing key, though not the root"
    page.line(("Backed up", GOOD), f" to {result.file}. Keep it private: it holds {keys}.")


def show_export(page: Page, result: Exported) -> None:
    page.line(
        (f"Exported {plural(result.exported, 'belief')}", GOOD),
        f", {result.contested:,} of them contested," if result.contested else "",
        f" to {result.file}.",
    )
    if result.pending:
        page.hint(f"Left out: {plural(result.pending, 'claim')} that `sayso pending` lists.")


def show_key_export_root(page: Page, result: Saved) -> None:
    page.line(("Wrote the root key", GOOD), f" to {result.file}. Keep it off this machine.")
    page.hint("`sayso key rotate`, `sayso key revoke` and `sayso init` take it as --root FILE.")


def show_key_rotate(page: Page, result: Rotated) -> None:
    page.line(
        ("Rotated", GOOD), f" to key {short(result.key)}, and revoked {short(result.revoked)}."
    )
    if result.foreign:
        page.line(
            (
                f"{plural(result.foreign, 'emission')} kept under the old key came from elsewhere.",
                WARN,
            )
        )
        page.hint(
            f"If they are not yours: `sayso key revoke --key {short(result.revoked)} --cut ID`."
        )


def show_key_revoke(page: Page, result: Revoked) -> None:
    for key in result.keys:
        page.line(
            ("Would revoke" if result.dry_run else "Revoked", WARN if result.dry_run else GOOD),
            f" key {short(key.key)} of {short(result.node)}: {key.kept:,} kept, {key.lost:,} cut.",
        )
        for title, entries in (("The last kept:", key.last_kept), ("The first cut:", key.cut)):
            if entries:
                page.line(title)
                log_table(page, entries)
        page.hint(f"To cut elsewhere, run this again with --key {short(key.key)} --cut ID.")
    if not result.dry_run:
        page.hint(
            "Spread it with `sayso sync`. Carry on with `sayso init --name NAME --root FILE`."
        )
