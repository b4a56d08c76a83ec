"""What no well-made client sends, and what the official one does not show."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest
from mcp_types import version as official

from sayso.features.mail.api import MailApi
from sayso.interfaces.mcp import messages
from sayso.interfaces.mcp.protocol import Server
from sayso.interfaces.mcp.stdio import MAX_LINE_BYTES
from sayso.interfaces.mcp.tools import offered
from tests.support import PATIENCE, command, context_of

VERSION, CAPABILITIES = (
    f"io.modelcontextprotocol/{each}" for each in ("protocolVersion", "clientCapabilities")
)
STATELESS = {VERSION: "2026-07-28", CAPABILITIES: {}}


def line(id, method, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    return json.dumps(message if id is None else message | {"id": id}).encode() + b"\n"


def note(id, text):
    return line(id, "tools/call", name="note", arguments={"text": text})


@pytest.fixture
def ask(make_node):
    context = context_of(make_node("ada"))
    server = Server(offered(), lambda meta: context)

    def ask(data):
        try:
            return server.answer(messages.read_request(data))
        except messages.ProtocolError as error:
            return json.loads(messages.encode(error.reply))

    return ask


def test_it_speaks_every_version_that_the_official_sdk_does():
    assert {*messages.HANDSHAKE_VERSIONS} == {*official.HANDSHAKE_PROTOCOL_VERSIONS}
    assert {*messages.STATELESS_VERSIONS} == {*official.MODERN_PROTOCOL_VERSIONS}


def test_a_handshake_agrees_on_the_clients_version_or_offers_the_newest(ask):
    def agreed(wanted):
        return ask(line(1, "initialize", protocolVersion=wanted))["result"]["protocolVersion"]

    assert all(agreed(each) == each for each in official.HANDSHAKE_PROTOCOL_VERSIONS)
    assert agreed("2026-07-28") == agreed("1999") == official.LATEST_HANDSHAKE_VERSION
    assert ask(line(0, "ping")) == {"jsonrpc": "2.0", "id": 0, "result": {}}


def test_an_unknown_version_is_told_the_known_ones(ask):
    error = ask(line(1, "tools/list", _meta=STATELESS | {VERSION: "2099-01-01"}))["error"]
    assert (error["code"], error["data"]["requested"]) == (-32022, "2099-01-01")
    assert {*error["data"]["supported"]} == {*official.KNOWN_PROTOCOL_VERSIONS}


REFUSED = {
    "no JSON": (b"{", None, -32700),
    "deep": (b"[" * 100_000, None, -32700),
    "no UTF-8": (note(7, "?").replace(b"?", b"\xff"), 7, -32700),
    "half a surrogate pair": (note("a", "\ud83d"), "a", -32700),
    "NaN": (note(7, float("nan")), 7, -32700),
    "a batch": (b"[" + line(1, "ping") + b"]", None, -32600),
    "a null id": (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', None, -32600),
    "true as id": (line(True, "ping"), None, -32600),
    "no jsonrpc": (b'{"id": 7, "method": "ping"}', 7, -32600),
    "no method": (line(7, ["ping"]), 7, -32600),
    "listed params": (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": []}', 7, -32600),
    "unknown method": (line(7, "resources/list"), 7, -32601),
    "a method of other versions": (line(7, "ping", _meta=STATELESS), 7, -32601),
    "no version": (line(7, "initialize"), 7, -32602),
    "a number as version": (line(7, "tools/list", _meta=STATELESS | {VERSION: 1}), 7, -32602),
    "no capabilities": (line(7, "tools/list", _meta={VERSION: "2026-07-28"}), 7, -32602),
    "a list as tool": (line(7, "tools/call", name=[]), 7, -32602),
    "listed arguments": (line(7, "tools/call", name="who", arguments=[1]), 7, -32602),
}


@pytest.mark.parametrize(("data", "id", "code"), REFUSED.values(), ids=REFUSED)
def test_a_bad_message_is_refused_under_its_id_if_it_has_one(ask, data, id, code):
    reply = ask(data)
    assert (reply["id"], reply["error"]["code"]) == (id, code)


def test_a_fault_in_a_tool_is_answered_and_shows_no_details(ask, monkeypatch, caplog):
    monkeypatch.setattr(MailApi, "inbox", lambda self: {}["private"])
    error = ask(line(1, "tools/call", name="inbox"))["error"]
    assert error == {"code": -32603, "message": "a fault in Sayso: KeyError"}
    assert "private" in caplog.text


@contextmanager
def piped(home, **environment):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command(home, "mcp"), env=os.environ | environment, **pipes) as server:
        try:
            yield server
        finally:
            server.kill()


def finish(server, data=b""):
    output, errors = server.communicate(data, PATIENCE)
    assert server.returncode == 0 and b"Traceback" not in errors, errors
    return [json.loads(each) for each in output.splitlines()], errors.decode()


@pytest.mark.slow
def test_bad_lines_lose_no_other_and_calls_finish_after_the_input_ends(make_node):
    node = make_node("ada")
    lines = [b"\xef\xbb\xbf" + line(1, "ping").replace(b"\n", b"\r\n"), b"\n", b"}{\n"]
    lines += [note(2, "x" * MAX_LINE_BYTES), line(None, "notifications/unknown")]
    lines += [line(None, "notifications/cancelled", requestId=[]), note(3, "kept").rstrip()]
    with piped(node.home) as server:
        replies, _ = finish(server, b"".join(lines))
    outcomes = [(each["id"], each.get("error", {}).get("code")) for each in replies]
    assert outcomes == [(1, None), (None, -32700), (None, -32600), (3, None)]
    assert [each.value for each in node.beliefs().beliefs] == ["kept"]


@pytest.mark.slow
def test_blocked_calls_delay_no_ping_and_a_cancelled_one_is_neither_run_nor_answered(make_node):
    node, many = make_node("ada"), range(20)
    with piped(node.home) as server, closing(sqlite3.connect(node.home / "sayso.db")) as lock:
        lock.execute("BEGIN IMMEDIATE")
        server.stdin.write(b"".join(note(each, f"note {each}") for each in many))
        for each in (0, 19):
            server.stdin.write(line(None, "notifications/cancelled", requestId=each))
        server.stdin.write(line("alive", "ping"))
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == "alive"
        lock.rollback()
        replies, _ = finish(server)
    assert sorted(each["id"] for each in replies) == list(many[1:19])
    written = {each.value for each in node.beliefs().beliefs}
    assert written - {"note 0"} == {f"note {each}" for each in many[1:19]}


@pytest.mark.slow
def test_it_starts_without_the_slow_libraries(tmp_path):
    start = line(1, "initialize", protocolVersion="2025-06-18") + line(2, "tools/list")
    with piped(tmp_path, PYTHONPROFILEIMPORTTIME="1") as server:
        (_, listed), profile = finish(server, start)
    assert len(listed["result"]["tools"]) == len(offered())
    loaded = {each.rpartition("|")[2].strip() for each in profile.splitlines()}
    assert "sayso.interfaces.mcp.tools" in loaded
    assert loaded.isdisjoint({"mcp", "pydantic", "trio", "rich", "numpy", "ssl", "sayso.node"})
