"""Finds the lines that tell how to read the blocks after them, such as `Never:` above a list."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from sayso.features.files.importers.prose.document import Block, Document, span, words

_LEAD_CHARACTERS = 200
# A paragraph with no colon may only happen to stand above a block, so less of it is repeated.
_SENTENCE_CHARACTERS = 120
_BOLD_LINE = re.compile(r"\W{0,4}(\*\*|__)((?:(?!\1).)+)\1:?")
_ENDS_IN_COLON = re.compile(r"[:\uff1a][*_]*$")
_POINTS_AHEAD = re.compile(
    r"\b(following|below|these|(every|any|no)thing here|this section)\b[^.]{0,60}\.?$",
    re.IGNORECASE,
)
_FORBIDS = re.compile(r"\b(never|not|no|avoid|forbidden|banned)\b|n['\u2019]t", re.IGNORECASE)
_OPENING_TAG = re.compile(r"\s*<([\w-]+)[^<>]*>")
_SUMMARY = re.compile(r"<summary[^<>]*>(.{1,500}?)</summary>", re.DOTALL)

# A title holds until the next title. The other three hold only for the blocks that they introduce.
_Style = Literal["title", "bold colon", "colon", "sentence"]


class Lead(NamedTuple):
    line: int
    text: str


Leads = tuple[Lead, ...]
_Stack = list[tuple[_Style, Lead]]


def shortened(text: str, most: int = _LEAD_CHARACTERS) -> str:
    """On one line. A long text keeps both its ends, as either may hold the word that forbids."""
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    head, tail = text[: most // 2], text[-most // 2 :]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"


def lead_into_subsections(block: Block) -> str:
    """The text of a section's last paragraph, if it introduces the sections under it."""
    text = words(block)
    points_ahead = len(text) <= _LEAD_CHARACTERS and _POINTS_AHEAD.search(text)
    style = _style(block, None)
    return shortened(text) if points_ahead or (style and not _has_own_text(block, style)) else ""


def leads_of_blocks(document: Document, blocks: Sequence[Block]) -> Iterator[Leads]:
    """For each block the leads that hold there, which end with its own if it is one."""
    styles = [_style(each, after) for each, after in zip_longest(blocks, blocks[1:])]
    stack: _Stack = []
    follows_lead = bans_prose = False
    for (block, style, next_style), tags in zip(
        zip_longest(blocks, styles, styles[1:]), _open_tags(document, blocks), strict=True
    ):
        if block.type == "hr":
            stack = []
        elif style and not follows_lead:
            stack = _still_open(stack, style, next_style)
        elif block.type == "paragraph" and not (follows_lead or bans_prose):
            stack = _up_to_last_title(stack)
        if style:
            # Only a few count, or each of a run of such paragraphs would repeat all before it.
            stack = [*stack[:1], *stack[1:][-2:], (style, _lead(block, style))]
        # A ban may go on over several paragraphs, and each would read as an order without it.
        is_ban = style == "colon" and bool(_FORBIDS.search(words(block)))
        bans_prose = is_ban if style else bans_prose and block.type == "paragraph"
        follows_lead = style is not None and not _has_own_text(block, style)
        yield tuple(sorted({*tags, *(lead for _, lead in stack)}))


def leads_of_items(items: Sequence[Block]) -> Iterator[Leads]:
    """In a flat list, an item such as `- Never:` leads those after it."""
    leads: Leads = ()
    for item in items:
        style = _style(item.children[0], None) if item.children else None
        if style and len(item.children) > 1:
            leads = ()
        elif style in ("colon", "bold colon"):
            leads = (_lead(item.children[0], style),)
        yield leads


def _style(block: Block, after: Block | None) -> _Style | None:
    text = words(block)
    first = text.partition("\n")[0]
    bold = _BOLD_LINE.fullmatch(first)
    if block.type == "heading" or first.startswith("[!"):  # The latter opens a callout.
        return "title"
    if bold and not _ENDS_IN_COLON.search(first) and bold[2][-1] not in ".!":
        return "title"
    if _ENDS_IN_COLON.search(text):
        is_over_prose = after is not None and after.type == "paragraph"
        return ("title" if is_over_prose else "bold colon") if bold else "colon"
    introduces = text and after and after.type not in ("paragraph", "heading", "hr")
    return "sentence" if introduces else None


def _has_own_text(block: Block, style: _Style) -> bool:
    """Whether it is a title with prose on the lines right under it, and so one paragraph."""
    return style == "title" and "\n" in words(block) and not _ENDS_IN_COLON.search(words(block))


def _lead(block: Block, style: _Style) -> Lead:
    text = words(block).partition("\n")[0] if _has_own_text(block, style) else words(block)
    most = _SENTENCE_CHARACTERS if style == "sentence" else _LEAD_CHARACTERS
    return Lead(span(block)[0], shortened(text, most))


def _still_open(stack: _Stack, style: _Style, next_style: _Style | None) -> _Stack:
    """Which leads go on holding when a new one comes. It ends a lead that is written like it."""
    styles = [each for each, _ in stack]
    is_parent = next_style == "title" if style == "title" else next_style is not None
    if style in styles and is_parent:
        return stack[: styles.index(style)]
    if style in ("colon", "sentence") and (is_parent or styles[-1:] == ["title"]):
        return _up_to_last_title(stack)
    if style in styles:
        return stack[: len(styles) - 1 - styles[::-1].index(style)]
    return [] if style == "title" or is_parent else stack[:-1]


def _up_to_last_title(stack: _Stack) -> _Stack:
    return stack[: max((at for at, each in enumerate(stack, 1) if each[0] == "title"), default=0)]


def _open_tags(document: Document, blocks: Sequence[Block]) -> Iterator[Leads]:
    """For each block the tags around it, such as `<bad-example>`, or the summary of `<details>`."""
    texts = [document.text(*span(each)) for each in blocks]
    closed = [set(re.findall(r"</([\w-]+)>", each)) for each in texts]
    last_closed = {name: at for at, names in enumerate(closed) for name in names}
    tags: dict[str, Lead] = {}
    for at, (block, text) in enumerate(zip(blocks, texts, strict=True)):
        tag = _OPENING_TAG.match(text)
        if tag and last_closed.get(tag[1], -1) > at and len(tags) < 4:
            label = summary[1] if (summary := _SUMMARY.search(text)) else tag[0]
            tags[tag[1]] = Lead(span(block)[0], shortened(label))
        yield tuple(tags.values())
        tags = {name: lead for name, lead in tags.items() if name not in closed[at]}
