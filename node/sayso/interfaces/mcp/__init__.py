"""`sayso mcp`: a chosen few of the agent's operations, as tools of the Model Context Protocol."""

from contextlib import closing
from typing import Literal

from sayso.common.caller import Caller

Toolset = Literal["daily", "all"]
# Every tool that is offered takes room in each request to the model, so `setup` offers only these.
# They include every everyday write, as an agent in a sandbox can write in no other way.
DAILY_TOOLS = (
    "note",
    "recall",
    "claim",
    "retract",
    "hold",
    "release",
    "announce",
    "send",
    "inbox",
    "ack",
)


def mcp(caller: Caller, *, tools: Toolset = "all", named_session: str | None = None) -> None:
    """Serve MCP to an agent, on standard input and output.

    It has the agent role, whatever --role or SAYSO_ROLE say.

    Args:
        tools: Offer only the daily tools, or all.
    """
    # Imported here, because `setup` and `sayso help` load this module too.
    from sayso.interfaces.mcp import stdio
    from sayso.interfaces.mcp.local import LocalNode
    from sayso.interfaces.mcp.protocol import Server
    from sayso.interfaces.mcp.tools import offered

    with closing(LocalNode(caller._replace(role="agent"), named_session)) as node:
        stdio.serve(Server(offered(tools), node.context_for))
