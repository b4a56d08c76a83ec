"""The branches for Windows and macOS, as far as Linux can run them under their name."""

import errno
import fcntl
import os
import sys
from pathlib import PureWindowsPath

import pytest

from sayso_router import files, platforms
from sayso_router.platforms import programs, shells


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")


def test_windows_flushes_a_file_through_a_writable_descriptor_and_no_folder(
    windows, monkeypatch, tmp_path
):
    modes = []
    monkeypatch.setattr(os, "fsync", lambda each: modes.append(fcntl.fcntl(each, fcntl.F_GETFL)))
    (tmp_path / "file").touch()
    files.flush(tmp_path / "file")
    files.flush(tmp_path)
    assert [each & os.O_ACCMODE for each in modes] == [os.O_RDWR]


@pytest.mark.parametrize(("is_offered", "expected"), [(True, ["full"]), (False, ["plain"])])
def test_macos_empties_the_drives_cache_where_it_can(monkeypatch, tmp_path, is_offered, expected):
    done = []

    def control(descriptor, request):
        if not is_offered:
            raise OSError(errno.ENOTSUP, "not supported")
        done.append(request)

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: done.append("plain"))
    files.flush(tmp_path)
    assert done == expected


@pytest.mark.parametrize(
    ("given", "meant"),
    [("/c:/work/a", "c:/work/a"), ("/d/work", "d:/work"), ("/c", "c:/"), ("/tmp/a", "/tmp/a")],
)
def test_a_drive_is_recognised_only_on_windows(request, given, meant):
    assert platforms.native_path(given) == given
    request.getfixturevalue("windows")
    assert platforms.native_path(given) == meant


def test_a_shares_server_is_no_host_in_the_stores_uri():
    class Share(PureWindowsPath):
        def absolute(self):
            return self

    assert platforms.sqlite_uri(Share(r"\\nas\a b\sayso.db")) == "file:////nas/a%20b/sayso.db"
    assert platforms.sqlite_uri(Share(r"C:\sayso.db")) == "file:///C:/sayso.db"


def test_a_command_keeps_its_backslashes_on_windows(request):
    line = r'C:\bin\judge.exe "C:\my rules\a.txt" #1'
    assert shells.split(line) == ["C:binjudge.exe", r"C:\my rules\a.txt", "#1"]
    request.getfixturevalue("windows")
    assert shells.split(line) == [r"C:\bin\judge.exe", r"C:\my rules\a.txt", "#1"]


def test_windows_finds_batch_files_on_the_path_and_nothing_in_the_working_folder(
    windows, monkeypatch, tmp_path
):
    (tmp_path / "bin").mkdir()
    for each in ("bin/judge.cmd", "git.exe"):
        (tmp_path / each).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".{os.pathsep}{tmp_path / 'bin'}")
    assert programs.located(["judge", "a b"]) == [str(tmp_path / "bin/judge.cmd"), "a b"]
    assert programs.located(["./judge"], "bin") == [str(tmp_path / "bin/judge.cmd")]
    with pytest.raises(FileNotFoundError):
        programs.located(["git"])
    with pytest.raises(ValueError, match="batch file"):
        programs.located(["judge", "a&b"])
