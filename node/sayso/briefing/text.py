"""What `boot` and `catchup` print."""

from sayso.briefing.results import Bulletin
from sayso.core.page import BAD, STRONG, Page


def show_boot(page: Page, result: Bulletin) -> None:
    style = ""
    for line in result.text.splitlines():
        if not line.startswith("- "):
            style = f"{STRONG} {BAD}" if line.startswith("!!!") else ""
        page.line((line, style or (STRONG if line.endswith(":") else "")))
