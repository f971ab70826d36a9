"""FastMCP's proxy in front of one server: fastmcp_proxy.py URL PORT fresh|shared."""

from __future__ import annotations

import asyncio
import contextlib
import sys

from fastmcp import Client
from fastmcp.server import create_proxy


async def serve(url: str, port: str, sessions: str) -> None:
    """Given a URL, it opens a session for each request. Given a connected client, it keeps that one."""
    async with Client(url) if sessions == "shared" else contextlib.nullcontext(url) as target:
        await create_proxy(target).run_async(
            transport="http", host="127.0.0.1", port=int(port), json_response=True, show_banner=False, log_level="error"
        )


asyncio.run(serve(*sys.argv[1:]))
