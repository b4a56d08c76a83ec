"""Finds and reads `.sayso.toml`."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sayso_router.errors import SaysoError
from sayso_router.wire import names

NAME = ".sayso.toml"


class ProjectFile(NamedTuple):
    """`area` is where to write. `read` has the patterns that unasked recall reads as well."""

    path: Path | None = None
    area: str | None = None
    read: tuple[str, ...] = ()


def first_in(folders: Iterable[Path]) -> ProjectFile:
    """The file of the first of these folders that has one."""
    if (path := next(filter(Path.is_file, (each / NAME for each in folders)), None)) is None:
        return ProjectFile()
    import tomllib

    from sayso.common.text_files import read_text

    try:
        fields = tomllib.loads(read_text(path))
        area, read = fields.get("area"), fields.get("read", [])
        patterns = [names.require("pattern", p) for p in (read if type(read) is list else [read])]
        area = None if area is None else names.require("area", area)
        return ProjectFile(path, area, names.require_patterns(patterns))
    except (tomllib.TOMLDecodeError, SaysoError) as error:
        raise SaysoError("bad-project-file", f"{path}: {error}") from None
