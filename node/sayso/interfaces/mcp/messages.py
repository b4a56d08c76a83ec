"""Reads and writes the JSON-RPC messages of MCP, whatever carries them."""

import json
from typing import Any, NamedTuple

from sayso.interfaces.json_input import read_json
from sayso_router.errors import SaysoError

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

# Both newest first. A client of the older kind starts with `initialize`. One of the newer kind
# names its version in every request.
HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
STATELESS_VERSIONS = ("2026-07-28",)
VERSIONS = (*STATELESS_VERSIONS, *HANDSHAKE_VERSIONS)

META_PREFIX = "io.modelcontextprotocol/"
_VERSION_KEY = f"{META_PREFIX}protocolVersion"
_CAPABILITIES_KEY = f"{META_PREFIX}clientCapabilities"

Json = dict[str, Any]
RequestId = str | int


class Request(NamedTuple):
    """A notification has no `id`. `version` is None unless the request itself names one."""

    id: RequestId | None
    method: str
    params: Json
    meta: Json
    version: str | None = None

    @property
    def is_stateless(self) -> bool:
        return self.version in STATELESS_VERSIONS


class ProtocolError(Exception):
    def __init__(self, id: RequestId | None, code: int, text: str, **data: object) -> None:
        super().__init__(text)
        error = {"code": code, "message": text} | ({"data": data} if data else {})
        self.reply: Json = {"jsonrpc": "2.0", "id": id, "error": error}


def read_request(data: bytes) -> Request:
    try:
        message = read_json(data)
    except SaysoError as error:
        raise ProtocolError(_id_in_refused(data), PARSE_ERROR, error.text) from None
    if not isinstance(message, dict):
        raise ProtocolError(None, INVALID_REQUEST, "a message is one JSON object, and no batch")
    id, method, params = read_id(message.get("id")), message.get("method"), message.get("params")
    if "id" in message and id is None:
        raise ProtocolError(None, INVALID_REQUEST, "an id is a text or a whole number")
    if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
        raise ProtocolError(id, INVALID_REQUEST, 'a request has "jsonrpc": "2.0" and a method')
    if not isinstance(params, dict | None):
        raise ProtocolError(id, INVALID_REQUEST, "params has to be an object")
    params = params or {}
    meta = params.get("_meta")
    request = Request(id, method, params, meta if isinstance(meta, dict) else {})
    return request if id is None else _with_version(request)


def read_id(value: object) -> RequestId | None:
    return value if isinstance(value, str | int) and not isinstance(value, bool) else None


def require_version(id: RequestId | None, version: str) -> None:
    if version not in VERSIONS:
        text = f"this server speaks MCP {', '.join(VERSIONS)}"
        raise ProtocolError(
            id, UNSUPPORTED_VERSION, text, supported=VERSIONS, requested=version[:40]
        )


def encode(reply: Json) -> bytes:
    """The result is ASCII, with no line break."""
    return json.dumps(reply, separators=(",", ":")).encode()


def _with_version(request: Request) -> Request:
    if _VERSION_KEY not in request.meta or request.method == "initialize":
        return request
    version = request.meta[_VERSION_KEY]
    if not isinstance(version, str):
        raise ProtocolError(request.id, INVALID_PARAMS, f"{_VERSION_KEY} has to be a text")
    require_version(request.id, version)
    if not isinstance(request.meta.get(_CAPABILITIES_KEY), dict):
        raise ProtocolError(request.id, INVALID_PARAMS, f"_meta needs {_CAPABILITIES_KEY}")
    return request._replace(version=version)


def _id_in_refused(data: bytes) -> RequestId | None:
    """A client waits until an answer has its id, even if it sent NaN or half a surrogate pair."""
    try:
        message = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return read_id(message.get("id")) if isinstance(message, dict) else None
