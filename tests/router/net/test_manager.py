import time
from contextlib import ExitStack
from threading import Lock

from sayso_router.link import connection, sender
from sayso_router.wire.frames import frame
from tests.support import PATIENCE, until


def test_mail_goes_round_a_relay_as_soon_as_it_stalls(make_node, monkeypatch):
    # With no timers, only the stall can wake the link to the other relay.
    monkeypatch.setattr(connection, "_PING_MS", 2000 * PATIENCE)
    monkeypatch.setattr(connection, "_SILENCE_MS", 2000 * PATIENCE)
    monkeypatch.setattr(sender, "_STALL_MS", 100)
    handle, swallowed = connection.Connection._sync, Lock()

    def swallow_the_first_parcel(self, incoming, now):
        if incoming["type"] == "carry" and swallowed.acquire(blocking=False):
            time.sleep(0.3)
            self._say([frame("ping", token=0)])  # So that the sender looks at the time.
        else:
            handle(self, incoming, now)

    monkeypatch.setattr(connection.Connection, "_sync", swallow_the_first_parcel)
    ann, bob = make_node("ann"), make_node("bob")
    with ExitStack() as stack:
        for relay in (make_node("left"), make_node("right")):
            stack.enter_context(relay.serving(listen="127.0.0.1:0", router_only=True))
            for each in (ann, bob):
                each.join(relay.invite().ticket)
        for each in (ann, bob):
            stack.enter_context(each.serving())
        until(lambda: "bob" in [each.name for each in ann.nodes().nodes], "bob's card")
        until(lambda: ann.route("bob").alternatives and not ann.route("bob").by_uplink, "two ways")
        until(lambda: all(each.connected for each in ann.links().links), "both links")
        time.sleep(0.5)  # Cards that are still on their way would wake both.

        ann.send("bob", "meet at noon")
        [message] = until(lambda: bob.inbox().messages, "the mail")
        assert message.text == "meet at noon" and swallowed.locked()


def test_last_seen_is_when_the_peer_was_heard_and_not_when_the_link_ended(make_node, clock):
    ann, bob = make_node("ann", clock), make_node("bob", clock)
    with ann.serving(listen="127.0.0.1:0"):
        bob.join(ann.invite().ticket)
        with bob.serving():
            bob.claim("api", "status", "up")
            until(lambda: ann.pending().total_pending and ann.links().links[0].connected)
            time.sleep(0.5)  # For the last acknowledgements.
            clock.advance(20)
        until(lambda: not ann.links().links[0].connected)
        assert ann.links().links[0].last_seen.timestamp() == clock.now / 1000 - 20


def test_last_seen_is_saved_while_a_link_stays_up(make_node, clock, monkeypatch):
    """Otherwise a server that is killed would report when the link began."""
    monkeypatch.setattr("sayso_router.net.watcher._SAVING_HEARD_SECONDS", 0.05)
    ann, bob = make_node("ann", clock), make_node("bob", clock)
    with ann.serving(listen="127.0.0.1:0"):
        bob.join(ann.invite().ticket)
        with bob.serving():
            bob.claim("api", "status", "up")
            until(lambda: ann.pending().total_pending)
            clock.advance(20)
            bob.claim("api", "status", "down")
            until(lambda: ann.links().links[0].last_seen.timestamp() == clock.now / 1000)
            assert ann.links().links[0].connected
