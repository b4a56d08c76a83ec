"""Small named values that are local to this node."""

import json
from typing import Any

from sayso_router.store.db import Database

# Code that destroys text sets this, and the scrubber then clears it out of the files.
SCRUB_DUE = "scrub_due"
_IS_UNDER = "name >= ?1 || ' ' AND name < ?1 || '!' ORDER BY name"


class Settings:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, name: str, default: Any = None) -> Any:
        stored = self._db.value("SELECT value FROM settings WHERE name = ?", (name,))
        try:
            return default if stored is None else json.loads(stored)
        except ValueError:
            raise self._db.damaged() from None

    def under(self, prefix: str) -> list[Any]:
        """The values of the settings whose names start with this word and a space."""
        stored = self._db.column(f"SELECT value FROM settings WHERE {_IS_UNDER}", (prefix,))
        return [json.loads(each) for each in stored]

    def names(self, prefix: str | None = None) -> list[str]:
        """All of them, or those that start with this word and a space."""
        if prefix:
            return self._db.column(f"SELECT name FROM settings WHERE {_IS_UNDER}", (prefix,))
        return self._db.column("SELECT name FROM settings ORDER BY name")

    def check(self) -> None:
        """Raises if any value is not valid JSON, which SQLite's own checks cannot tell."""
        for name in self.names():
            self.get(name)

    def set(self, name: str, value: object) -> None:
        """Setting None brings the default back."""
        if value is None:
            self._db.run("DELETE FROM settings WHERE name = ?", (name,))
        elif value != self.get(name):
            self._db.put("settings", {"name": name}, value=json.dumps(value))

    def touch(self, name: str) -> None:
        """Adds one to a counter, so that every process can tell when its cache is stale."""
        self.set(name, self.get(name, 0) + 1)
