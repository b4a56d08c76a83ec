"""`project share`: chooses the project's area in a group, and writes that into `.sayso.toml`."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from sayso.common.caller import DEFAULT_AREA, working_folder
from sayso.common.quoting import plural
from sayso.common.text_files import read_text
from sayso.core import project_file
from sayso.core.context import Context
from sayso.core.group_status import find_group, group_state
from sayso.core.project_file import ProjectFile, root_of
from sayso.core.projects import remember_area
from sayso.core.repositories import PROJECT_FILE, Checkout, normal_path
from sayso.core.results import GroupState
from sayso.core.text import join_first_few
from sayso.features.projects import moving, store
from sayso.features.projects.results import SharedProject
from sayso_router import files
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress
from sayso_router.wire import names

_LONGEST_NAME = 64
_NEW_FILE_MODE = 0o644


def share(
    context: Context,
    group_name: str,
    name: str | None,
    progress: Progress,
    *,
    claim_again: bool,
    allow_secret: bool,
) -> SharedProject:
    opened_in = context.scope.folder
    folder = opened_in or Path(os.path.realpath(working_folder()))
    checkout = Checkout.enclosing(folder)
    if checkout.git is None:
        cause = f"{folder} is in no git repository, so it has no project to share"
        raise SaysoError("no-repository", f"{cause}: run this in one")
    context.require_beliefs()
    group = group_state(context, find_group(context, group_name))
    context.router.require_key(group.name)
    context.router.db.require_writable()
    old = project_file.first_in((checkout.root, *checkout.worktrees()))
    area = _choose_area(
        checkout, old if old.area else project_file.last_shared(checkout.git), group, name
    )
    # A caller that was not opened in a project goes on writing where it did.
    here = context.acting_as(context.actor, None)
    here.default_area = None
    here.work_in(checkout.root)
    path = checkout.root / PROJECT_FILE
    warnings = list(_warnings(here, old, group, area))
    if written := (old.path, old.area, old.group) != (path, area, group.area):
        inherited = project_file.first_in(checkout.root.parents).read if not old.path else ()
        _write(path, old.path, {"area": area, "group": group.area}, inherited)
        if old.area and not old.group:  # While projects are off, nothing else has recorded it.
            remember_area(checkout.git, old.area)
    here.work_in(folder)
    if (nearer := here.scope.file) != path:
        warnings.append(f"{nearer} still decides the area of its own folder")
    here.work_in(checkout.root)
    if opened_in:
        context.work_in(opened_in)
    sources = [each for each in here.scope.earlier if each != DEFAULT_AREA]
    return SharedProject(
        area=area,
        name=normal_path(checkout.name),
        file=str(path),
        written=written,
        group=group.name,
        members=group.members,
        hub=group.hub,
        is_served=context.home.is_served(),
        earlier=moving.move(
            here, sources, area, progress, is_wanted=claim_again, allow_secret=allow_secret
        ),
        warnings=warnings,
    )


def _choose_area(checkout: Checkout, old: ProjectFile, group: GroupState, name: str | None) -> str:
    is_inside = root_of(old.area or "") == group.name
    if is_inside and old.group not in (None, group.area):
        cause = f"{old.path} shares this project with another group called {group.name}"
        raise SaysoError("wrong-group", f"{cause}: to take it from them, delete its `group` line")
    if name is not None:
        return names.require("area", f"{group.name}.{name}")
    if old.area and is_inside:  # A clone's folder may have any name.
        return old.area
    letters = unicodedata.normalize("NFKD", checkout.name.lower())
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    if not (made := re.sub(r"[^a-z0-9_-]+", "-", plain)[:_LONGEST_NAME].strip("-")):
        cause = "no name for an area can be made from that of the repository's folder"
        raise SaysoError("bad-area", f"{cause}: give --name, in lower-case letters and digits")
    return f"{group.name}.{made}"


def _warnings(context: Context, old: ProjectFile, group: GroupState, area: str) -> Iterator[str]:
    if old.group not in (None, group.area):
        yield f"it was shared with {root_of(old.area or '')}, which gets nothing more from here"
    if area not in (old.area, *context.scope.earlier):
        with context.projection.reading():
            counts = store.accepted_by_node(context.router, area)
        if counts:
            who = join_first_few(sorted(map(context.names.name, counts)))
            cause = f"{area} already has {plural(sum(counts.values()), 'claim')} by {who}"
            yield f"{cause}: if that is another project, share this one again with --name"


def _write(path: Path, source: Path | None, fields: dict[str, str], read: tuple[str, ...]) -> None:
    """The rest of the file `source` is kept. `read` is what a new file has to go on reading."""
    if link := next((each for each in (path, source) if each and each.is_symlink()), None):
        # A clone could bring one, and so have some private file copied or changed.
        raise SaysoError("file", f"{link} is a symbolic link: put an ordinary file in its place")
    text = read_text(source) if source else ""
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    document.update(fields | ({"read": list(read)} if read else {}))
    with files.replacing(path) as draft:
        draft.write_text(document.as_string(), "utf-8", newline="\r\n" if "\r\n" in text else "\n")
        draft.chmod(source.stat().st_mode if source else _NEW_FILE_MODE)
