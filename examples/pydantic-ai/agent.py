"""A Pydantic AI agent with Sayso as its memory. docs/agents/mcp.md says how to run it."""

import os

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

URL = os.environ.get("SAYSO_URL", "http://127.0.0.1:7451")
PROMPTS = (
    "Note for later: the staging database restarts every night at 02:00.",
    "What do we know about the staging database?",
)

sayso = MCPToolset(
    f"{URL}/mcp?tools=daily", headers={"Authorization": f"Bearer {os.environ['SAYSO_TOKEN']}"}
)
agent = Agent(
    "openai-responses:gpt-5",
    instructions="Note what you learn, and recall before you answer.",
    toolsets=[sayso],
)

# Each prompt starts a new conversation, so the second has only Sayso to go on.
for prompt in PROMPTS:
    print(agent.run_sync(prompt).output)
