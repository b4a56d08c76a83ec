"""What the commands for files print."""

from sayso.common.quoting import plural
from sayso.core.page import GOOD, Page
from sayso.core.text import fault_table, hint_pending
from sayso.features.files.results import Exported, Imported, Packed, Unpacked


def show_import(page: Page, result: Imported) -> None:
    page.line(
        (f"Imported {plural(result.imported, 'claim')}", GOOD),
        f"; {result.unchanged:,} were claimed already" if result.unchanged else "",
        f"; replaced {plural(result.replaced, 'earlier value')}" if result.replaced else "",
        f"; retracted {result.retracted:,}." if result.retracted else ".",
    )
    if result.disagreeing:
        left = (
            f"Left {plural(result.disagreeing, 'value')} of other live sessions or sources standing"
        )
        page.warn(f"{left}: see `sayso pending`, or import with --overrule.")


def show_pack(page: Page, result: Packed) -> None:
    page.line((f"Packed {plural(result.emissions, 'emission')}", GOOD), f" into {result.file}.")


def show_unpack(page: Page, result: Unpacked) -> None:
    page.line(
        f"{result.stored:,} stored, {result.duplicate:,} duplicate, {result.refused:,} refused."
    )
    fault_table(page, result.refusals)
    if result.stored:
        hint_pending(page, result.pending)


def show_export(page: Page, result: Exported) -> None:
    page.line(
        (f"Exported {plural(result.exported, 'belief')}", GOOD),
        f", {result.contested:,} of them contested," if result.contested else "",
        f" to {result.file}.",
    )
    if result.pending:
        page.hint(f"Left out: {plural(result.pending, 'claim')} that `sayso pending` lists.")
