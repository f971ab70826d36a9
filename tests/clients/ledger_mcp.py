"""An MCP server on the official SDK: ledger_mcp.py stdio, or ledger_mcp.py http|json|sse PORT.

It keeps what it is told in ledger.txt, in the working folder, so that a test can see what ran and how often.
"""

import os
import sys
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, Image, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("ledger", instructions="Entries cannot be taken back.", log_level="WARNING")
READS = ToolAnnotations(read_only_hint=True)


class Branch(BaseModel):
    name: str
    twigs: list["Branch"] = []


class Reason(BaseModel):
    reason: str


def note(line: str) -> None:
    with open("ledger.txt", "a") as ledger:
        print(line, file=ledger)


@server.tool(annotations=READS)
def about(ctx: Context) -> dict[str, Any]:
    """Says which process this is, and how it was reached."""
    return {"revision": ctx.protocol_version, "pid": os.getpid(), "env": dict(os.environ), "words": sys.argv[1:]}


@server.tool()
async def enter(entry: str, hang: bool = False) -> str:
    """Writes an entry, and may then never answer."""
    note(entry)
    if hang:
        try:
            await anyio.sleep_forever()
        finally:
            note(f"{entry} was cancelled")
    return f"entered {entry}"


@server.tool(annotations=READS)
def measure(
    tree: Branch,
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
    serial: int | None = None,
) -> dict[str, Any]:
    """Counts the twigs of a tree."""
    return {"twigs": len(tree.twigs), "region": region, "serial": serial}


@server.tool(annotations=READS)
def refuse(said: str) -> str:
    """Fails."""
    raise ToolError(f"will not: {said}")


@server.tool(annotations=READS)
def stamp() -> Image:
    """Gives a picture."""
    return Image(data=b"\x89PNG-stamp", format="png")


@server.tool(annotations=READS, structured_output=False)
def padding(size: int) -> str:
    """Gives a long text."""
    return "x" * size


def first(entry: str) -> Elicit[Reason]:
    return Elicit(f"Why strike {entry}?", Reason)


def second(_: Annotated[ElicitationResult[Reason], Resolve(first)]) -> Elicit[Reason]:
    return Elicit("And why now?", Reason)


@server.tool()
def strike(
    entry: str,
    why: Annotated[ElicitationResult[Reason], Resolve(first)],
    when: Annotated[ElicitationResult[Reason], Resolve(second)],
) -> str:
    """Asks twice before it writes."""
    answers = [answer.data.reason if answer.action == "accept" else answer.action for answer in (why, when)]
    note(f"struck {entry}")
    return f"{entry}: {', '.join(answers)}"


match sys.argv[1:]:
    case ["sse", port]:
        server.run("sse", port=int(port))
    case ["http" | "json" as kind, port]:
        server.run("streamable-http", port=int(port), json_response=kind == "json")
    case _:
        server.run()
