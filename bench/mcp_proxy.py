"""What a call costs that is passed on to another MCP server, beside FastMCP's proxy."""

from __future__ import annotations

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median

from job import CONNECTIONS, PROOF, capability, checked, upstream
from rig import BINARY, TOOLS, connect, free_port, report, running, tool_call

REVISION = "2026-07-28"


def hammer(port: int, duration: int) -> int:
    """Keeps 16 connections busy, and waits for the last replies. wrk would leave those out, and a slow proxy has few."""
    end = time.monotonic() + duration

    def keep_calling(_: int) -> int:
        request, count = tool_call(port, REVISION, "records", {"id": "small"}), 0
        with closing(connect(port)) as connection:
            while time.monotonic() < end:
                if PROOF.encode() not in (reply := request.send(connection)[1]):
                    raise RuntimeError(f"the proxy answered {reply[:300]!r}")
                count += 1
        return count

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return sum(pool.map(keep_calling, range(CONNECTIONS)))


def first_call(port: int) -> None:
    checked(tool_call(port, REVISION, "records", {"id": "small"}))


def measure(command: list[object], port: int, duration: int) -> tuple[float, float]:
    """CPU per call in microseconds, after a second of warming up, and memory."""
    with running(command, lambda: first_call(port), FASTMCP_CHECK_FOR_UPDATES="off") as process:
        hammer(port, 1)
        before = process.cpu_seconds()
        calls = hammer(port, duration)
        return (process.cpu_seconds() - before) / calls * 1e6, process.megabytes()


def mcp_proxy(rounds: int, duration: int) -> None:
    """The server behind both proxies is another process of ours, whose own CPU is not counted."""
    behind, front = free_port(), free_port()
    url = f"http://127.0.0.1:{behind}/mcp"
    fastmcp = [TOOLS / "venv/bin/python", "-B", Path(__file__).with_name("fastmcp_proxy.py"), url, front]
    proxies: dict[str, list[object]] = {
        "Proxied MCP": [BINARY, "serve", "proxy.yaml", f"--port=9090={front}"],
        "FastMCP's proxy": [*fastmcp, "fresh"],
        "FastMCP's proxy, one session": [*fastmcp, "shared"],
    }
    with upstream() as origin:
        server = [BINARY, "serve", capability("records", origin, behind, free_port())]
        with running(server, lambda: first_call(behind)):
            subprocess.run([BINARY, "import", "mcp", url, "-o", "proxy.yaml"], check=True, capture_output=True)
            results = [{name: measure(it, front, duration) for name, it in proxies.items()} for _ in range(rounds)]
    cpu, memory = ({name: median(it[name][part] for it in results) for name in proxies} for part in range(2))
    for name in proxies:
        report(f"{name}: CPU per call", cpu[name], "µs", detail=f"{memory[name]:.0f} MB")
    ours, *theirs = cpu.values()
    report("Proxied MCP / FastMCP's proxy at its fastest", ours / min(theirs), "x", 0.1)
