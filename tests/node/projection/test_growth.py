"""Everyday acts must not read the whole store, which SQLite's planner will gladly do for a join.

Steps of SQLite's machine are counted, and not seconds, so a busy host changes nothing.
"""

import json
from itertools import count

import pytest

from bench.load import make_load
from sayso.briefing import memory
from sayso_router import upkeep
from sayso_router.store.connections import Connections
from sayso_router.wire import groups
from sayso_router.wire.emission import Heading
from tests.release.groups import ANYWHERE, admit
from tests.support import carry, context_of, held, router_of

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
        "idle prompt": lambda: memory.for_prompt(context_of(node), "xyzzy", 1000),
        "note": lambda: node.note("seen"),
        **{
            name: getattr(node, name)
            for name in ("inbox", "outbox", "pending", "who", "boot", "plans", "links", "status")
        },
    }


@pytest.fixture
def steps_of(monkeypatch):
    steps, connect = [], Connections.connect

    def counting(*arguments):
        connection = connect(*arguments)
        connection.set_progress_handler(lambda: steps.append(None), 1)
        return connection

    def steps_of(act):
        act()  # The first call may fill a cache.
        steps.clear()
        act()
        return len(steps)

    monkeypatch.setattr(Connections, "connect", counting)
    return steps_of


@pytest.mark.slow
def test_no_everyday_act_takes_more_steps_in_a_bigger_store(make_node, steps_of, tmp_path):
    node, taken = make_node("busy"), []
    acts = everyday_acts(node)
    for first, emissions in ((0, FEW), (FEW, MORE)):
        load = make_load(tmp_path, emissions, first=first)
        load.put_into(load.trusted_by(node))
        taken.append({name: steps_of(act) for name, act in acts.items()})
    before, after = taken
    assert min(before.values()) > 0
    assert {name for name in acts if after[name] - before[name] >= MORE} == set()


@pytest.mark.slow
def test_a_note_takes_no_more_steps_beside_more_notes(make_node, steps_of, tmp_path):
    node, taken, fresh = make_node("busy"), [], count()

    def write_and_correct():
        first = node.note(f"lesson about the build, number {next(fresh)}")
        node.note(f"lesson about the build, number {next(fresh)}", replaces=first.proposal)

    for total in (200, 1700):
        rows = ({"value": f"lesson about the build, old {n}"} for n in range(total))
        fields = {"subject": "notes", "predicate": "note", "also": True}
        (tmp_path / "notes.jsonl").write_text("\n".join(json.dumps(fields | r) for r in rows))
        node.import_file(tmp_path / "notes.jsonl")
        taken.append(steps_of(write_and_correct))
    assert 0 < taken[1] < taken[0] + 1500


@pytest.mark.slow
def test_no_everyday_act_in_a_group_takes_more_steps_in_a_bigger_one(
    make_node, steps_of, tmp_path, monkeypatch
):
    """The steps of the keeper, a member and their hub are counted together."""
    hub, keeper, member = map(make_node, ("hub", "keeper", "member"))
    taken, fresh, area = [], count(), "acme.shop"
    # Or the hub's own upkeep could fall inside any act.
    monkeypatch.setattr("sayso_router.net.server._MAINTENANCE_SECONDS", 3600)

    def pass_on_a_claim():
        keeper.claim(subject := f"sent-{next(fresh)}", "state", "up", area=area)
        keeper.sync()
        member.sync()
        assert held(member, subject)

    def upkeep_of(node):
        return lambda: upkeep.run_maintenance(router_of(node), context_of(node).mailer)

    acts = {
        "sync": pass_on_a_claim,
        "note": lambda: member.note(f"lesson {next(fresh)}", area=area),
        "claim": lambda: member.claim(f"fresh-{next(fresh)}", "state", "up", area=area),
        "recall": lambda: member.recall("kiln"),
        "hold": lambda: member.hold(task=f"task {next(fresh)}", area=area),
        **{name: getattr(member, name) for name in ("who", "groups", "status", "boot")},
        **{f"upkeep {n}": upkeep_of(node) for n, node in enumerate((hub, keeper, member))},
    }
    with hub.serving(listen=ANYWHERE, router_only=True):
        keeper.group_create("acme", hub=hub.invite(group="acme").ticket)
        admit(keeper, "acme", member)
        keeper.note("The kiln runs at night", area=area)
        for first, claims in ((0, FEW // 2), (FEW // 2, MORE // 2)):
            fields = {"predicate": "state", "value": "up", "area": area}
            rows = ({"subject": f"subject-{n}"} | fields for n in range(first, first + claims))
            (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
            keeper.import_file(tmp_path / "rows.jsonl")
            member.sync()  # What it wrote in the last round must not count in this one.
            taken.append({name: steps_of(act) for name, act in acts.items()})
    before, after = taken
    assert len(held(member)) > MORE // 2 and min(before.values()) > 0
    assert {name for name in acts if after[name] - before[name] >= MORE} == set()


def test_a_record_of_keys_takes_no_more_room_than_its_own_size(make_node):
    keeper, stranger = make_node("keeper"), make_node("stranger")
    [group] = keeper.group_create("acme").groups
    keys = groups.Keys(
        [f"{n:032x}" for n in range(256)], {f"{n:064x}": "A" * 107 for n in range(256)}
    )
    record = router_of(stranger).emit(Heading(groups.KEYS, "eve", area=group.area), keys.content())
    assert groups.Keys.read(record.body) == keys and carry(stranger, keeper)[0].refused == 0
    assert router_of(keeper).db.value("SELECT sum(length(names)) FROM epochs_sent") < len(
        record.body
    )
