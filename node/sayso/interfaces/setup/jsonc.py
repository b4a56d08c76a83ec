"""Edits JSON in place, so that comments, order and layout survive.

Removing what was added gives back the text that was there.
"""

import json
import re
from typing import Any, NamedTuple

Place = tuple[str | int, ...]

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING}|[\[{{,]\s*,)|,(?=\s*[\]}}])", re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_SPACE = " \t\r\n"


class _Item(NamedTuple):
    """A member or an element. A member starts at its key."""

    key: str | int
    start: int
    value: int
    end: int


def _blank(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\n]", " ", match[0])


class Document:
    """Raises `json.JSONDecodeError` for anything but JSON with comments and trailing commas."""

    def __init__(self, text: str) -> None:
        self._load(text)
        indented = re.search(r'^([ \t]+)"', self._plain, re.MULTILINE)
        self._step = indented[1] if indented else "  "
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def _load(self, text: str) -> None:
        # Both keep every offset, so that what is found in them can be cut from the text.
        self._bare = _COMMENT.sub(_blank, text)
        self._plain = _LAST_COMMA.sub(_blank, self._bare)
        self._data = json.loads(self._plain)
        self.text = text

    def get(self, place: Place) -> Any:
        """The value, or None if there is none."""
        value = self._data
        for key in place:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def source(self, place: Place) -> str:
        item = self._find(place)
        return self.text[item.value : item.end]

    def rewrite(self, place: Place, source: str) -> None:
        item = self._find(place)
        self._load(self.text[: item.value] + source + self.text[item.end :])

    def put(self, place: Place, value: Any) -> None:
        """Sets a member, or replaces an element."""
        *outer, key = place
        if isinstance(key, str) and key not in self.get(tuple(outer)):
            self._add(tuple(outer), f"{json.dumps(key)}: ", value)
        elif self.get(place) != value:
            self.rewrite(place, self._format(value, self._indent(self._find(place).start)))

    def append(self, place: Place, value: Any) -> None:
        self._add(place, "", value)

    def remove(self, place: Place) -> None:
        item, text = self._find(place), self.text
        before, after = text[: item.start].rstrip(_SPACE), text[item.end :]
        rest, earlier = self._bare[item.end :], self._bare[: item.start].rstrip()
        if rest.lstrip().startswith(","):
            after = after[: rest.index(",")] + after[rest.index(",") + 1 :]
        elif earlier.endswith(","):
            before = before[: len(earlier) - 1] + before[len(earlier) :]
        # What follows must not be pulled into a comment that runs to the end of its line.
        if "//" in before[len(earlier) - 1 :] and not after.startswith(("\r", "\n")):
            before += self._newline
        self._load(before + after)

    def _add(self, place: Place, label: str, value: Any) -> None:
        holder, text = self._find(place), self.text
        items, closer = self._items(holder.value), holder.end - 1
        at = len(text[:closer].rstrip(_SPACE))
        spread = "\n" in text[at:closer]
        if items and not spread:
            added = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            outer = self._indent(holder.start)
            indent = max(
                self._indent(items[-1].start) if items else "", outer + self._step, key=len
            )
            added = f"{self._newline}{indent}{label}{self._format(value, indent)}"
            added += "" if spread else self._newline + outer
        head = text[:at]
        if items and "," in self._bare[items[-1].end : closer]:
            added += ","
        elif items:
            head = f"{text[: items[-1].end]},{text[items[-1].end : at]}"
        self._load(head + added + text[at:])

    def _format(self, value: Any, indent: str) -> str:
        text = json.dumps(value, indent=self._step, ensure_ascii=False)
        return text.replace("\n", self._newline + indent)

    def _indent(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _find(self, place: Place) -> _Item:
        start = len(self._plain) - len(self._plain.lstrip())
        item = _Item("", start, start, len(self._plain.rstrip()))
        for key in place:
            # As for the agents' own parsers, the last of two equal keys counts.
            item = [each for each in self._items(item.value) if each.key == key][-1]
        return item

    def _items(self, opener: int) -> list[_Item]:
        plain, decode = self._plain, json.JSONDecoder().raw_decode
        items: list[_Item] = []
        at = opener + 1
        while plain[start := self._skip(at)] not in "]}":
            key, at = decode(plain, start) if plain[opener] == "{" else (len(items), start)
            value = self._skip(at)
            at = decode(plain, value)[1]
            items.append(_Item(key, start, value, at))
        return items

    def _skip(self, at: int) -> int:
        between = _BETWEEN.match(self._plain, at)
        assert between
        return between.end()


def is_blank(text: str) -> bool:
    """Whether there is nothing but space and comments."""
    return not _COMMENT.sub(_blank, text).strip()
