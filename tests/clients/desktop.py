"""Types on a local desktop through the official Python MCP client, and reads the text back from a screenshot.

Usage: desktop.py BINARY CAPABILITY_FILE
"""

import asyncio
import base64
import os
import subprocess
import sys

from mcp import Client, StdioServerParameters

BINARY, CAPABILITY = sys.argv[1:]
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("E2B_")}


def text_in(png):
    return subprocess.run(["tesseract", "-", "-"], input=png, capture_output=True, check=True).stdout.decode()


async def main():
    arguments = ["serve", "--stdio", "--log-level=warn", "--deny=warnings", CAPABILITY]
    async with Client(StdioServerParameters(command=BINARY, args=arguments, env=ENVIRONMENT)) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(f"e2b-desktop-{tool}", arguments)
            assert not result.is_error, result
            return result

        await call("left-click", x=200, y=200)
        await call("type", text="echo harbour $((1200 + 34))")
        await call("press", key="enter")
        for _ in range(20):
            read = text_in(base64.b64decode((await call("screenshot")).content[1].data))
            if "harbour 1234" in read:
                break
        assert "harbour 1234" in read, read
        assert "/vnc.html?" in (await call("stream-url")).structured_content["url"]
    print("typed text shows in a screenshot")


asyncio.run(main())
