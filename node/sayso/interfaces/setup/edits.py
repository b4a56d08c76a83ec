"""What Sayso adds to a file of an agent's, as pairs of changes to its text. No I/O.

`found` is what the file held before Sayso first touched it, in the places that Sayso touches: the
text of each that was empty, and None for the others. It tells `undo` what to leave standing.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sayso.interfaces.setup import jsonc
from sayso.interfaces.setup.jsonc import Document, Place

Found = dict[str, str | None]

SERVER = "sayso"
_OUR_HOOK = re.compile(r"""(^|[\s/\\'"])sayso(\.exe)?['"]?( --home .+)? hook [a-z]""")
_BEGIN, _END = "<!-- sayso: begin -->", "<!-- sayso: end -->"


class Unreadable(Exception):
    """The text is not what the agent keeps there, so no edit of it is safe."""


class Edit(Protocol):
    def survey(self, text: str) -> Found: ...

    def install(self, text: str, found: Found) -> str: ...

    def undo(self, text: str, found: Found) -> str: ...


class JsonSettings(NamedTuple):
    """Hooks by event, an MCP server, and the version of the format, each where the file has it."""

    hooks: Mapping[str, dict[str, Any]] = {}
    server: dict[str, Any] | None = None
    version: int | None = None

    def _holders(self) -> dict[Place, type]:
        holders: dict[Place, type] = {(): dict}
        if self.hooks:
            holders |= {("hooks",): dict} | {("hooks", event): list for event in self.hooks}
        return holders | ({("mcpServers",): dict} if self.server else {})

    def _read(self, text: str) -> Document:
        try:
            document = Document(
                _ended(text) + "{}" + _newline(text) if jsonc.is_blank(text) else text
            )
        except json.JSONDecodeError as error:
            raise Unreadable(f"line {error.lineno} is not JSON ({error.msg})") from None
        except RecursionError:
            raise Unreadable("it is nested too deeply") from None
        for place, kind in self._holders().items():
            value = document.get(place)
            if not isinstance(value, kind) and (value is not None or not place):
                name = f"`{'.'.join(map(str, place))}`" if place else "the whole"
                raise Unreadable(f"{name} should be {'a list' if kind is list else 'an object'}")
        return document

    def survey(self, text: str) -> Found:
        document = self._read(text)
        if jsonc.is_blank(text):
            return {}
        places = [*self._holders(), ("version",), ("mcpServers", SERVER)]
        return {
            _name(place): None if document.get(place) else document.source(place)
            for place in places
            if not place or place[-1] in (document.get(place[:-1]) or ())
        }

    def install(self, text: str, found: Found) -> str:
        document = self._read(text)
        if self.version and document.get(("version",)) is None:
            document.put(("version",), self.version)
        for place, kind in self._holders().items():
            if document.get(place) is None:
                document.put(place, kind())
        self._remove_hooks(document, found, keep=self.hooks)
        for event, entry in self.hooks.items():
            if entry not in document.get(("hooks", event)):
                document.append(("hooks", event), entry)
        if self.server and not _has_own_server(found, "mcpServers"):
            place = ("mcpServers", SERVER)
            held = document.get(place)
            document.put(place, (held if isinstance(held, dict) else {}) | self.server)
        return document.text

    def undo(self, text: str, found: Found) -> str:
        document = self._read(text)
        untouched = document.text
        self._remove_hooks(document, found, keep={})
        ours = self.server and not _has_own_server(found, "mcpServers")
        if ours and SERVER in (document.get(("mcpServers",)) or ()):
            document.remove(("mcpServers", SERVER))
        if document.text == untouched:
            return text
        for place in reversed([each for each in self._holders() if each]):
            _tidy(document, place, found)
        needed = document.get(("hooks",)) and "/hooks" not in found
        if self.version and document.get(("version",)) and not (needed or "/version" in found):
            document.remove(("version",))
        if document.get(()) or "/" in document.source(()):
            return document.text
        if "/" not in found:
            return re.sub(r"\{\s*\}\s*\Z", "", document.text)
        _tidy(document, (), found)
        return document.text

    def _remove_hooks(
        self, document: Document, found: Found, keep: Mapping[str, dict[str, Any]]
    ) -> None:
        """Also those of an earlier setup, which may have had another path or other events."""
        events = document.get(("hooks",)) if self.hooks else None
        for event, entries in (events or {}).items():
            places = [
                place
                for number, entry in enumerate(entries if isinstance(entries, list) else ())
                if entry != keep.get(event)
                for place in _our_hooks(entry, ("hooks", event, number))
            ]
            for place in reversed(places):
                document.remove(place)
            if places and event not in self.hooks:
                _tidy(document, ("hooks", event), found)


def _our_hooks(entry: Any, place: Place) -> list[Place]:
    """A group that also holds somebody else's hook keeps that."""
    if not isinstance(entry, dict):
        return []
    if isinstance(group := entry.get("hooks"), list):
        inner = [p for n, each in enumerate(group) for p in _our_hooks(each, (*place, "hooks", n))]
        return [place] if inner and len(inner) == len(group) else inner
    return [place] if _OUR_HOOK.search(str(entry.get("command"))) else []


def _tidy(document: Document, place: Place, found: Found) -> None:
    """Takes away a holder that is left empty, or gives it the text that it had."""
    if document.get(place) not in ([], {}) or document.source(place)[1:-1].strip():
        return
    if _name(place) not in found:
        document.remove(place)
    elif original := found[_name(place)]:
        document.rewrite(place, original)


def _name(place: Place) -> str:
    return "/" + "/".join(map(str, place))


def _has_own_server(found: Found, holder: str) -> bool:
    return _name((holder, SERVER)) in found


def has_own_server(found: Found) -> bool:
    """A server that the user entered under our name is theirs, and stays as it is."""
    return any(_has_own_server(found, holder) for holder in ("mcpServers", "mcp_servers"))


class TomlServer(NamedTuple):
    command: str
    args: Sequence[str]

    def _read(self, text: str) -> tomlkit.TOMLDocument:
        try:
            document = tomlkit.parse(text)
        except TOMLKitError as error:
            raise Unreadable(f"it is not TOML ({error})") from None
        if not isinstance(document.get("mcp_servers", {}), dict):
            raise Unreadable("`mcp_servers` should be a table")
        return document

    def _table(self) -> str:
        return tomlkit.dumps({"mcp_servers": {SERVER: self._asdict()}})

    def survey(self, text: str) -> Found:
        held = SERVER in self._read(text).get("mcp_servers", {})
        return {_name(("mcp_servers", SERVER)): None} if held else {}

    def install(self, text: str, found: Found) -> str:
        document = self._read(text)
        if has_own_server(found):
            return text
        servers = document.get("mcp_servers", {})
        if SERVER in servers:
            for key, value in self._asdict().items():
                if servers[SERVER].get(key) != value:
                    servers[SERVER][key] = value
        elif isinstance(servers, tomlkit.items.InlineTable):
            servers[SERVER] = self._asdict()
        else:
            # tomlkit would put it among the other servers, and could not give back the spacing.
            return self._read(_with_block(text, self._table())).as_string()
        return document.as_string()

    def undo(self, text: str, found: Found) -> str:
        document = self._read(text)
        if has_own_server(found) or SERVER not in document.get("mcp_servers", {}):
            return text
        table = rf"^\[mcp_servers\.{SERVER}\]\r?\n(?:(?:command|args) = .*(?:\n|\Z)){{2}}"
        if block := re.search(table, text, re.MULTILINE):
            del document["mcp_servers"][SERVER]
            rest = _without_block(text, block)
            # The table may have gained keys, which would now fall to the one above it.
            if _meaning(self._read(rest)) == _meaning(document):
                return rest
        else:
            del document["mcp_servers"][SERVER]
        return document.as_string()


def _meaning(document: tomlkit.TOMLDocument) -> dict[str, Any]:
    return {"mcp_servers": {}} | document.unwrap()


class Notes(NamedTuple):
    """A marked block of Markdown. `preamble` opens a file that is all Sayso's."""

    notes: str
    preamble: str = ""

    def _block(self, text: str) -> re.Match[str] | None:
        if not text.count(_BEGIN) == text.count(_END) <= 1 or text.find(_BEGIN) > text.find(_END):
            raise Unreadable(f"it should have {_BEGIN} and then {_END} once each, or neither")
        return re.search(rf"{_BEGIN}.*{_END}(\r?\n)?", text, re.DOTALL)

    def survey(self, text: str) -> Found:
        return {}

    def install(self, text: str, found: Found) -> str:
        block = f"{_BEGIN}\n{self.notes}{_END}"
        if held := self._block(text):
            block = block.replace("\n", _newline(held[0])) + (held[1] or "")
            return text[: held.start()] + block + text[held.end() :]
        return _with_block(text or self.preamble, block + "\n")

    def undo(self, text: str, found: Found) -> str:
        rest = _without_block(text, held) if (held := self._block(text)) else text
        return "" if rest == self.preamble else rest


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + _newline(text)


def _with_block(text: str, block: str) -> str:
    """Always adds one line break before the block, so that `_without_block` can take one away."""
    return text + (("\n" if text else "") + block).replace("\n", _newline(text))


def _without_block(text: str, block: re.Match[str]) -> str:
    before, after = text[: block.start()], text[block.end() :]
    shorter = before.removesuffix(_newline(block[0]))
    return (_ended(shorter) if after else shorter) + after
