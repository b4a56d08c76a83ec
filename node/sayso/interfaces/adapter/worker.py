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
        context = Context(Caller.resolve(home, role="operator"))
        with with_context(Node, context) as node:
            node.card(name=name, transit=start["transit"])
            trio.run(_serve, node, Driver(context), home / _PORT_FILE, pipe)
        pipe.send({})


async def _serve(node: Node, driver: Driver, port_file: Path, pipe: Any) -> None:
    """Listens on the port that the node last had, if that is free. Returns when asked to stop."""
    port = _last_port(port_file)
    async with trio.open_nursery() as nursery:
        try:
            endpoint = await nursery.start(partial(node.serve, listen=f"127.0.0.1:{port}"))
        except SaysoError:
            endpoint = await nursery.start(partial(node.serve, listen="127.0.0.1:0"))
        answer = partial(_answer_requests, node, driver, endpoint, port_file, pipe)
        await trio.to_thread.run_sync(answer, abandon_on_cancel=True)
        nursery.cancel_scope.cancel()


def _last_port(port_file: Path) -> str:
    return port_file.read_text() if port_file.exists() else "0"


def _answer_requests(node: Node, driver: Driver, endpoint: str, port_file: Path, pipe: Any) -> None:
    port_file.write_text(endpoint.rpartition(":")[2])
    pipe.send({"node": node.id, "endpoint": endpoint})
    while (request := _next_request(pipe))["op"] != "stop":
        pipe.send(reply_of(partial(driver, request)))


def _next_request(pipe: Any) -> JsonObject:
    try:
        request: JsonObject = pipe.recv()
    except EOFError:
        os._exit(0)
    return request
