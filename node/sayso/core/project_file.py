"""Finds and reads `.sayso.toml`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sayso.core.repositories import PROJECT_FILE
from sayso_router.errors import SaysoError
from sayso_router.wire import names

# The router has this check too, in a module that the hook should not pay for loading.
_GROUP_AREA = r"group\.[0-9a-f]{32}"
# In `.git`, where no checkout takes it away.
_LAST_SHARED = "sayso-shared.toml"


class ProjectFile(NamedTuple):
    """`area` is where to write. `read` has the patterns that unasked recall reads as well.

    `group` is the group area of the group that `area` belongs to, since names are not unique.
    """

    path: Path | None = None
    area: str | None = None
    read: tuple[str, ...] = ()
    group: str | None = None


def first_in(folders: Iterable[Path]) -> ProjectFile:
    """The file of the first of these folders that has one.

    If it names another area of a group that a later file names, it is that group's too.
    """
    paths = filter(Path.is_file, (each / PROJECT_FILE for each in folders))
    if (path := next(paths, None)) is None:
        return ProjectFile()
    file = _read(path)
    for other in paths if file.area and not file.group else ():
        with suppress(SaysoError):
            outer = _read(other)
            if outer.group and root_of(outer.area or "") == root_of(file.area or ""):
                return file._replace(group=outer.group)
    return file


def last_shared(git: Path | None) -> ProjectFile:
    """How the repository was last seen to be shared, for a branch that has no file of its own."""
    return _read(git / _LAST_SHARED) if git and (git / _LAST_SHARED).is_file() else ProjectFile()


def remember_sharing(git: Path, file: ProjectFile) -> None:
    """Takes a file that names the repository's area. One without a group ends the sharing."""
    last = last_shared(git)
    with suppress(OSError, SaysoError):
        if last.group and not file.group:
            (git / _LAST_SHARED).unlink()
        elif file.group and (last.area, last.group) != (file.area, file.group):
            from sayso_router import files

            with files.replacing(git / _LAST_SHARED) as draft:
                draft.write_text(f'area = "{file.area}"\ngroup = "{file.group}"\n')


def root_of(area: str) -> str:
    """An area's first word. In a group, that is the group's name."""
    return area.partition(".")[0]


def _read(path: Path) -> ProjectFile:
    import tomllib

    from sayso.common.text_files import read_text

    try:
        fields = tomllib.loads(read_text(path))
        area, read, group = fields.get("area"), fields.get("read", []), fields.get("group")
        patterns = [names.require("pattern", p) for p in (read if type(read) is list else [read])]
        area = None if area is None else names.require("area", area)
        if group is not None and not (area and re.fullmatch(_GROUP_AREA, str(group))):
            remedy = "take it out, and run `sayso project share GROUP`"
            raise SaysoError("bad-group", f"`group` is no group's area, or has no `area`: {remedy}")
        return ProjectFile(path, area, names.require_patterns(patterns), group)
    except (tomllib.TOMLDecodeError, SaysoError) as error:
        raise SaysoError("bad-project-file", f"{path}: {error}") from None
