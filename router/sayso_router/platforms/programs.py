"""Finds, starts, reads and kills other programs."""

import _socket  # `socket` is slow to load, and a hook may run git.
import errno
import os
import re
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

# `STOP_SIGNALS` ask a process to end, as Ctrl-C does, but Python turns them into no exception.
# `OWN_GROUP` has options for `Popen`. With them, Ctrl-C in our terminal does not reach the program.
OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    STOP_SIGNALS = (signal.SIGTERM, signal.SIGBREAK)
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    SUFFIX = ".exe"
else:
    STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
    OWN_GROUP = {"start_new_session": True}
    SUFFIX = ""

_BATCH_SUFFIXES = (".cmd", ".bat")
_PEEK_SECONDS = 0.005


def start(command: Sequence[str], **options: Any) -> "subprocess.Popen[Any]":
    """Starts a program that `kill_group` can end. The options are `Popen`'s."""
    return subprocess.Popen(located(command, options.get("cwd")), **OWN_GROUP, **options)


def kill_group(process: "subprocess.Popen[Any]") -> None:
    """Kills a program and all that it started; on Windows, all whose parents are still running."""
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(PermissionError):
        process.kill()


def located(command: Sequence[str], folder: str | None = None) -> Sequence[str]:
    """The command as `Popen` needs it, to run it in `folder` or else in the working folder.

    Windows by itself would miss the batch files that npm installs, and would look first in our
    working folder, which may hold a stranger's `git.exe`.
    """
    if sys.platform != "win32":
        return command
    name, *arguments = command
    on_path = [each for each in map(Path, os.get_exec_path()) if each.is_absolute()]
    places = on_path if Path(name).name == name else [Path(folder or "").absolute()]
    suffixes = (".exe", ".com", *_BATCH_SUFFIXES)
    names = [name] if name.lower().endswith(suffixes) else [name + each for each in suffixes]
    found = next((place / n for place in places for n in names if (place / n).is_file()), None)
    if found is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    # cmd.exe reads a batch file's arguments as commands, and no quoting keeps all of them text.
    if found.suffix.lower() in _BATCH_SUFFIXES and re.search(r'[&|<>^%!"\r\n]', "".join(arguments)):
        raise ValueError('a batch file cannot safely be given any of & | < > ^ % ! "')
    return [str(found), *arguments]


def readable(pipes: Collection[int], seconds: float) -> list[int]:
    """Those that have data or have ended. It waits for one, but no longer than `seconds`."""
    if sys.platform == "win32":  # Its `select` takes only sockets.
        import _winapi
        import msvcrt

        def is_ready(pipe: int) -> bool:
            try:
                return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0])
            except BrokenPipeError:
                return True

        if not (ready := list(filter(is_ready, pipes))):
            time.sleep(min(seconds, _PEEK_SECONDS))
        return ready
    with selectors.DefaultSelector() as selector:
        for each in pipes:
            selector.register(each, selectors.EVENT_READ)
        return [key.fd for key, _ in selector.select(seconds)]


def process_context() -> Any:
    """For `multiprocessing`. Windows cannot fork, and macOS's own libraries do not survive it."""
    import multiprocessing

    return multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


def cores_for_workers() -> int:
    """All that this process may use but one. Workers need `send_to_worker`, and so Linux."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0)) - 1
    return 0


def send_to_worker(connection: _socket.socket, data: bytes) -> None:
    """If the worker has died this raises, even in a program that lets SIGPIPE kill it."""
    if sys.platform == "linux":
        connection.sendall(data, _socket.MSG_NOSIGNAL)
    else:
        raise OSError("only Linux has workers")
