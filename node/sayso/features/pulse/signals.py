"""Reads the pulse's emissions, and works out which are current (PULSE-3 to PULSE-9). No I/O."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sayso.projection.contents import open_entry
from sayso_router.wire import bodies, shapes
from sayso_router.wire.emission import SKEW_MS

if TYPE_CHECKING:
    from sayso_router.store.journal import Entry

KINDS = ("presence", "hold", "announcement", "release")
MAX_LINE = 256
MAX_PATH = 512
MAX_TEXT = 2000
# A subagent has a session of its own, named by its parent's, this, and its own id.
SUBAGENT = " subagent "


def _text(most: int) -> shapes.Shape:
    return lambda value: type(value) is str and 1 <= len(value) <= most


_MARK = shapes.text(32, 32, "[0-9a-f]*")
# These repeat the JSON schemas: loading a validator would take a fifth of the hook's time.
_FIELDS = {
    "presence": shapes.Fields(
        {}, {"task": _text(MAX_LINE), "project": _text(MAX_LINE), "started": shapes.NATURAL}
    ),
    "hold": shapes.Fields(
        {},
        {
            "task": _text(MAX_LINE),
            "note": _text(MAX_LINE),
            "path": _text(MAX_PATH),
            "shape": ("file", "folder", "glob").__contains__,
            "repository": shapes.array(_MARK, 1, 4),
            "checkout": _MARK,
        },
    ),
    "announcement": shapes.Fields(
        {"text": _text(MAX_TEXT)}, {"handoff": lambda value: type(value) is bool}
    ),
    "release": shapes.Fields({}),
}


class Owner(NamedTuple):
    node: bytes
    actor: str
    session: str | None

    def subagent(self, name: str) -> "Owner":
        return self._replace(session=f"{self.session}{SUBAGENT}{name}")

    @property
    def parent(self) -> "Owner | None":
        """For a subagent, the session that started it."""
        session, found, _ = (self.session or "").partition(SUBAGENT)
        return self._replace(session=session) if found else None


class Signal(NamedTuple):
    """A presence, hold or announcement. `time` and `expires` are by its author's clock."""

    id: bytes
    kind: str
    area: str
    owner: Owner
    time: int
    expires: int
    content: bodies.Content
    received: int
    vouched: bool = False

    @property
    def since(self) -> int:
        """When it began. However it is dated, that was not after this node stored it."""
        return self.received if self.time > self.received + SKEW_MS else self.time

    @property
    def until(self) -> int:
        """PULSE-4: a wrong clock does not make it last longer than its author meant."""
        return self.since + self.expires - self.time

    def has_unknown_age(self, now: int) -> bool:
        """Whether this node's clock has gone back since it was stored."""
        return self.received > now + SKEW_MS


def fault(kind: str, content: Any) -> str | None:
    """Says how the content breaks the schema of its kind, if it does."""
    found = _FIELDS[kind].fault(content)
    if found or kind != "hold":
        return found
    if ("task" in content) == ("path" in content):
        return "there has to be exactly one of `task` and `path`"
    if "path" in content and not ("shape" in content and "repository" in content):
        return "`path` needs `shape` and `repository`"
    return None


def current(entries: Sequence["Entry"]) -> list[Signal]:
    """The signals that nothing has ended, given the pulse's unexpired rows that have standing."""
    ended = {(e.node, e.area, each) for e in entries if e.joined_withdraws for each in e.withdraws}
    remaining = (each for each in entries if (each.node, each.area, each.id) not in ended)
    return [signal for each in remaining if (signal := read(each))]


def counted(entries: Sequence["Entry"], now: int) -> list[Signal]:
    """Like `current`, without the signals that only a wrong clock has kept from expiring."""
    return [each for each in current(entries) if now < each.until and not each.has_unknown_age(now)]


def read(entry: "Entry") -> Signal | None:
    """Takes a row of one of the pulse's kinds. None for a release, or if it breaks PULSE-1."""
    area, kind, content = open_entry(entry)
    if kind == "release" or not (area and entry.expires) or content is None:
        return None
    if fault(kind, content) or (kind == "presence" and not entry.session):
        return None
    owner = Owner(entry.node, entry.actor, entry.session)
    stored = entry.received, entry.vouched
    return Signal(entry.id, kind, area, owner, entry.time, entry.expires, content, *stored)


def listed_presences(presences: Iterable[Signal]) -> dict[Owner, Signal]:
    """PULSE-7: one presence for each owner. One with a task is preferred, and then the latest."""
    ranked = sorted(presences, key=lambda each: ("task" in each.content, each.time, each.id))
    return {each.owner: each for each in ranked}
