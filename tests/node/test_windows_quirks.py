"""Two things that Windows does, staged here: it reuses a parent's pid, and lacks early times."""

from datetime import datetime

from sayso.common import agents, times
from sayso_router.platforms import process_table
from sayso_router.platforms.process_table import ProcessInfo


def test_a_process_that_is_younger_than_its_child_is_no_ancestor(monkeypatch):
    table = {8: ProcessInfo(8, 4, "explorer.exe", 100), 4: ProcessInfo(4, 0, "claude.exe", 200)}
    monkeypatch.delenv("SAYSO_TOP_PID")
    monkeypatch.setattr(process_table, "parent_pid", lambda: 8)
    monkeypatch.setattr(process_table, "info", table.get)
    assert agents.ancestors() == [table[8]]


def test_a_local_time_before_1970_is_read():
    class WindowsTime(datetime):
        def astimezone(self):
            if self.year < 1970:
                raise OSError(22, "Invalid argument")
            return super().astimezone()

    found = times.moment(times.instant(WindowsTime(1969, 7, 20, 12)))
    assert found - datetime(2000, 7, 20, 12).astimezone() == (
        datetime(1969, 7, 20) - datetime(2000, 7, 20)
    )
