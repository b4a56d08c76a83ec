"""What Sayso adds to a file of an agent's, and how it takes that out again. No I/O.

`found` is what the file held before Sayso first touched it, in the places that Sayso touches: the
text of each that was empty, and None for the others. It tells `undo` what to leave standing.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sayso.common.setup_block import BEGIN, END
from sayso.interfaces.setup import jsonc
from sayso.interfaces.setup.jsonc import JsonPath, JsonText

Found = dict[str, str | None]

SERVER = "sayso"
_OUR_HOOK = re.compile(r"""(^|[\s/\\'"])sayso(\.exe)?['"]?( --home .+)? hook [a-z]""")


class CannotEdit(Exception):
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

    def _containers(self) -> dict[JsonPath, type]:
        containers: dict[JsonPath, type] = {(): dict}
        if self.hooks:
            containers |= {("hooks",): dict} | {("hooks", event): list for event in self.hooks}
        return containers | ({("mcpServers",): dict} if self.server else {})

    def _read(self, text: str) -> JsonText:
        if jsonc.is_blank(text):
            text = _ended(text) + "{}" + _newline(text)
        try:
            document = JsonText(text)
        except json.JSONDecodeError as error:
            raise CannotEdit(f"line {error.lineno} is not JSON ({error.msg})") from None
        except RecursionError:
            raise CannotEdit("it is nested too deeply") from None
        for path, kind in self._containers().items():
            value = document.get(path)
            if not isinstance(value, kind) and (value is not None or not path):
                name = f"`{'.'.join(map(str, path))}`" if path else "the whole"
                raise CannotEdit(f"{name} should be {'a list' if kind is list else 'an object'}")
        return document

    def survey(self, text: str) -> Found:
        document = self._read(text)
        if jsonc.is_blank(text):
            return {}
        paths = [*self._containers(), ("version",), ("mcpServers", SERVER)]
        return {
            _name(path): None if document.get(path) else document.source(path)
            for path in paths
            if not path or path[-1] in (document.get(path[:-1]) or ())
        }

    def install(self, text: str, found: Found) -> str:
        document = self._read(text)
        if self.version and document.get(("version",)) is None:
            document.put(("version",), self.version)
        for path, kind in self._containers().items():
            if document.get(path) is None:
                document.put(path, kind())
        self._remove_hooks(document, found, keep=self.hooks)
        for event, entry in self.hooks.items():
            if entry not in document.get(("hooks", event)):
                document.append(("hooks", event), entry)
        if self.server and not has_own_server(found):
            path = ("mcpServers", SERVER)
            held = document.get(path)
            document.put(path, (held if isinstance(held, dict) else {}) | self.server)
        return document.text

    def undo(self, text: str, found: Found) -> str:
        document = self._read(text)
        untouched = document.text
        self._remove_hooks(document, found, keep={})
        ours = self.server and not has_own_server(found)
        if ours and SERVER in (document.get(("mcpServers",)) or ()):
            document.remove(("mcpServers", SERVER))
        if document.text == untouched:
            return text
        for path in reversed([each for each in self._containers() if each]):
            _restore_if_empty(document, path, found)
        needed = document.get(("hooks",)) and "/hooks" not in found
        if self.version and document.get(("version",)) and not (needed or "/version" in found):
            document.remove(("version",))
        if document.get(()) or "/" in document.source(()):
            return document.text
        if "/" not in found:
            return re.sub(r"\{\s*\}\s*\Z", "", document.text)
        _restore_if_empty(document, (), found)
        return document.text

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
    if _name(path) not in found:
        document.remove(path)
    elif original := found[_name(path)]:
        document.rewrite(path, original)


def _name(path: JsonPath) -> str:
    return "/" + "/".join(map(str, path))


def has_own_server(found: Found) -> bool:
    """A server that the user entered under our name is theirs, and stays as it is."""
    return any(_name((container, SERVER)) in found for container in ("mcpServers", "mcp_servers"))


class TomlServer(NamedTuple):
    command: str
    args: Sequence[str]

    def _read(self, text: str) -> tomlkit.TOMLDocument:
        try:
            document = tomlkit.parse(text)
        except TOMLKitError as error:
            raise CannotEdit(f"it is not TOML ({error})") from None
        if not isinstance(document.get("mcp_servers", {}), dict):
            raise CannotEdit("`mcp_servers` should be a table")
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
        del document["mcp_servers"][SERVER]
        if block := re.search(table, text, re.MULTILINE):
            rest = _without_block(text, block)
            # The table may have gained keys, which would now fall to the one above it.
            if _meaning(self._read(rest)) == _meaning(document):
                return rest
        return document.as_string()


def _meaning(document: tomlkit.TOMLDocument) -> dict[str, Any]:
    return {"mcp_servers": {}} | document.unwrap()


class MarkdownBlock(NamedTuple):
    """A marked block of Markdown. `preamble` opens a file that is all Sayso's."""

    notes: str
    preamble: str = ""

    def _block(self, text: str) -> re.Match[str] | None:
        if not text.count(BEGIN) == text.count(END) <= 1 or text.find(BEGIN) > text.find(END):
            raise CannotEdit(f"it should have {BEGIN} and then {END} once each, or neither")
        return re.search(rf"{BEGIN}.*{END}(\r?\n)?", text, re.DOTALL)

    def survey(self, text: str) -> Found:
        return {}

    def install(self, text: str, found: Found) -> str:
        block = f"{BEGIN}\n{self.notes}{END}"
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
