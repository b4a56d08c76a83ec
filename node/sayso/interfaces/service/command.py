"""`sayso service install` and `sayso service remove`."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass
from pathlib import Path
from urllib.request import getproxies_environment

import trio

from sayso.common.caller import Caller
from sayso.core.context import Context
from sayso.core.page import GOOD, Page
from sayso.interfaces.cli import parsing
from sayso.interfaces.service.launchd import Launchd
from sayso.interfaces.service.manager import Manager
from sayso.interfaces.service.systemd import Systemd
from sayso_router import files, platforms
from sayso_router.errors import SaysoError
from sayso_router.home import Home
from sayso_router.net.listener import Listener
from sayso_router.net.proxy import without_credentials
from sayso_router.shared_home import database_at

# Where the model is, the trusted certificates, and perhaps Sayso itself. A service gets none of the
# shell's variables.
_PATH_VARIABLES = ("SAYSO_CACHE", "XDG_CACHE_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "PYTHONPATH")
# A server takes the home's lock before it opens its ports, so it has to stay up for a moment.
_STEADY_SECONDS, _START_SECONDS = 1.0, 60.0


@dataclass(frozen=True)
class Installed:
    """`text` is that of `file`, but for a proxy's password. The command `logs` shows the log."""

    service: str
    file: str
    text: str
    command: list[str]
    installed: bool
    logs: str
    advice: list[str]


@dataclass(frozen=True)
class Removed:
    service: str
    file: str
    removed: bool


def install(caller: Caller, options: Sequence[str] = (), *, print: bool = False) -> Installed:
    """Keep `serve` running for this user, across reboots.

    It writes and starts a systemd user unit, or a launchd agent. Run it again to change the
    options, or to restart the server after an upgrade.

    Args:
        options: After `--`, options for `serve`. With none, the node only dials out.
        print: Show the unit or the agent, and write and start nothing.
    """
    caller.require_operator("`service install`")
    home = Home(caller.home.resolve())
    manager = _manager(home.path)
    common, given = parsing.parse("serve", options)
    if common.home or common.database:
        raise parsing.UsageError("--home and --database have to come before `--`")
    where = ["--home", str(home.path), *_database_option(caller)]
    listener = Listener(given.get("listen"), given.get("websocket"))
    with closing(Context(caller)) as context:
        router = context.router
        if context.is_hub and not (given.get("router_only") or caller.database):
            remedy = "add `-- --router-only --listen HOST:PORT`"
            raise SaysoError("hub", f"this is a hub, and would stop being one: {remedy}")
        if not print:
            router.db.require_writable()
        node, is_dialled = router.settings.get("name"), _is_dialled(context)
    command = [sys.executable, "-P", "-m", "sayso", *where, "serve", *options]
    variables = _variables()
    text = manager.definition(node, command, variables)
    if any("\ud800" <= each <= "\udfff" for each in text):
        raise SaysoError("bad-value", "a path that the service needs is not valid UTF-8: rename it")
    if not print:
        _replace_service(manager, home, text, listener, is_replica=bool(caller.database))
    advice = manager.advice()
    if proxy := variables.get("https_proxy"):
        shown = without_credentials(proxy)
        text = manager.definition(node, command, variables | {"https_proxy": shown})
        advice.append(f"It keeps the proxy {shown} and NO_PROXY. If they change, install it again.")
    if is_dialled and not (listener.plain or listener.websocket):
        advice.append("Peers that dial this node need it to listen: add `-- --listen HOST:PORT`.")
    return Installed(
        manager.name, str(manager.file), text, command, not print, manager.logs, advice
    )


def remove(caller: Caller) -> Removed:
    """Stop this node's service and delete it. The node stays."""
    caller.require_operator("`service remove`")
    manager = _manager(caller.home.resolve())
    if found := manager.file.exists() or manager.is_running():
        manager.require_reachable()
        manager.stop()
        manager.remove()
    return Removed(manager.name, str(manager.file), found)


