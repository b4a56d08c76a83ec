"""Answers the requests of MCP that a server of tools has to know. It keeps no state between them.

The official SDK would do this too, but importing any part of it takes about a second, which is
all that Codex gives a server to start. The tests run the SDK's clients against this.
"""

import logging
from collections.abc import Callable, Mapping
from importlib.metadata import version

from sayso.common.quoting import printable
from sayso.core.context import Context
from sayso.interfaces.mcp import messages
from sayso.interfaces.mcp.messages import Json, ProtocolError, Request
from sayso.interfaces.mcp.tools import McpTool, instructions
from sayso_router.errors import SaysoError

log = logging.getLogger("sayso.mcp")

_MOST_ERROR_CHARACTERS = 1000
# A client may not keep an answer, as an upgrade or another option changes the tools.
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}


class Server:
    def __init__(
        self, tools: Mapping[str, McpTool], context_for: Callable[[Json], Context]
    ) -> None:
        """`context_for` takes the `_meta` of a call, and gives the node as its caller sees it."""
        self._tools = tools
        self._context_for = context_for

    def answer(self, request: Request) -> Json:
        """The reply, which may be an error. It blocks for as long as a tool runs."""
        try:
            result = self._result(request)
        except ProtocolError as error:
            return error.reply
        except Exception as error:
            log.exception("a request met a fault in Sayso")
            text = f"a fault in Sayso: {type(error).__name__}"
            return ProtocolError(request.id, messages.INTERNAL_ERROR, text).reply
        if request.is_stateless:
            result["resultType"] = "complete"
        return {"jsonrpc": "2.0", "id": request.id, "result": result}

    def _result(self, request: Request) -> Json:
        match request.method:
            case "initialize":
                return self._initialize(request)
            case "ping" if not request.is_stateless:
                return {}
            case "server/discover" if request.is_stateless:
                meta = {f"{messages.META_PREFIX}serverInfo": _server_info()}
                versions = {"supportedVersions": messages.VERSIONS, "_meta": meta}
                return self._introduction() | versions | _NOT_CACHED
            case "tools/list":
                listed = {"tools": [each.described for each in self._tools.values()]}
                return listed | _NOT_CACHED if request.is_stateless else listed
            case "tools/call":
                return self._call(request)
        text = f"there is no method {request.method[:40]!r}"
        raise ProtocolError(request.id, messages.METHOD_NOT_FOUND, text)

    def _initialize(self, request: Request) -> Json:
        wanted, known = request.params.get("protocolVersion"), messages.HANDSHAKE_VERSIONS
        if not isinstance(wanted, str):
            text = "protocolVersion has to be a text"
            raise ProtocolError(request.id, messages.INVALID_PARAMS, text)
        agreed = wanted if wanted in known else known[0]
        return self._introduction() | {"protocolVersion": agreed, "serverInfo": _server_info()}

    def _introduction(self) -> Json:
        capabilities = {"tools": {"listChanged": False}}
        return {"capabilities": capabilities, "instructions": instructions(self._tools)}

    def _call(self, request: Request) -> Json:
        name, arguments = request.params.get("name"), request.params.get("arguments")
        if not (isinstance(name, str) and name in self._tools):
            text = f"there is no tool {str(name)[:40]!r}: this server has {', '.join(self._tools)}"
            raise ProtocolError(request.id, messages.INVALID_PARAMS, text)
        if not isinstance(arguments, dict | None):
            raise ProtocolError(request.id, messages.INVALID_PARAMS, "arguments is an object")
        try:
            text = self._tools[name].call(self._context_for(request.meta), arguments or {})
        except SaysoError as error:
            text = f"{error.code}: {printable(error.text)}"
            return _tool_result(text[:_MOST_ERROR_CHARACTERS], is_error=True)
        return _tool_result(text, is_error=False)


def _server_info() -> Json:
    return {"name": "sayso", "version": version("sayso")}


def _tool_result(text: str, *, is_error: bool) -> Json:
    # Text only: a client might show structured content in its place, without the warning.
    return {"content": [{"type": "text", "text": text}], "isError": is_error}
