import sqlite3
import time
from contextlib import closing

import pytest

from sayso_router import rekey
from sayso_router.wire.keys import KeyPair
from tests import support


@pytest.fixture
def home(make_node):
    with make_node("lab") as node:
        node.claim("api", "status", "up")
    return node.home


def findings(report, status):
    return [each for each in report["checks"] if each["status"] == status]


def alter(home, sql):
    with closing(sqlite3.connect(home / "sayso.db")) as store, store:
        store.execute(sql)


def overwrite(home, offset):
    with (home / "sayso.db").open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 4096)


def test_a_sound_node_passes_every_check(cli, home):
    report = cli.json(home, "doctor")
    checked = {each["check"] for each in findings(report, "ok")}
    assert checked == {"permissions", "disk", "store", "keys", "clock", "links"}
    assert (report["failed"], report["warnings"]) == (0, 0)
    assert "All is well" in cli(home, "doctor").out


@pytest.mark.parametrize(
    ("harm", "check", "remedy"),
    [
        (lambda home: (home / "sayso.db").unlink(), "store", "root key is still there"),
        (lambda home: (home / "sayso.db").write_bytes(b""), "store", "sayso restore"),
        (lambda home: overwrite(home, 0), "store", "sayso rebuild"),
        (lambda home: overwrite(home, 4096 * 20), "store", "sayso rebuild"),
        (lambda home: alter(home, "PRAGMA user_version = 99"), "store", "upgrade"),
        (lambda home: alter(home, "DROP TABLE links"), "store", "sayso rebuild"),
        (lambda home: alter(home, "DELETE FROM keys"), "keys", "sayso rebuild"),
        (lambda home: alter(home, "UPDATE keys SET generation = 7"), "keys", "key rotate"),
        (lambda home: (home / "root.key").write_text("oops"), "keys", "good copy"),
        (lambda home: rekey.write_root(home / "root.key", KeyPair(bytes(32))), "keys", "good copy"),
        (lambda home: (home / "root.key").chmod(0o644), "permissions", "chmod 600"),
        (lambda home: (home / "sayso.db").chmod(0o400), "permissions", "chmod 600"),
        (lambda home: alter(home, "UPDATE journal SET received = received * 2"), "clock", "set it"),
    ],
)
def test_each_fault_is_found_with_its_remedy(cli, home, harm, check, remedy):
    harm(home)
    report = cli.json(home, "doctor", status=1)
    assert any(f["check"] == check and remedy in f["remedy"] for f in findings(report, "failed"))
    assert remedy in cli(home, "doctor", status=1).out


def test_a_missing_home_is_not_created(cli, tmp_path):
    assert "sayso init" in cli(tmp_path / "nowhere", "doctor", status=1).out
    assert not (tmp_path / "nowhere").exists()


def test_a_locked_store_is_reported_and_the_other_checks_go_on(cli, home, monkeypatch):
    monkeypatch.setattr("sayso.interfaces.doctor.command._BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(home / "sayso.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        report = cli.json(home, "doctor", status=1)
    assert ["locked" in each["text"] for each in findings(report, "failed")] == [True]
    assert "keys" in {each["check"] for each in findings(report, "ok")}


def test_a_peers_fast_clock_is_named(cli, make_node, clock):
    clock.now = int(time.time() * 1000) + 3 * 3_600_000 + 600_000
    fast, lab = make_node("fast", clock), make_node("lab")
    fast.claim("api", "status", "up")
    support.carry(fast, lab)
    [warning] = findings(cli.json(lab.home, "doctor"), "warning")
    assert "fast's clock is 3 hours ahead" in warning["text"]


def test_each_link_is_dialled(cli, make_node, serve):
    hub, lab = make_node("hub"), make_node("lab")
    server = serve(hub.home, "--listen", "127.0.0.1:0")
    lab.join(hub.invite().ticket)
    assert "proves its id" in findings(cli.json(lab.home, "doctor"), "ok")[-1]["text"]
    hub.unlink("lab")
    [refused] = findings(cli.json(lab.home, "doctor", status=1), "failed")
    assert (refused["check"], "new ticket" in refused["remedy"]) == ("link hub", True)
    server.stop()
    [down] = findings(cli.json(lab.home, "doctor", status=1), "failed")
    assert server.endpoint in down["text"]
    assert findings(cli.json(lab.home, "doctor", "--offline", status=1), "failed") == [down]
