"""Turns a failure into a status, and the same object that the command line prints."""

from starlette.responses import JSONResponse

from sayso_router.errors import SaysoError, StoreError

_STATUSES = {
    401: ("unauthorized",),
    403: ("operator-only", "not-yours", "not-served", "foreign-origin"),
    404: ("not-found", "unknown-id", "unknown-node"),
    405: ("bad-method",),
    408: ("slow-request",),
    409: ("ambiguous", "hub"),
    413: ("too-large",),
    421: ("foreign-host",),
    429: ("too-many-streams",),
    500: ("internal",),
    502: ("unreachable", "timeout", "disconnected", "idle-timeout", "bad-websocket"),
    507: ("disk-full",),
}
_STATUS_OF = {code: status for status, codes in _STATUSES.items() for code in codes}


def response(error: SaysoError, headers: dict[str, str] | None = None) -> JSONResponse:
    status = _STATUS_OF.get(error.code, 503 if isinstance(error, StoreError) else 400)
    if status == 401:
        headers = {"WWW-Authenticate": "Bearer"}
    return JSONResponse({"error": error.text, "code": error.code}, status, headers)
