"""What setup keeps in the agent's folder, so that it can be repeated and undone."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sayso.interfaces.setup import disk
from sayso.interfaces.setup.edits import CannotEdit, Found

FILE_NAME = "sayso-setup.json"
_ABOUT = "What `sayso setup` found and added here, for `sayso setup --undo`."


@dataclass
class Record:
    """A project's may be committed, so paths are from the agent's folder. 1.0 had only `found`."""

    # The files and folders that were there first.
    found: dict[str, Found] = field(default_factory=dict)
    # By file, the rules that setup added.
    added: dict[str, list[str]] = field(default_factory=dict)
    # What the block of usage notes calls this setup.
    name: str | None = None
    # The node, if the settings name it too.
    home: str | None = None

    @classmethod
    def read(cls, folder: Path) -> "Record | None":
        with disk.explaining_errors(folder / FILE_NAME):
            if (text := disk.read(folder / FILE_NAME)) is None:
                return None
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                kept = json.loads(text.removeprefix("\ufeff"))
                return cls(
                    {key: dict(each) for key, each in kept["found"].items()},
                    {key: [*map(str, each)] for key, each in kept.get("added", {}).items()},
                    *(str(kept[key]) if kept.get(key) else None for key in ("name", "home")),
                )
            raise CannotEdit("it is not the record that setup wrote, and can be deleted")

    def write(self, folder: Path) -> None:
        if self != Record.read(folder):
            text = json.dumps({"about": _ABOUT} | asdict(self), indent=2)
            disk.write(folder / FILE_NAME, text + "\n")
