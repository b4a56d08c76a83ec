"""Cuts a long text into passages, where a reader would."""

import re

# From the best place to cut to the worst: after a line, a sentence, a clause or a word.
_BREAKS = [
    re.compile(each) for each in (r"\n+", r"[.!?]\s+|[\u3002\uff01\uff1f]", r"[;,]\s+", r"\s+")
]


def passages(text: str, most: int) -> list[slice]:
    """Each has at most so many characters, and together they are the text."""
    found, start = [], 0
    while len(text) - start > most:
        cuts = (
            [m.end() for m in b.finditer(text, start + most // 3, start + most)] for b in _BREAKS
        )
        end = next(filter(None, cuts), [start + most])[-1]
        found.append(slice(start, end))
        start = end
    return [*found, slice(start, len(text))]
