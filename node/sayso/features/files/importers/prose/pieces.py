"""Takes a long section apart into pieces that are never cut, each with the leads above it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sayso.features.files.importers.prose.document import Block, Document, span, words
from sayso.features.files.importers.prose.leads import (
    Lead,
    Leads,
    leads_of_blocks,
    leads_of_items,
    shortened,
)

# Several notes of this size fit in what `recall` returns by default.
NOTE_CHARACTERS = 800
# A paragraph or a block of code loses more by a cut than a list does, so it may be longer.
_UNCUT_CHARACTERS = 2 * NOTE_CHARACTERS
_AFTER_SENTENCE = re.compile(r"(?<=[^\d\s][.!?]\s)(?=[^\sa-z])|(?<=:\n)|(?<=\u3002)(?=\S)")


class Fence(NamedTuple):
    """The marks around a block of code, and the lines on which its first and last pieces start."""

    opening: str
    closing: str
    first: int
    last: int


class Piece(NamedTuple):
    """`text` includes the line ends and blank lines after it."""

    line: int
    text: str
    leads: Leads
    fence: Fence | None = None


def pieces_of(document: Document, blocks: Sequence[Block], start: int, end: int) -> list[Piece]:
    """Leaves out a piece that is only a lead, since the next piece carries its text."""
    found = list(_siblings(document, blocks, leads_of_blocks(document, blocks), start, end, ()))
    kept: list[Piece] = []
    for piece in reversed(found):
        if not (kept and any(_is_all_in(lead, piece) for lead in kept[-1].leads)):
            kept.append(piece)
    return kept[::-1]


def _is_all_in(lead: Lead, piece: Piece) -> bool:
    return lead.line == piece.line and _letters(lead.text) == _letters(piece.text)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _siblings(
    document: Document,
    blocks: Sequence[Block],
    leads: Iterable[Leads],
    start: int,
    end: int,
    outer: Leads,
) -> Iterator[Piece]:
    """Each block takes all the lines up to the next, so that no line is lost."""
    if not blocks:
        yield Piece(start, document.text(start, end), outer)
        return
    if _letters(in_front := document.text(start, span(blocks[0])[0])):
        yield Piece(start, in_front, outer)
    starts = [span(each)[0] for each in blocks]
    for block, own, (first, last) in zip(blocks, leads, pairwise([*starts, end]), strict=True):
        yield from _block(document, block, first, last, outer + own)


def _block(document: Document, block: Block, start: int, end: int, leads: Leads) -> Iterator[Piece]:
    text, kind = document.text(start, end), block.type
    is_divisible = kind in ("bullet_list", "ordered_list", "list_item", "blockquote", "table")
    if kind == "hr" and not _letters(text):
        return
    if len(text) <= (NOTE_CHARACTERS if is_divisible else _UNCUT_CHARACTERS):
        yield Piece(start, text, leads)
    elif kind in ("bullet_list", "ordered_list"):
        if kind == "ordered_list":
            _number_items(document, block)
        items = document.children(block)
        yield from _siblings(document, items, leads_of_items(items), start, end, leads)
    elif kind in ("list_item", "blockquote"):
        yield from _container(document, block, start, end, leads)
    elif kind == "table":
        header = Lead(start, shortened(document.text(start, start + 1), NOTE_CHARACTERS))
        yield from _lines(document, [start, *range(start + 2, end)], end, (*leads, header))
    elif kind == "fence":
        starts = [start, *(at for at in range(start + 2, span(block)[1] - 1) if document.lines[at])]
        fence = Fence(block.markup + block.info[:40], block.markup, start, starts[-1])
        yield from (each._replace(fence=fence) for each in _lines(document, starts, end, leads))
    elif kind == "code_block":
        yield from _lines(document, range(start, end), end, leads)
    else:
        yield from _sentences(start, text, leads)


def _container(
    document: Document, block: Block, start: int, end: int, leads: Leads
) -> Iterator[Piece]:
    """A list item's first paragraph leads all the rest of the item."""
    blocks = document.children(block)
    if block.type == "list_item" and len(blocks) > 1 and words(blocks[0]):
        first, *blocks = blocks
        number = re.match(r"[\s>]*(\d+[.)] )", document.text(start, start + 1))
        leads = (*leads, Lead(start, shortened((number[1] if number else "") + words(first))))
        yield from _block(document, first, start, span(blocks[0])[0], leads)
        start = span(blocks[0])[0]
    yield from _siblings(document, blocks, leads_of_blocks(document, blocks), start, end, leads)


def _number_items(document: Document, ordered: Block) -> None:
    """Markdown lets every step be written `1.`, which would make each part start the list anew."""
    if len({each.info for each in ordered.children}) == 1:
        for number, item in enumerate(ordered.children, int(ordered.children[0].info)):
            line = document.lines[span(item)[0]] or ""
            document.lines[span(item)[0]] = line.replace(item.info, str(number), 1)


def _lines(document: Document, starts: Iterable[int], end: int, leads: Leads) -> Iterator[Piece]:
    for first, last in pairwise([*(at for at in starts if document.lines[at]), end]):
        yield Piece(first, document.text(first, last), leads)


def _sentences(line: int, text: str, leads: Leads) -> Iterator[Piece]:
    """The first sentence says what the paragraph is about, so it leads the others."""
    parts = [
        part
        for each in _AFTER_SENTENCE.split(text)
        for part in (re.split(r"(?<=\n)(?=.)", each) if len(each) > NOTE_CHARACTERS else [each])
    ]
    if len(parts) > 1 and all(each.line != line for each in leads):
        leads = (*leads, Lead(line, shortened(parts[0])))
    for part in parts:
        yield Piece(line, part, leads)
        line += part.count("\n")
