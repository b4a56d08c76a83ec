"""Shortens a long text to the part that matches a question. No I/O."""

from collections import Counter
from functools import cached_property

from sayso.common.passages import passages
from sayso.projection.search_terms import stems

_GAP = "…"
# An excerpt is built from lines, and from pieces of this size where a line is longer.
_PIECE = 100


class Excerpter:
    def __init__(self, text: str, question: str, nearest: int = 0) -> None:
        """`nearest` is where the passage starts that is nearest in meaning."""
        self._text, self._question, self._nearest = text, question, nearest

    def cut(self, most: int) -> str:
        """At most so many characters. The first line stays if it is short, as it is a heading."""
        text = self._text
        if len(text) <= most:
            return text
        match = self._match
        if match.stop < most:
            return text[: most - 1] + _GAP
        heading = text[: text.find("\n", 0, min(match.start, most // 2)) + 1]
        room = most - len(heading) - 2 * len(_GAP)
        # Whole pieces before the match fill up to a third of the room.
        earliest = max(len(heading), match.start - (room - (match.stop - match.start)) // 3)
        start: int = min([match.start, *(p.start for p in self._pieces if p.start >= earliest)])
        end = start + room
        return heading + _GAP * (start > len(heading)) + text[start:end] + _GAP * (end < len(text))

    @cached_property
    def _pieces(self) -> list[slice]:
        found, start = [], 0
        for line in self._text.splitlines(keepends=True):
            found += [slice(start + p.start, start + p.stop) for p in passages(line, _PIECE)]
            start += len(line)
        return found

    @cached_property
    def _match(self) -> slice:
        """The piece with the question's words. One that few other pieces have counts for most."""
        asked = stems(self._question)
        having = [asked & stems(self._text[each]) for each in self._pieces]
        counts = Counter(word for each in having for word in each)

        def merit(at: int) -> tuple[float, int]:
            distance = abs(self._pieces[at].start - self._nearest)
            return sum(1 / counts[word] for word in having[at]), -distance

        return self._pieces[max(range(len(having)), key=merit)]
