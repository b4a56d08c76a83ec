"""The process that runs nodes, one after another. A fault ends it, with a traceback."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import trio

from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.interfaces.adapter.driver import Driver, JsonObject, reply_of
from sayso.node import Node
from sayso_router.errors import SaysoError

_PORT_FILE = "adapter-port"


def has_run(home: Path) -> bool:
    return (home / _PORT_FILE).exists()


def work(pipe: Any, adapter_end: Any) -> None:
    adapter_end.close()  # So that the pipe closes when the adapter exits, even if it is killed.
    while True:
        start = _next_request(pipe)
        home, name = Path(start["home"]), start["name"]
        if not has_run(home):
            Node.init(home, name=name).close()
        _set_variables(start)
        context = Context(Caller.resolve(home, role="operator"))
        with with_context(Node, context) as node:
            node.card(name=name, transit=start["transit"])
            option = "websocket" if start.get("websocket") else "listen"
            trio.run(_serve, node, Driver(context), option, home / _PORT_FILE, pipe)
        pipe.send({})


def _set_variables(start: JsonObject) -> None:
    """The node gets its proxy and its roots as a user's would, and none from the shell."""
    for name in ("https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY", "SSL_CERT_FILE"):
        os.environ.pop(name, None)
    for field, name in (("proxy", "HTTPS_PROXY"), ("roots", "SSL_CERT_FILE")):
        if field in start:
            os.environ[name] = start[field]


async def _serve(node: Node, driver: Driver, option: str, port_file: Path, pipe: Any) -> None:
    """Listens on the port that the node last had, if that is free. Returns when asked to stop."""

    def serve_on(port: str) -> Any:
        where: dict[str, Any] = {option: f"127.0.0.1:{port}"}
        return partial(node.serve, **where)

    async with trio.open_nursery() as nursery:
        try:
            endpoint = await nursery.start(serve_on(_last_port(port_file)))
        except SaysoError:
            endpoint = await nursery.start(serve_on("0"))
        answer = partial(_answer_requests, node, driver, endpoint, port_file, pipe)
        await trio.to_thread.run_sync(answer, abandon_on_cancel=True)
        nursery.cancel_scope.cancel()


def _last_port(port_file: Path) -> str:
    return port_file.read_text() if port_file.exists() else "0"


def _answer_requests(node: Node, driver: Driver, endpoint: str, port_file: Path, pipe: Any) -> None:
    port_file.write_text(endpoint.rpartition(":")[2].rstrip("/"))
    pipe.send({"node": node.id, "endpoint": endpoint})
    while (request := _next_request(pipe))["op"] != "stop":
        pipe.send(reply_of(partial(driver, request)))


def _next_request(pipe: Any) -> JsonObject:
    try:
        request: JsonObject = pipe.recv()
    except EOFError:
        os._exit(0)
    return request
