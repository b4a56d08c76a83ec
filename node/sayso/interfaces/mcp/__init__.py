"""`sayso mcp`: a chosen few of the agent's operations, as tools of the Model Context Protocol."""

from typing import Literal

from sayso.common.caller import Caller

Toolset = Literal["daily", "all"]
# Every tool that is offered takes room in each request to the model, so `setup` offers only these.
DAILY_TOOLS = ("recall", "note", "claim", "retract", "why", "hold", "announce", "send", "ack")


def mcp(caller: Caller, *, tools: Toolset = "all", named_session: str | None = None) -> None:
    """Serve MCP to an agent, on standard input and output.

    It has the agent role, whatever --role or SAYSO_ROLE say.

    Args:
        tools: Offer only the daily tools, or all.
    """
    from sayso.interfaces.mcp.server import run  # The SDK takes a second to load.

    run(caller._replace(role="agent"), named_session)
