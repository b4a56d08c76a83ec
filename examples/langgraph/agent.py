"""A LangGraph agent with Sayso as its memory. docs/agents/mcp.md says how to run it."""

import asyncio
import os

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI

URL = os.environ.get("SAYSO_URL", "http://127.0.0.1:7451")
PROMPTS = (
    "Note for later: the staging database restarts every night at 02:00.",
    "What do we know about the staging database?",
)


async def main() -> None:
    sayso = {
        "transport": "streamable_http",
        "url": f"{URL}/mcp?tools=daily",
        "headers": {"Authorization": f"Bearer {os.environ['SAYSO_TOKEN']}"},
    }
    tools = await MultiServerMCPClient({"sayso": sayso}).get_tools()
    agent = create_agent(
        ChatOpenAI(model="gpt-5", use_responses_api=True),
        tools,
        system_prompt="Note what you learn, and recall before you answer.",
    )
    # Each prompt starts a new conversation, so the second has only Sayso to go on.
    for prompt in PROMPTS:
        state = await agent.ainvoke({"messages": prompt})
        print(state["messages"][-1].text)


asyncio.run(main())
