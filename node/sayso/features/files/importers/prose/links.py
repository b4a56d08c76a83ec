"""Gives each note the definitions of the reference links and footnotes that it uses."""

import re
from collections.abc import Iterable

from sayso.features.files.importers.prose.document import Document

# A longer definition, such as an embedded image, is not worth repeating.
_DEFINITION = re.compile(r" {0,3}\[([^\[\]]{1,100})\]: *(\S.{0,400})")
_ADDRESS = re.compile(r"""\S+( +["'(].*["')])?""")
_USE = re.compile(r"\[([^\[\]]{1,100})\](?!\()")


class Links:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._defined_at: dict[int, str] = {}
        self._definitions: dict[str, str] = {}
        for at, line in enumerate(document.lines):
            found = None if at in document.code_lines else _DEFINITION.fullmatch(line or "")
            if not found or (label := _label(found[1])) in self._definitions:
                continue
            if label.startswith("^"):  # A footnote may run on over more lines, so it never moves.
                self._definitions[label] = found[0].strip()
            elif _ADDRESS.fullmatch(found[2]):
                self._definitions[label], self._defined_at[at] = found[0].strip(), label

    def move_to_their_uses(self, sections: Iterable[range]) -> None:
        """Takes a definition out of a section that does not use it, if another section does."""
        if not self._defined_at:
            return
        uses = {each: self._used_in(each) for each in sections}
        used = set[str]().union(*uses.values())
        for section, own in uses.items():
            for at in section:
                if (label := self._defined_at.get(at)) in used and label not in own:
                    self._document.leave_out(at, at + 1)

    def completed(self, text: str) -> str:
        used = dict.fromkeys(self._definitions.get(_label(each)) for each in _USE.findall(text))
        return "\n".join([text, *(each for each in used if each and each not in text)])

    def _used_in(self, section: range) -> set[str]:
        lines = (self._document.lines[at] or "" for at in section if at not in self._defined_at)
        return {_label(each) for line in lines for each in _USE.findall(line)}


def _label(text: str) -> str:
    return " ".join(text.casefold().split())
