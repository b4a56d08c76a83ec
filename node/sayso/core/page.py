"""Prints to the terminal. All text passes through `printable`, and none is read as markup."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from sayso.common.quoting import area_text, printable
from sayso_router.wire.names import SHORT_ID_LENGTH

# rich takes 60 ms to load, so it is imported only when something is printed.
if TYPE_CHECKING:
    from rich.text import Text

# Plain text, or text with a style.
Span = str | tuple[str, str]

GOOD, WARN, BAD, FAINT, STRONG = "green", "yellow", "red", "dim", "bold"

# rich lays out about a thousand rows a second, which is too slow for `--all`.
_MAX_RICH_ROWS = 500
# Enough for a node id.
_MAX_PADDING = 56
_SHORT_ID = re.compile(f"[0-9a-f]{{{SHORT_ID_LENGTH}}}")


class Page:
    def __init__(
        self, *, stderr: bool = False, project_names: Mapping[str, str] | None = None
    ) -> None:
        from rich.console import Console

        self._console = Console(highlight=False, stderr=stderr)
        self._project_names = project_names or {}

    @property
    def aside(self) -> "Page":
        """Standard error, for remarks on a result that a shell may be capturing."""
        return Page(stderr=True)

    def line(self, *spans: Span) -> None:
        """One line, never wrapped, so that an id or a ticket can be copied."""
        self._console.print(_text(*spans), soft_wrap=True)

    def area(self, area: str) -> str:
        return area_text(area, self._project_names)

    def hint(self, text: str) -> None:
        self.line((text, FAINT))

    def warn(self, text: str) -> None:
        self.line((text, WARN))

    def table(
        self, headings: Sequence[str], rows: Iterable[Sequence[Span]], *, upper_case: bool = True
    ) -> None:
        from rich.cells import cell_len
        from rich.table import Table

        headings = [printable(each.upper() if upper_case else each) for each in headings]
        cells = [[_text(cell) for cell in row] for row in rows]
        if not cells:
            return
        if self._console.is_terminal and len(cells) <= _MAX_RICH_ROWS:
            table = Table(box=None, pad_edge=False, header_style=FAINT)
            for heading, column in zip(headings, zip(*cells, strict=True), strict=True):
                # An id that is wrapped cannot be copied.
                holds_ids = all(_SHORT_ID.fullmatch(cell.plain) for cell in column)
                table.add_column(_text(heading), overflow="fold", no_wrap=holds_ids)
            for row in cells:
                table.add_row(*row)
            self._console.print(table)
            return
        plain = [list(headings), *([c.plain for c in row] for row in cells)]
        widths = [min(_MAX_PADDING, max(map(cell_len, each))) for each in zip(*plain, strict=True)]
        for texts in plain:
            padded = (t + " " * (w - cell_len(t)) for t, w in zip(texts, widths, strict=True))
            print("  ".join(padded).rstrip())


def _text(*spans: Span) -> "Text":
    from rich.text import Text

    styled = ((span, "") if isinstance(span, str) else span for span in spans)
    return Text.assemble(*((printable(text), style) for text, style in styled))
