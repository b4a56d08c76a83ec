"""A SQLite that is old, cut down or faulty, and a home that other machines can reach."""

import json
import sqlite3
from types import SimpleNamespace

import psutil
import pytest

from sayso import Node
from sayso.interfaces import hook


def without(function):
    """SQLite then refuses the function as the statement is compiled, as if it had none such."""

    def connect(*arguments, real=sqlite3.connect, **options):
        connection = real(*arguments, **options)
        connection.set_authorizer(lambda _, __, name, *rest: int(str(name).startswith(function)))
        return connection

    return connect


def warned(cli, home, check):
    found = [each for each in cli.json(home, "doctor")["checks"] if each["check"] == check]
    assert all(each["status"] == "warning" and each["remedy"] for each in found)
    return [each["text"] for each in found]


@pytest.mark.parametrize(
    ("name", "value", "needs"),
    [
        ("sqlite_version_info", (3, 34, 1), "3.35 or later"),
        ("connect", without("fts5"), "FTS5"),
        ("connect", without("json"), "JSON functions"),
    ],
)
def test_what_sqlite_lacks_is_named(cli, make_node, monkeypatch, tmp_path, name, value, needs):
    home, replies = make_node("lab").home, []
    monkeypatch.setattr(sqlite3, name, value)
    refused = cli.json(tmp_path / "new", "init", "--name", "new", status=1)
    assert refused["code"] == "old-sqlite" and needs in refused["error"]
    assert not (tmp_path / "new").exists()
    assert needs in cli(home, "claim", "a", "b", "c", status=1).err

    [failed] = [c for c in cli.json(home, "doctor", status=1)["checks"] if c["status"] == "failed"]
    assert needs in failed["text"] and "another Python" in failed["remedy"]

    event = {"hook_event_name": "SessionStart", "session_id": "one"}
    monkeypatch.setattr(hook, "_input", lambda: json.dumps(event).encode())
    monkeypatch.setattr(hook, "_write", lambda descriptor, line: replies.append(line))
    cli(home, "hook", "claude-code")
    assert needs in json.loads(replies[0])["systemMessage"]


def test_the_wal_reset_bug_is_a_warning_except_where_it_is_mended(cli, make_node, monkeypatch):
    home = make_node("lab").home
    affected = ["3.35.0", "3.44.5", "3.45.6", "3.50.6", "3.51.2"]
    for each in (*affected, "3.44.6", "3.50.7", "3.50.8", "3.51.3", "3.53.0"):
        version = tuple(map(int, each.split(".")))
        monkeypatch.setattr("sayso.interfaces.doctor.storage.sqlite_version_info", version)
        named = [text.split()[1] for text in warned(cli, home, "sqlite")]
        assert named == [each] * (each in affected)


@pytest.mark.parametrize(
    ("mounts", "kind"),
    [
        ({"": "nfs4"}, "nfs4"),
        ({"lab": "fuse.sshfs"}, "fuse.sshfs"),
        ({"": "smbfs", "lab": "ext4"}, None),
        ({"la": "cifs"}, None),
    ],
)
def test_a_network_folder_is_a_warning(cli, make_node, monkeypatch, tmp_path, mounts, kind):
    (tmp_path / "link").symlink_to(make_node("lab").home)
    added = [SimpleNamespace(mountpoint=tmp_path / at, fstype=each) for at, each in mounts.items()]
    real = psutil.disk_partitions(all=True)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: real + added)
    found = warned(cli, tmp_path / "link", "location")
    assert [f"({kind})" in each for each in found] == [True] * bool(kind)


def test_a_synced_folder_is_a_warning(cli, tmp_path):
    synced = ["Dropbox (Work)", "OneDrive - Acme", "Mobile Documents", "marked"]
    (tmp_path / "marked" / ".stfolder").mkdir(parents=True)
    for each in (*synced, "DropboxClone"):
        Node.init(tmp_path / each / "a" / "node", name="lab").close()
        found = warned(cli, tmp_path / each / "a" / "node", "location")
        assert [f"{each} seems" in text for text in found] == [True] * (each in synced)
