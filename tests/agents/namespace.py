"""Starts a program in a network namespace of its own, which has loopback and nothing else.

This file is also the first thing to run in the namespace. There it opens the model's port, hands
the listening socket out to the test, and becomes the program.
"""

import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager, suppress

# No two namespaces share a port, so one number serves all.
PORT = 8642
MODEL_URL = f"http://127.0.0.1:{PORT}"
UNSHARE = ("unshare", "--map-root-user", "--net")
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def obstacle():
    """Why this machine cannot make such a namespace, or None if it can."""
    if not shutil.which("unshare"):
        return "there is no `unshare`"
    tried = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    return f"`unshare` failed: {tried.stderr.strip()}" if tried.returncode else None


@contextmanager
def isolated(command, **options):
    """Yields the process, and the socket on which its requests to `MODEL_URL` arrive."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        entry = [*UNSHARE, sys.executable, "-I", __file__, str(theirs.fileno()), *command]
        process = subprocess.Popen(
            entry, pass_fds=[theirs.fileno()], start_new_session=True, **options
        )
        theirs.close()
        _, received, _, _ = socket.recv_fds(ours, 1, 1)
    with process:
        try:
            assert received, "the network namespace could not be set up"
            with socket.socket(fileno=received[0]) as listener:
                yield process, listener
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _enter(channel, *command):
    with socket.socket(fileno=int(channel)) as outside:
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
        with socket.create_server(("127.0.0.1", PORT)) as listener:
            socket.send_fds(outside, [b"."], [listener.fileno()])
    os.execvp(command[0], command)


if __name__ == "__main__":
    _enter(*sys.argv[1:])
