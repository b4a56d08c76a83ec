"""Finds the session and the project of each call to a server that an agent has started."""

import os
import threading
from collections.abc import Mapping
from typing import Any

from sayso.common import agents
from sayso.common.caller import SESSION_VARIABLE, Caller, note_session, session_now, working_folder
from sayso.core.context import Context
from sayso_router.wire import names


class LocalNode:
    """Opens the node on first use, so that a missing one is explained to the model."""

    def __init__(self, caller: Caller, named_session: str | None) -> None:
        self._caller = caller
        self._fixed_session = named_session or os.environ.get(SESSION_VARIABLE)
        if caller.session is None and agents.enclosing().agent is None:
            # An unknown client needs a session too, or its holds would never end.
            client = agents.launcher()
            os.environ["SAYSO_PID"] = str(client.pid if client else os.getpid())
        self._context: Context | None = None
        self._opening = threading.Lock()

    def context_for(self, meta: Mapping[str, Any]) -> Context:
        """While its server runs on, an agent may start a new session, or a project get an area."""
        with self._opening:
            self._context = self._context or Context(self._caller)
        context = self._context.acting_as(self._caller.actor, self._session(meta.get("sessionId")))
        context.work_in(working_folder())
        return context

    def close(self) -> None:
        if self._context:
            self._context.close()

    def _session(self, stated: object) -> str | None:
        """Codex states the session with each call, and one of its processes may run several."""
        if self._fixed_session:
            return self._fixed_session
        # MCP does not define this key, so another client may use it for something else.
        if not (isinstance(stated, str) and names.SESSION(stated)):
            return session_now(self._caller.home)
        if process := agents.enclosing().process:
            # This makes the session end with the process, even if no hook has run.
            note_session(self._caller.home, process, stated)
        return stated
