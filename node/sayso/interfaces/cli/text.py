"""What `console` and `serve` print."""

from typing import TYPE_CHECKING

from sayso.common.quoting import age
from sayso.core.page import FAINT, STRONG, Page

if TYPE_CHECKING:
    from sayso.interfaces.cli.console import SignInLink
    from sayso.interfaces.cli.serve import Serving


def show_console(page: Page, result: "SignInLink") -> None:
    page.line(result.url)
    lead = "Opened in your browser. " if result.opened else ""
    page.aside.hint(f"{lead}The link signs in once, and expires {age(result.expires)}.")


def show_serve(page: Page, result: "Serving") -> None:
    where = f"listening on {result.listening}" if result.listening else "dialling out only"
    page.line(
        f"{'Hub' if result.router_only else 'Node'} ", (result.name, STRONG), f" is up, {where}."
    )
    if result.http:
        page.line(f"HTTP is at {result.http}. ", ("Open it with `sayso console`.", FAINT))
