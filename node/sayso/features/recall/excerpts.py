"""Shortens a long text to the part that matches a question. No I/O."""

import re
from collections import Counter
from functools import cached_property

from sayso.common.passages import passages
from sayso.projection.search_terms import stems

_GAP = "…"
# An excerpt starts with a line or a sentence, since a "Never" may stand at the start of either.
_SENTENCE = re.compile(r".*?(?:[.!?] +|\n+|\Z)", re.DOTALL)
_LONGEST_PIECE = 200
# A heading, a line in bold, a line that ends in a colon, or the head of a table.
_LEAD_IN = re.compile(
    r"^(?:#+ .*|[*_]{2}.*[*_]{2}|.*:[*_]*|\|.*(?=\n\|?[ :]*-[-:| ]*$))\n", re.MULTILINE
)


class Excerpter:
    def __init__(self, text: str, question: str, nearest: int = 0) -> None:
        """`nearest` is where the passage starts that is nearest in meaning."""
        self._text, self._question, self._nearest = text, question, nearest

    def cut(self, most: int) -> str:
        """At most so many characters."""
        text = self._text
        if len(text) <= most:
            return text
        piece = self._match
        if piece.stop < most:
            return text[: most - 1] + _GAP
        context = self._context(piece.start, most // 2)
        room = most - len(context) - 2 * len(_GAP)
        start = piece.start
        if piece.stop - start > room:  # Not even the piece fits, so the cut goes by its words.
            found = (w for w in re.finditer(r"\S+", text[piece]) if stems(w[0]) & self._asked)
            start += next((w.start() for w in found if w.end() > room), 0)
        return f"{context}{_GAP}{text[start : start + room]}{_GAP * (start + room < len(text))}"

    def _context(self, start: int, most: int) -> str:
        """The first line and the last lead-in above the excerpt, which say how it is to be read."""
        above = self._text[:start]
        lines = [above[: above.find("\n") + 1], *_LEAD_IN.findall(above)[-1:]]
        kept = [each.strip() for each in dict.fromkeys(lines) if each.strip()]
        each_at_most = most // (len(kept) or 1) - 1
        return "".join(
            f"{each if len(each) <= each_at_most else each[: each_at_most - 1] + _GAP}\n"
            for each in kept
        )

    @cached_property
    def _asked(self) -> set[str]:
        return stems(self._question)

    @cached_property
    def _match(self) -> slice:
        """The piece with the question's words. One that few other pieces have counts for most."""
        pieces = [
            slice(sentence.start() + each.start, sentence.start() + each.stop)
            for sentence in _SENTENCE.finditer(self._text)
            for each in passages(sentence[0], _LONGEST_PIECE)
        ]
        having = [self._asked & stems(self._text[each]) for each in pieces]
        counts = Counter(word for each in having for word in each)
        # A row has the words of its table's head too, and an item those of its list's lead-in.
        lead_ins, above = {each.start() for each in _LEAD_IN.finditer(self._text)}, set[str]()
        for piece, words in zip(pieces, having, strict=True):
            above = words if piece.start in lead_ins else above
            words |= above

        def merit(at: int) -> tuple[float, int]:
            distance = abs(pieces[at].start - self._nearest)
            return sum(1 / counts[word] for word in having[at]), -distance

        return pieces[max(range(len(pieces)), key=merit)]
