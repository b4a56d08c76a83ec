"""What one replica does reaches the others. Each is a thread, with connections of its own."""

from contextlib import ExitStack

import pytest
import trio

from sayso import Node
from sayso_router import upkeep
from sayso_router.errors import StoreError
from sayso_router.groups.coordinator import Groups
from sayso_router.mailer import Mailer
from sayso_router.net.manager import ConnectionManager
from sayso_router.wire.tickets import Endpoint
from tests.postgres.looking import ask, claims, connected, has_card, link_to, statuses, texts
from tests.support import held, router_of, until


@pytest.fixture
def replica(hub, url, serving):
    with ExitStack() as stack:

        def start():
            node = stack.enter_context(Node(hub.home, database=url))
            running = stack.enter_context(serving(node, "127.0.0.1:0"))
            running.router = router_of(node)
            return running

        yield start


@pytest.fixture
def no_timers(monkeypatch):
    """Only a notification can then make anything happen."""
    for name in (
        *("net.watcher._POLL_SECONDS", "net.server._HEARTBEAT_SECONDS"),
        *("net.server._MAINTENANCE_SECONDS", "store.replicas.LEASE_SECONDS"),
        *("link.connection._PING_MS", "link.connection._SILENCE_MS"),
        *("store.custody._FIRST_RETRY_MS", "link.sender._STALL_MS"),
    ):
        monkeypatch.setattr(f"sayso_router.{name}", 3_600_000)


@pytest.fixture
def quick_timers(monkeypatch):
    for name in ("_HEARTBEAT_SECONDS", "_MAINTENANCE_SECONDS"):
        monkeypatch.setattr(f"sayso_router.net.server.{name}", 0.1)


@pytest.fixture
def leaf(hub, make_node, replica, serving):
    """Makes a node that is connected to a replica of its own."""

    def make(name):
        node, at = make_node(name), replica()
        node.join(hub.invite(endpoints=[at.endpoint]).ticket)
        node.replica, node.running = at, serving(node)
        until(lambda: name in connected(hub) and has_card(hub, node), f"{name} to connect")
        return node

    return make


def arrives(claimed, node):
    until(lambda: claimed.proposal in claims(node), "the claim")


def test_status_shows_the_links_of_every_replica(no_timers, hub, leaf):
    assert not hub.status().serving
    ann, bob, cy = map(leaf, ("ann", "bob", "cy"))
    assert connected(hub) == {"ann", "bob", "cy"}
    ann.running.close()
    until(lambda: connected(hub) == {"bob", "cy"}, "ann's link to show as down")
    bob.replica.close()
    assert connected(hub) == {"cy"}
    ann.replica.close()
    cy.replica.close()
    assert (hub.status().serving, connected(hub)) == (False, set())


def test_a_link_shows_as_up_while_any_replica_has_it(no_timers, hub, url, leaf, replica):
    ann, other = leaf("ann"), replica()
    brief = ConnectionManager(router_of(ann), Mailer(router_of(ann)))

    async def is_at_both(connection):
        await trio.sleep(0.02)
        connection.deadline = 0
        return len(ask(url, "SELECT peer FROM connections")) == 2

    trio.run(brief.dial, router_of(hub).node, [Endpoint.read(other.endpoint)], is_at_both)
    until(lambda: len(ask(url, "SELECT peer FROM connections")) == 1, "one connection to end")
    assert connected(hub) == {"ann"}


def test_mail_crosses_replicas_with_no_timer(no_timers, hub, leaf, serving):
    ann, bob = leaf("ann"), leaf("bob")
    until(lambda: has_card(ann, bob) and has_card(bob, ann), "the cards")
    ann.send(bob.id, "while you are there")
    until(lambda: statuses(ann) == ["delivered"], "the receipt")

    bob.running.close()
    ann.send(bob.id, "while you are away")
    until(lambda: hub.status().in_custody, "the hub to take custody")
    bob.link_set(hub.id, endpoints=[ann.replica.endpoint])
    serving(bob)
    until(lambda: statuses(ann) == ["delivered"] * 2, "the second receipt")
    assert texts(bob) == ["while you are there", "while you are away"]
    until(lambda: not hub.status().in_custody, "custody to end")


