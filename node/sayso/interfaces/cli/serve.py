"""`sayso serve`: runs the node until a signal stops it."""

import gc
import logging
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import trio

from sayso.common import collector
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.core.dialling import unwrap_exception_groups
from sayso.core.page import FAINT, STRONG, Page
from sayso.core.text import listening_text
from sayso.features.links import connecting
from sayso.interfaces.cli import logs
from sayso.interfaces.cli.output import show
from sayso.interfaces.cli.parsing import UsageError
from sayso.node import Node
from sayso_router import platforms
from sayso_router.net.listener import Listener

log = logging.getLogger("sayso")


@dataclass(frozen=True)
class Serving:
    node: str
    name: str
    listening: str | None
    websocket: str | None
    http: str | None
    router_only: bool


def serve(
    caller: Caller,
    *,
    listen: str | None = None,
    websocket: str | None = None,
    http: str | None = None,
    http_name: Sequence[str] = (),
    router_only: bool = False,
    log_format: Literal["text", "json"] = "text",
    in_json: bool,
) -> None:
    """Run the node and keep its links up.

    Args:
        listen: Accept peers here. Port 0 picks a free one. With neither this nor --websocket,
            the node only dials out.
        websocket: Accept peers here inside WebSockets, as from a web server in front.
        http: Serve the HTTP API, the console and metrics at HOST:PORT, or at a PORT of 127.0.0.1.
        http_name: A host name to answer HTTP under, such as that of a proxy in front.
        router_only: Be a hub: carry emissions and mail, and keep no beliefs.
        log_format: How to write the log on standard error.
    """
    if http_name and http is None:
        raise UsageError("--http-name needs --http")
    _tune_interpreter()
    logs.start(as_json=log_format == "json")

    async def run(node: Node) -> None:
        web = None
        if http is not None:
            from sayso.interfaces.http.server import HttpServer  # Slow to load.

            web = HttpServer(context, http, http_name)
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with trio.open_nursery() as nursery:
                # Not `node.serve`, which reports only one of the two addresses.
                listener = Listener(listen, websocket)
                await nursery.start(connecting.serve, context, listener, router_only)
                url = await nursery.start(web.run) if web else None
                name, is_hub = node.identity().name, context.is_hub
                serving = Serving(node.id, name, listener.address, listener.url, url, is_hub)
                show(_show_serving, serving, in_json)
                if log_format == "json":
                    log.info("started", extra={"facts": {"event": "started", **vars(serving)}})
                cause = signal.Signals(await anext(signals)).name
                if web:
                    await web.stop()
                nursery.cancel_scope.cancel()
        log.info("stopped by %s", cause, extra={"facts": {"event": "stopped", "signal": cause}})

    # Over HTTP it is the token that gives the role, whoever started the server.
    context = Context(caller._replace(role="operator"))
    with with_context(Node, context) as node, unwrap_exception_groups():
        trio.run(run, node)


def _show_serving(page: Page, result: Serving) -> None:
    kind = "Hub" if result.router_only else "Node"
    where = listening_text(result.listening, result.websocket)
    page.line(f"{kind} ", (result.name, STRONG), f" is up, {where}.")
    if result.http:
        page.line(f"HTTP is at {result.http}. ", ("Open it with `sayso console`.", FAINT))


def _tune_interpreter() -> None:
    """These affect the whole process, so the command sets them and `Node.serve` does not."""
    # The event loop waits this long for a busy worker at every read of a socket.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(collector.THRESHOLD)
    platforms.share_one_heap()
