"""Runs git."""

import os
import subprocess
from pathlib import Path

from sayso_router.platforms import programs


def run_git(folder: Path, *arguments: str, timeout: float) -> str | None:
    """What git printed: nothing if it failed, and None if it is absent or too slow."""
    # Never run a program that the repository's settings name, or lock an index that others use.
    git = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(folder))
    try:
        command = programs.located([*git, *arguments])
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return "" if done.returncode else os.fsdecode(done.stdout)
