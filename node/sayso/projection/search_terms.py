"""Turns any text into the words that the full-text index holds, and a question into its terms."""

import json
import re
import unicodedata
from collections.abc import Iterator

# Scripts that put no spaces between words, and Hangul, whose words carry their particles.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u0f00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f]+)"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# "e-mail" and "stand-up" are as often written without their hyphen.
_LOOSE_HYPHEN = re.compile(r"\b(?:[a-z]{1,2}-[a-z]+|[a-z]+-[a-z]{1,3})\b", re.IGNORECASE)
_MOST_TERMS = 48
# Words are akin if they differ only in so long an ending, after at least so long a beginning.
_ENDING, _BEGINNING = 3, 5
_FILLERS = frozenset(
    """a about all am an and any are as at be been by can could d did do does for from had has have
    how i if in into is it its know ll m me my of on or our re s should so t tell than that the
    their them there these they this those to us ve was we were what when where which who whom whose
    why will with would you your""".split()  # noqa: SIM905
)


def indexed(text: str) -> str:
    """The index splits at punctuation and stems. This adds the splits that it cannot see."""
    if "-" in text:
        text = " ".join([text, *_joined(text)])
    if text.isascii() and (text.islower() or not _HUMP.search(text)):
        return text
    words = []
    for word in _words(text):
        if _UNSPACED.fullmatch(word):
            words += [*word, *_pairs(word)]
        else:
            parts = _HUMP.split(word)
            words += [word, *parts] if len(parts) > 1 else parts
    return " ".join(words).casefold()


def indexed_value(value: str) -> str:
    """Takes a value's JSON text."""
    return indexed(" ".join(_leaves(json.loads(value))) if "\\" in value else value)


def terms(query: str) -> list[str]:
    """Words only, so that nothing in a question can be read as the index's query language."""
    found: list[str] = []
    for word in _words(query):
        if _UNSPACED.fullmatch(word):
            # One character is a word in Han script, and only a letter in the others.
            found += [*(_pairs(word) or [word]), *filter(_is_han, word)]
        else:
            found += [word, *_HUMP.split(word)]
    # "US" and "IT" are names, unless the whole question is in capitals.
    named = {each for each in found if len(each) > 1 and each.isupper() and not query.isupper()}
    telling = [each for each in found if each in named or each.lower() not in _FILLERS]
    return list(dict.fromkeys(map(str.casefold, telling or found)))[:_MOST_TERMS]


def joined_terms(query: str) -> list[str]:
    return list(dict.fromkeys(map(str.casefold, _joined(query))))[:_MOST_TERMS]


def beginning(term: str) -> str | None:
    """What a word shares with its kin that stemming misses: "allergic", or "configuration"."""
    if len(term) < 3 or not term.isalpha() or _UNSPACED.match(term):
        return None
    return term[: max(_BEGINNING, len(term) - _ENDING)]


def is_short(term: str) -> bool:
    return len(term) < _BEGINNING


def _joined(text: str) -> list[str]:
    return [each.replace("-", "") for each in _LOOSE_HYPHEN.findall(text)]


def _words(text: str) -> list[str]:
    # `\w` would break words at the vowel signs of Hindi or Thai.
    kept = "".join(
        each if each.isalnum() or unicodedata.category(each)[0] == "M" else " "
        for each in unicodedata.normalize("NFKC", text)
    )
    return " ".join(_UNSPACED.split(kept)).split()


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(map(list, value.items()))
    if isinstance(value, list):
        for each in value:
            yield from _leaves(each)
    else:
        yield value if isinstance(value, str) else json.dumps(value)
