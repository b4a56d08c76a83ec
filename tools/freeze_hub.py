"""Makes the sample of a hub, as a file with packed envelopes and as a PostgreSQL dump."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sayso_router.home import Home
from tests.postgres.filling import fill
from tests.release.hub import opened_at, recount
from tools import postgres


def freeze_hub(target: Path) -> None:
    programs = postgres.programs() or sys.exit("the sample of a hub needs PostgreSQL")
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as data:
        fill(Path(scratch))
        kept, now = Path(scratch, "kept"), int(time.time() * 1000)
        home = Home(Path(scratch, "hub"))
        for each in home.replaced():
            shutil.rmtree(each.path)
        with opened_at(now, home) as hub:
            expected = {"now": now, "hub": recount(hub)}
        shutil.copytree(home.path, kept / "hub")
        (kept / "expected.json").write_text(json.dumps(expected), encoding="utf-8")
        with postgres.running(Path(data), fsync=False) as server:
            url = server.new_database()
            move = "-m", "sayso", "--home", home.path, "--role", "operator", "move", "--database"
            subprocess.run([sys.executable, *move, url], check=True)
            dump = subprocess.check_output([programs / "pg_dump", "--no-owner", "--no-acl", url])
        # Only a recent psql knows these two commands.
        (kept / "hub.sql").write_bytes(re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump))
        shutil.copytree(home.path, kept / "moved", ignore=shutil.ignore_patterns("replaced-*"))
        shutil.make_archive(str(target / "hub"), "gztar", kept, owner="root", group="root")
