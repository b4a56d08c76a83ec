"""Makes a note of each section, or several of a long one.

A note's first line says where it stands: the headings above it, and then any leads. `recall` keeps
that line when it shows only a part of the note.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple
from zlib import crc32

from sayso.features.files.importers.prose.document import Block, Document, span, words
from sayso.features.files.importers.prose.leads import lead_into_subsections, shortened
from sayso.features.files.importers.prose.links import Links
from sayso.features.files.importers.prose.pieces import NOTE_CHARACTERS, Piece, pieces_of

_HEADING_CHARACTERS = 160


class Note(NamedTuple):
    """`line` is counted from 1."""

    line: int
    text: str


class _Section(NamedTuple):
    """The text before the first heading is a section with no heading, of level 0."""

    heading: Block | None
    level: int
    blocks: list[Block]
    lines: range


def notes_of(document: Document, scope: str = "") -> Iterator[Note]:
    """`scope` holds for the whole document, and goes in front of the headings."""
    sections, links = _sections(document), Links(document)
    links.move_to_their_uses(each.lines for each in sections)
    above: list[tuple[int, str]] = []
    start = None
    for section, after in zip(sections, [*sections[1:], None], strict=True):
        above = [each for each in above if each[0] < section.level]
        body = span(section.heading)[1] if section.heading else 0
        if section.heading:
            title = words(section.heading)
            above.append((section.level, shortened(title, _HEADING_CHARACTERS)))
            start = section.lines.start if start is None else start
            # A shortened heading is given in full once, as part of its section's text.
            body = body if len(title) <= _HEADING_CHARACTERS else section.lines.start
        has_subsections = bool(section.heading and after and after.level > section.level)
        if has_subsections and not document.text(body, section.lines.stop).strip():
            continue
        for note in _notes(document, section, body, _chain(above, scope)):
            yield Note(note.line if start is None else start + 1, links.completed(note.text))
            start = None
        start = None
        if has_subsections and section.blocks:
            above.append((section.level, lead_into_subsections(section.blocks[-1])))


def _sections(document: Document) -> list[_Section]:
    found: list[tuple[Block | None, int, list[Block]]] = [(None, 0, [])]
    for block in document.children(document.root):
        if block.type == "heading":
            found.append((block, int(block.tag[1:]), []))
        else:
            found[-1][2].append(block)
    starts = [span(heading)[0] if heading else 0 for heading, *_ in found]
    ranges = pairwise([*starts, len(document.lines)])
    return [_Section(*each, range(*lines)) for each, lines in zip(found, ranges, strict=True)]


def _chain(above: Sequence[tuple[int, str]], scope: str) -> str:
    chain = _joined(scope, *(text for _, text in above))
    return f"{'#' * above[0][0]} {chain}" if above and chain else chain


def _joined(*parts: str) -> str:
    return " > ".join(filter(None, parts))


def _notes(document: Document, section: _Section, start: int, chain: str) -> Iterator[Note]:
    end = section.lines.stop
    blocks = [each for each in section.blocks if document.lines[span(each)[0]] is not None]
    text = document.text(start, end).rstrip()
    if len(text) <= _room(chain):
        if text or (section.heading and chain):
            first = next((at for at in range(start, end) if document.lines[at]), start)
            text = text if section.heading else text.lstrip("\n")
            yield Note(first + 1, f"{chain}\n{text}".strip("\n"))
        return
    pieces = pieces_of(document, blocks, start, end)
    for (leads, _), alike in groupby(pieces, lambda each: (each.leads, each.fence)):
        room = _room(_joined(chain, *(each.text for each in leads)))
        for part in _cut(list(alike), room):
            yield Note(part[0].line + 1, _text(chain, part))


def _room(first_line: str) -> int:
    return max(NOTE_CHARACTERS - len(first_line) - 1, NOTE_CHARACTERS // 2)


def _cut(pieces: list[Piece], room: int) -> Iterator[list[Piece]]:
    """Cuts in front of the piece with the lowest checksum, until each part fits.

    If parts were filled from the top, one new item would shift every later cut, and so change
    every later note. This way an edit changes only the part that it is in.
    """
    ranks = [
        (not before.text.endswith("\n\n"), crc32(piece.text.strip().encode(errors="replace")))
        for before, piece in pairwise([pieces[0], *pieces])
    ]
    waiting = [(0, len(pieces))]
    while waiting:
        start, end = waiting.pop()
        if end - start == 1 or sum(len(each.text) for each in pieces[start:end]) <= room:
            yield pieces[start:end]
        else:
            at = min(range(start + 1, end), key=lambda n: (ranks[n], abs(start + end - 2 * n)))
            waiting += [(at, end), (start, at)]


def _text(chain: str, part: Sequence[Piece]) -> str:
    first, last = part[0], part[-1]
    text = "".join(each.text for each in part).rstrip().lstrip("\n")
    flat = " ".join(text.split())
    # The part that holds a lead's own text has no need of the lead.
    leads = [
        each.text for each in first.leads if each.line < first.line or not _opens(each.text, flat)
    ]
    if fence := first.fence:
        text = text if first.line == fence.first else f"{fence.opening}\n…\n{text}"
        text = text if last.line == fence.last else f"{text}\n…\n{fence.closing}"
    return f"{_joined(chain, *leads)}\n{text}".lstrip("\n")


def _opens(lead: str, text: str) -> bool:
    return lead.partition(" … ")[0] in text
