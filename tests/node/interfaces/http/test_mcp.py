import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from sayso.interfaces.http.exchange import MAX_BODY_BYTES
from sayso.interfaces.mcp import DAILY_TOOLS
from sayso.interfaces.mcp.tools import offered
from tests.node.interfaces.mcp.test_protocol import STATELESS, line, note


@asynccontextmanager
async def connected(client, query="", mode="auto", **headers):
    headers["Authorization"] = f"Bearer {client.token}"
    async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
        transport = streamable_http_client(f"{client.url}/mcp{query}", http_client=http)
        async with Client(transport, mode=mode) as official:
            yield official


def post(client, body, headers=None, query=""):
    return client.send("POST", f"/mcp{query}", body, headers)


def called(client, name, **arguments):
    reply = post(client, line(1, "tools/call", name=name, arguments=arguments)).json
    return reply["result"]["content"][0]["text"]


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_the_official_client_acts_as_the_token_and_its_session(node, agent, mode, version):
    async with connected(agent, "?tools=daily", mode, **{"Sayso-Session": "run-7"}) as client:
        assert client.protocol_version == version
        assert {each.name for each in (await client.list_tools()).tools} == {*DAILY_TOOLS}
        await client.call_tool("note", {"text": "Lint first"}, meta={"sessionId": "other"})
        recalled = await client.call_tool("recall", {"query": "lint"})
        assert "Lint first" in recalled.content[0].text
        with pytest.raises(MCPError, match="no tool 'who'"):
            await client.call_tool("who", {})
    [written] = node.log(kind="proposal").emissions
    assert (written.actor, written.session) == ("ember", "run-7")


def test_it_offers_just_what_the_other_routes_do(agent, tmp_path):
    routes = agent.get("/openapi.json").json["paths"]
    listed = {
        each["name"]: each for each in post(agent, line(1, "tools/list")).json["result"]["tools"]
    }
    assert offered().keys() - listed.keys() == {"boot", "catchup"}
    for name, tool in listed.items():
        body = routes[f"/v1/{name.replace('_', '/')}"]["post"]["requestBody"]
        taken = body["content"]["application/json"]["schema"]["properties"]
        assert tool["inputSchema"]["properties"].keys() <= taken.keys()
    assert "no tool" in post(agent, line(1, "tools/call", name="boot")).json["error"]["message"]
    assert "boot" not in post(agent, line(1, "initialize", protocolVersion="2025-06-18")).text
    (file := tmp_path / "file").write_text("private")
    assert "no parameter 'cite'" in called(agent, "note", text="see", cite=[str(file)])
    assert "no parameter 'path'" in called(agent, "hold", path=str(file))
    assert '"collisions":[]' in called(agent, "hold", task="mend the build")


def test_an_operators_token_is_only_an_agents_here(node, operator):
    theirs = node.claim("db", "port", 1).proposal
    assert called(operator, "retract", id=theirs).startswith("operator-only")
    operator.call("retract", id=theirs)


def test_it_has_the_guards_of_the_other_routes(node, nobody, agent):
    body = note(1, "never written")
    assert post(nobody, body).failure == (401, "unauthorized")
    assert post(agent, body, {"Host": "other.example"}).failure == (421, "foreign-host")
    assert post(agent, body, {"Origin": "http://other.example"}).failure == (403, "foreign-origin")
    too_long = {"Content-Length": str(MAX_BODY_BYTES + 1)}
    assert post(agent, None, too_long).failure == (413, "too-large")
    assert post(agent, body, {"Sayso-Session": "x" * 500}).status == 400
    assert post(agent, body, query="?tools=few").failure == (400, "bad-arguments")
    for method in ("GET", "DELETE"):
        assert agent.send(method, "/mcp").failure == (405, "bad-method")
    node.token_revoke(agent.token)
    assert post(agent, body).failure == (401, "unauthorized")
    assert node.beliefs().beliefs == []


def test_statuses_and_headers_follow_the_version(agent):
    def outcome(body, headers=None):
        answer = post(agent, body, headers)
        return answer.status, json.loads(answer.text or "{}").get("error", {}).get("code")

    assert outcome(line(None, "notifications/initialized")) == (202, None)
    assert outcome(b"}{") == (400, -32700)
    assert outcome(line(1, "ping"), {"MCP-Protocol-Version": "1999"}) == (400, -32022)
    assert outcome(line(1, "prompts/list")) == (200, -32601)
    version = {"MCP-Protocol-Version": "2026-07-28"}
    unknown = line(1, "prompts/list", _meta=STATELESS)
    assert outcome(unknown, version | {"Mcp-Method": "prompts/list"}) == (404, -32601)

    who = line(1, "tools/call", name="who", _meta=STATELESS)
    headers = version | {"Mcp-Method": "tools/call", "Mcp-Name": "who"}
    assert outcome(who, headers) == (200, None)
    assert outcome(who, headers | {"Mcp-Name": "=?base64?d2hv?="}) == (200, None)
    assert outcome(line(1, "tools/call", name="who"), headers) == (400, -32020)
    for name in headers:
        assert outcome(who, headers | {name: "2025-11-25"}) == (400, -32020)
        assert outcome(who, {k: v for k, v in headers.items() if k != name}) == (400, -32020)
