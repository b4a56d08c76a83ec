"""All that the suite does differently on Windows. It shares no code with the reference."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

# With `OWN_GROUP` among its options, a process and all that it starts can be killed together.
OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    OWN_GROUP = {"start_new_session": True}


def split(command: str) -> list[str]:
    """On Windows a backslash is only part of a path."""
    return shlex.split(command.replace("\\", "/") if sys.platform == "win32" else command)


def kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError, psutil.Error):
        if sys.platform == "win32":
            leader = psutil.Process(pid)
            for each in (leader, *leader.children(recursive=True)):
                with suppress(psutil.Error):
                    each.kill()
        else:
            os.killpg(pid, signal.SIGKILL)
