"""Shortens a long text to the part that matches a question. No I/O.

A "never" may stand well before the words that match. So an excerpt starts with a whole sentence,
and comes under the earlier sentences that say how it is to be read.
"""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from sayso.common.passages import passages
from sayso.projection.search_terms import stems

_GAP = "…"
_MARKER = r"(?:[-*+] |\d+[.)] |#+ |\||[A-Z*].*:[*_]*$)"
# A paragraph, a list item, a heading, a row or a lead-in. Any other line break only wraps a line.
_BLOCK = re.compile(rf"^(?:[#|].*|.*\S.*(?:(?<!:)\n(?![ \t]*{_MARKER}).*\S.*)*)", re.MULTILINE)
# A full stop before a small letter, after "e.g", or after an item's number ends nothing.
_SENTENCE_END = re.compile(
    r"(?<!\.\w)(?<!^\d)(?<!^\d\d)[.!?]\s+(?![a-z\s])|[\u3002\uff01\uff1f]|\Z", re.MULTILINE
)
# A heading, a line in bold, or a line that ends in a colon.
_LEAD_IN = re.compile(r"\s*(?:#+ .*|[*_]{2}.*[*_]{2}|.*:[*_]*)\s*", re.DOTALL)
_TABLE_RULE = re.compile(r"\n\|?[ :]*-[-:| ]*$", re.MULTILINE)
_LONGEST_PIECE = 200
_MOST_ABOVE = 4


class _Piece(NamedTuple):
    """A sentence, or a part of a long one. `above` are the sentences that govern it, in order."""

    span: slice
    sentence: slice
    above: tuple[slice, ...]


class Excerpter:
    def __init__(self, text: str, question: str, nearest: int = 0) -> None:
        """`nearest` is where the passage starts that is nearest in meaning."""
        self._text, self._question, self._nearest = text, question, nearest

    def cut(self, most: int) -> str:
        """At most so many characters."""
        text = self._text
        if len(text) <= most:
            return text
        if (piece := self._match) is None or piece.span.stop < most:
            return text[: most - 1] + _GAP
        start, context = piece.sentence.start, self._context(piece.above, most // 2)
        if piece.span.stop - start > most - len(context) - 2:
            # The sentence does not fit, so its opening joins what stands above the match.
            context = self._context((*piece.above, piece.sentence), most // 2)
            words = re.finditer(r"\S+", text[piece.span])
            at = next((each.start() for each in words if stems(each[0]) & self._asked), 0)
            start = max(start, piece.span.start + at - (most - len(context)) // 3)
        end = start + most - len(context) - 2
        return f"{context}{_GAP}{text[start:end]}{_GAP * (end < len(text))}"

    def _context(self, above: tuple[slice, ...], most: int) -> str:
        """A line for each. One that is too long keeps both its ends, as either may forbid."""
        lines, room = [" ".join(self._text[each].split()) for each in above], most
        for done, at in enumerate(sorted(range(len(lines)), key=lambda at: len(lines[at]))):
            share = max(0, room // (len(lines) - done) - 1)
            if len(line := lines[at]) > share:
                tail = line[len(line) - share // 3 :]
                lines[at] = line[: share - 1 - len(tail)] + _GAP + tail if share else ""
            room -= len(lines[at]) + 1
        return "".join(f"{each}\n" for each in lines if each)

    @cached_property
    def _asked(self) -> set[str]:
        return stems(self._question)

    @cached_property
    def _match(self) -> _Piece | None:
        """The piece with the question's words. One that few other pieces have counts for most."""
        pieces = _pieces(self._text)
        having = {each.span.start: self._asked & stems(self._text[each.span]) for each in pieces}
        counts = Counter(word for each in having.values() for word in each)

        def merit(piece: _Piece) -> tuple[float, int]:
            # A row has the words of its table's head too, and an item those of its lead-in.
            words = set().union(*(having[each.start] for each in (piece.span, *piece.above)))
            return sum(1 / counts[each] for each in words), -abs(piece.span.start - self._nearest)

        return max(pieces, key=merit, default=None)


def _pieces(text: str) -> list[_Piece]:
    """A sentence is governed by the first of all, a lead-in, parent items and its block's first."""
    pieces: list[_Piece] = []
    lead_in: list[slice] = []
    parents: list[tuple[int, slice]] = []
    for block in _BLOCK.finditer(text):
        sentences, indent = _sentences(text, *block.span()), len(block[0]) - len(block[0].lstrip())
        parents = [(depth, each) for depth, each in parents if depth < indent]
        first = [pieces[0].sentence] if pieces else []
        outer = [*first, *lead_in, *(each for _, each in parents), sentences[0]]
        for sentence in sentences:
            earlier = {each.start: each for each in outer if each.start < sentence.start}
            above = tuple(earlier[each] for each in sorted(earlier))[-_MOST_ABOVE:]
            for part in passages(text[sentence], _LONGEST_PIECE):
                span = slice(sentence.start + part.start, sentence.start + part.stop)
                pieces.append(_Piece(span, sentence, above))
            if ": " in text[sentence]:  # As in "Never do these: Drop a table. Skip a test."
                outer = [*outer[: len(first) + len(lead_in) + len(parents) + 1], sentence]
        parents = [*parents[-_MOST_ABOVE:], (indent, sentences[0])]
        is_table_head = _TABLE_RULE.match(text, block.end())
        if not indent and (is_table_head or _LEAD_IN.fullmatch(text[sentences[-1]])):
            lead_in = [sentences[-1]]
    return pieces


def _sentences(text: str, start: int, end: int) -> list[slice]:
    ends = sorted({each.end() for each in _SENTENCE_END.finditer(text, start, end)})
    return [slice(*each) for each in zip([start, *ends], ends, strict=False)]
