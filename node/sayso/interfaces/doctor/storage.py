"""Warns of what can damage a sound store: where its folder is, and a fault in SQLite itself."""

import os
import re
from collections.abc import Iterator
from sqlite3 import sqlite_version_info

from sayso.interfaces.doctor import Check
from sayso_router.home import Home
from sayso_router.platforms.disk import network_file_system

# macOS keeps iCloud Drive in `Mobile Documents`, and other providers' folders in `CloudStorage`.
_SYNCED_NAME = re.compile(
    r"(Dropbox|OneDrive)( [(-].*)?|(Google|My|iCloud) ?Drive|Nextcloud"
    r"|Mobile Documents|CloudStorage"
)
_SYNCTHING_MARKER = ".stfolder"
_MOVE = "stop all that uses it, and move it to a folder that only this machine has"
# The releases that mend the WAL-reset bug: https://sqlite.org/wal.html#walresetbug
_FIRST_MENDED = (3, 51, 3)
_BACKPORTS = {(3, 44): 6, (3, 50): 7}


def location(home: Home) -> Iterator[Check]:
    """SQLite's write-ahead log needs locks and shared memory, which do not span machines."""
    folder = home.store.resolve().parent
    if kind := network_file_system(folder):
        text = f"it is in a network folder ({kind}), where locks can fail and damage the store"
        yield Check("location", "warning", text, _MOVE)
    for each in (folder, *folder.parents):
        if _SYNCED_NAME.fullmatch(each.name) or os.path.lexists(each / _SYNCTHING_MARKER):
            text = f"{each} seems to be synced, which copies the keys and can damage the store"
            yield Check("location", "warning", text, _MOVE)
            break


def sqlite() -> Iterator[Check]:
    major, minor, patch = version = sqlite_version_info
    if version < _FIRST_MENDED and patch < _BACKPORTS.get((major, minor), patch + 1):
        text = (
            f"SQLite {major}.{minor}.{patch} has the WAL-reset bug, which very rarely damages a"
            " store that two processes write to at once"
        )
        remedy = "keep backups, and when it suits, use a Python with SQLite 3.51.3 or later"
        yield Check("sqlite", "warning", text, remedy)
