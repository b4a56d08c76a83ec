"""Turns any text into the words that the full-text index holds, and a question into its terms.

The index splits at punctuation and stems. It is also given each word that people might type for an
identifier, and each run of symbols spelled as a word.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sayso.common.spelling import without_accents

# Scripts that put no spaces between words, and Hangul, whose words carry their particles.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u0f00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f]+)"
)
_ASCII_WORD = re.compile("[A-Za-z0-9]+")
_NAME = re.compile(r"[A-Za-z0-9]+(?:(?:[-.]|_+)[A-Za-z0-9]+)*")
# A hash is one part, and so is a dotted number. Anything else is split at humps and digits.
_PART = re.compile(
    r"(?<![A-Za-z0-9])(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}(?![A-Za-z0-9])"
    r"|\d+(?:[-._]\d+)*|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
)
_DOTS = str.maketrans("-._", "xxx")
_HASH = re.compile(r"(?=\d*[a-f]|\d{7})(?=[a-f]*\d|[a-f]{7})[0-9a-f]{4,}")
_SHORT_HASH_LENGTHS = range(7, 13)
# A longer run without spaces is encoded data, whose parts nobody types.
_LONGEST_NAME = 80
_SYMBOLS = re.compile(r"[-!#$%&*+./:<=>?@\\^|~]{2,}|[#$%&+<=>@\\^|~]|[^\w\s\x00-\x7f]")
_SENTENCE_MARKS = re.compile(r"\.+|[!?]!+\??|\*\*+|://|---+|##+")
# Of those, these are symbols too where they stand by themselves.
_LONE_MARKS = re.compile(r"(?<![^\s`])(?:\*\*?|!!|\.\.\.)(?![^\s`])")
_THOUSANDS = re.compile(r"\b\d{1,3}(?:,\d{3})+\b")
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_UMLAUTED = re.compile(r"\b\w*[äöüøå]\w*")

_MOST_TERMS = 48
_LONGEST_PHRASE = 8
# What a part of an identifier counts for, when the question has the whole.
_PART_SHARE = 0.5
# Words are akin if they differ only in so long an ending, after at least so long a beginning.
_ENDING, _BEGINNING = 3, 5
_PARTICLES = frozenset(("in", "on", "up", "out", "off"))
_FILLERS = frozenset(
    """a about all am an and any are as at be been by can could d did do does for from had has have
    how i if in into is it its know ll m me my of on or our re s should so t tell than that the
    their them there these they this those to us ve was we were what when where which who whom whose
    why will with would you your""".split()  # noqa: SIM905
)


class Term(NamedTuple):
    """`query` is in the index's language. `word` is there if the term is one plain word.

    `optional` marks another way to write what the other terms cover already.
    """

    query: str
    share: float = 1.0
    word: str | None = None
    optional: bool = False


def indexed(text: str) -> str:
    if text.isascii():
        # Most words need nothing added, and the patterns below are slow to pass over them.
        plain = " ".join([each for each in text.split() if not (each.isalpha() and each.islower())])
        found = [text]
    else:
        plain = without_accents(text)
        found = [part for word in _words(plain) for part in _indexed_word(word)]
        found += _spelled_out(text)
    for name in _NAME.findall(plain):
        if not _is_plain_word(name):
            found += _ways_to_type(name)
    found += (each.replace(",", "") for each in _THOUSANDS.findall(plain))
    return " ".join([*found, *_symbols(plain)]).casefold()


def text_of(value: str) -> str:
    """The words in a value, given its JSON text."""
    if value[0] == '"' and "\\" not in value:
        return value[1:-1]
    return " ".join(_leaves(json.loads(value)))


def words(query: str) -> list[str]:
    """The telling words of a question. None can be read as the index's language."""
    found: list[str] = []
    for word in _words(query):
        # One character is a word in Han script, and only a letter in the other unspaced ones.
        unspaced = _UNSPACED.fullmatch(word)
        found += [*(_pairs(word) or [word]), *filter(_is_han, word)] if unspaced else [word]
    # "US" and "IT" are names, unless the whole question is in capitals.
    named = {each for each in found if len(each) > 1 and each.isupper() and not query.isupper()}
    telling = [each for each in found if each in named or each.lower() not in _FILLERS]
    return list(dict.fromkeys(map(str.casefold, telling or found)))[:_MOST_TERMS]


def terms(query: str) -> list[Term]:
    """What to look for. Each term is built from words, so a question is never read as syntax."""
    plain = without_accents(query)
    found: list[Term] = []

    def take_identifier(name: re.Match[str]) -> str:
        own = _identifier_terms(name[0])
        found.extend(own)
        return " " if own else name[0]

    rest = _NAME.sub(take_identifier, _THOUSANDS.sub(lambda n: n[0].replace(",", ""), plain))
    for chunk in plain.split():
        # In `C#`, the symbol tells nothing without its word.
        beside = "".join(f' "{each.casefold()}"' for each in _words(chunk)[:1])
        found += [Term(f'"{symbol}"{beside}') for symbol in _symbols(chunk)]
    found += [Term(f'"{w}"', word=w) for w in words(rest) if not (found and _is_idle(w, query))]
    found = found[:_MOST_TERMS]
    others = [*_spelled_out(query), *_run_together(plain), *_phrase(plain)][:_MOST_TERMS]
    found += [Term(f'"{each}"', optional=True) for each in others]
    return list({each.query: each for each in reversed(found)}.values())[::-1]


