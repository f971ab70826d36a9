"""Drives tests/e2e/serving/harbour.yaml with the official Python client: harbour_mcp.py URL BINARY."""

import asyncio
import sys

from mcp import Client, StdioServerParameters


async def check(server, mode, revision):
    async with Client(server, mode=mode) as client:
        assert client.protocol_version == revision, client.protocol_version
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["get-boat"].annotations.read_only_hint is True

        # The client checks the result against the tool's output schema.
        assert tools["boat-names"].output_schema is not None
        names = (await client.call_tool("boat-names", {})).structured_content
        assert names == (["Tern", "Skua"] if revision == "2026-07-28" else {"result": ["Tern", "Skua"]}), names

        reports = []

        async def on_progress(_progress, _total, message):
            reports.append(message)

        await client.call_tool("survey", {}, progress_callback=on_progress)
        assert (await client.read_resource("harbour://rules/speed.md")).contents[0].text == "Five knots.\n"
        assert len(reports) == 3 and "third" in reports[2], reports
        assert (await client.call_tool("get-boat", {"id": "sunk"})).is_error
        assert (await client.get_prompt("greet", {"skipper": "Ada"})).messages[0].content.text == "Welcome Ada ashore."


async def main(url, binary):
    checked = 0
    for server in (url, StdioServerParameters(command=binary, args=["serve", "--stdio", "harbour.yaml"])):
        for mode, revision in (("auto", "2026-07-28"), ("legacy", "2025-11-25")):
            await check(server, mode, revision)
            checked += 1
    print(f"{checked} connections checked")


asyncio.run(main(*sys.argv[1:]))
