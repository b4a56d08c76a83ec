"""Reduces text to what stays the same however people type it."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

# Unicode relates these letters to no other.
_LIGATURES = {"æ": "ae", "œ": "oe", "þ": "th", "ð": "d", "\u0131": "i", "\u0640": ""}
# From here on come the scripts, such as Hindi and Thai, in which a mark is a letter of the word.
_MARKS_ARE_LETTERS = 0x700
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)
# A separator between two digits tells 1.2 from 12, so it stays.
_SEPARATORS = re.compile(r"(?<!\d)[\s._-]+|[\s._-]+(?!\d)")


class _PlainLetters(dict[int, str]):
    """A table for `str.translate` that fills itself as characters are met."""

    def __missing__(self, code: int) -> str:
        self[code] = plain = _plain_letter(chr(code))
        return plain


_PLAIN_LETTERS = _PlainLetters()


def without_accents(text: str) -> str:
    """Also without strokes, Hebrew and Arabic vowel points, and invisible characters."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_LETTERS)


def simplified(text: str) -> str:
    return without_accents(text).casefold()


@lru_cache(maxsize=1024)
def bare_name(name: str) -> str:
    """The same for `API` and `api`, `dependsOn` and `depends_on`, and `port` and `ports`."""
    bare = _SEPARATORS.sub("", simplified(name))
    return bare.removesuffix("s") if len(bare) > 3 else bare


def _plain_letter(character: str) -> str:
    if unicodedata.category(character) == "Cf" or ord(character) in _VARIATION_SELECTORS:
        return ""
    decomposed = unicodedata.normalize("NFD", character)
    if ord(decomposed[0]) >= _MARKS_ARE_LETTERS:
        return character
    plain = "".join(each for each in decomposed if unicodedata.category(each) != "Mn")
    if len(plain) == 1 and plain.isalpha():
        with suppress(KeyError):  # Such as "LATIN SMALL LETTER L WITH STROKE".
            plain = unicodedata.lookup(unicodedata.name(plain, "").partition(" WITH ")[0])
    return _LIGATURES.get(plain.lower(), plain)
