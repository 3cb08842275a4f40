"""A server on the official Python SDK: on stdio, or over HTTP on the port that it is given."""

import sys
from typing import Annotated

from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("harbour")


class Answer(BaseModel):
    name: str


def ask_name() -> Elicit[Answer]:
    return Elicit("Your name?", Answer)


@server.tool()
def greet(answer: Annotated[Answer, Resolve(ask_name)]) -> str:
    return f"Hello, {answer.name}"


@server.tool()
def successor(number: int) -> int:
    return number + 1


if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
