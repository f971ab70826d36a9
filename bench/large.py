"""Large replies: the memory that one takes, and how long heavy calls keep a light one waiting."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from rig import BINARY, Request, Running, free_port, nginx, report, running, seconds, tool_call

SHIPS, ROWS, TABLE_ROWS = 120_000, 430_000, 150_000


def ship(number: int) -> dict[str, Any]:
    return {"id": number, "name": f"ship {number}", "flag": "NO", "tons": number % 9000, "up": True, "tags": ["a", "b"]}


def mapped(operation: str, path: str, **more: Any) -> dict[str, Any]:
    return {"call": f"yard.{operation}", "outputParameters": [{"type": "array", "mapping": path, **more}]}


def renamed(*names: str) -> dict[str, Any]:
    return {"type": "object", "properties": {name.upper(): {"type": "string", "mapping": f"$.{name}"} for name in names}}


TOOLS = {
    "whole": {"call": "yard.ships"},
    "ids": mapped("ships", "$.items[*].id"),
    "records": mapped("ships", "$.items", items=renamed("id", "name", "flag")),
    "column": mapped("rows", "$[*].id"),
    "rows": mapped("rows", "$", items=renamed("id", "name")),
    "table": mapped("table", "$.tables[0][*].id"),
    "one": {"call": "yard.one"},
}


@contextmanager
def yard(more_locations: str = "") -> Iterator[int]:
    """An upstream with 10 MB of JSON at `/ships` and of CSV at `/rows`, a long HTML table, and one small record."""
    Path("ships").write_text(json.dumps({"items": [ship(n) for n in range(SHIPS)]}, separators=(",", ":")))
    Path("rows").write_text("id,name,flag,tons\n" + "".join(f"{n},ship {n},NO,{n % 9000}\n" for n in range(ROWS)))
    Path("table").write_text("<table><tr><th>id<th>name" + "".join(f"<tr><td>{n}<td>ship {n}" for n in range(TABLE_ROWS)))
    Path("one").write_text(json.dumps(ship(1)))
    port = free_port()
    site = f"listen 127.0.0.1:{port}; root {Path.cwd()}; default_type application/json; {more_locations}"
    with running(nginx(f"server {{ {site} }}"), Request(port, "/one").send):
        yield port


def capability(origin: int, tools: dict[str, Any], more_operations: dict[str, Any] | None = None) -> Path:
    """Offers each tool over MCP on port 9090, and as `POST /NAME` on 8080."""
    operations = {"ships": {}, "one": {}, "rows": {"outputRawFormat": "csv"}, "table": {"outputRawFormat": "html"}}
    resources = [
        {"name": name, "path": f"/{name}", "operations": [{"name": name, "method": "GET", **keys}]}
        for name, keys in (operations | (more_operations or {})).items()
    ]
    listed = [{"name": name, "description": "Reads.", **keys} for name, keys in tools.items()]
    routes = [{"path": f"/{it['name']}", "description": "Reads.", "operations": [{**it, "method": "POST"}]} for it in listed]
    upstream = {"type": "http", "namespace": "yard", "description": "Ships.", "baseUri": f"http://127.0.0.1:{origin}"}
    exposes = [
        {"type": "mcp", "namespace": "yard-mcp", "port": 9090, "tools": listed},
        {"type": "rest", "namespace": "yard-rest", "port": 8080, "resources": routes},
    ]
    sections = {"consumes": [{**upstream, "resources": resources}], "exposes": exposes}
    path = Path("yard.yaml")
    path.write_text(json.dumps({"naftiko": "1.0.0-alpha2", "capability": sections}, indent=1))
    return path


@dataclass
class Served:
    process: Running
    mcp: int
    rest: int
    control: int


@contextmanager
def serving(*arguments: Any) -> Iterator[Served]:
    mcp, rest, control = free_port(), free_port(), free_port()
    ports = [f"--port=9090={mcp}", f"--port=8080={rest}", f"--control-port={control}"]
    with running([BINARY, "serve", *arguments, *ports], Request(rest, "/one", {}).send) as process:
        yield Served(process, mcp, rest, control)


def growth_in_bytes(file: Path, tool: str, last: int) -> float:
    """How far one call over MCP raises the peak of a fresh server."""
    with serving(file) as server:
        tool_call(server.mcp, "2026-07-28", "one", {}).send()
        before = server.process.megabytes("VmHWM")
        reply = tool_call(server.mcp, "2026-07-28", tool, {}).send()[1]
        if reply.count(str(last).encode()) < 2:
            raise RuntimeError(f"{tool} answered {reply[:300]!r}")
        return (server.process.megabytes("VmHWM") - before) * 1e6


def waiting_share(file: Path) -> float:
    """The longest that a probe and a light call take together, as a share of the time that four heavy calls take."""
    with serving(file) as server, ThreadPoolExecutor(4) as pool:
        light = [Request(server.control, "/health/live"), Request(server.rest, "/one", {})]
        began, longest = time.perf_counter(), 0.0
        heavy = [pool.submit(Request(server.rest, "/table", {}).send) for _ in range(4)]
        while not all(call.done() for call in heavy):
            longest = max(longest, seconds(lambda: [request.send() for request in light]))
            time.sleep(0.01)
        took = time.perf_counter() - began
        if any(len(json.loads(call.result()[1])) != TABLE_ROWS for call in heavy):
            raise RuntimeError("a heavy call gave a wrong reply")
        return longest / took


def large(rounds: int, duration: int) -> None:
    with yard() as origin:
        file = capability(origin, TOOLS)
        for row, tool, source, last in [
            ("JSON, whole", "whole", "ships", SHIPS - 1),
            ("JSON, one member of each record", "ids", "ships", SHIPS - 1),
            ("JSON, each record mapped", "records", "ships", SHIPS - 1),
            ("CSV, one column", "column", "rows", ROWS - 1),
            ("CSV, each row mapped", "rows", "rows", ROWS - 1),
        ]:
            size, growth = Path(source).stat().st_size, median(growth_in_bytes(file, tool, last) for _ in range(rounds))
            report(f"Peak memory / 10 MB of {row}", growth / size, "x", 8, f"{growth / 1e6:.0f} for {size / 1e6:.1f} MB")
        share = median(waiting_share(file) for _ in range(rounds))
        report("A light call's wait / four heavy calls' time", share * 100, "%", 15)
