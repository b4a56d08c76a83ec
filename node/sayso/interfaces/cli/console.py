"""`sayso console`: opens the running server's console, already signed in."""

import webbrowser
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime

from sayso.common import times
from sayso.common.caller import Caller
from sayso.common.quoting import age
from sayso.core.context import Context
from sayso.core.page import Page
from sayso.features.admin.tokens import TokenStore
from sayso_router.errors import SaysoError

_CODE_MS = 120_000


@dataclass(frozen=True)
class SignInLink:
    url: str
    expires: datetime
    opened: bool = False


def console(caller: Caller, *, print: bool = False) -> SignInLink:
    """Open the console in a browser, signed in.

    It needs `sayso serve --http`, and has your actor and role.

    Args:
        print: Only print the link.
    """
    link = sign_in_link(caller)
    return link if print else replace(link, opened=webbrowser.open(link.url))


def sign_in_link(caller: Caller) -> SignInLink:
    with closing(Context(caller)) as context:
        if not context.home.is_served():
            raise SaysoError(
                "not-serving", "the node is not running: start it with `sayso serve --http 7451`"
            )
        if not (address := context.router.settings.get("http")):
            raise SaysoError(
                "not-serving",
                "the node is running without HTTP: stop `sayso serve`, and start it again with"
                " `--http 7451`",
            )
        codes = TokenStore(caller.home, context.router, "code")
        code, issued = codes.issue(caller.actor, caller.role, _CODE_MS)
    # A browser sends no fragment to any server, so the code reaches no log and no Referer.
    return SignInLink(f"{address}/#code={code}", times.moment(issued.created + _CODE_MS))


def show_console(page: Page, result: SignInLink) -> None:
    page.line(result.url)
    lead = "Opened in your browser. " if result.opened else ""
    page.aside.hint(f"{lead}The link signs in once, and expires {age(result.expires)}.")
