"""How a demo ends."""

from typing import TYPE_CHECKING

from sayso.common.quoting import plural
from sayso.core.page import FAINT, GOOD, STRONG, Page

if TYPE_CHECKING:
    from sayso.interfaces.demo.command import Demo, KeptDemo, StoppedDemo
import shlex


def show_demo(page: Page, result: "Demo") -> None:
    page.line()
    page.line((f"That took {result.seconds:.1f} seconds, and has been cleaned up.", FAINT))
    page.line("Make a node of your own with `sayso init --name NAME`.")


def show_demo_kept(page: Page, result: "KeptDemo") -> None:
    def at(name: str) -> str:
        return f"sayso --home {shlex.quote(f'{result.folder}/{name}')}"

    page.line()
    page.line(("The network is still up", GOOD), ", with a day's work and a stranger added.")
    for purpose, command in (
        ("Desk's console (the link works once, for two minutes)", result.console),
        ("Open it again", f"{at('desk')} console"),
        ("Watch a claim arrive there", f"{at('lab')} claim coffee status brewing"),
        ("Stop it all, and remove the folder", result.stop),
    ):
        page.line(f"{purpose}:")
        page.line((f"   {command}", STRONG))


def show_demo_stopped(page: Page, result: "StoppedDemo") -> None:
    page.line(
        ("Stopped", GOOD), f" {plural(result.stopped, 'server')}, and removed {result.folder}."
    )
