"""Runs code through the official Python MCP client, over stdio and HTTP, with no E2B key.

Usage: run_code.py BINARY CAPABILITY_FILE
"""

import asyncio
import base64
import json
import os
import socket
import subprocess
import sys
import time

from mcp import Client, StdioServerParameters

BINARY, CAPABILITY = sys.argv[1:]
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("E2B_")}


async def exercise(server, label):
    async with Client(server) as client:

        async def run(code, **more):
            result = await client.call_tool("e2b-run-code", {"code": code, **more})
            return result, json.loads(result.content[0].text)

        result, first = await run("data = [1, 2, 3]")
        assert not result.is_error and first["error"] is None, first
        sandbox = first["sandboxID"]

        result, total = await run("sum(data)", sandboxID=sandbox)
        assert total["results"][0]["text"] == "6" and result.structured_content == total, total

        result, failure = await run("1/0", sandboxID=sandbox)
        assert result.is_error and failure["error"]["name"] == "ZeroDivisionError", failure

        result, plot = await run("import matplotlib.pyplot as plt\nplt.plot(data)\nplt.show()", sandboxID=sandbox)
        image = result.content[1]
        assert image.mime_type == "image/png" and base64.b64decode(image.data).startswith(b"\x89PNG"), plot
        assert image.data not in result.content[0].text

        _, script = await run("[1, 2, 3].map(n => n * 2).join('-')", language="javascript", sandboxID=sandbox)
        assert "2-4-6" in script["results"][0]["text"], script

        _, other = await run("data")
        assert other["error"]["name"] == "NameError" and other["sandboxID"] != sandbox, other
    print(f"{label}: state, an error, a plot, JavaScript and a separate sandbox")


def over_http():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    ports = [f"--port=9090={port}", "--port=8080=0", "--port=8081=0"]
    with subprocess.Popen([BINARY, "serve", CAPABILITY, *ports], env=ENVIRONMENT) as server:
        try:
            while True:
                assert server.poll() is None, "the server ended"
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            asyncio.run(exercise(f"http://127.0.0.1:{port}/mcp", "HTTP"))
        finally:
            server.terminate()
    assert server.returncode == 0


stdio = StdioServerParameters(command=BINARY, args=["serve", "--stdio", CAPABILITY], env=ENVIRONMENT)
asyncio.run(exercise(stdio, "stdio"))
over_http()
