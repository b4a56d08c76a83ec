"""Reads the manual's pages. docs/architecture/testing.md says what a comment above a block does."""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("lab/*.md"))]

SHELL = ("sh", "console")
_PROGRAMS = (*SHELL, "python")
_DATA = ("csv", "ini", "json", "markdown", "nginx", "text", "toml", "yaml")
_MARK = re.compile(r"<!-- (file|long|not run): (\S.*) -->\n")
_MARKDOWN = MarkdownIt("commonmark").enable("table")


class Step(NamedTuple):
    command: str
    shown: list[str]


class Block(NamedTuple):
    language: str
    text: str
    mark: str = ""
    # The file's name, or the reason.
    detail: str = ""

    def steps(self):
        """A shell block's commands. In a `console` block, `$ ` starts one and `> ` continues it."""
        if self.language == "sh":
            lines = self.text.replace("\\\n", "").splitlines()
            return [Step(line, []) for line in lines if line.strip() and not line.startswith("#")]
        steps = []
        for line in self.text.splitlines():
            if line.startswith("$ "):
                steps.append(Step(line[2:], []))
            elif line.startswith("> ") and steps and not steps[-1].shown:
                steps[-1] = Step(f"{steps[-1].command}\n{line[2:]}", [])
            elif line.strip():
                assert steps, f"output before any command: {line}"
                steps[-1].shown.append(line)
        return steps


def name(page):
    return str(page.relative_to(ROOT).with_suffix("")).removeprefix("docs/")


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(text):
    """Refuses a block that would escape the tests by accident."""
    found, above = [], ""
    for token in _MARKDOWN.parse(text):
        assert token.type != "code_block", f"fence this, and name its language:\n{token.content}"
        if token.type == "fence":
            mark = _MARK.fullmatch(above)
            assert mark or not above, f"this is no mark, or lacks its reason: {above}"
            found.append(Block(token.info, token.content, *(mark.groups() if mark else ())))
            assert token.info in (*_PROGRAMS, *_DATA), f"no known language:\n{token.content}"
        above = token.content if token.type == "html_block" else ""
    return found


def _inline(text):
    return [child for token in _MARKDOWN.parse(text) for child in token.children or ()]


def code_spans(text):
    return [each.content for each in _inline(text) if each.type == "code_inline"]


def links(text):
    """Where links and images lead, but for those to other sites."""
    targets = (each.attrs.get("href") or each.attrs.get("src") for each in _inline(text))
    return [each for each in targets if each and not re.match(r"\w+:", each)]


def anchors(text):
    """As GitHub makes them from headings."""
    found = []
    for opening, heading in pairwise(_MARKDOWN.parse(text)):
        if opening.type == "heading_open":
            words = "".join(each.content for each in heading.children).lower()
            found.append(re.sub(r"[^\w -]", "", words).replace(" ", "-"))
    return found
