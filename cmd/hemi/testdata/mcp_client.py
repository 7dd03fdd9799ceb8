"""Calls each tool of hemi mcp through the official Python SDK: mcp_client.py GRAPH COMMAND..."""

import asyncio
import json
import os
import sys
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(graph: Path, command: list[str]) -> None:
    server = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        await session.initialize()
        print(*(tool.name for tool in (await session.list_tools()).tools))

        routed = await session.call_tool("route", {"goal": "Find it", "tools": [{"name": "search"}, {"name": "mail"}]})
        print(routed.structured_content["tool"])
        plan = await session.call_tool("route_mcts", json.loads(graph.read_text()))
        print(plan.structured_content["tool"])
        sifted = await session.call_tool("sift", {"ask": "Is it late?", "records": ["It never came."]})
        print(sifted.structured_content["results"][0]["verdict"])
        checked = await session.call_tool("check", {"action": "Refund $5"})
        print(checked.structured_content["decision"])
        step = await session.call_tool("errand_step", {"goal": "Count to two."})
        print(step.structured_content["reason"])
        rest = await session.call_tool("errand", {"session": step.structured_content["session"]})
        print(rest.structured_content["reason"])


asyncio.run(main(Path(sys.argv[1]), sys.argv[2:]))
