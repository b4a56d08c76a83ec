"""Adds Sayso's hooks, server and rules to an agent's JSON settings, and takes them out. No I/O."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

from sayso.interfaces.setup import jsonc
from sayso.interfaces.setup.edits import (
    SERVER,
    Applied,
    CannotEdit,
    Found,
    ended,
    has_own_server,
    newline,
    place_name,
)
from sayso.interfaces.setup.jsonc import JsonPath, JsonText

_OUR_HOOK = re.compile(r"""(^|[\s/\\'"])sayso(\.exe)?['"]?( --home .+)? hook [a-z]""")
_SERVER_PATH = ("mcpServers", SERVER)


class JsonSettings(NamedTuple):
    """Hooks by event, an MCP server, and the version of the format, each where the file has it."""

    hooks: Mapping[str, dict[str, Any]] = {}
    server: dict[str, Any] | None = None
    version: int | None = None

    def _containers(self) -> dict[JsonPath, type]:
        containers: dict[JsonPath, type] = {(): dict}
        if self.hooks:
            containers |= {("hooks",): dict} | {("hooks", event): list for event in self.hooks}
        return containers | ({("mcpServers",): dict} if self.server else {})

    def survey(self, text: str) -> Found:
        return _survey(text, self._containers(), ("version",), _SERVER_PATH)

    def install(self, text: str, found: Found) -> str:
        document = _read(text, self._containers())
        if self.version and document.get(("version",)) is None:
            document.put(("version",), self.version)
        _make(document, self._containers())
        self._remove_hooks(document, found, keep=self.hooks)
        for event, entry in self.hooks.items():
            if entry not in document.get(("hooks", event)):
                document.append(("hooks", event), entry)
        if self.server and not has_own_server(found):
            held = document.get(_SERVER_PATH)
            document.put(_SERVER_PATH, (held if isinstance(held, dict) else {}) | self.server)
        return document.text

    def undo(self, text: str, found: Found) -> str:
        document = _read(text, self._containers())
        untouched = document.text
        self._remove_hooks(document, found, keep={})
        ours = self.server and not has_own_server(found)
        if ours and SERVER in (document.get(("mcpServers",)) or ()):
            document.remove(_SERVER_PATH)
        if document.text == untouched:
            return text
        for path in reversed([each for each in self._containers() if each]):
            _restore_if_empty(document, path, found)
        needed = document.get(("hooks",)) and "/hooks" not in found
        if self.version and document.get(("version",)) and not (needed or "/version" in found):
            document.remove(("version",))
        return _tidied(document, found)

    def _remove_hooks(self, document: JsonText, found: Found, keep: Mapping[str, Any]) -> None:
        """Also those of an earlier setup, which may have had another command or other events."""
        events = document.get(("hooks",)) if self.hooks else None
        for event, entries in (events or {}).items():
            paths = [
                path
                for number, entry in enumerate(entries if isinstance(entries, list) else ())
                if entry != keep.get(event)
                for path in _our_hooks(entry, ("hooks", event, number))
            ]
            for path in reversed(paths):
                document.remove(path)
            if paths and event not in self.hooks:
                _restore_if_empty(document, ("hooks", event), found)


class JsonList(NamedTuple):
    """Members of a list, each of which is a name set into `form`.

    Unless `may_start_list`, nothing is added to a file that does not have the list.
    """

    path: JsonPath
    form: str
    names: Sequence[str]
    may_start_list: bool = True

    def _containers(self) -> dict[JsonPath, type]:
        outer: dict[JsonPath, type] = {self.path[:end]: dict for end in range(len(self.path))}
        return outer | {self.path: list}

    def survey(self, text: str) -> Found:
        return _survey(text, self._containers())

    def apply(self, text: str, found: Found, added: Set[str], *, wanted: bool) -> Applied:
        document = _read(text, self._containers())
        untouched, held = document.text, document.get(self.path)
        names = self.names if wanted and (self.may_start_list or held is not None) else ()
        ours = {name for name in added if self.form.format(name) in (held or ())}
        for name in names:
            if self.form.format(name) not in (held or ()):
                _make(document, self._containers())
                document.append(self.path, self.form.format(name))
                ours.add(name)
        for name in ours.difference(names):
            document.remove((*self.path, document.get(self.path).index(self.form.format(name))))
        if document.text != untouched:
            for path in reversed([each for each in self._containers() if each]):
                _restore_if_empty(document, path, found)
            text = _tidied(document, found)
        return Applied(text, ours.intersection(names), names)


class JsonServerSwitch(NamedTuple):
    """A key that is set to true in the server's entry, with a list of the tools that it is for."""

    key: str
    is_on: bool
    tools_key: str | None = None
    tools: Sequence[str] = ()

    @property
    def names(self) -> Sequence[str]:
        return [self.key]

    def survey(self, text: str) -> Found:
        return {}

    def apply(self, text: str, found: Found, added: Set[str], *, wanted: bool) -> Applied:
        document = _read(text, {(): dict})
        server = document.get(_SERVER_PATH)
        values = {self.key: True} | ({self.tools_key: list(self.tools)} if self.tools_key else {})
        if not isinstance(server, dict):
            return Applied(text)
        held = values.keys() & server.keys()
        if held and not (self.key in added and server.get(self.key) is True):
            return Applied(text, in_force=self.tools if server.get(self.key) is True else ())
        if wanted and self.is_on:
            for key, value in values.items():
                document.put((*_SERVER_PATH, key), value)
            return Applied(document.text, {self.key}, self.tools)
        for key in held:
            document.remove((*_SERVER_PATH, key))
        return Applied(document.text)


def has_guard(text: str) -> bool:
    """Whether the settings run Sayso's hook with `--guard`."""
    return bool(re.search(r' hook [a-z-]+ [^"]*--guard', text))


def _read(text: str, containers: Mapping[JsonPath, type]) -> JsonText:
    if jsonc.is_blank(text):
        text = ended(text) + "{}" + newline(text)
    try:
        document = JsonText(text)
    except json.JSONDecodeError as error:
        raise CannotEdit(f"line {error.lineno} is not JSON ({error.msg})") from None
    except RecursionError:
        raise CannotEdit("it is nested too deeply") from None
    for path, kind in containers.items():
        value = document.get(path)
        if not isinstance(value, kind) and (value is not None or not path):
            name = f"`{'.'.join(map(str, path))}`" if path else "the whole"
            raise CannotEdit(f"{name} should be {'a list' if kind is list else 'an object'}")
    return document


def _survey(text: str, containers: Mapping[JsonPath, type], *others: JsonPath) -> Found:
    document = _read(text, containers)
    if jsonc.is_blank(text):
        return {}
    return {
        place_name(path): None if document.get(path) else document.source(path)
        for path in (*containers, *others)
        if not path or path[-1] in (document.get(path[:-1]) or ())
    }


def _make(document: JsonText, containers: Mapping[JsonPath, type]) -> None:
    for path, kind in containers.items():
        if document.get(path) is None:
            document.put(path, kind())


def _tidied(document: JsonText, found: Found) -> str:
    """The text, without its outer braces if setup added them and they are now empty."""
    if document.get(()) or "/" in document.source(()):
        return document.text
    if "/" not in found:
        return re.sub(r"\{\s*\}\s*\Z", "", document.text)
    _restore_if_empty(document, (), found)
    return document.text


def _our_hooks(entry: Any, path: JsonPath) -> list[JsonPath]:
    """A group that also holds somebody else's hook keeps that."""
    if not isinstance(entry, dict):
        return []
    if isinstance(group := entry.get("hooks"), list):
        inner = [p for n, each in enumerate(group) for p in _our_hooks(each, (*path, "hooks", n))]
        return [path] if inner and len(inner) == len(group) else inner
    return [path] if _OUR_HOOK.search(str(entry.get("command"))) else []


def _restore_if_empty(document: JsonText, path: JsonPath, found: Found) -> None:
    """Removes an empty list or object that setup added, or gives it the text that it had."""
    if document.get(path) not in ([], {}) or document.source(path)[1:-1].strip():
        return
    if place_name(path) not in found:
        document.remove(path)
    elif original := found[place_name(path)]:
        document.rewrite(path, original)
