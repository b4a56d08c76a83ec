"""`sayso mcp`: a chosen few of the agent's operations, as tools of the Model Context Protocol."""

from sayso.common.caller import Caller


def mcp(caller: Caller, *, named_session: str | None = None) -> None:
    """Serve MCP to an agent, on standard input and output.

    It has the agent role, whatever --role or SAYSO_ROLE say.
    """
    from sayso.interfaces.mcp.server import run  # The SDK takes a second to load.

    run(caller._replace(role="agent"), named_session)
