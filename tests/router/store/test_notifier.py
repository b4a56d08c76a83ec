import select
import sys
from contextlib import ExitStack

import pytest

from tests.support import router_of, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere listeners only poll")


def is_notified(listener):
    return bool(select.select([listener.socket], [], [], 0)[0])


@pytest.mark.slow
def test_a_commit_in_another_process_notifies_every_listener_of_that_store(make_node):
    ours, other = (router_of(make_node(name)).db for name in ("ours", "other"))
    with ExitStack() as stack:
        listeners = [stack.enter_context(db.notifier.listening()) for db in (ours, ours, other)]
        run(ours.path.parent, "claim", "api", "status", "up")
        assert list(map(is_notified, listeners)) == [True, True, False]
        listeners[0].clear()
        assert not is_notified(listeners[0])


def test_listeners_that_never_answer_or_find_no_slot_hold_up_no_writer(make_node):
    node = make_node("ours")
    with ExitStack() as stack:
        listeners = [stack.enter_context(router_of(node).db.notifier.listening()) for _ in range(8)]
        assert listeners[-1].socket is None
        for _ in range(2000):
            router_of(node).db.notifier.notify()
        watch = node.watch()
        node.claim("api", "status", "up")
        assert [each.subject for each in watch.poll(5)] == ["api"]
