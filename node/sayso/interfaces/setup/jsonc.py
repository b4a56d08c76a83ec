"""Edits JSON in place, so that comments, order and layout survive.

Removing what was added gives back the text that was there.
"""

import json
import re
from typing import Any, NamedTuple

JsonPath = tuple[str | int, ...]

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING}|[\[{{,]\s*,)|,(?=\s*[\]}}])", re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_SPACE = " \t\r\n"


class _Child(NamedTuple):
    """A member or an element. A member starts at its key."""

    key: str | int
    start: int
    value: int
    end: int


def _blank(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\n]", " ", match[0])


class JsonText:
    """Raises `json.JSONDecodeError` for anything but JSON with comments and trailing commas."""

    def __init__(self, text: str) -> None:
        self._load(text)
        indented = re.search(r'^([ \t]+)"', self._strict, re.MULTILINE)
        self._step = indented[1] if indented else "  "
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def _load(self, text: str) -> None:
        # Both keep every offset, so that what is found in them can be cut from the text.
        self._no_comments = _COMMENT.sub(_blank, text)
        self._strict = _LAST_COMMA.sub(_blank, self._no_comments)
        self._data = json.loads(self._strict)
        self.text = text

    def get(self, path: JsonPath) -> Any:
        """The value, or None if there is none."""
        value = self._data
        for key in path:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def source(self, path: JsonPath) -> str:
        child = self._find(path)
        return self.text[child.value : child.end]

    def rewrite(self, path: JsonPath, source: str) -> None:
        child = self._find(path)
        self._load(self.text[: child.value] + source + self.text[child.end :])

    def put(self, path: JsonPath, value: Any) -> None:
        """Sets a member, or replaces an element."""
        *outer, key = path
        if isinstance(key, str) and key not in self.get(tuple(outer)):
            self._add(tuple(outer), f"{json.dumps(key)}: ", value)
        elif self.get(path) != value:
            self.rewrite(path, self._format(value, self._indent(self._find(path).start)))

    def append(self, path: JsonPath, value: Any) -> None:
        self._add(path, "", value)

    def remove(self, path: JsonPath) -> None:
        child, text = self._find(path), self.text
        before, after = text[: child.start].rstrip(_SPACE), text[child.end :]
        rest, earlier = self._no_comments[child.end :], self._no_comments[: child.start].rstrip()
        if rest.lstrip().startswith(","):
            after = after[: rest.index(",")] + after[rest.index(",") + 1 :]
        elif earlier.endswith(","):
            before = before[: len(earlier) - 1] + before[len(earlier) :]
        # What follows must not be pulled into a comment that runs to the end of its line.
        if "//" in before[len(earlier) - 1 :] and not after.startswith(("\r", "\n")):
            before += self._newline
        self._load(before + after)

    def _add(self, path: JsonPath, label: str, value: Any) -> None:
        container, text = self._find(path), self.text
        children, closer = self._children(container.value), container.end - 1
        at = len(text[:closer].rstrip(_SPACE))
        spread = "\n" in text[at:closer]
        if children and not spread:
            added = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            outer = self._indent(container.start)
            last = self._indent(children[-1].start) if children else ""
            indent = max(last, outer + self._step, key=len)
            added = f"{self._newline}{indent}{label}{self._format(value, indent)}"
            added += "" if spread else self._newline + outer
        head = text[:at]
        if children and "," in self._no_comments[children[-1].end : closer]:
            added += ","
        elif children:
            head = f"{text[: children[-1].end]},{text[children[-1].end : at]}"
        self._load(head + added + text[at:])

    def _format(self, value: Any, indent: str) -> str:
        text = json.dumps(value, indent=self._step, ensure_ascii=False)
        return text.replace("\n", self._newline + indent)

    def _indent(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _find(self, path: JsonPath) -> _Child:
        start = len(self._strict) - len(self._strict.lstrip())
        child = _Child("", start, start, len(self._strict.rstrip()))
        for key in path:
            # As for the agents' own parsers, the last of two equal keys counts.
            child = [each for each in self._children(child.value) if each.key == key][-1]
        return child

    def _children(self, opener: int) -> list[_Child]:
        plain, decode = self._strict, json.JSONDecoder().raw_decode
        children: list[_Child] = []
        at = opener + 1
        while plain[start := self._skip(at)] not in "]}":
            key, at = decode(plain, start) if plain[opener] == "{" else (len(children), start)
            value = self._skip(at)
            at = decode(plain, value)[1]
            children.append(_Child(key, start, value, at))
        return children

    def _skip(self, at: int) -> int:
        between = _BETWEEN.match(self._strict, at)
        assert between
        return between.end()


def is_blank(text: str) -> bool:
    """Whether there is nothing but space and comments."""
    return not _COMMENT.sub(_blank, text).strip()
