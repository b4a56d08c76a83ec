"""How a case is declared."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from .stage import Stage

Script = Callable[[Stage], Awaitable[None]]


@dataclass(frozen=True)
class Case:
    name: str
    summary: str
    profile: str
    requirements: tuple[str, ...]
    script: Script
    # The codes that the node has to answer with. The case cannot pass without each of them.
    refusals: tuple[str, ...] = ()
    # Whether it is safe for a node in service: it needs no adapter and leaves nothing that lasts.
    live: bool = False
    # Whether the node is started as a hub.
    transit: bool = False
    # Whether its links run inside WebSockets, in any run.
    websocket: bool = False
    # Whether it waits for a clock. Such cases are started first, to wait while the others work.
    slow: bool = False
    # Whether it only puts single items to the node, and so does not mind what else is there.
    trial: bool = False
    # Whether it takes many seconds of work, or a minute of waiting, even of a sound node.
    long: bool = False
    # Whether it is not run again with kills: it rests on what a kill may cost a sound node, or
    # kills would show nothing that other cases do not.
    stays_up: bool = False
    # If this is another case again, with the node killed between its steps, that case's name.
    repeats: str | None = None

    @property
    def shares_node(self) -> bool:
        """Starting a node is most of what a case costs, so those that can share one do."""
        return self.live or self.trial


class Section:
    """The cases for one part of the spec. Each is a function, and its docstring is its summary."""

    def __init__(self, name: str, profile: str) -> None:
        self.name, self.profile = name, profile
        self.cases: list[Case] = []

    def __call__(self, requirements: str, **options: Any) -> Callable[[Script], Script]:
        def declare(script: Script) -> Script:
            self.add(script.__name__, inspect.getdoc(script) or "", requirements, script, **options)
            return script

        return declare

    def add(
        self,
        name: str,
        summary: str,
        requirements: str,
        script: Script,
        *,
        refusals: str = "",
        profile: str | None = None,
        **flags: Any,
    ) -> None:
        """`requirements` and `refusals` are lists with spaces between."""
        self.cases.append(
            Case(
                f"{self.name}.{name.replace('_', '-')}",
                " ".join(summary.split()),
                profile or self.profile,
                tuple(requirements.split()),
                script,
                tuple(refusals.split()),
                **flags,
            )
        )
