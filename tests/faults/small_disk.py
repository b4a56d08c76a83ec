"""A real file system that a test can fill: a tmpfs that only one thread and its processes see."""

import ctypes
import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.faults.sandboxes import lacking

_CLONE_NEWNS = 0x20000


class SmallDisk:
    """Calls made through `run` see it at `path`, as do the threads and processes they start."""

    def __init__(self, path, thread):
        self.path, self._thread = path, thread

    def run(self, function, *arguments, **options):
        return self._thread.submit(function, *arguments, **options).result()

    def leave_free(self, size):
        """Call it inside `run`. The size is in bytes, and is rounded up to whole pages."""
        filler = self.path / "filler"
        with filler.open("wb", buffering=0) as file, pytest.raises(OSError) as full:
            while True:
                file.write(bytes(1 << 20))
        assert full.value.errno == errno.ENOSPC and shutil.disk_usage(self.path).free == 0
        os.truncate(filler, max(0, filler.stat().st_size - size))


@contextmanager
def mounted(path, size):
    if sys.platform != "linux":
        pytest.skip("a private mount is Linux's")

    def mount():
        if ctypes.CDLL(None).unshare(_CLONE_NEWNS):
            lacking("a small file system needs the right to `unshare -m`")
        for options in (["--make-rprivate", "/"], ["-t", "tmpfs", f"-osize={size}", "small", path]):
            subprocess.run(["mount", *options], check=True)

    path.mkdir()
    with ThreadPoolExecutor(1) as thread:
        disk = SmallDisk(path, thread)
        disk.run(mount)
        yield disk
