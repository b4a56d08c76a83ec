"""What every facet shares: the open store, the caller, and the reading of names and ids."""

import copy
import functools
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from sayso.caller import DEFAULT_AREA, Caller, Role
from sayso.projection.follower import Progress, Projection
from sayso_router.errors import SaysoError
from sayso_router.home import Home
from sayso_router.post import Post
from sayso_router.router import Router
from sayso_router.store.journal import Entry
from sayso_router.wire import names
from sayso_router.wire.emission import Heading

StrPath = str | os.PathLike[str]

_SHORTEST_ID = 4
_ID_DIGITS = 64


class Facet:
    def __init__(
        self,
        home: StrPath | None = None,
        *,
        actor: str | None = None,
        session: str | None = None,
        role: Role | None = None,
        area: str | None = None,
    ) -> None:
        """Opens the node kept in a folder.

        Args:
            home: The node's folder. By default SAYSO_HOME, else the user's data folder.
            actor: Who is acting. By default SAYSO_ACTOR, else the coding agent, else the OS user.
            session: Which run of that actor. By default SAYSO_SESSION, else the agent's, else none.
            role: By default SAYSO_ROLE, else agent inside a coding agent, else operator.
            area: Where to write when a call names no area. By default `general`.
        """
        caller = Caller.resolve(home, actor, session, role)
        self._attach(caller, Home(caller.home).open(), area)

    def _attach(self, caller: Caller, router: Router, area: str | None = None) -> None:
        self._caller = caller
        self._home = Home(caller.home)
        self._router = router
        self._post = Post(router)
        self._projection = Projection(router)
        self._default_area = area or DEFAULT_AREA

    @classmethod
    def _over(cls, caller: Caller, router: Router) -> Self:
        facet = cls.__new__(cls)
        facet._attach(caller, router)
        return facet

    @property
    def id(self) -> str:
        """This node's id, as others know it."""
        return names.node_text(self._router.node)

    @property
    def home(self) -> Path:
        return self._caller.home

    @property
    def actor(self) -> str:
        return self._caller.actor

    @property
    def session(self) -> str | None:
        return self._caller.session

    @property
    def role(self) -> Role:
        return self._caller.role

    def acting_as(
        self, actor: str, *, session: str | None = None, role: Role | None = None
    ) -> Self:
        """The same open node, for another actor. An agent cannot get an operator this way."""
        if role not in (None, "agent"):
            self._caller.require_operator("acting as an operator")
        view = copy.copy(self)
        view._caller = self._caller._replace(
            actor=names.require("actor", actor),
            session=names.require("session", session) if session else None,
            role=role or self.role,
        )
        return view

    def close(self) -> None:
        """Closes the store, also for every view made by `acting_as`."""
        self._router.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _follow(self, progress: Progress) -> int:
        """Judges what has arrived, unless this is a hub. Returns how many proposals now wait."""
        if self._router.settings.get("hub"):
            return 0
        self._projection.catch_up(progress)
        with self._router.db.reading():
            return self._projection.verdicts.count_deferred()

    def _area(self, area: str | None) -> str:
        area = self._default_area if area is None else area
        if names.require("area", area) == names.NETWORK_AREA:
            raise SaysoError(
                "bad-area", f"{area} is kept for cards and revocations: choose another"
            )
        return area

    def _heading(self, kind: str, area: str, withdraws: tuple[bytes, ...] = ()) -> Heading:
        return Heading(kind, self.actor, self.session, area, withdraws=withdraws)

    def _address(self, who: str) -> tuple[bytes, str | None]:
        """Reads WHO: a nickname, a node id or its prefix, or `self`, with an optional `actor@`."""
        actor, at, name = who.strip().rpartition("@")
        return self._node(name), names.require("actor", actor) if at else None

    def _node(self, name: str) -> bytes:
        directory = self._router.directory
        if name.lower() == "self":
            return self._router.node
        if len(name) == names.NODE_ID_LENGTH:
            return names.read_node(name)
        if not name:
            raise SaysoError("unknown-node", "name a node: `sayso nodes` lists those heard of")
        found = [node] if (node := directory.named(name)) else directory.starting_with(name)
        if len(found) > 1:
            raise SaysoError(
                "ambiguous", f"{len(found)} node ids start with {name!r}: give more of it"
            )
        if not found:
            raise SaysoError(
                "unknown-node",
                f"no node here is called {name[:80]!r}: `sayso nodes` lists those heard of",
            )
        return found[0]

    def _name(self, node: bytes) -> str:
        return self._router.directory.nickname(node) or names.node_text(node)[:12]

    def _label(self, node: bytes, actor: str | None) -> str:
        return f"{actor}@{self._name(node)}" if actor else self._name(node)

    def _entry(self, prefix: str) -> Entry:
        """The emission whose id starts with this."""
        digits = prefix.strip().lower()
        if not re.fullmatch(f"[0-9a-f]{{{_SHORTEST_ID},{_ID_DIGITS}}}", digits):
            raise SaysoError(
                "bad-id", f"{prefix[:80]!r} is not an id: give 4 to 64 of its hex digits"
            )
        lowest, highest = (bytes.fromhex(digits.ljust(_ID_DIGITS, pad)) for pad in "0f")
        found = self._router.journal.between_ids(lowest, highest, limit=2)
        if len(found) > 1:
            raise SaysoError("ambiguous", f"several ids start with {digits}: give more of it")
        if not found:
            raise SaysoError(
                "unknown-id", f"no id here starts with {digits}: `sayso log` lists them"
            )
        return found[0]


_Self = TypeVar("_Self", bound=Facet)
_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")


def operator_only(
    method: Callable[Concatenate[_Self, _Arguments], _Result],
) -> Callable[Concatenate[_Self, _Arguments], _Result]:
    """Guards a method, and marks it so that the table of operations knows its role."""

    @functools.wraps(method)
    def guarded(self: _Self, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        self._caller.require_operator(f"`{method.__name__.replace('_', ' ')}`")
        return method(self, *args, **kwargs)

    guarded.__dict__["role"] = "operator"
    return guarded


def several(given: Sequence[str]) -> Sequence[str]:
    """A text is a sequence too, and read as one, "ops.*" would hold the pattern "*"."""
    return (given,) if isinstance(given, str) else given


def bound(limit: int, everything: bool) -> int | None:
    if limit < 1:
        raise SaysoError("bad-limit", "the limit has to be 1 or more")
    return None if everything else min(limit, 2**61)


def skip(offset: int) -> int:
    if offset < 0:
        raise SaysoError("bad-limit", "the offset has to be 0 or more")
    return min(offset, 2**61)
