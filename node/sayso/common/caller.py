"""Who is calling, and on which home: from arguments, else the environment, else defaults."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from sayso.common import agents
from sayso.common.agents import EnclosingAgent
from sayso.common.processes import Process
from sayso_router import platforms
from sayso_router.errors import SaysoError
from sayso_router.wire import names

Role = Literal["agent", "operator"]

DEFAULT_AREA = "general"
ACTOR_VARIABLE, SESSION_VARIABLE = "SAYSO_ACTOR", "SAYSO_SESSION"
DATABASE_VARIABLE = "SAYSO_DATABASE"
_STALE_FILE_MS, _FILES_PER_STEP = 86_400_000, 512


class Caller(NamedTuple):
    home: Path
    actor: str
    session: str | None
    role: Role
    # The URL of a hub's PostgreSQL database. It may hold a password, so it is never shown.
    database: str | None = None

    @classmethod
    def resolve(
        cls,
        home: str | os.PathLike[str] | None = None,
        actor: str | None = None,
        session: str | None = None,
        role: str | None = None,
        database: str | None = None,
    ) -> "Caller":
        get = os.environ.get
        actor, role = actor or get(ACTOR_VARIABLE), role or get("SAYSO_ROLE")
        within = EnclosingAgent(None, None) if actor and session and role else agents.enclosing()
        agent = within.agent and within.agent.name
        role = role or ("agent" if agent else "operator")
        if role not in ("agent", "operator"):
            raise SaysoError("bad-role", f"{role!r} is not a role: use agent or operator")
        folder = home_folder(home)
        session = session or ambient_session(folder, within)
        return cls(
            folder,
            names.require("actor", actor or agent or _os_user()),
            names.require("session", session) if session else None,
            "agent" if role == "agent" else "operator",
            database,
        )

    def require_operator(self, act: str) -> None:
        if self.role != "operator":
            raise SaysoError(
                "operator-only",
                f"{act} needs the operator role, and this is an agent's: ask the person in charge,"
                " who can give --role operator",
            )


def home_folder(given: str | os.PathLike[str] | None) -> Path:
    return Path(given or os.environ.get("SAYSO_HOME") or default_home()).expanduser()


def ambient_session(home: Path, within: EnclosingAgent) -> str | None:
    """The session of a command that has just been started, and so has a fresh environment."""
    variables = within.agent.session_variables if within.agent else ()
    stated = next(filter(None, map(os.environ.get, variables)), None)
    return (
        os.environ.get(SESSION_VARIABLE)
        or stated
        or (within.agent and _recorded_session(home, within))
        or (within.process and within.process.session)
    )


def session_now(home: Path) -> str | None:
    """The session of a server that an agent keeps running, whose environment may be stale."""
    within = agents.enclosing()
    recorded = None if os.environ.get(SESSION_VARIABLE) else _recorded_session(home, within)
    return recorded or ambient_session(home, within)


def note_session(home: Path, process: Process, session: str) -> None:
    """Records which session an agent's process is in, for its children that are not told."""
    path = _session_file(home, process)
    if _read_session(path) != session:
        with suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            draft = path.with_suffix(f".{os.urandom(4).hex()}")
            draft.write_bytes(session.encode())
            draft.replace(path)


def forget_session(home: Path, process: Process, session: str) -> None:
    path = _session_file(home, process)
    if _read_session(path) == session:
        with suppress(OSError):
            path.unlink()


def forget_other_sessions(home: Path, kept: list[Process], now: int) -> bool:
    """Removes the old records of all other processes. Returns whether more may be left."""
    spared, removed = {each.session for each in kept}, 0
    for path in (home / "sessions").glob("pid*"):
        with suppress(OSError):
            if path.name not in spared and path.stat().st_mtime * 1000 < now - _STALE_FILE_MS:
                path.unlink()
                removed += 1
        if removed == _FILES_PER_STEP:
            return True
    return False


def _recorded_session(home: Path, within: EnclosingAgent) -> str | None:
    candidates = [within.process]
    if not within.process:  # The agent's hook may have recognised a process that this did not.
        candidates = [Process.of(each.pid) for each in agents.ancestors()]
    sessions = (_read_session(_session_file(home, each)) for each in candidates if each)
    return next(filter(None, sessions), None)


def _session_file(home: Path, process: Process) -> Path:
    return home / "sessions" / process.session


def _read_session(path: Path) -> str | None:
    try:
        session = path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        return None
    return session if names.SESSION(session) else None


def working_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:  # It has been deleted.
        return Path("/")


def default_home() -> str:
    return platforms.data_folder("sayso")


def _os_user() -> str:
    import getpass

    try:
        return getpass.getuser().partition("@")[0][:32] or "user"
    except (ImportError, KeyError, OSError):
        return "user"
