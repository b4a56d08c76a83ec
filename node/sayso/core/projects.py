"""Gives each repository an area of its own, on a node that has asked for that."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sayso.common.caller import DEFAULT_AREA
from sayso.core import project_file
from sayso.core.project_file import ProjectFile, root_of
from sayso.core.repositories import MARKS, Checkout, PathNamer, mark, normal_path
from sayso_router.errors import StoreError
from sayso_router.router import Router
from sayso_router.store.queries import ROWS_PER_STEP
from sayso_router.wire import names

# Both are settings: the setups that asked for projects, and the prefix of each project's record.
_ASKED_BY, _RECORD = "projects", "project"
# It lists the areas that a repository has had. It is in `.git`, which all worktrees share, and
# which goes along when the repository moves.
_AREA_FILE = "sayso-area"
_MARK_DIGITS = 16
_MOST_SPARE_RECORDS = 200
# With `local.` in front and a mark behind, so much of an area's name is still a valid one.
_MOST_KEPT_CHARACTERS = 100
_MARKED_AREA = re.compile(rf"project\.[0-9a-f]{{{_MARK_DIGITS}}}")


class Scope(NamedTuple):
    """Where work in one folder is written, and the patterns that unasked recall reads there.

    `name` is that of the repository's folder, and `file` the `.sayso.toml` that applies.
    `earlier` are the project's other areas. If the file shares it with a group, `group` is that
    one's group area, and `unjoined` is its name for as long as this node does not follow it.
    `has_namesake` says that it follows another group of that name.
    """

    area: str = DEFAULT_AREA
    reads: tuple[str, ...] = (DEFAULT_AREA,)
    name: str | None = None
    file: Path | None = None
    projects_are_on: bool = False
    folder: Path | None = None
    earlier: tuple[str, ...] = ()
    group: str | None = None
    unjoined: str | None = None
    has_namesake: bool = False

    def hides(self, area: str) -> bool:
        """Whether a session here is not told, unasked, of what happens in that area."""
        return self.projects_are_on and not self.includes(area)

    def includes(self, area: str) -> bool:
        """Whether unasked recall reads it. A local area has to be named in full."""
        return area in self.reads or names.carries(self.reads, area)

    @property
    def notice(self) -> str | None:
        """Why work here stays on this node, though the project is shared."""
        if not (name := self.unjoined):
            return None
        cause = "that this node has not joined"
        remedy = f"`sayso join` it by an invitation, then run `sayso project share {name}`"
        if self.has_namesake:
            cause = f"that is not this node's {name}"
            remedy = "a node follows one group of a name, so join from another home (SAYSO_HOME)"
        shared = f"this project is shared with a group {name} {cause}"
        return f"{shared}, so what is written here stays on this node: {remedy}"


class Projects:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._settings = router.settings

    def are_on(self) -> bool:
        return bool(self.askers())

    def askers(self) -> list[str]:
        return list(self._settings.get(_ASKED_BY, []))

    def ask(self, asker: str, *, wanted: bool) -> None:
        """Projects stay on for as long as any one asker wants them."""
        with self._router.db.writing():
            others = [each for each in self.askers() if each != asker]
            self._settings.set(_ASKED_BY, [*others, *[asker] * wanted] or None)

    def switch_off(self) -> None:
        with self._router.db.writing():
            self._settings.set(_ASKED_BY, None)

    def scope_of(self, folder: Path, namer: PathNamer | None = None) -> Scope:
        """The scope as the folder declares it, which `with_groups` has yet to complete.

        Call it outside any transaction: it may run git, and record a new project.
        """
        folder, are_on = Path(os.path.realpath(folder)), self.are_on()
        above = folder, *folder.parents
        file = ProjectFile() if are_on else project_file.first_in(above)
        # To share a repository is to ask for that one project.
        checkout = Checkout.enclosing(folder)
        shared = project_file.last_shared(checkout.git)
        if not (checkout.git and (are_on or file.group or shared.group)):
            file = project_file.first_in(above) if are_on else file
            area = file.area or DEFAULT_AREA
            reads = _patterns(area, *file.read)
            return Scope(area, reads, None, file.path, are_on, folder, group=file.group)
        inside = [each for each in above if each.is_relative_to(checkout.root)]
        file = project_file.first_in((*inside, *checkout.worktrees(), *checkout.root.parents))
        if file.area and file.path and names_whole(checkout, file.path):
            project_file.remember_sharing(checkout.git, file)
        elif shared.group and not (file.area and file.path and file.path.parent in inside):
            file = shared._replace(read=file.read)
        namer, earlier = namer or PathNamer(self._router), _read_areas(checkout.git)
        _, *marks = namer.marks(checkout)
        marked = next(filter(_is_marked, earlier), None)
        area = file.area or marked or self._first_area(checkout.git, marks)
        # What was noted in an earlier area, as on a branch without the file, is still read.
        reads, name = _patterns(area, *earlier, *file.read), normal_path(checkout.name)
        scope = Scope(area, reads, name, file.path, are_on, folder, tuple(earlier), file.group)
        used = self.with_groups(scope).area
        if not (file.area and file.path) or names_whole(checkout, file.path):
            remember_area(checkout.git, used)
        self._record({"area": used, "name": name, "marks": [] if file.area else marks}, namer)
        return scope

    def with_groups(self, scope: Scope) -> Scope:
        """Adds what depends on the groups that this node follows just now."""
        router = self._router
        roots = router.sealed_rows.names() if router.db.has_groups else []
        if scope.group:
            name, kept = root_of(scope.area), _kept_area(scope.area, scope.group)
            sealing = router.sealing(scope.area)
            if sealing and sealing.area == scope.group:
                scope = scope._replace(reads=(*scope.reads, kept), earlier=(*scope.earlier, kept))
            else:  # Its areas would be in the clear here, or be those of another group.
                reads = kept, *(each for each in scope.reads if root_of(each) != name)
                scope = scope._replace(
                    area=kept, reads=reads, unjoined=name, has_namesake=bool(sealing)
                )
        earlier = tuple(each for each in dict.fromkeys(scope.earlier) if each != scope.area)
        return scope._replace(reads=tuple(dict.fromkeys((*scope.reads, *roots))), earlier=earlier)

    def names(self) -> dict[str, str]:
        """By area, the folder's name of each project whose area is a mark."""
        known = self._settings.under(_RECORD)
        return {each["area"]: each["name"] for each in known if _is_marked(each["area"])}

    def name_of(self, area: str) -> str | None:
        known = self._settings.get(f"{_RECORD} {area}") if _is_marked(area) else None
        return known["name"] if known else None

    def is_elsewhere(self, area: str, scope: Scope) -> bool:
        """Whether the area is known to be another project's, and not a topic such as `ops`."""
        return scope.hides(area) and bool(
            _is_marked(area) or self._settings.get(f"{_RECORD} {area}")
        )

    def drop_unused(self, has_beliefs: Callable[[str], bool]) -> bool:
        """Forgets repositories and empty projects if there are many, as after throw-away clones.

        The next command in a folder records it again. Returns whether more may be left.
        """
        repositories, projects = self._settings.names(MARKS), self._settings.names(_RECORD)
        if len(projects) > _MOST_SPARE_RECORDS:
            projects = [each for each in projects if not has_beliefs(each.partition(" ")[2])]
        too_many = (each for each in (repositories, projects) if len(each) > _MOST_SPARE_RECORDS)
        spare = [name for each in too_many for name in each]
        for name in spare[:ROWS_PER_STEP]:
            self._settings.set(name, None)
        return len(spare) > ROWS_PER_STEP

    def _first_area(self, git: Path, marks: Sequence[str]) -> str:
        """That of a clone which this node knows, or else one that other nodes would choose too."""
        for known in self._settings.under(_RECORD):
            if not {*known["marks"]}.isdisjoint(marks):
                return str(known["area"])
        if marks:
            # The origin's mark comes first. A shallow clone does not know its true first commit.
            chosen = marks[0] if (git / "shallow").exists() else marks[-1]
        else:  # With no commit or origin yet, the time tells it from an earlier one in this folder.
            chosen = mark("folder", ascii(f"{git}:{(git / 'HEAD').stat().st_mtime_ns}"))
        return f"project.{chosen[:_MARK_DIGITS]}"

    def _record(self, project: dict[str, Any], namer: PathNamer) -> None:
        """If the store is busy or read-only, a later command does it."""
        name = f"{_RECORD} {project['area']}"
        known = self._settings.get(name)
        project["marks"] = sorted({*project["marks"], *(known["marks"] if known else ())})
        if project != known or namer.has_unsaved:
            with suppress(StoreError), self._router.db.writing(durable=False, wait=False):
                namer.save()
                self._settings.set(name, project)


def names_whole(checkout: Checkout, file: Path) -> bool:
    """A file in a subfolder, or above the repository, does not name the whole of this one."""
    return file.parent in (checkout.root, *checkout.worktrees())


def remember_area(git: Path, area: str) -> None:
    if area not in (earlier := _read_areas(git)):
        with suppress(OSError):
            (git / _AREA_FILE).write_text("\n".join([*earlier, area, ""]))


def _kept_area(area: str, group: str) -> str:
    """Stands in for an area of a group that this node is not in. The mark tells namesakes apart."""
    group_mark = group.partition(".")[2][:_MARK_DIGITS]
    return f"local.{area[:_MOST_KEPT_CHARACTERS].rstrip('.')}.{group_mark}"


def _read_areas(git: Path) -> list[str]:
    try:
        return list(filter(names.AREA, (git / _AREA_FILE).read_text(errors="replace").split()))
    except OSError:
        return []


def _is_marked(area: str) -> bool:
    """Whether Sayso made this area from a repository's mark, where nobody had named one."""
    return area.startswith("project.") and bool(_MARKED_AREA.fullmatch(area))


def _patterns(*given: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each for each in (*given, DEFAULT_AREA) if each))
