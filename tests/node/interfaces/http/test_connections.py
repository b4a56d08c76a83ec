import socket
from contextlib import ExitStack, closing, suppress

import pytest

from sayso.interfaces.http import limiter
from tests.node.interfaces.http.client import next_named
from tests.support import PATIENCE, until

LIMIT = 8
SIGN_IN = b"POST /v1/sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setattr(limiter, "_MAX_CONNECTIONS", LIMIT)
    monkeypatch.setattr(limiter, "_RESERVED_FOR_ANONYMOUS", 2)


@pytest.fixture
def connect(nobody):
    """Opens a connection that says something, and then no more."""
    with ExitStack() as stack:

        def open_one(said):
            host, port = nobody.address.split(":")
            opened = stack.enter_context(socket.create_connection((host, int(port)), PATIENCE))
            opened.sendall(said)
            return opened

        yield open_one


def is_closed(connection):
    connection.setblocking(False)
    with suppress(BlockingIOError):
        try:
            return connection.recv(1 << 16) == b""
        except ConnectionResetError:
            return True
    return False


@pytest.mark.parametrize("said", [b"", b"GET / HTTP/1.1\r\nHo", SIGN_IN], ids=len)
def test_stalled_anonymous_clients_shut_no_token_out(said, node, agent, connect):
    with agent.events() as events:
        flood = [connect(said) for _ in range(3 * LIMIT)]
        assert agent.call("claim", subject="db", predicate="port", value=1)
        assert next_named(events, "belief").data["subject"] == "db"
    until(lambda: all(map(is_closed, flood[: 2 * LIMIT])))


def test_one_token_cannot_take_every_connection(node, agent, operator):
    with operator.events() as events, ExitStack() as stack:
        for _ in range(2 * LIMIT):
            assert next(stack.enter_context(agent.events())).name == "ready"
        assert operator.call("claim", subject="db", predicate="port", value=1)
        assert next_named(events, "belief").data["subject"] == "db"


def test_a_connection_that_has_ended_is_not_counted(agent):
    with agent.events() as events:
        for _ in range(3 * LIMIT):
            assert agent.get("/v1/whoami").status == 200
        agent.call("claim", subject="db", predicate="port", value=1)
        assert next_named(events, "belief").data["subject"] == "db"


def test_a_client_that_shuts_its_own_side_is_still_answered(connect):
    connection = connect(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
    connection.shutdown(socket.SHUT_WR)
    with closing(connection.makefile("rb")) as answer:
        assert answer.read().endswith(b'{"status": "ok"}')
