import json
import socket
from contextlib import suppress

import pytest

from tests.node.interfaces.http.client import Client, next_named
from tests.support import run

pytestmark = pytest.mark.slow


def test_sigterm_ends_streams_cleanly_and_the_log_is_json(make_node, serve):
    node = make_node("ada")
    server = serve(node.home, "--http", "0", "--log-format", "json", "--role", "agent")
    assert server.ready["http"].startswith("http://127.0.0.1:")
    client = Client(server.ready["http"], node.token_create("kim", operator=True).token)
    client.call("token/list")
    client.holding("wrong").post("status")
    client.get(f"/{client.token}")
    with client.events() as events:
        node.claim("db", "port", 1)
        assert next_named(events, "belief").data["subject"] == "db"
        server.stop()
        # A connection that is cut in the middle of its response would raise here.
        assert {each.name for each in events} <= {"journal"}
    lines = [json.loads(line) for line in server.log().splitlines()]
    assert [each["event"] for each in lines] == ["started", *["request-failed"] * 2, "stopped"]
    assert (lines[1]["route"], lines[1]["status"]) == ("/v1/status", 401)
    assert all({"time", "level", "message"} < each.keys() for each in lines)
    assert client.token not in server.log()


def test_clients_that_stall_or_babble_neither_stop_the_server_nor_keep_it(make_node, serve):
    node = make_node("ada")
    token = node.token_create("kim").token
    cursor = node.watch().cursor
    for number in range(30):  # As JSON, this is more than the sockets' buffers hold.
        node.claim(f"s{number}", "p", "\x01" * 50_000)
    server = serve(node.home, "--http", "127.0.0.1:0")
    client = Client(server.ready["http"], token)
    host, port = client.address.split(":")
    for noise in (b"\x16\x03\x01\x00\r\n\r\n", b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes(40)):
        with socket.create_connection((host, port)) as babbler, suppress(ConnectionError):
            babbler.sendall(noise)
            babbler.recv(1)
    with client.events(since=cursor) as unread, socket.create_connection((host, port)) as slow:
        assert next_named(unread, "belief")
        slow.sendall(b"POST /v1/sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert client.get("/healthz").status == 200
        server.stop()


def test_a_taken_port_is_named(make_node):
    home = make_node("ada").home
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = run(home, "serve", "--http", taken.getsockname()[1], status=1)
    assert "the port is in use" in refused.stderr
