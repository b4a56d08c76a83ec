"""Tells whether a text has a question, or its identifiers, exactly as they were typed. No I/O."""

import re
import unicodedata

_QUOTES = "\"'`\u2018\u2019\u201c\u201d"
# A hump, an underscore, a dot or slash before a word, a letter beside a digit, a leading dash, a
# symbol, or a letter beyond ASCII. "self-care", "Ann's" and "2023" are ordinary words.
_IDENTIFIER = re.compile(
    r"[a-z][A-Z]|_|[./]\w|[A-Za-z]\d|\d[a-f]|^-|::|[#$%&*+<=>@\\^|~]|[^\x00-\x7f\u2010-\u2027]"
)
_SYMBOL = r"[-#$%&*+<=>@^|~]"
# Beyond this come the scripts that put no space around a word.
_UNSPACED_FROM = "\u0e00"
_MOST_IDENTIFIERS = 16


class Literal:
    """A text to find whole: `C` is not in `C++`, nor `1.2` in `1.2.3`."""

    def __init__(self, text: str) -> None:
        self.text, self._folded = text, _folded(text)
        first, last = self._folded[:1], self._folded[-1:]
        before = r"(?<![\w$@#-])" if _is_spaced(first) else rf"(?<!{_SYMBOL})"
        before += r"(?<!\d\.)v?" if first.isdigit() else ""
        after = r"(?![\w+#]|-\w)" if _is_spaced(last) else rf"(?!{_SYMBOL})"
        after += r"(?!\.\d)" if last.isdigit() else ""
        self._whole = before + re.escape(self._folded) + after

    def fit_in(self, folded: str) -> int:
        """0 if it is absent, 1 as a part of a dotted name such as `env.API_KEY`, and 2 alone."""
        if not (self._folded and self._folded in folded and re.search(self._whole, folded)):
            return 0
        return 1 + bool(re.search(rf"(?<!\.){self._whole}(?!\.\w)", folded))


class ExactMatcher:
    def __init__(self, question: str) -> None:
        self._whole = Literal(_bare(question))
        words = dict.fromkeys(map(_bare, question.split()))
        self._identifiers = [Literal(w) for w in words if _IDENTIFIER.search(w)][:_MOST_IDENTIFIERS]

    def share_of_identifiers(self, text: str) -> float:
        folded = _folded(text) if self._identifiers else ""
        return sum(each.fit_in(folded) > 0 for each in self._identifiers) / (
            len(self._identifiers) or 1
        )

    def rank_of(self, text: str, value: str) -> int:
        """0 unless the text has the whole question. More for its case, and for having no more."""
        if not (fit := self._whole.fit_in(_folded(text))):
            return 0
        is_everything = _folded(_bare(value)) == _folded(self._whole.text)
        return fit + (self._whole.text in text) + 2 * is_everything


def _bare(text: str) -> str:
    """Without the quotes and punctuation around it, unless that is all there is."""
    text = text.strip()
    return text.lstrip(f"{_QUOTES}([").rstrip(f"{_QUOTES})].,;:?!") or text.strip(_QUOTES)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _is_spaced(character: str) -> bool:
    return character.isalnum() and character < _UNSPACED_FROM