def _manager(home: Path) -> Manager:
    if kind := {"systemd": Systemd, "launchd": Launchd}.get(platforms.service_manager() or ""):
        return kind(home)
    raise SaysoError(
        "no-service-manager",
        "a service needs systemd on Linux, or launchd on macOS: have this system's own scheduler"
        " keep `sayso serve` running",
    )


def _database_option(caller: Caller) -> list[str]:
    if not caller.database:
        return []
    if database_at(caller.database).has_password:
        cause = "the database's URL has a password, which the service's file would show"
        raise SaysoError("bad-database", f"{cause}: leave it out, and put it in ~/.pgpass")
    return ["--database", caller.database]


def _is_dialled(context: Context) -> bool:
    return any(not each.endpoints for each in context.router.links.all())


def _variables() -> dict[str, str]:
    """A service starts in another folder, so each path is made absolute."""
    variables = {}
    for name in _PATH_VARIABLES:
        if value := os.environ.get(name):
            paths = value.split(os.pathsep) if name in ("SSL_CERT_DIR", "PYTHONPATH") else [value]
            variables[name] = os.pathsep.join(str(Path(each).absolute()) for each in paths)
    for kind, value in getproxies_environment().items():
        if kind in ("https", "no"):
            if not value.isprintable():  # The manager's own complaint would show the password.
                raise SaysoError("bad-value", f"{kind.upper()}_PROXY holds a control character")
            variables[f"{kind}_proxy"] = value  # In lower case, which outranks upper case.
    return variables


def _replace_service(
    manager: Manager, home: Home, text: str, listener: Listener, *, is_replica: bool
) -> None:
    """If the new service does not come up, the earlier one is put back, or none is left."""
    manager.require_reachable()
    if home.is_served() and not manager.is_running():
        cause = f"`sayso serve` is already running in {home.path}, and not as this service"
        raise SaysoError("already-serving", f"{cause}: stop it first")
    earlier = manager.file.read_bytes() if manager.file.exists() else None
    manager.stop()
    try:
        trio.run(_try_to_listen, listener)
        _write(manager.file, text.encode())
        manager.start()
        # A replica takes no lock on its home, so it only has to stay up.
        _wait_until_up(manager, manager.is_running if is_replica else home.is_served)
    except BaseException:
        manager.stop()
        if earlier is None:
            manager.remove(keep_log=True)
        else:
            _write(manager.file, earlier)
            manager.start()
        raise


async def _try_to_listen(listener: Listener) -> None:
    """The server would name the cause only in its log."""
    async with aclosing(listener):
        await listener.open()


def _write(file: Path, content: bytes) -> None:
    with files.explained("create", file.parent):
        file.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(file) as draft:
        draft.write_bytes(content)


def _wait_until_up(manager: Manager, is_served: Callable[[], bool]) -> None:
    give_up = time.monotonic() + _START_SECONDS
    while True:
        was_served = is_served()
        time.sleep(_STEADY_SECONDS)
        if not manager.is_running() or time.monotonic() > give_up:
            cause = "the server did not stay up, so the service was left as it had been"
            raise SaysoError("service-failed", f"{cause}: `{manager.logs}` says why")
        if was_served and is_served():
            return


def show_install(page: Page, result: Installed) -> None:
    if not result.installed:
        sys.stdout.write(result.text)
        page.aside.hint(f"Without --print, this goes into {result.file} and is started.")
        if "***@" in result.text:
            page.aside.hint("The proxy's user and password are shown as ***, but written in full.")
        return
    serve = shlex.join(result.command[result.command.index("serve") :])
    page.line(("Started", GOOD), f" {result.service}, which keeps `sayso {serve}` running.")
    page.hint(f"It is defined in {result.file}, and `{result.logs}` shows its log.")
    for each in result.advice:
        page.line(each)


def show_remove(page: Page, result: Removed) -> None:
    if result.removed:
        page.line(("Removed", GOOD), f" {result.service}. The node stays as it is.")
    else:
        page.line("This node has no service, so nothing was removed.")
