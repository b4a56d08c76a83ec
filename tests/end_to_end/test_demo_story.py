import os
import re
from contextlib import suppress
from pathlib import Path

import psutil

from sayso.interfaces.cli.dispatch import INTERRUPTED
from tests.support import PATIENCE, command, free_port, run, until


def test_the_demo_tells_the_whole_story_and_leaves_nothing(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    # Its links are on loopback, so the user's proxy must play no part.
    variables = {"TMPDIR": str(scratch), "HTTPS_PROXY": f"http://127.0.0.1:{free_port()}"}
    told = run(tmp_path / "home", "demo", env=os.environ | variables).stdout
    scenes = re.split(r"^\d+\. ", told, flags=re.MULTILINE)
    for title, *printed in [
        ("founds a group", "acme.shop", "Commit .sayso.toml"),
        ("with the history", "Joined acme", "STRIPE_MOCK=1"),
        ("cannot read", "sealed"),
        ("accepted at one node and held at another", '"up"', "1 claim awaits trust"),
        ("contradiction stays visible", "is contested", '"up"', '"down"'),
        ("forgery is refused", "body-mismatch"),
        ("offline catches up", '"eu-2"'),
        ("is removed", '"eu-3"', '"eu-2"', "has removed this node"),
    ]:
        [scene] = [each for each in scenes if title in each.partition("\n")[0]]
        assert all(each in scene for each in printed), scene
    assert [*tmp_path.rglob("*")] == [scratch]


def servers_in(folder):
    """Not every child of the demo is one: importing trio runs `ldconfig` for a moment."""
    return [
        each
        for each in psutil.process_iter(["cmdline", "cwd"])
        if "serve" in (each.info["cmdline"] or ())
        and Path(each.info["cwd"] or "").is_relative_to(folder)
    ]


def test_a_demo_that_is_told_to_stop_leaves_nothing_either(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    demo = psutil.Popen(command(tmp_path / "home", "demo"), env=environment)
    try:
        until(lambda: servers_in(tmp_path), "a server")
        demo.terminate()
        assert demo.wait(PATIENCE) == INTERRUPTED
        assert not servers_in(tmp_path)
        assert not [*tmp_path.iterdir()]
    finally:
        for each in (demo, *servers_in(tmp_path)):
            with suppress(psutil.NoSuchProcess):
                each.kill()
