"""A client on the official Python SDK. Its argument says how to connect and what to call; it prints what came back."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult


async def answer(_context, _params) -> ElicitResult:
    return ElicitResult(action="accept", content={"name": "Ada"})


def transport(bridge: list[str] | None):
    if bridge:
        return StdioServerParameters(command=bridge[0], args=bridge[1:], env=dict(os.environ))
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {os.environ['SHOAL_TOKEN']}"}, timeout=60)
    return streamable_http_client(f"{os.environ['SHOAL_URL']}/mcp", http_client=http)


async def main(mode: str, calls: list[str], bridge: list[str] | None = None) -> None:
    async with Client(transport(bridge), mode=mode, elicitation_callback=answer) as client:
        await client.list_tools()
        results = [await client.call_tool(*json.loads(call)) for call in calls]
        texts = [result.content[0].text for result in results]
        print(json.dumps({"version": client.protocol_version, "texts": texts}))


asyncio.run(main(**json.loads(sys.argv[1])))
