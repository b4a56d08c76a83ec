"""A hub that a release kept in PostgreSQL opens, whole, in every later one."""

import subprocess

from sayso_router.shared_home import SharedHome, database_at
from tests.release import hub
from tools.postgres import programs


def test_the_dump_of_a_released_hub_opens_whole(url, tmp_path):
    expected = hub.extract(tmp_path)
    load = programs() / "psql", "--quiet", "--set=ON_ERROR_STOP=1", "--file", tmp_path / "hub.sql"
    subprocess.run([*load, url], check=True, stdout=subprocess.DEVNULL)
    hub.check(SharedHome(tmp_path / "moved", database_at(url)), expected)
