"""A parsed Markdown document, without the lines that are not meant for its readers."""

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from sayso.common import setup_block

Block = SyntaxTreeNode
_PARSER = MarkdownIt().enable("table").disable("inline")


class Document:
    """Lines are counted from 0. One that is left out keeps its number, and is None in `lines`."""

    def __init__(self, text: str) -> None:
        # An editor that trims the ends of lines must not make a note look new.
        self.lines: list[str | None] = [line.rstrip() for line in text.split("\n")]
        self._leave_out_setup_block()
        tokens = _PARSER.parse("\n".join(line or "" for line in self.lines))
        self.root = Block(tokens)
        self.code_lines: set[int] = set()
        self.comments: list[int] = []
        for token in tokens:
            start, end = token.map or (0, 0)
            if token.type in ("fence", "code_block"):
                self.code_lines.update(range(start, end))
            elif token.type == "html_block" and _is_comment(self.text(start, end)):
                self.comments.append(start)
                self.leave_out(start, end)

    def text(self, start: int, end: int) -> str:
        return "".join(f"{line}\n" for line in self.lines[start:end] if line is not None)

    def children(self, parent: Block) -> list[Block]:
        return [each for each in parent.children if self.lines[span(each)[0]] is not None]

    def leave_out(self, start: int, end: int) -> None:
        """Of the blank lines on either side, only those in front stay."""
        while start and not self.lines[start - 1] and self.lines[end : end + 1] == [""]:
            end += 1
        self.lines[start:end] = [None] * (end - start)

    def _leave_out_setup_block(self) -> None:
        start = None
        for at, line in enumerate(self.lines):
            if line and line.strip() == setup_block.BEGIN:
                start = at
            elif line and line.strip() == setup_block.END and start is not None:
                self.leave_out(start, at + 1)
                start = None


def span(block: Block) -> tuple[int, int]:
    """The block's first line, and the line after its last."""
    return block.map or (0, 0)


def words(block: Block) -> str:
    """The text of a paragraph or a heading, without the marks of the list or quote around it."""
    return block.children[0].content if block.type in ("paragraph", "heading") else ""


def _is_comment(text: str) -> bool:
    """A comment that shares a line with other text stays, with its marks around it."""
    bare = text.lstrip("> \t").rstrip()
    return bare.startswith("<!--") and bare.endswith("-->") and bare.count("-->") == 1
