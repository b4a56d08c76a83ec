"""Setup's work on the node: creating it, switching projects on, and taking both back."""

import re
import shutil
import socket
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sayso.common.caller import Caller
from sayso.core.context import Context
from sayso.features.pulse.registry import Registry
from sayso.interfaces.setup import disk
from sayso.interfaces.setup.peers import left_out_by_projects
from sayso.interfaces.setup.report import Report
from sayso_router.home import Home
from sayso_router.router import Router
from sayso_router.store import usage

# Two settings. The agents' folders of the setups that use the node; and, only if setup created the
# node, how many folders it made for that.
_SETUPS, _CREATED = "setups", "setup_created"
# What a node holds after it has only been created and had sessions run. Anything else keeps it from
# being removed, so a kind or a setting that is missing from these lists is never deleted.
_PASSING_KINDS = {"card", "presence", "release"}
_PASSING_SETTINGS = {
    *(_SETUPS, _CREATED, "name", "topology", "projection", "projects", "project", "repository"),
    *("host", "told", "session", "bookmark", "heard", "recalled", "delegations", "compaction"),
    *("clock", "swept", "upkeep"),
}
_LONGEST_NAME = 32


def name_for(host: str) -> str:
    label = re.sub(r"[^A-Za-z0-9_-]+", "-", host.partition(".")[0])
    return label.lstrip("_-")[:_LONGEST_NAME].rstrip("-") or "node"


def open_or_create(caller: Caller, report: Report) -> Context | None:
    """None only in a dry run."""
    home = Home(caller.home.absolute())
    if home.store.exists():
        return Context(caller)
    name, report.node = name_for(socket.gethostname()), "created"
    report.did("create", "Created", f"the node {name} in {home.path}.")
    if report.is_dry:
        return None
    missing = disk.count_missing(home.path)
    router = home.create(name)
    with router.db.writing():
        router.settings.set(_CREATED, missing)
    return Context(caller, router)


def join(context: Context | None, folder: str, report: Report, *, projects: bool) -> None:
    """Records that the setup in this folder uses the node, and sets the switch for projects."""
    is_hub = context is not None and context.is_hub
    if context and not report.is_dry:
        settings = context.router.settings
        with context.router.db.writing():
            settings.set(_SETUPS, sorted({*settings.get(_SETUPS, []), folder}))
            if not projects:
                context.projects.switch_off()
            elif not is_hub:
                context.projects.ask(folder, wanted=True)
    report.projects = projects and not is_hub
    if is_hub:
        report.warnings.append(
            "This node is a hub, which keeps no beliefs, so the agent can neither note nor recall."
            " Give the agent a node of its own with `--home DIR`, and join that to the hub."
        )
    elif projects:
        rest = "each repository's notes apart: projects are on. `sayso project` shows more."
        report.did("keep", "Keeping", rest)
        report.warnings += left_out_by_projects(context) if context else []
    else:
        rest = "to `general`: projects are off for the whole node, and so for all its agents."
        report.did("write", "Writing", rest)


def leave(caller: Caller, folder: str, unlisted: Sequence[str], report: Report) -> list[str]:
    """Takes back `join`, and removes the node if nothing is lost by that.

    `unlisted` are setups that may use it without having joined. Returns those that have.
    """
    home = Home(caller.home.absolute())
    if not home.store.exists():
        return []
    with closing(Context(caller)) as context:
        router, projects = context.router, context.projects
        listed = router.settings.get(_SETUPS, [])
        others = [each for each in listed if each != folder]
        were_on = report.projects = projects.are_on()
        if folder not in listed:
            return others
        # One transaction, so that nothing is stored between the look and the removal.
        with router.db.reading() if report.is_dry else router.db.writing():
            report.projects = any(each != folder for each in projects.askers())
            reason = _why_keep(home, router, [*others, *unlisted])
            made_folders = router.settings.get(_CREATED)
            if not report.is_dry:
                router.settings.set(_SETUPS, others or None)
                projects.ask(folder, wanted=False)
                if not reason:
                    home.store.unlink()
    if not reason:
        report.node = "removed"
        report.did("remove", "Removed", f"the node in {home.path}, as nothing was stored in it.")
        if not report.is_dry:
            _remove_rest(home, made_folders)
        return others
    report.node = "kept"
    report.did("keep", "Kept", f"the node in {home.path}, as {reason}.")
    if were_on and not report.projects:
        report.did("switch", "Switched", "projects off. `sayso recall` still finds their notes.")
    return others


def _why_keep(home: Home, router: Router, others: Sequence[str]) -> str | None:
    if router.settings.get(_CREATED) is None:
        return "setup did not create it"
    if others:
        return f"the setup in {others[0]} uses it"
    settings = {each.partition(" ")[0] for each in router.settings.names()}
    own_card = router.directory.card(router.node)
    if (
        {*router.journal.kinds_after(0, addressed=True)} - _PASSING_KINDS
        or router.journal.newest_of_each_peer(0)
        or settings - _PASSING_SETTINGS
        or usage.has_traces(router.db)
        or (own_card is None or own_card.card.counter > 1)
        or (home.path / "tokens").exists()
        or not home.root_file.exists()
    ):
        return "something has been stored or set in it"
    if home.is_served() or any(each.is_live(router.now()) for each in Registry(router).all()):
        return "a server or a session is still using it"
    return None


def _remove_rest(home: Home, made_folders: int) -> None:
    """The folder may also hold files of the user's."""
    side_files = (Path(f"{home.store}{suffix}") for suffix in ("-wal", "-shm"))
    locks = (home.path / name for name in ("serve.lock", "work.lock"))
    for file in (*side_files, *locks, home.root_file):
        file.unlink(missing_ok=True)
    if made_folders:
        shutil.rmtree(home.path / "sessions", ignore_errors=True)
    disk.remove_empty(home.path / "sessions", 1)
    disk.remove_empty(home.path, made_folders)
