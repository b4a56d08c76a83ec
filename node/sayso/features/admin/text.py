"""What the commands for looking after a node print."""

from sayso.common.quoting import age, plural, short
from sayso.core.page import BAD, FAINT, GOOD, STRONG, WARN, Page
from sayso.core.text import fault_table, link_table, listening_text, log_table
from sayso.features.admin import results

_PROBLEMS_SHOWN = 10

_DELETE_COPY = "That holds the signing key, and keeps what peers erase: delete it soon."
_SERVE_REPLICAS = "Next: `sayso serve --listen HOST:PORT` for each replica, with the same database."


def show_token_create(page: Page, result: results.NewToken) -> None:
    """Standard output has only the token, so that a shell can capture it."""
    page.line((result.token, STRONG))
    ends = f"It expires {age(result.expires)}. " if result.expires else ""
    aside = page.aside
    aside.line(f"It acts as {result.actor}, in the {result.role} role, and is not shown again.")
    aside.line(f"{ends}End it with `sayso token revoke {result.id}`.")


def show_token_list(page: Page, result: results.Tokens) -> None:
    rows = [
        (t.id, t.actor, t.role, age(t.created), age(t.expires) if t.expires else "never")
        for t in result.tokens
    ]
    page.table(("id", "actor", "role", "created", "expires"), rows)
    if not result.tokens:
        page.hint("There are no tokens. Make one with `sayso token create ACTOR`.")


def show_token_revoke(page: Page, result: results.Token) -> None:
    page.line(f"Revoked token {result.id} of ", (result.actor, STRONG), ".")


def show_status(page: Page, result: results.Status) -> None:
    page.line((result.name, STRONG), (f"  {result.node}", FAINT))
    where = listening_text(result.listening, result.websocket)
    serving = f"serving{' as a hub' if result.hub else ''}, {where}"
    page.line(
        f"Kept in {result.database or result.home}; ",
        (serving, GOOD) if result.serving else "not serving",
    )
    counts = [plural(result.emissions, "emission")]
    if result.believed is not None:
        counts += [f"{getattr(result, n):,} {n}" for n in ("believed", "contested", "pending")]
    if result.in_custody:
        counts.append(f"{plural(result.in_custody, 'parcel')} waiting")
    page.line(", ".join(counts))
    if result.judging:
        page.warn("These counts will change: an edit of the policy is still being applied.")
    page.line()
    link_table(page, result.links, result.ended_groups)
    for each in result.refusals:
        via = each.via or "a packet"
        verb = "Put off" if each.code == "over-quota" else "Refused"
        page.warn(f"{verb} from {via}, {age(each.time)}: {each.text} ({each.code})")
    for warning in (*result.connection_warnings, *result.group_warnings):
        page.warn(f"Warning: {warning}")
    for warning in result.warnings:
        page.line((f"Warning: {warning}", BAD))


def show_verify(page: Page, result: results.Verification) -> None:
    page.line(
        (f"{result.valid:,} valid, {result.invalid:,} invalid", BAD if result.invalid else GOOD),
        f", {plural(result.forks, 'fork')}, {plural(result.gaps, 'gap')}.",
    )
    fault_table(page, result.faults)
    for fork in result.fork_list[:_PROBLEMS_SHOWN]:
        sides = " and ".join(map(short, fork.ids[:4]))
        page.warn(f"Fork: {short(fork.node)} signed {sides} as number {fork.seq} in {fork.area}")
    for gap in result.gap_list[:_PROBLEMS_SHOWN]:
        page.hint(f"Gap: numbers {gap.first} to {gap.last} from {short(gap.node)} in {gap.area}")


def show_backup(page: Page, result: results.Saved) -> None:
    keys = "the root key too" if result.has_root else "the signing key, though not the root"
    page.line(("Backed up", GOOD), f" to {result.file}. Keep it private: it holds {keys}.")


def show_compact(page: Page, result: results.Compacted) -> None:
    before, after = (f"{each / 1e6:,.1f} MB" for each in (result.before, result.after))
    page.line(("Compacted", GOOD), f" the store from {before} to {after}.")
    if result.backup:
        page.line(f"It is now in format 2, and the store as it was is in {result.backup}.")
        page.hint(_DELETE_COPY)


def show_key_export_root(page: Page, result: results.Saved) -> None:
    page.line(("Wrote the root key", GOOD), f" to {result.file}. Keep it off this machine.")
    page.hint("`sayso key rotate`, `sayso key revoke` and `sayso init` take it as --root FILE.")


def show_key_rotate(page: Page, result: results.Rotated) -> None:
    old = short(result.revoked)
    page.line(("Rotated", GOOD), f" to key {short(result.key)}, and revoked {old}.")
    if result.foreign:
        foreign = plural(result.foreign, "emission")
        page.warn(f"{foreign} kept under the old key came from elsewhere.")
        page.hint(f"If they are not yours: `sayso key revoke --key {old} --cut ID`.")


def show_key_revoke(page: Page, result: results.Revoked) -> None:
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


def show_init(page: Page, result: results.Identity) -> None:
    if result.database:
        page.line(("Created", GOOD), " hub ", (result.name, STRONG), f" in {result.database}")
        page.line(f"Its id is {result.node}")
        page.hint(_SERVE_REPLICAS)
        return
    page.line(("Created", GOOD), " node ", (result.name, STRONG), f" in {result.home}")
    page.line(f"Its id is {result.node}")
    page.hint(
        "Next: `sayso claim SUBJECT PREDICATE VALUE`, or link to another with `sayso join TICKET`."
    )


def show_move(page: Page, result: results.Moved) -> None:
    page.line(("Moved", GOOD), " hub ", (result.name, STRONG), f" to {result.database}")
    page.line(f"Its file is now in {result.kept}.")
    page.hint(_DELETE_COPY)
    page.hint(_SERVE_REPLICAS)


def show_restore(page: Page, result: results.Identity) -> None:
    page.line(("Restored", GOOD), " node ", (result.name, STRONG), f" in {result.home}")
    page.hint("Run `sayso sync` or `sayso serve` to get back what happened since the backup.")
