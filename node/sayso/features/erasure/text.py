"""What the commands for erasing print."""

from sayso.common.quoting import age, plural, short
from sayso.core.page import GOOD, Page
from sayso.features.erasure.results import Erased, Grace


def show_erase(page: Page, result: Erased) -> None:
    verb = "Would erase" if result.dry_run else "Erased"
    # The text itself is left out: it may be a secret, and a terminal keeps what it has shown.
    page.table(
        ("id", "kind", "author", "area", "age"),
        (
            [short(e.id), e.kind, e.author, page.area(e.area or ""), age(e.time)]
            for e in result.found
        ),
    )
    if count := len(result.erased):
        page.line((f"{verb} {plural(count, 'emission')}", GOOD), "; peers are asked to as well.")
    if count := len(result.erased_here):
        page.line((f"{verb} {plural(count, 'emission')}", GOOD), " from this node only.")
    if not (result.erased or result.erased_here):
        page.line("No claim or message here holds that text.")
    elif holders := [*result.peers, *["a packet"] * result.packed]:
        page.warn(f"Already had it: {', '.join(holders)}. If it was a secret, change it.")
    else:
        page.line("No peer is known to have had it.")
    for each in result.unopened:
        page.warn(f"{each} in the node's folder cannot be read, and may hold it: delete it.")
    if result.database:
        page.warn(
            "PostgreSQL keeps the text in dead rows until `sayso compact`, and in its log, its"
            " archives and any dump for as long as you keep those."
        )
    elif not (result.scrubbed or result.unopened or result.dry_run):
        cause = "The store is very big or busy, or the disk full"
        page.warn(f"{cause}, so the text leaves its files later. `sayso compact` sees to it now.")


def show_grace(page: Page, result: Grace) -> None:
    days = result.seconds / 86_400
    page.line(f"Bodies that others erase stay hidden for {days:g} days, then go.")
