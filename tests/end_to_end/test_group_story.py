"""A team gets from nothing to a group on real processes, and its hub learns none of their words."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from sayso import Node
from tests.support import files_holding, run, run_json, until

# Runs `sayso`, and keeps all that passes through TLS, as the process itself sees it.
_TAPPED = """
import runpy, ssl, sys

tap = open(sys.argv.pop(1), "ab", buffering=0)
real_write, real_read = ssl.SSLObject.write, ssl.SSLObject.read

def write(tls, data):
    tap.write(data)
    return real_write(tls, data)

def read(tls, most):
    tap.write(data := real_read(tls, most))
    return data

ssl.SSLObject.write, ssl.SSLObject.read = write, read
runpy.run_module("sayso", run_name="__main__")
"""
# Name the Python of release 1.0's environment here, to try the second test against that release.
_PLAIN_HUB = os.environ.get("SAYSO_TEST_HUB_PYTHON", sys.executable)


@contextmanager
def tapped_hub(home, python=sys.executable):
    """Gives a function that runs a command there. The frames are kept among the hub's files."""

    def on_hub(*arguments):
        command = [python, "-m", "sayso", "--home", home, "--json", *arguments]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    on_hub("init", "--name", "hub")
    serving = ["--home", home, "serve", "--json", "--router-only", "--listen", "127.0.0.1:0"]
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(
            [python, "-c", _TAPPED, home / "frames", *serving], stdout=subprocess.PIPE, stderr=log
        ) as server,
    ):
        try:
            assert b"listening" in server.stdout.readline()
            yield on_hub
        finally:
            server.kill()


def values(home):
    return sorted(each["value"] for each in run_json(home, "beliefs")["beliefs"])


def test_the_story(tmp_path, serve):
    hub, ann, bob, cy = (tmp_path / each for each in ("hub", "ann", "bob", "cy"))
    subprocess.run(["git", "init", "-q", shop := tmp_path / "webshop"], check=True)
    with tapped_hub(hub) as on_hub:
        run(ann, "init", "--name", "ann")
        run(ann, "group", "create", "acme", "--hub", on_hub("invite", "--group", "acme")["ticket"])
        assert run_json(ann, "project", "share", "acme", cwd=shop)["area"] == "acme.webshop"
        run(ann, "note", "Staging listens on 6432", cwd=shop)
        serve(ann)
        for home in (bob, cy):
            invitation = run(ann, "group", "invite", "acme").stdout
            joined = run_json(home, "join", invitation, "--name", home.name, "--wait", "80s")
            assert (joined["name"], joined["group"], joined["state"]) == ("ann", "acme", "member")
            serve(home)
        assert values(cy) == ["Staging listens on 6432"]
        run(cy, "note", "Deploys freeze on Fridays", cwd=shop)
        run(cy, "announce", "Restarting the queue", cwd=shop)
        known = ["Deploys freeze on Fridays", "Staging listens on 6432"]
        until(lambda: values(bob) == known)

        run(ann, "group", "remove", "acme", "cy")
        until(lambda: run_json(bob, "groups")["groups"][0]["members"] == ["ann", "bob"])
        run(bob, "note", "The new vendor is Kestrel", cwd=shop)
        until(lambda: values(ann) == [*known, "The new vendor is Kestrel"])
        until(lambda: run_json(cy, "groups")["groups"][0]["state"] == "removed")
        run(ann, "pack", tmp_path / "everything")
        with Node(cy, role="operator") as leaver:
            assert leaver.unpack(tmp_path / "everything").stored
        assert values(cy) == known
        assert run_json(cy, "note", "More", cwd=shop, status=1)["code"] == "no-key"

        # The search does find what is sent in the clear.
        run(bob, "join", on_hub("invite")["ticket"])
        run(bob, "note", "Lunch is at noon", "--area", "canteen")
        until(lambda: {"frames", "sayso.db-wal"} <= {*files_holding(hub, "Lunch is at noon")})
    for text in ("webshop", "Staging listens", "Fridays", "Restarting", "Kestrel"):
        assert files_holding(hub, text) == []


def test_a_hub_that_knows_nothing_of_groups_carries_one(tmp_path):
    hub, ann, bob, cy = (tmp_path / each for each in ("hub", "ann", "bob", "cy"))
    with tapped_hub(hub, _PLAIN_HUB) as on_hub:
        for home in (ann, bob, cy):
            run(home, "join", on_hub("invite")["ticket"], "--name", home.name)
        run(ann, "group", "create", "acme", "--hub", "hub")
        for home in (bob, cy):
            run(home, "join", run(ann, "group", "invite", "acme").stdout, "--wait", "0s")
        for home in (ann, cy):
            run(home, "sync")
        run(cy, "note", "Deploys freeze on Fridays", "--area", "acme.webshop")
        run(cy, "sync")
        run(ann, "group", "remove", "acme", "cy")
        run(ann, "note", "The new vendor is Kestrel", "--area", "acme.webshop")
        for home in (ann, bob, cy):
            run(home, "sync")
    assert values(ann) == values(bob) == ["Deploys freeze on Fridays", "The new vendor is Kestrel"]
    assert values(cy) == ["Deploys freeze on Fridays"]
    assert "frames" in files_holding(hub, "group-removal")
    for text in ("webshop", "Fridays", "Kestrel"):
        assert files_holding(hub, text) == []