def test_a_link_that_is_narrowed_or_removed_elsewhere_bites_at_once(no_timers, hub, leaf):
    ann, bob, cy = map(leaf, ("ann", "bob", "cy"))
    arrives(ann.claim("first", "is", 1, area="secret"), bob)

    hub.link_set("bob", read=["open"])
    secret = ann.claim("second", "is", 2, area="secret")
    arrives(ann.claim("third", "is", 3, area="open"), bob)
    assert secret.proposal not in claims(bob)

    hub.unlink("bob")
    until(lambda: not link_to(bob, hub).connected, "the connection to end")
    late = ann.claim("fourth", "is", 4, area="open")
    arrives(late, cy)
    assert late.proposal not in claims(bob)


def test_a_revocation_that_reaches_one_replica_cuts_off_the_key_at_another(no_timers, hub, leaf):
    ann, stolen = leaf("ann"), leaf("stolen")
    arrives(stolen.claim("before", "is", 1), ann)
    ann.key_revoke(root=stolen.home / "root.key")
    until(lambda: "revoked" in (link_to(stolen, hub).trouble or ""), "the key to be refused")
    until(lambda: connected(hub) == {"ann"}, "the link to show as down")
    late = ann.claim("after", "is", 2)
    arrives(late, hub)
    assert late.proposal not in claims(stolen)


def test_a_hosted_group_works_across_replicas(hub, make_node, replica, serving):
    first, second, third = replica(), replica(), replica()
    keeper, bob, cy = map(make_node, ("keeper", "bob", "cy"))
    keeper.group_create("team", hub=hub.invite(endpoints=[first.endpoint], group="team").ticket)
    serving(keeper)
    for member, at in ((bob, second), (cy, third)):
        member.join(keeper.group_invite("team", endpoints=[at.endpoint]).ticket)
        serving(member)
        until(lambda: member.groups().groups[0].state == "member", "admission")  # noqa: B023
    bob.claim("db", "port", 5432, area="team")
    until(lambda: held(keeper) == held(cy) == [("db", "port", 5432)], "the claim")
    assert claims(hub) == set()

    keeper.group_remove("team", "cy")
    until(lambda: cy.groups().groups[0].state == "removed", "the leaver to be told")
    keeper.claim("db", "host", "two", area="team")
    until(lambda: len(held(bob)) == 2, "the later claim")
    sealed = [each.id for each in router_of(cy).journal.latest(kind="sealed")]
    assert (held(cy, "db"), sealed) in (([("db", "port", 5432)], []), ([], []))
    assert hub.verify().invalid == 0


def test_one_replica_dials_and_does_upkeep_until_another_takes_over(
    quick_timers, hub, make_node, replica, serving, monkeypatch
):
    tending, tend = [], upkeep.run_maintenance

    def noting(router, mailer):
        if router.db.is_shared:
            tending.append(router)
        tend(router, mailer)

    peer = make_node("peer")
    serving(peer, "127.0.0.1:0")
    hub.join(peer.invite().ticket)
    online = peer._context.mailer.online
    monkeypatch.setattr(upkeep, "run_maintenance", noting)
    replicas = [replica() for _ in range(3)]
    for leader in replicas:
        arrives(peer.claim(f"thing {leader.endpoint}", "is", 1), hub)
        tending.clear()
        until(lambda: len(tending) > 5, "some rounds of upkeep")
        assert set(tending) == {leader.router}
        assert online.total() == 1
        leader.close()


def test_a_fault_of_upkeep_passes_when_its_replica_no_longer_leads(
    quick_timers, hub, url, replica, monkeypatch
):
    first, _, tend = replica(), replica(), upkeep.run_maintenance

    def failing_at_first(router, mailer):
        if router is first.router:
            raise StoreError("busy", "it was locked")
        tend(router, mailer)

    monkeypatch.setattr(upkeep, "run_maintenance", failing_at_first)
    until(lambda: hub.status().warnings, "the fault to show")
    oldest = "SELECT min(since) FROM replicas"
    ask(url, f"UPDATE replicas SET since = clock_timestamp() WHERE since = ({oldest})")
    until(lambda: not hub.status().warnings, "the fault to pass")


def test_a_database_that_goes_just_after_a_handshake_is_no_fault_in_sayso(
    hub, leaf, monkeypatch, caplog, quick_redialling
):
    failures, awaiting = [StoreError("database-down", "it is down")], Groups.awaiting_sync

    def failing_once(groups, peer):
        if failures:
            raise failures.pop()
        return awaiting(groups, peer)

    monkeypatch.setattr(Groups, "awaiting_sync", failing_once)
    ann = leaf("ann")
    until(lambda: not failures, "the failure")
    arrives(ann.claim("thing", "is", 1), hub)
    assert "Traceback" not in caplog.text
