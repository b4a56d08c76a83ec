"""An OpenAI Agents SDK agent with Sayso as its memory. docs/agents/mcp.md says how to run it."""

import asyncio
import os

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp

URL = os.environ.get("SAYSO_URL", "http://127.0.0.1:7451")
PROMPTS = (
    "Note for later: the staging database restarts every night at 02:00.",
    "What do we know about the staging database?",
)


async def main() -> None:
    connection = {
        "url": f"{URL}/mcp?tools=daily",
        "headers": {"Authorization": f"Bearer {os.environ['SAYSO_TOKEN']}"},
    }
    async with MCPServerStreamableHttp(connection, client_session_timeout_seconds=60) as sayso:
        agent = Agent(
            name="assistant",
            model="gpt-5",
            instructions="Note what you learn, and recall before you answer.",
            mcp_servers=[sayso],
        )
        # Each prompt starts a new conversation, so the second has only Sayso to go on.
        for prompt in PROMPTS:
            result = await Runner.run(agent, prompt)
            print(result.final_output)


asyncio.run(main())
