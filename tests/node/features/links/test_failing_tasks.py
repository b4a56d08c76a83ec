"""A task that raises is logged once and shown, and sync goes on."""

import logging
import threading

import pytest

from sayso import SaysoError
from sayso.features.pulse.extension import PulseExtension
from sayso.projection.follower import Projection
from sayso_router import upkeep
from sayso_router.net import server
from tests.support import PATIENCE, router_of, until

TASKS = {
    "judging": (Projection, "catch_up"),
    "maintenance": (upkeep, "run_maintenance"),
    "extension": (PulseExtension, "run_maintenance"),
}


class Bug:
    """Makes a function raise until the bug is mended."""

    def __init__(self, monkeypatch, owner, name):
        self.count, self.is_mended, real = 0, False, getattr(owner, name)

        def faulty(*arguments, **options):
            if self.is_mended:
                return real(*arguments, **options)
            self.count += 1
            raise KeyError("a secret from a claim")

        monkeypatch.setattr(owner, name, faulty)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    for name in ("_FIRST_RETRY_SECONDS", "_MAX_RETRY_SECONDS", "_MAINTENANCE_SECONDS"):
        monkeypatch.setattr(server, name, 0.05, raising=False)
    monkeypatch.setattr("sayso.features.links.connecting._MAINTENANCE_SECONDS", 0)


@pytest.fixture
def ann(make_node):
    node = make_node("ann")
    node.claim("db", "port", 1)
    return node


def errors(caplog):
    return [each for each in caplog.records if each.levelno >= logging.ERROR]


@pytest.mark.parametrize("task", TASKS)
def test_the_server_syncs_on_and_shows_the_fault_until_it_passes(
    ann, make_node, monkeypatch, caplog, cli, task
):
    bob, bug = make_node("bob"), Bug(monkeypatch, *TASKS[task])
    with bob.serving(listen="127.0.0.1:0"):
        until(lambda: bug.count > 3, "several tries")
        ann.join(bob.invite().ticket)
        assert ann.sync().sent == 3
        [warning] = bob.status().warnings
        assert "KeyError" in warning and "secret" not in warning
        assert "KeyError" in cli(bob.home, "status").out
        assert "KeyError" in cli(bob.home, "doctor", status=1).out
        [logged] = errors(caplog)
        assert logged.exc_info[0] is KeyError

        bug.is_mended = True
        until(lambda: not bob.status().warnings, "the warning to go")
        assert bob.status().pending == 1


@pytest.mark.parametrize("task", ["judging", "maintenance"])
def test_sync_and_unpack_store_and_report_what_arrived(ann, make_node, monkeypatch, cli, task):
    bob, cy, packet = make_node("bob"), make_node("cy"), ann.home.with_suffix(".packet")
    ann.pack(packet)
    bug = Bug(monkeypatch, *TASKS[task])
    with ann.serving(listen="127.0.0.1:0", router_only=True):
        bob.join(ann.invite().ticket)
        synced = cli.json(bob.home, "sync", status=1)
    unpacked = cli.json(cy.home, "unpack", packet, status=1)
    assert (synced["received"], unpacked["stored"]) == (3, 3)
    assert synced["code"] == unpacked["code"] == "internal"
    bug.is_mended = True
    assert bob.status().pending == cy.status().pending == 1


def test_with_no_server_status_and_doctor_find_that_judging_fails(ann, monkeypatch, cli):
    Bug(monkeypatch, *TASKS["judging"])
    assert "judging claims failed" in cli(ann.home, "status").out
    assert "judging claims failed" in cli(ann.home, "doctor", status=1).out


def test_a_fault_in_a_connection_is_its_links_trouble(ann, make_node, monkeypatch, caplog):
    bob = make_node("bob")
    with ann.serving(listen="127.0.0.1:0"):
        bob.join(ann.invite().ticket)
        bug = Bug(monkeypatch, router_of(bob).sync_queries, "rows_after")
        assert bob.sync().peers[0].code == "internal"
        bug.is_mended = True
        Bug(monkeypatch, router_of(ann).sync_queries, "rows_after")
        for _ in range(3):
            assert bob.sync().peers[0].code == "disconnected"
        until(lambda: "KeyError" in (ann.links().links[0].trouble or ""), "the link's trouble")
    assert len(errors(caplog)) == 1


@pytest.mark.parametrize("block_fails", [False, True])
def test_serving_does_not_hide_that_the_server_died(ann, monkeypatch, caplog, block_fails):
    expected = ZeroDivisionError if block_fails else SaysoError
    with pytest.raises(expected, match="the server failed"), ann.serving():
        [thread] = [each for each in threading.enumerate() if each.name == "sayso"]
        bug = Bug(monkeypatch, router_of(ann).sync_queries, "state")
        thread.join(PATIENCE)
        bug.is_mended = True
        assert len(errors(caplog)) == 1
        assert "the server failed" in ann.status().warnings[0]
        if block_fails:
            raise ZeroDivisionError
    with ann.serving():
        assert ann.status().warnings == []
