"""Counts, causes and warnings say what is so, and a command that fails has changed nothing."""

import shutil
import socket
import threading
from datetime import timedelta

import pytest

from sayso import Node, SaysoError
from sayso_router.link import connection
from sayso_router.net import dialler
from sayso_router.store import whole_file
from tests.support import PATIENCE, import_rows, router_of, until


@pytest.fixture
def hub(make_node):
    node = make_node("hub")
    with node.serving(listen="127.0.0.1:0", router_only=True):
        yield node


@pytest.fixture
def ann(make_node, hub):
    node = make_node("ann")
    node.join(hub.invite().ticket)
    return node


def behind(node):
    return node.links().links[0].behind


def test_what_a_peer_puts_off_is_counted_once_explained_and_still_owed(ann, hub, cli):
    hub.quota(author_per_hour=20)
    import_rows(ann, [(f"s{number}", "p", "v") for number in range(40)])
    [peer] = ann.sync().peers
    assert (peer.refused_by_peer, behind(ann)) == (60, 60)
    assert [(r.code, r.count, r.temporary) for r in peer.refusals] == [("over-quota", 60, True)]
    printed = cli(ann.home, "sync").out
    assert "it put off 60" in printed and "too much" in printed and "refused" not in printed
    assert "its quota has put off 60" in cli(ann.home, "status").out
    assert "its quota has put off 60" in cli(ann.home, "doctor").out
    assert len(hub.network_refusals().refusals) == 1

    hub.quota(author_per_hour=1_000_000)
    until(lambda: ann.sync().peers[0].postponed_by_peer == 0, "the quota to refill")
    assert behind(ann) == 0


def test_what_this_node_puts_off_is_counted_once(ann, hub, make_node):
    bob = make_node("bob")
    bob.join(hub.invite().ticket)
    import_rows(ann, [(f"s{number}", "p", "v") for number in range(5)])
    ann.sync()
    bob.quota(author_per_hour=4)
    [peer] = bob.sync().peers
    assert (peer.refused, peer.postponed) == (6, 6)


def test_an_old_card_is_not_reported_as_refused(ann, hub, make_node, tmp_path):
    bob = make_node("bob")
    bob.pack(tmp_path / "old")
    ann.unpack(tmp_path / "old")
    bob.card(name="robert")
    bob.pack(tmp_path / "new")
    hub.unpack(tmp_path / "new")
    assert ann.sync().peers[0].refused_by_peer == 0


def test_a_peer_is_not_behind_by_what_has_expired(make_node, hub, clock):
    bob = make_node("bob", clock)
    bob.join(hub.invite().ticket)
    before = behind(bob)
    bob.announce("restarting", ttl=timedelta(minutes=1))
    assert behind(bob) > before
    clock.advance(7 * 86_400)
    assert behind(bob) == before


def test_a_connected_peer_is_not_behind_by_what_it_does_not_take(hub, make_node, monkeypatch):
    monkeypatch.setattr(connection, "_PING_MS", 50)
    bob = make_node("bob")
    bob.join(hub.invite(areas=["ops"]).ticket)
    with bob.serving():
        until(lambda: bob.links().links[0].connected and not behind(bob), "the first sync")
        bob.claim("db", "port", 1, area="dev")
        until(lambda: not behind(bob), "the count to fall")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(None, "did not answer"), (b"", "hung up"), (b"HTTP/1.1 400 No\r\n\r\n", "not speak TLS")],
)
def test_a_failure_before_tls_names_its_cause(make_node, monkeypatch, reply, cause):
    if reply is None:
        monkeypatch.setattr(dialler, "HANDSHAKE_MS", 300)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)

        def answer():
            with listener.accept()[0] as call:
                call.recv(65_536)
                if reply is None:
                    call.recv(1)
                else:
                    call.sendall(reply)

        ticket = make_node("ada").invite(endpoints=[f"127.0.0.1:{listener.getsockname()[1]}"])
        (thread := threading.Thread(target=answer)).start()
        with pytest.raises(SaysoError, match=cause):
            make_node("bob").join(ticket.ticket)
        thread.join()


def test_a_hub_refuses_to_join_with_trust_before_it_spends_the_ticket(hub, make_node):
    ada = make_node("ada")
    with ada.serving(listen="127.0.0.1:0"):
        ticket = ada.invite().ticket
        with pytest.raises(SaysoError) as caught:
            hub.join(ticket, trust=True)
        assert (caught.value.code, hub.links().links, ada.links().links) == ("hub", [], [])
        assert hub.join(ticket).name == "ada"


@pytest.mark.parametrize(
    "command", [["boot"], ["catchup"], ["probe", "add", "db", "up", "--file", "x"]], ids=" ".join
)
def test_a_command_that_needs_beliefs_leaves_a_hub_as_it_was(make_node, cli, command):
    node = make_node("node")
    with node.serving(router_only=True):
        pass
    before = node.log(all=True)
    assert cli.json(node.home, "--session", "one", *command, status=1)["code"] == "hub"
    assert node.log(all=True) == before


def test_a_node_that_cannot_listen_does_not_become_a_hub(hub, make_node):
    ada = make_node("ada")
    taken = hub.status().listening
    with pytest.raises(SaysoError, match="in use"), ada.serving(listen=taken, router_only=True):
        pass
    assert not ada.status().hub


def copy_of(node, folder):
    whole_file.truncate_log(router_of(node).db)
    return Node(shutil.copytree(node.home, folder), actor="tester", role="operator")


def is_warned(node):
    return any("another copy" in each for each in node.status().warnings)


def test_two_copies_that_only_sync_are_both_warned(ann, tmp_path, cli):
    ann.sync()
    with copy_of(ann, tmp_path / "copy") as copy:
        for number in range(3):
            for each in (ann, copy):
                each.claim("db", "load", number)
                each.sync()
        assert is_warned(ann) and is_warned(copy)
        assert "another copy" in cli(copy.home, "sync").out


def test_a_node_that_was_rolled_back_is_not_warned(ann, tmp_path):
    ann.sync()
    with copy_of(ann, tmp_path / "copy") as rolled_back:
        import_rows(ann, [(f"s{number}", "p", "v") for number in range(100)])
        ann.sync()
        for number in range(3):
            rolled_back.claim("db", "load", number)
            rolled_back.sync()
        assert len(rolled_back.beliefs(all=True).beliefs) == 101
        assert not is_warned(rolled_back)


def test_a_route_avoids_a_dead_link_and_mail_says_why_it_waits(ann, hub, make_node):
    def route():
        [found] = (each for each in ann.network_map().nodes if each.name == "bob")
        return found.route, found.route_is_open

    def waiting():
        return [each.waiting for each in ann.outbox().messages]

    bob = make_node("bob")
    bob.join(hub.invite().ticket)
    with bob.serving(listen="127.0.0.1:0"):
        ann.join(bob.invite().ticket)
        until(lambda: ann.sync() and ann.route("bob").alternatives, "the way through the hub")
    ann.send("bob", "hello")
    assert (route(), waiting()) == (([bob.id], False), ["this node is not running"])
    with ann.serving():
        until(lambda: route() == ([hub.id, bob.id], True), "the detour")
        until(
            lambda: waiting() == ["it has been sent, and no receipt has come"], "the hub's answer"
        )
    assert [each.waiting for each in hub.network_custody().parcels] == ["bob is not connected"]
