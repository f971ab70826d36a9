"""Answers the questions that an upstream asks through us, with the official client: relayed_questions.py URL TOOL..."""

import asyncio
import sys

from mcp import Client
from mcp.types import ElicitResult


async def strike(url, mode, tool, entry):
    async def on_question(_context, params):
        # Calls that run together must each get their own question.
        if params.message == "And why now?":
            return ElicitResult(action="accept", content={"reason": f"{entry} is due"})
        assert params.message == f"Why strike {entry}?", params
        return ElicitResult(action="decline")

    async with Client(url, mode=mode, elicitation_callback=on_question) as client:
        result = await client.call_tool(tool, {"entry": entry})
        assert result.content[0].text == f"{entry}: decline, {entry} is due", result


async def main(url, *tools):
    for tool in tools:
        await asyncio.gather(*(strike(url, mode, tool, f"{tool}-{mode}") for mode in ("auto", "legacy")))


asyncio.run(main(*sys.argv[1:]))
