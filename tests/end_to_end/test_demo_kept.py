import os
import shlex
from pathlib import Path

import psutil
import pytest

from tests.node.interfaces.http.client import Client
from tests.support import LONG, run_json


@pytest.mark.skipif(not LONG, reason="it plays the whole demo again")
def test_a_kept_demo_has_something_in_every_view_until_it_is_stopped(tmp_path, cli):
    kept = run_json(tmp_path / "home", "demo", "--keep", env=os.environ | {"TMPDIR": str(tmp_path)})
    try:
        url, _, code = kept["console"].partition("/#code=")
        client = Client(url).holding(Client(url).call("sign-in", code=code)["token"])
        waiting, present = client.call("pending"), client.call("who")
        assert waiting["pending"] and waiting["contested"]
        assert all(present[each] for each in ("sessions", "holds", "announcements", "divergences"))
        assert client.call("plans")["plans"]
        assert client.call("network/map")["nodes"][0]["link"]["connected"]
        assert client.call("network/custody")["parcels"]
        servers = [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == kept["folder"]]
    finally:
        stopped = cli.json(tmp_path / "home", *shlex.split(kept["stop"])[1:])
    assert stopped["stopped"] == len(servers) == 4
    assert not [p for p in psutil.process_iter(["cwd"]) if kept["folder"] in (p.info["cwd"] or "")]
    assert not Path(kept["folder"]).exists()


def test_stop_removes_nothing_but_a_kept_demo(tmp_path, cli):
    (tmp_path / "servers.json").write_text("[]")
    assert cli.json(tmp_path, "demo", "--stop", tmp_path, status=1)["code"] == "no-demo"
    assert (tmp_path / "servers.json").exists()
