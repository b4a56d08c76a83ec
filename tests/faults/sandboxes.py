"""Three real ways to keep a process from writing to a home, while others still can."""

import ctypes
import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.faults import privilege

_libc = ctypes.CDLL(None, use_errno=True)
_CLONE_NEWNS = 0x20000
_LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 444, 445, 446
# Writing to a file, removing a folder or a file, and making a folder or a file.
_LANDLOCK_WRITES = sum(1 << bit for bit in (1, 4, 5, 7, 8))
_PR_SET_NO_NEW_PRIVS = 38


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def _mount(home, writable):
    """A read-only mount, as under bubblewrap."""
    if _libc.unshare(_CLONE_NEWNS):
        lacking("a read-only mount needs the right to `unshare -m`")
    for options in (["--make-rprivate", "/"], ["--bind", "-o", "ro", home, home]):
        subprocess.run(["mount", *options], check=True)


def _landlock(home, writable):
    """Here `os.access` still says that the store is writable."""
    handled = struct.pack("Q", _LANDLOCK_WRITES)
    rules = _libc.syscall(_LANDLOCK_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0)
    if rules < 0:
        pytest.skip("this kernel was built without Landlock")
    for each in (writable, "/dev"):
        folder = os.open(each, os.O_PATH)
        rule = struct.pack("=Qi", _LANDLOCK_WRITES, folder)
        assert _libc.syscall(_LANDLOCK_ADD_RULE, rules, 1, rule, 0) == 0
        os.close(folder)
    assert _libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    assert _libc.syscall(_LANDLOCK_RESTRICT_SELF, rules, 0) == 0
    os.close(rules)
    assert os.access(home / "sayso.db", os.W_OK)


def _modes(home, writable):
    """The folder stays writable, so a careless reader could leave files in it."""
    if os.geteuid():
        lacking("only root can go on writing to a store whose mode forbids it")
    for each in home.glob("sayso.db*"):
        each.chmod(0o400)
    privilege.give_up()


SANDBOXES = {"mount": _mount, "landlock": _landlock, "modes": _modes}


@contextmanager
def sandbox(kind, home, writable):
    """Yields a function that makes a call on a confined thread. Its processes are confined too."""
    if sys.platform != "linux":
        pytest.skip("these sandboxes are Linux's")
    with ThreadPoolExecutor(1) as thread:

        def inside(function, *arguments, **options):
            return thread.submit(function, *arguments, **options).result()

        inside(SANDBOXES[kind], home, writable)
        yield inside
