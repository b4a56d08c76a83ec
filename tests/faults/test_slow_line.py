"""A sync through a throttling proxy, which takes longer than a link may be silent."""

import pytest

from sayso_router.link import connection, sender
from tests.faults.slow_line import slow_line
from tests.support import LONG, import_rows

# The line is this many times faster than 6 kB a second, and the link's timers with it.
SPEED = 1 if LONG else 30
CLAIMS = 600


@pytest.mark.parametrize("dialler", ["sender", "receiver"])
def test_a_sync_ends_with_everything_stored(make_node, monkeypatch, dialler):
    for module, name in (
        (connection, "_PING_MS"),
        (connection, "_SILENCE_MS"),
        (sender, "_QUICK_MS"),
    ):
        monkeypatch.setattr(module, name, getattr(module, name, 0) // SPEED, raising=False)
    ann, bob = make_node("ann"), make_node("bob")
    import_rows(ann, [(f"s{number}", "p", "v" * 190) for number in range(CLAIMS)])
    near, far = (ann, bob) if dialler == "sender" else (bob, ann)
    with far.serving(listen="127.0.0.1:0") as address, slow_line(address, 6000 * SPEED) as slow:
        near.join(far.invite(endpoints=[slow]).ticket)
        assert near.sync().peers[0].error is None
    assert bob.status().pending == CLAIMS
