"""Tokens, and the way into the console."""

from typing import TYPE_CHECKING

from sayso.interfaces.cli.render.page import STRONG, Page
from sayso.quoting import age
from sayso.results.access import NewToken, Token, Tokens

if TYPE_CHECKING:
    from sayso.interfaces.cli.console import SignInLink


def show_token_create(page: Page, result: NewToken) -> None:
    """Standard output has only the token, so that a shell can capture it."""
    page.line((result.token, STRONG))
    ends = f"It expires {age(result.expires)}. " if result.expires else ""
    page.aside.line(
        f"It acts as {result.actor}, in the {result.role} role, and is not shown again."
    )
    page.aside.line(f"{ends}End it with `sayso token revoke {result.id}`.")


def show_token_list(page: Page, result: Tokens) -> None:
    page.table(
        ("id", "actor", "role", "created", "expires"),
        (
            (t.id, t.actor, t.role, age(t.created), age(t.expires) if t.expires else "never")
            for t in result.tokens
        ),
    )
    if not result.tokens:
        page.hint("There are no tokens. Make one with `sayso token create ACTOR`.")


def show_token_revoke(page: Page, result: Token) -> None:
    page.line(f"Revoked token {result.id} of ", (result.actor, STRONG), ".")


def show_console(page: Page, result: "SignInLink") -> None:
    page.line(result.url)
    lead = "Opened in your browser. " if result.opened else ""
    page.aside.hint(f"{lead}The link signs in once, and expires {age(result.expires)}.")
