"""All that differs between Linux, macOS and Windows. No other module asks which it runs on.

Every hook loads this file, `disk` and `process_table`, so they import nothing slow. mypy follows
only plain comparisons of `sys.platform`, which is why each function spells its own out.
"""

import _socket  # `socket` takes several milliseconds to load.
import os
import re
import sys
from pathlib import Path

# Sockets whose names are not files, and vanish with their process.
HAS_ABSTRACT_SOCKETS = sys.platform == "linux"
# Python on Windows would write to a pipe in a code page, which lacks most characters.
OUTPUT_ENCODING = "utf-8" if sys.platform == "win32" else None


def abstract_socket() -> _socket.socket:
    if sys.platform == "linux":
        return _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM | _socket.SOCK_NONBLOCK)
    raise OSError("only Linux has abstract sockets")


def send_at_once(socket: int, data: bytes) -> int:
    """How many bytes a non-blocking socket takes. Whoever sends the rest meets any error."""
    if sys.platform == "win32":  # Its sockets are not files.
        return 0
    try:
        return os.write(socket, data)
    except OSError:
        return 0


def data_folder(program: str) -> str:
    if sys.platform == "linux" and "XDG_DATA_HOME" not in os.environ:
        return f"~/.local/share/{program}"
    import platformdirs  # Too slow to load before every write of an agent's.

    return platformdirs.user_data_dir(program, appauthor=False)


def host_name() -> str | None:
    if sys.platform == "win32":
        return os.environ.get("COMPUTERNAME")
    return os.uname().nodename


def native_path(path: str) -> str:
    """On Windows, Git Bash writes a drive as `/c/`, and Cursor as `/c:/`."""
    if sys.platform == "win32":
        return re.sub(r"^/([A-Za-z]):?(?:/|$)", r"\1:/", path)
    return path


def sqlite_uri(path: Path) -> str:
    """SQLite refuses a URI with a host, so the server of a Windows share goes into the path."""
    uri = path.absolute().as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def service_manager() -> str | None:
    return {"linux": "systemd", "darwin": "launchd"}.get(sys.platform)


def user_id() -> int | None:
    """None on Windows, whose files have access lists in place of an owner's id and a mode."""
    if sys.platform == "win32":
        return None
    return os.geteuid()


def share_one_heap() -> None:
    """glibc gives each thread a heap, and each would keep its own peak of SQLite's cache."""
    if sys.platform == "linux":
        import ctypes

        m_arena_max = -8
        if hasattr(libc := ctypes.CDLL(None), "mallopt"):
            libc.mallopt(m_arena_max, 1)
