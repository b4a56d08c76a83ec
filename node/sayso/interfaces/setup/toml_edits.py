"""Adds Sayso to Codex's settings and to Gemini CLI's policies, and takes it out. No I/O.

tomlkit puts a new table among its siblings, and cannot give back the spacing that was there. So
each edit is also made on the text itself, and that result is used if it means the same.
"""

import re
import tomllib
from collections.abc import Sequence, Set
from contextlib import suppress
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sayso.interfaces.setup.edits import (
    SERVER,
    Applied,
    CannotEdit,
    Found,
    has_own_server,
    marked_block,
    newline,
    place_name,
    with_block,
    without_block,
)

_SERVERS = "mcp_servers"
_APPROVED = {"approval_mode": "approve"}
_GRACE_KEY = "mcp_optional_startup_grace_ms"
_GRACE_LINE = f"{_GRACE_KEY} = 5000  # Added by `sayso setup`."
_BEGIN, _END = "# sayso: begin", "# sayso: end"


class TomlServer(NamedTuple):
    """Codex's entry for the server. `env_vars` names the variables that Codex has to pass on."""

    command: str
    args: Sequence[str]
    env_vars: Sequence[str]

    def survey(self, text: str) -> Found:
        held = SERVER in _read(text).get(_SERVERS, {})
        return {place_name((_SERVERS, SERVER)): None} if held else {}

    def install(self, text: str, found: Found) -> str:
        document = _read(text)
        if has_own_server(found):
            return text
        entry = self._asdict()
        server = document.setdefault(_SERVERS, {}).setdefault(SERVER, {})
        passed = _part(server, "env_vars", list).copy()
        entry["env_vars"] = passed + [each for each in self.env_vars if each not in passed]
        if not (changed := {key: new for key, new in entry.items() if server.get(key) != new}):
            return text
        server.update(changed)
        table = tomlkit.dumps({_SERVERS: {SERVER: entry}})
        return _if_same(with_block(text, table, _table(text, SERVER, self._fields)), document)

    def undo(self, text: str, found: Found) -> str:
        document = _read(text)
        if has_own_server(found) or SERVER not in document.get(_SERVERS, {}):
            return text
        del document[_SERVERS][SERVER]
        return _if_same(without_block(text, _table(text, SERVER, self._fields)), document)


class TomlApprovals(NamedTuple):
    """The tools that Codex runs unasked. One that the user has a setting for keeps that."""

    names: Sequence[str]

    def survey(self, text: str) -> Found:
        return {}

    def apply(self, text: str, found: Found, added: Set[str], *, wanted: bool) -> Applied:
        document, names = _read(text), self.names if wanted else ()
        if not isinstance(server := document.get(_SERVERS, {}).get(SERVER), dict):
            return Applied(text)
        held = _part(server, "tools", dict)
        approved = {name for name in held if _part(held, name, dict).items() >= _APPROVED.items()}
        ours, lacking = approved & added, [name for name in names if name not in held]
        in_force = [name for name in names if name in approved or name in lacking]
        if not (dropped := sorted(ours.difference(names))) and not lacking:
            return Applied(text, ours, in_force)
        for name in dropped:
            text = without_block(text, _table(text, f"{SERVER}.tools.{name}", [*_APPROVED]))
            del document[_SERVERS][SERVER]["tools"][name]["approval_mode"]
            if held[name] == _APPROVED:
                del document[_SERVERS][SERVER]["tools"][name]
        for name in lacking:
            table = tomlkit.dumps({_SERVERS: {SERVER: {"tools": {name: _APPROVED}}}})
            text = with_block(text, table)
        if lacking:
            tools = document[_SERVERS][SERVER].setdefault("tools", {})
            tools.update(dict.fromkeys(lacking, _APPROVED))
        elif not document[_SERVERS][SERVER].get("tools", True):
            del document[_SERVERS][SERVER]["tools"]
        return Applied(_if_same(text, document), ours.difference(dropped).union(lacking), in_force)


class TomlGrace(NamedTuple):
    """Has Codex wait longer than a second for servers. Unlike `required`, it never stops Codex."""

    names: Sequence[str] = ()

    def survey(self, text: str) -> Found:
        return {}

    def apply(self, text: str, found: Found, added: Set[str], *, wanted: bool) -> Applied:
        if not wanted:
            return Applied(re.sub(rf"(?m)^{re.escape(_GRACE_LINE)}(\r?\n|\Z)", "", text))
        if _GRACE_KEY in _read(text):
            return Applied(text)
        # It has to come before any table, but editors look for `#:schema` on the first line.
        at = text.find("\n") + 1 if text.startswith("#:") else 0
        return Applied(text[:at] + _GRACE_LINE + newline(text) + text[at:])


class TomlPolicy(NamedTuple):
    """The tools that Gemini CLI runs unasked, as a marked block of a policy file."""

    names: Sequence[str]

    def survey(self, text: str) -> Found:
        return {}

    def apply(self, text: str, found: Found, added: Set[str], *, wanted: bool) -> Applied:
        _read(text)
        held = marked_block(text, _BEGIN, _END)
        if not (wanted and self.names):
            return Applied(without_block(text, held))
        rule = {
            # With `mcpName` and short names, it warns of each that is like one of its own tools'.
            "toolName": [f"mcp_{SERVER}_{each}" for each in self.names],
            "decision": "allow",
            "priority": 0,  # The lowest, so that any rule of the user's comes first.
            "modes": ["default", "autoEdit", "yolo"],  # Planning stays read-only.
        }
        text = with_block(text, f"{_BEGIN}\n{tomlkit.dumps({'rule': [rule]})}{_END}\n", held)
        _read(text)
        return Applied(text, {*self.names}, self.names)


def _read(text: str) -> Any:
    try:
        document = tomlkit.parse(text)
    except TOMLKitError as error:
        raise CannotEdit(f"it is not TOML ({error})") from None
    if not isinstance(document.get(_SERVERS, {}), dict):
        raise CannotEdit(f"`{_SERVERS}` should be a table")
    return document


def _part(table: Any, key: str, kind: type) -> Any:
    """A plain copy of a member of the server's entry, which is empty if there is none."""
    if not isinstance(table, dict):
        raise CannotEdit(f"`{_SERVERS}.{SERVER}` should be a table")
    if not isinstance(value := table.get(key, kind()), kind):
        raise CannotEdit(f"`{key}` of {SERVER} should be a {'list' if kind is list else 'table'}")
    return value.unwrap() if hasattr(value, "unwrap") else value


def _table(text: str, name: str, keys: Sequence[str]) -> re.Match[str] | None:
    """A table as setup writes it. It may have gained keys since, which are not matched."""
    lines = rf"(?:(?:{'|'.join(keys)}) = .*(?:\n|\Z))+"
    return re.search(rf"(?m)^\[{_SERVERS}\.{re.escape(name)}\]\r?\n{lines}", text)


def _if_same(text: str, document: tomlkit.TOMLDocument) -> str:
    """The text, if it means what the document does, and else tomlkit's own."""
    wanted: dict[str, Any] = {_SERVERS: {}} | document.unwrap()
    for each in (text, document.as_string()):
        with suppress(tomllib.TOMLDecodeError):
            if {_SERVERS: {}} | tomllib.loads(each) == wanted:
                return each
    raise CannotEdit(f"`{_SERVERS}` is written in a way that setup cannot safely change")
