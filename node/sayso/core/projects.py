"""Gives each repository an area of its own, on a node that has asked for that."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sayso.common.caller import DEFAULT_AREA
from sayso.core import project_file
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
_MARKED_AREA = re.compile(rf"project\.[0-9a-f]{{{_MARK_DIGITS}}}")


class Scope(NamedTuple):
    """Where work in one folder is written, and the patterns that unasked recall reads there.

    `name` is that of the repository's folder, and `file` the `.sayso.toml` that applies.
    """

    area: str = DEFAULT_AREA
    reads: tuple[str, ...] = (DEFAULT_AREA,)
    name: str | None = None
    file: Path | None = None
    projects_are_on: bool = False

    def hides(self, area: str) -> bool:
        """Whether a session here is not told, unasked, of what happens in that area."""
        return self.projects_are_on and not names.carries(self.reads, area)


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
        """Call it outside any transaction: it may run git, and record a new project."""
        folder, are_on = Path(os.path.realpath(folder)), self.are_on()
        checkout = Checkout.enclosing(folder) if are_on else None
        if not (checkout and checkout.git):
            file = project_file.first_in((folder, *folder.parents))
            area = file.area or DEFAULT_AREA
            return Scope(area, _patterns(area, *file.read), None, file.path, are_on)
        inside = [each for each in (folder, *folder.parents) if each.is_relative_to(checkout.root)]
        file = project_file.first_in((*inside, *checkout.worktrees(), *checkout.root.parents))
        namer, earlier = namer or PathNamer(self._router), _read_areas(checkout.git)
        _, *marks = namer.marks(checkout)
        marked = next(filter(_is_marked, earlier), None)
        area = file.area or marked or self._first_area(checkout.git, marks)
        # A file in a subfolder, or above the repository, does not name the whole of this one.
        roots = checkout.root, *checkout.worktrees()
        is_whole = not (file.area and file.path) or file.path.parent in roots
        if is_whole and area not in earlier:
            with suppress(OSError):
                (checkout.git / _AREA_FILE).write_text("\n".join([*earlier, area, ""]))
        name = normal_path(checkout.name)
        self._record({"area": area, "name": name, "marks": [] if file.area else marks}, namer)
        # What was noted in an earlier area, as on a branch without the file, is still read.
        return Scope(area, _patterns(area, *earlier, *file.read), name, file.path, True)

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
