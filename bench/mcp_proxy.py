"""What a call costs that is passed on to another MCP server, beside FastMCP's proxy."""

from __future__ import annotations

import subprocess
from pathlib import Path
from statistics import median

from job import capability, checked, cpu_per_call, upstream
from rig import BINARY, TOOLS, Request, free_port, report, running, tool_call

REVISION = "2026-07-28"


def measure(command: list[object], port: int, duration: int) -> tuple[float, float]:
    def client() -> Request:
        return tool_call(port, REVISION, "records", {"id": "small"})

    with running(command, lambda: checked(client()), FASTMCP_CHECK_FOR_UPDATES="off") as process:
        return cpu_per_call(process, client, duration), process.megabytes()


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
        with running(server, lambda: checked(tool_call(behind, REVISION, "records", {"id": "small"}))):
            subprocess.run([BINARY, "import", "mcp", url, "-o", "proxy.yaml"], check=True, capture_output=True)
            results = [{name: measure(it, front, duration) for name, it in proxies.items()} for _ in range(rounds)]
    cpu, memory = ({name: median(it[name][part] for it in results) for name in proxies} for part in range(2))
    for name in proxies:
        report(f"{name}: CPU per call", cpu[name], "µs", detail=f"{memory[name]:.0f} MB")
    ours, *theirs = cpu.values()
    report("Proxied MCP / FastMCP's proxy at its fastest", ours / min(theirs), "x", 0.1)
