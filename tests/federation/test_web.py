"""Links through a real web server and a real forward proxy."""

import json
from contextlib import suppress

import pytest
import trio

from sayso_conformance.harness.authority import Authority
from sayso_router.wire.tickets import Endpoint, Invitation
from tests.conformance.running import report
from tests.support import free_port, held, import_rows, router_of, until

ANY_PORT = "127.0.0.1:0"


def claims_cross(dialler, listener):
    """Each way there is enough to need several WebSocket messages."""
    for author, reader in ((dialler, listener), (listener, dialler)):
        reader.trust(author.id)
        import_rows(author, [(author.id, f"p{n}", "x" * 30_000) for n in range(5)])
    assert [each.error for each in dialler.sync().peers] == [None]
    assert len(held(dialler, listener.id)) == len(held(listener, dialler.id)) == 5


def test_the_recipe_of_the_hubs_page(make_node, serve, nginx, tinyproxy, cli):
    hub, ann, bob = map(make_node, ("hub", "ann", "bob"))
    server = serve(hub.home, "--router-only", "--websocket", ANY_PORT)
    assert server.ready["listening"] is None
    front = nginx(server.ready["websocket"])
    cli(hub.home, "card", "--endpoint", front.url)
    ann.join(cli(hub.home, "invite").out)
    ann.claim("db", "port", 5432)
    ann.sync()

    proxy = tinyproxy("BasicAuth bob s3cret", login="bob:s3cr%65t@")
    cli(bob.home, "join", cli(hub.home, "invite", "--endpoint", front.url).out)
    bob.trust(ann.id)
    with bob.serving():
        until(lambda: held(bob, "db"), "Ann's claim")
    assert proxy.tunnels_to(front.address) == 2
    assert [each.endpoints for each in bob.nodes().nodes if each.name == "hub"] == [[front.url]]
    assert front.url in cli(bob.home, "links").out
    assert "it answers and proves its id" in cli(bob.home, "doctor").out
    assert f"listening on {server.ready['websocket']}" in cli(hub.home, "status").out
    assert "not listening" not in cli(hub.home, "status").out + cli(hub.home, "doctor").out


@pytest.mark.parametrize("option", ["listen", "websocket"])
def test_a_link_through_a_proxy(option, make_node, tinyproxy, monkeypatch):
    lab, desk = make_node("lab"), make_node("desk")
    proxy = tinyproxy()
    with lab.serving(**{option: ANY_PORT}) as address:
        target = address.removeprefix("ws://").removesuffix("/")
        desk.join(lab.invite().ticket)
        claims_cross(desk, lab)
        assert proxy.tunnels_to(target) == 2
        monkeypatch.setenv("NO_PROXY", "example.org, 127.0.0.1")
        assert desk.sync().peers[0].error is None
        assert proxy.tunnels_to(target) == 2


async def test_a_proxy_that_is_reached_over_tls(
    make_node, tinyproxy, monkeypatch, nursery, tmp_path
):
    lab, desk, proxy, authority = make_node("lab"), make_node("desk"), tinyproxy(), Authority()

    async def copy(source, sink):
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            async for data in source:
                await sink.send_all(data)
        await trio.aclose_forcefully(sink)

    async def end_tls(outer):
        inner = await trio.open_tcp_stream(*Endpoint.read(proxy.address)[:2])
        nursery.start_soon(copy, inner, outer)
        await copy(outer, inner)

    context = authority.web_server("127.0.0.1")
    [listener] = await trio.open_ssl_over_tcp_listeners(0, context, host="127.0.0.1")
    await nursery.start(trio.serve_listeners, end_tls, [listener])
    (roots := tmp_path / "roots.pem").write_bytes(authority.pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(roots))
    port = listener.transport_listener.socket.getsockname()[1]
    monkeypatch.setenv("HTTPS_PROXY", f"https://127.0.0.1:{port}")
    with lab.serving(listen=ANY_PORT) as address:
        assert (await trio.to_thread.run_sync(desk.join, lab.invite().ticket)).node == lab.id
    assert proxy.tunnels_to(address) == 1


def test_a_group_behind_a_web_server(make_node, nginx):
    hub, ann, bob = map(make_node, ("hub", "ann", "bob"))
    with hub.serving(websocket=ANY_PORT, router_only=True) as url:
        front = nginx(url, {" TLSv1.3": ""})  # Only the inner TLS has to be 1.3.
        ann.group_create("acme", hub=hub.invite(group="acme", endpoints=[front.url]).ticket)
        ann.claim("db", "port", 5432, area="acme")
        with ann.serving():
            invitation = ann.group_invite("acme").ticket
            assert [str(each) for each in Invitation.read(invitation).ticket.endpoints] == [
                front.url
            ]
            bob.join(invitation)
            with bob.serving():
                until(lambda: held(bob, "db"), "the group's history")


def test_the_suite_reaches_a_node_in_service_by_its_url(make_node, nginx):
    with (hub := make_node("hub")).serving(websocket=ANY_PORT, router_only=True) as url:
        ticket = hub.invite(endpoints=[nginx(url).url]).ticket
        status, result = report("run", "--ticket", ticket, "--case", "transport.largest-frame")
    assert (status, result["passed"]) == (0, 1)


def test_both_ports_at_once(make_node, serve):
    lab, desk = make_node("lab"), make_node("desk")
    ready = serve(lab.home, "--listen", ANY_PORT, "--websocket", ANY_PORT).ready
    assert (lab.status().listening, lab.status().websocket) == (
        ready["listening"],
        ready["websocket"],
    )
    assert lab.card().nodes[0].endpoints == []
    desk.join(lab.invite().ticket)
    assert desk.links().links[0].endpoints == [ready["listening"]]
    desk.link_set("lab", endpoints=[ready["websocket"]])
    claims_cross(desk, lab)
    desk.link_set("lab", endpoints=[ready["listening"], f"ws://127.0.0.1:{free_port()}/"])
    assert desk.sync().peers[0].error is None


def test_urls_are_kept_where_release_1_0_does_not_look(make_node):
    lab, desk = make_node("lab"), make_node("desk")
    router = router_of(desk)
    with lab.serving(websocket=ANY_PORT) as url, desk.serving(websocket=ANY_PORT):
        desk.join(lab.invite(endpoints=["127.0.0.1:1", url]).ticket)
        desk.card(endpoints=["127.0.0.1:2", "ws://127.0.0.1:3/"])
        assert desk.links().links[0].endpoints == [url, "127.0.0.1:1"]
        assert json.loads(router.db.value("SELECT endpoints FROM links")) == ["127.0.0.1:1"]
        assert router.settings.get("endpoints") == ["127.0.0.1:2"]
        assert router.settings.get("listening") is None
    desk.unlink("lab")
    assert router.settings.get("link_urls") is None
    assert desk.card(endpoints=["none"]).nodes[0].endpoints == []
