"""Everyday acts must not read the whole store, which SQLite's planner will gladly do for a join.

Steps of SQLite's machine are counted, and not seconds, so a busy host changes nothing.
"""

from itertools import count

import pytest

from bench.load import make_load
from sayso_router import upkeep
from sayso_router.store.db import Database
from tests.support import context_of, router_of

FEW, MORE = 600, 3000


def everyday_acts(node):
    fresh = count()
    return {
        "upkeep": lambda: upkeep.run_maintenance(router_of(node), context_of(node).mailer),
        "claim": lambda: node.claim(f"fresh-{next(fresh)}", "state", "up"),
        "beliefs": lambda: node.beliefs("subject-7"),
        "why": lambda: node.why("subject-7", "state"),
        "flipbook": lambda: node.flipbook(["subject-7"]),
        "log": lambda: node.log(limit=5),
        "send": lambda: node.send(node.id, "hello"),
        "hold": lambda: node.hold(f"file-{next(fresh)}"),
        "note": lambda: node.note("seen"),
        **{
            name: getattr(node, name)
            for name in ("inbox", "outbox", "pending", "who", "boot", "plans", "links")
        },
    }


@pytest.mark.slow
def test_no_everyday_act_takes_more_steps_in_a_bigger_store(make_node, monkeypatch, tmp_path):
    steps, connect = [], Database._connect

    def counting(*arguments):
        connection = connect(*arguments)
        connection.set_progress_handler(lambda: steps.append(None), 1)
        return connection

    def steps_of(act):
        act()  # The first call may fill a cache.
        steps.clear()
        act()
        return len(steps)

    monkeypatch.setattr(Database, "_connect", counting)
    node, taken = make_node("busy"), []
    acts = everyday_acts(node)
    for first, emissions in ((0, FEW), (FEW, MORE)):
        load = make_load(tmp_path, emissions, first=first)
        load.put_into(load.trusted_by(node))
        taken.append({name: steps_of(act) for name, act in acts.items()})
    before, after = taken
    assert min(before.values()) > 0
    assert {name for name in acts if after[name] - before[name] >= MORE} == set()
