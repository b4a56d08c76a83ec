"""The class that every feature's part of `Node` inherits, and the guard on operators' methods."""

import copy
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sayso.common.caller import Caller, Role
from sayso.core.arguments import StrPath
from sayso.core.context import Context
from sayso.core.upkeep import upkeep_afterwards


class NodeBase:
    def __init_subclass__(cls) -> None:
        """Every call first renews a read-only home's snapshot, and may end with some upkeep."""
        for name, member in list(vars(cls).items()):
            is_plain = inspect.isfunction(member) and not inspect.iscoroutinefunction(member)
            if is_plain and not name.startswith("_"):
                setattr(cls, name, _up_to_date(member))

    def __init__(
        self,
        home: StrPath | None = None,
        *,
        actor: str | None = None,
        session: str | None = None,
        role: Role | None = None,
        area: str | None = None,
        project: StrPath | None = None,
        database: str | None = None,
    ) -> None:
        """Opens the node kept in a folder.

        Args:
            home: The node's folder. By default SAYSO_HOME, else the user's data folder.
            actor: Who is acting. By default SAYSO_ACTOR, else the coding agent, else the OS user.
            session: Which run of that actor. By default SAYSO_SESSION, else the agent's, else none.
            role: By default SAYSO_ROLE, else agent inside a coding agent, else operator.
            area: Where to write when a call names no area. By default the project's, or `general`.
            project: A folder, to write and recall as a command that is run there does.
            database: The URL of the PostgreSQL database that a hub is kept in.
        """
        self._context = context = Context(Caller.resolve(home, actor, session, role, database))
        try:
            if project is not None:
                context.work_in(Path(project))
        except BaseException:
            context.close()
            raise
        context.default_area = area

    @property
    def id(self) -> str:
        """This node's id, as others know it."""
        return self._context.node_id

    @property
    def home(self) -> Path:
        return self._context.caller.home

    @property
    def actor(self) -> str:
        return self._context.actor

    @property
    def session(self) -> str | None:
        return self._context.session

    @property
    def role(self) -> Role:
        return self._context.caller.role

    def acting_as(
        self, actor: str, *, session: str | None = None, role: Role | None = None
    ) -> Self:
        """The same open node, for another actor. An agent cannot get an operator this way."""
        view = copy.copy(self)
        view._context = self._context.acting_as(actor, session, role)
        return view

    def close(self) -> None:
        """Closes the store, also for every view made by `acting_as`."""
        self._context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


_Node = TypeVar("_Node", bound=NodeBase)
_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")


def with_context(cls: type[_Node], context: Context) -> _Node:
    """Builds `Node`, or one feature's class, on a store that is already open."""
    node = cls.__new__(cls)
    node._context = context
    return node


def _up_to_date(method: Callable[..., _Result]) -> Callable[..., _Result]:
    @functools.wraps(method)
    def renewing(self: NodeBase, /, *args: Any, **kwargs: Any) -> _Result:
        context = self._context
        with (
            upkeep_afterwards(context, skip=bool(kwargs.get("dry_run"))),
            context.router.db.up_to_date(),
        ):
            return method(self, *args, **kwargs)

    return renewing


def operator_only(
    method: Callable[Concatenate[_Node, _Arguments], _Result],
) -> Callable[Concatenate[_Node, _Arguments], _Result]:
    """Refuses agents, and marks the method so that the table of operations knows its role."""

    @functools.wraps(method)
    def guarded(self: _Node, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        self._context.caller.require_operator(f"`{method.__name__.replace('_', ' ')}`")
        return method(self, *args, **kwargs)

    guarded.__dict__["role"] = "operator"
    return guarded
