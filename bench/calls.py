"""What one call costs, beside nginx and the peers."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from job import capability, checked, cpu_per_call, hammer, upstream
from rig import BINARY, TOOLS, Request, free_port, nginx, report, running, tool_call, unmeasured

Server = tuple[list[Any], Callable[[], Request]]
PEERS = ["rmcp-openapi", "MCP Toolbox"]
TOOLBOX = TOOLS / "node_modules/@toolbox-sdk/server-linux-x64/bin/toolbox"


def toolbox(port: int, source: dict[str, Any], tool: dict[str, Any]) -> list[Any]:
    """The command that has MCP Toolbox serve `tool` as `records`."""
    source = {"kind": "source", "name": "store", **source}
    tool = {"kind": "tool", "name": "records", "source": "store", "description": "Reads a record.", **tool}
    Path("toolbox.yaml").write_text(f"{json.dumps(source)}\n---\n{json.dumps(tool)}\n")
    flags = ["--disable-version-check", "--config=toolbox.yaml", "--address=127.0.0.1", "--log-level=ERROR"]
    return [TOOLBOX, *flags, f"--port={port}"]


def servers(origin: int) -> dict[str, Server]:
    mcp, rest = free_port(), free_port()
    base = f"http://127.0.0.1:{origin}"
    ours = [BINARY, "serve", capability("records", origin, mcp, rest)]
    proxy = nginx(
        f"upstream store {{ server 127.0.0.1:{origin}; keepalive 32; keepalive_requests 1000000000; }}"
        f"server {{ listen 127.0.0.1:{rest}; proxy_http_version 1.1; proxy_set_header Connection '';"
        "location / { proxy_pass http://store; } }"
    )
    read = {"operationId": "records", "responses": {"200": {"description": "A record."}}}
    read["parameters"] = [{"in": "path", "name": "id", "schema": {"type": "string"}, "required": True}]
    document = {"openapi": "3.1.0", "info": {"title": "Records", "version": "0"}}
    Path("records.json").write_text(json.dumps({**document, "paths": {"/records/{id}": {"get": read}}}))
    source = {"type": "http", "baseUrl": base, "allowedIpRanges": ["127.0.0.0/8"]}
    argument = {"name": "id", "type": "string", "description": "Its name."}
    tool = {"type": "http", "method": "GET", "path": "/records/{{pathEscape .id}}", "pathParams": [argument]}
    rust_flags = ["records.json", f"--base-url={base}", "--bind-address=127.0.0.1", f"--port={mcp}"]

    def get() -> Request:
        return Request(rest, "/records/small")

    def client(revision: str) -> Callable[[], Request]:
        return lambda: tool_call(mcp, revision, "records", {"id": "small"})

    return {
        "nginx": (proxy, get),
        "REST": (ours, get),
        "MCP 2026": (ours, client("2026-07-28")),
        "MCP 2025": (ours, client("2025-06-18")),
        "rmcp-openapi": ([TOOLS / "bin/rmcp-openapi-server", *rust_flags], client("2025-06-18")),
        "MCP Toolbox": (toolbox(mcp, source, tool), client("2025-06-18")),
    }


def measure(server: Server, duration: int) -> tuple[float, float, float]:
    command, client = server
    with running(command, lambda: checked(client())) as process:
        return cpu_per_call(process, client, duration), process.megabytes(), process.start_seconds * 1e3


def calls(rounds: int, duration: int) -> None:
    with upstream() as origin:
        chosen = servers(origin)
        for name in PEERS:
            if not chosen[name][0][0].exists():
                unmeasured(name, "not installed; `make bench` installs it")
                del chosen[name]
        # The servers take turns, so that a busy spell of the machine touches them all.
        results = [{name: measure(server, duration) for name, server in chosen.items()} for _ in range(rounds)]
    cpu, memory, start = ({name: median(it[name][part] for it in results) for name in chosen} for part in range(3))
    for name in chosen:
        report(f"{name}: CPU per call", cpu[name], "µs", detail=f"{memory[name]:.0f} MB, first answer in {start[name]:.0f} ms")
    report("REST / nginx", cpu["REST"] / cpu["nginx"], "x", 2)
    report("MCP 2026 / nginx", cpu["MCP 2026"] / cpu["nginx"], "x", 3)
    if peers := [cpu[name] for name in PEERS if name in cpu]:
        report("MCP 2026 / the fastest peer measured", cpu["MCP 2026"] / min(peers), "x", 0.25)
        report("MCP 2025 / the fastest peer measured", cpu["MCP 2025"] / min(peers), "x", 0.25)
    report("Memory on that job", max(memory[name] for name in ["REST", "MCP 2026", "MCP 2025"]), "MB", 30)
    report("Start to first MCP answer", start["MCP 2025"], "ms", start.get("MCP Toolbox"))


def soak(rounds: int, duration: int) -> None:
    """Five minutes of all three kinds of call, against one process."""
    with upstream() as origin:
        ours = [server for name, server in servers(origin).items() if name.startswith(("REST", "MCP 20"))]
        command, first = ours[0]
        with running(command, lambda: checked(first())) as process:
            count, samples = 0, []
            for _ in range(5):
                count += sum(hammer(client, 20) for _, client in ours)
                samples.append(process.megabytes())
    detail = f"{count} calls; each minute: {', '.join(f'{sample:.1f}' for sample in samples)} MB"
    report("Memory over five minutes, at its highest", max(samples), "MB", 30, detail)
    report("Memory at the end / after one minute", samples[-1] / samples[0], "x", 1.1)
