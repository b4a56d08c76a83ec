import asyncio
import threading
from datetime import timedelta

import pytest
import trio

from sayso import Node, SaysoError
from sayso.features.beliefs import watch as watching
from tests.support import PATIENCE, carry


def told(changes):
    return [
        "reset" if each.reset else (each.subject, *(belief.value for belief in each.beliefs))
        for each in changes
    ]


def test_only_a_change_of_belief_is_told(make_node, clock):
    ada, bob = make_node("ada", clock), make_node("bob", clock)
    ada.claim("old", "p", 0)
    watch = ada.watch()
    bob.claim("db", "port", 1)
    carry(bob, ada)
    assert watch.poll() == []
    ada.trust(bob.id)
    assert told(watch.poll()) == [("db", 1)]
    bob.block(ada.id)
    ada.observe("db", "port", 2)
    assert watch.poll() == []
    ada.claim("db", "port", 2)
    [change] = watch.poll()
    assert [each.status for each in change.beliefs] == ["contested"]


def test_a_belief_that_runs_out_is_told_though_nothing_is_written(make_node, clock):
    node = make_node("ada", clock)
    node.claim("db", "up", True, ttl=timedelta(minutes=1))
    watch = node.watch()
    clock.advance(61)
    assert told(watch.poll()) == [("db",)]


def test_a_cursor_resumes_in_the_middle_of_a_backlog(make_node, monkeypatch):
    monkeypatch.setattr(watching, "_BATCH", 3)
    node = make_node("ada")
    watch = node.watch(area="ops")
    for number in range(8):
        node.claim(f"s{number}", "p", number, area="ops")
        node.claim("other", "p", number)
    assert told([next(watch), next(watch)]) == [("s0", 0), ("s1", 1)]
    node.claim("s2", "p", "newer", area="ops")
    with Node(node.home) as again:
        resumed = again.watch(area="ops", since=watch.cursor)
        rest = resumed.poll() + resumed.poll() + resumed.poll()
    assert told(rest) == [*((f"s{n}", n) for n in range(3, 8)), ("s2", "newer")]


def test_erasing_resets_without_naming_what_was_erased(make_node):
    node = make_node("ada")
    watch = node.watch()
    node.erase(node.claim("private", "p", 1).proposal)
    assert told(watch.poll()) == ["reset"]
    node.claim("next", "p", 1)
    assert told(watch.poll()) == [("next", 1)]


def test_a_cursor_from_before_a_restore_resets(make_node, tmp_path):
    node = make_node("ada")
    node.claim("kept", "p", 1)
    node.backup(tmp_path / "backup")
    node.claim("lost", "p", 1)
    cursor = node.watch().cursor
    with Node.restore(tmp_path / "backup", tmp_path / "restored") as restored:
        for subject in "abc":
            restored.claim(subject, "p", 1)
        assert told(restored.watch(since=cursor).poll()) == ["reset"]


def test_a_hub_has_nothing_to_watch(make_node):
    hub = make_node("hub")
    with hub.serving(router_only=True), pytest.raises(SaysoError, match="keeps no beliefs"):
        hub.watch()


def test_a_plain_loop_waits_until_it_is_stopped(make_node):
    node = make_node("ada")
    watch, seen = node.watch(), []
    writer = threading.Timer(0.1, node.claim, ("db", "port", 1))
    writer.start()
    for change in watch:
        seen.append(change)
        threading.Timer(0.1, watch.stop).start()
    writer.join()
    assert told(seen) == [("db", 1)]


async def test_under_trio_cancelling_loses_nothing(make_node):
    node = make_node("ada")
    watch, seen = node.watch(), []
    for number in range(20):
        node.claim(f"s{number}", "p", number)
        with trio.move_on_after(number / 5000):
            async for change in watch:
                seen.append(change)
    while len(seen) < 20:
        seen.append(await anext(watch))
    assert told(seen) == [(f"s{number}", number) for number in range(20)]


def test_under_asyncio_cancelling_loses_nothing(make_node):
    node = make_node("ada")
    watch, seen = node.watch(), []

    async def follow():
        async for change in watch:
            seen.append(change)

    async def main():
        for number in range(20):
            await asyncio.to_thread(node.claim, f"s{number}", "p", number)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(follow(), number / 5000)
        while len(seen) < 20:
            seen.append(await asyncio.wait_for(anext(watch), PATIENCE))

    asyncio.run(main())
    assert told(seen) == [(f"s{number}", number) for number in range(20)]


def test_a_watch_follows_its_subject_into_a_merge(make_node):
    node = make_node("ada")
    node.claim("a", "p", 1)
    node.claim("b", "p", 1)
    watches = [node.watch(each) for each in "ab"]
    node.ontology_same_as("a", "b")
    [kept] = node.beliefs().beliefs
    gone = "a" if kept.subject == "b" else "b"
    assert (gone,) in told(watches["ab".index(gone)].poll())
    node.claim("c", "q", 3)
    node.claim(gone, "q", 2)
    assert [told(each.poll())[-1] for each in watches] == [(kept.subject, 2)] * 2