def stems(text: str) -> set[str]:
    """The telling words of a text, roughly stemmed, for comparing texts outside the index."""
    return _stemmed(_words(indexed(text)))


@lru_cache(maxsize=4096)
def name_stems(name: str) -> frozenset[str]:
    """Those that a text has among its `stems` if it mentions this name."""
    return frozenset(_stemmed(words(without_accents(name))))


def _stemmed(found: Iterable[str]) -> set[str]:
    telling = (each for each in found if each not in _FILLERS)
    return {each.removesuffix("s")[:_BEGINNING] if each.isalpha() else each for each in telling}


def beginning(word: str) -> str | None:
    """What a word shares with its kin that stemming misses: "allergic", or "configuration"."""
    if len(word) < 3 or not word.isalpha() or _UNSPACED.match(word):
        return None
    return word[: max(_BEGINNING, len(word) - _ENDING)]


def is_short(word: str) -> bool:
    return len(word) < _BEGINNING


def _is_idle(word: str, query: str) -> bool:
    return word in _FILLERS and (len(word) == 1 or word.upper() not in query)


def _is_plain_word(name: str) -> bool:
    return name.isalpha() and (name.islower() or name.istitle() or name.isupper())


def _ways_to_type(name: str) -> list[str]:
    """Its parts, the whole, any two or three parts run together, and the start of a version."""
    parts = _parts(name)
    found = ["".join(parts), *parts]
    if len(parts) > 2:
        found += ("".join(parts[at : at + n]) for n in (2, 3) for at in range(len(parts) - n + 1))
    for part in parts:
        if "x" in part and part[0].isdigit():
            found += ("x".join(part.split("x")[:n]) for n in (2, 3))
        elif part[:4].isdigit() and not part.isdigit():
            # A hash that starts with a number: as a question, that would not be taken for a hash.
            found += (part[:n] for n in (4, 5, 6) if part[:n].isdigit())
    known = _ASCII_WORD.findall(name.lower())
    return [each for each in dict.fromkeys(found) if each not in known]


def _parts(name: str) -> list[str]:
    """An `x` stands for the dots of a number, so that 1.2 is one word and is not 12."""
    found = _PART.findall(name) if len(name) <= _LONGEST_NAME else []
    return [each.lower().translate(_DOTS) for each in found]


def _identifier_terms(name: str) -> list[Term]:
    if _HASH.fullmatch(digits := name.lower()):
        # Either the question or the text may have the shorter form.
        shorter = [f'"{digits[:n]}"' for n in _SHORT_HASH_LENGTHS if n < len(digits)]
        return [Term(" OR ".join([f'"{digits}"*', *shorter]))]
    if _is_plain_word(name) or not (parts := _parts(name)):
        return []
    telling = [each for each in parts if len(each) > 1 and each not in _FILLERS]
    if len(parts) == 1:
        return [Term(f'"{parts[0]}"')]
    whole = Term(f'"{"".join(parts)}"', optional=True)
    return [whole, *(Term(f'"{each}"', _PART_SHARE, each) for each in telling)]


def _run_together(text: str) -> Iterator[str]:
    """People write "pre commit" and "log in" as one word too."""
    for first, second in pairwise(text.casefold().split()):
        second = second.rstrip(".,?!")
        telling = first not in _FILLERS and (second not in _FILLERS or second in _PARTICLES)
        if telling and (first + second).isalnum() and not (first[-1] + second[:1]).isdigit():
            yield first + second


def _phrase(text: str) -> list[str]:
    """Finds a text that has these very words, even if each of them is common."""
    found = _words(text.casefold())
    return [" ".join(found)] if 1 < len(found) <= _LONGEST_PHRASE else []


def _symbols(text: str) -> list[str]:
    """Each run such as `++` or `->`, and each sign or emoji, as a word."""
    found = _LONE_MARKS.findall(text)
    for run in _SYMBOLS.findall(text):
        if run.isascii():
            run = run.rstrip(".?!:") or run  # What ends a sentence is no part of `C++`.
            is_telling = bool(_SYMBOLS.fullmatch(run)) and not _SENTENCE_MARKS.fullmatch(run)
        else:
            is_telling = unicodedata.category(run)[0] == "S"
        if is_telling and len(run) <= 4:
            found.append(run)
    return [f"0s{each.encode().hex()}0" for each in found]


def _spelled_out(text: str) -> list[str]:
    """Müller is also typed Mueller."""
    found = _UMLAUTED.findall(unicodedata.normalize("NFC", text.casefold()))
    return [without_accents(each.translate(_SPELLED_OUT)) for each in found]


def _indexed_word(word: str) -> list[str]:
    return [*word, *_pairs(word)] if _UNSPACED.fullmatch(word) else [word]


def _words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text)
    # `\w` would break words at the vowel signs of Hindi or Thai.
    kept = "".join(
        each if each.isalnum() or unicodedata.category(each)[0] == "M" else " " for each in text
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
