"""Carries MCP over streamable HTTP: one message to a request, and a reply in plain JSON."""

import base64
import typing
from functools import cache

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response

from sayso.core.context import Context
from sayso.interfaces.http.served import served
from sayso.interfaces.mcp import Toolset, messages
from sayso.interfaces.mcp.messages import Json, ProtocolError
from sayso.interfaces.mcp.protocol import Server
from sayso.interfaces.mcp.tools import McpTool, offered
from sayso_router.errors import SaysoError


def respond(context: Context, request: Request, body: bytes) -> Response:
    """`context` is the token's. Even an operator's token has only the agent role here."""
    tools = _tools(request.query_params.get("tools", "all"))
    try:
        message = messages.read_request(body)
        if message.id is None:
            return Response(status_code=202)
        _check_headers(request.headers, message)
    except ProtocolError as error:
        return _response(error.reply, 400)
    agent = context.acting_as(context.actor, context.session, "agent")
    reply = Server(tools, lambda meta: agent).answer(message)
    is_unknown = reply.get("error", {}).get("code") == messages.METHOD_NOT_FOUND
    # To a client of an older version, 404 would mean that its connection has ended.
    return _response(reply, 404 if is_unknown and message.is_stateless else 200)


@cache
def _tools(toolset: str) -> dict[str, McpTool]:
    """They offer no operation and no parameter that the other routes withhold."""
    if toolset not in typing.get_args(Toolset):
        raise SaysoError("bad-arguments", f"tools has to be daily or all, not {toolset[:40]!r}")
    allowed = {op.name: signature.schema["properties"] for op, signature in served().values()}
    return offered(typing.cast(Toolset, toolset), allowed)


def _check_headers(headers: Headers, message: messages.Request) -> None:
    """The newer versions repeat parts of the body in headers, on which a proxy may have acted."""
    if message.method == "initialize":
        return
    if (version := headers.get("mcp-protocol-version")) is not None:
        messages.require_version(message.id, version)
    if not (message.is_stateless or version in messages.STATELESS_VERSIONS):
        return
    expected = {"MCP-Protocol-Version": [message.version or ""], "Mcp-Method": [message.method]}
    if message.method == "tools/call":
        name = str(message.params.get("name"))
        expected["Mcp-Name"] = [name, f"=?base64?{base64.b64encode(name.encode()).decode()}?="]
    for header, spellings in expected.items():
        if headers.getlist(header) not in ([each] for each in spellings):
            text = f"the header {header} has to be given once, and to agree with the body"
            raise ProtocolError(message.id, messages.HEADER_MISMATCH, text)


def _response(reply: Json, status: int) -> Response:
    return Response(messages.encode(reply), status, media_type="application/json")
