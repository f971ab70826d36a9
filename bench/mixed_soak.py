"""Every kind of work at once against one process, for a long time. Each reply is checked, and nothing may pile up."""

from __future__ import annotations

import json
import os
import random
import signal
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from large import ROWS, SHIPS, TOOLS, Served, capability, serving, ship, yard
from rig import BINARY, Request, connect, report, tool_call

SAMPLES = 12
# The budget is small enough that large calls often wait for it.
FLAGS = ["--max-memory=96MiB", "--sandbox=local", "--max-sandboxes=3", "--port=8081=0"]
SANDBOX_FILES = ["builtin:code-interpreter-execute", "builtin:sandbox-workspace"]
FAULTS = {"failing": 500, "dropping": 502, "garbled": 502, "slow": 504}
LOCATIONS = """
    location = /failing { return 500 '{"reason":"on purpose"}'; }
    location = /dropping { return 444; }
    location = /garbled { return 200 '{"items":['; }
    location = /slow { limit_rate 1k; try_files /ships =404; }
    location = /echo { client_max_body_size 0; return 200 '{"length":$content_length}'; }
"""
OPERATIONS = {
    **{name: {"retry": {"max": 0}} for name in FAULTS},
    "slow": {"timeout": "200ms"},
    "echo": {"method": "POST", "inputParameters": [{"name": "items", "in": "body", "type": "array"}]},
}
FLOW = {
    "steps": [
        {"type": "call", "name": "all", "call": "yard.ships"},
        {"type": "forEach", "name": "each", "items": "[1, 2, 3]", "as": "n", "do": {"type": "call", "call": "yard.one"}},
    ],
    "mappings": [{"targetName": "last", "value": "$.all.items[-1].id"}, {"targetName": "each", "value": "$.each"}],
}
SCRIPT = {
    "steps": [
        {"type": "call", "name": "one", "call": "yard.one"},
        {"type": "script", "name": "sum", "language": "javascript", "source": "result = context.one.tons + 1"},
    ]
}
UPLOAD = {"call": "yard.echo", "inputParameters": [{"name": "items", "type": "array"}]}


class Busy(Exception):
    """The memory budget turned the call away, as it may."""


def expect(what: str, got: Any, wanted: Any) -> None:
    if got != wanted:
        raise RuntimeError(f"{what} gave {str(got)[:300]}, and not {str(wanted)[:300]}")


def post(port: int, path: str, body: Any, status: int = 200) -> Any:
    connection = connect(port)
    try:
        connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        reply = connection.getresponse()
        content = json.loads(reply.read())
    finally:
        connection.close()
    if reply.status == 503 and reply.headers["Retry-After"] and "--max-memory" in content["detail"]:
        raise Busy
    expect(f"{path}, which said {str(content)[:300]},", reply.status, status)
    return content


class Jobs:
    def __init__(self, server: Served) -> None:
        self.server = server
        self.ships = [ship(number) for number in range(SHIPS)]

    def rest(self, tool: str, wanted: Any) -> None:
        expect(tool, post(self.server.rest, f"/{tool}", {}), wanted)

    def mcp(self, tool: str, wanted: Any) -> None:
        result = json.loads(tool_call(self.server.mcp, "2026-07-28", tool, {}).send()[1])["result"]
        text = result["content"][0]["text"]
        if result["isError"] and "try again soon, or raise `--max-memory`" in text:
            raise Busy
        expect(tool, result.get("structuredContent", text), wanted)
        expect(f"the text of {tool}", json.loads(text), wanted)

    def fault(self, tool: str) -> None:
        post(self.server.rest, f"/{tool}", {}, FAULTS[tool])

    def upload(self) -> None:
        body = {"items": self.ships[:5000]}
        expect("upload", post(self.server.rest, "/upload", body), {"length": len(json.dumps(body, separators=(",", ":")))})

    def hang_up(self) -> None:
        with socket.create_connection(("127.0.0.1", self.server.rest)) as caller:
            caller.sendall(b"POST /column HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n")
            time.sleep(random.uniform(0, 0.2))

    def reload(self) -> None:
        os.kill(self.server.process.pid, signal.SIGHUP)
        time.sleep(1)

    def sandbox(self) -> None:
        number = random.randrange(10**9)
        first = post(self.server.rest, "/v1/execute", {"code": f"kept = {number}"})
        second = post(self.server.rest, "/v1/execute", {"code": "kept + 1", "sandboxID": first["sandboxID"]})
        expect("a sandbox", second["results"][0]["text"], str(number + 1))
        killed = tool_call(self.server.mcp, "2026-07-28", "e2b-kill-sandbox", {"sandboxID": first["sandboxID"]}).send()[1]
        expect("killing a sandbox", json.loads(killed).get("result", {}).get("isError", killed), False)
        # This one is left, to give way to a later one.
        expect("a sandbox", post(self.server.rest, "/v1/execute", {"code": "1 + 1"})["results"][0]["text"], "2")
        time.sleep(1)

    def by_kind(self) -> dict[str, list[Callable[[], None]]]:
        """Each kind has a caller of its own, who picks among these."""
        whole, ids, column = {"items": self.ships}, list(range(SHIPS)), [str(number) for number in range(ROWS)]
        large = [("whole", whole), ("ids", ids), ("column", column)]
        return {
            "small over REST": [partial(self.rest, "one", ship(1))],
            "small over MCP": [partial(self.mcp, "one", ship(1))],
            "large over REST": [*(partial(self.rest, *job) for job in large), self.upload],
            "large over MCP": [partial(self.mcp, *job) for job in large],
            "flows": [partial(self.rest, "flow", {"last": SHIPS - 1, "each": [ship(1)] * 3}), partial(self.rest, "script", 2)],
            "faults": [*(partial(self.fault, tool) for tool in FAULTS), self.hang_up],
            "reloads": [self.reload],
            "sandboxes": [self.sandbox],
        }


def keep_calling(until: float, kind: str, jobs: list[Callable[[], None]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    while time.monotonic() < until:
        try:
            random.choice(jobs)()
            counts[kind] += 1
        except Busy:
            counts["told to come back"] += 1
    return counts


def at_rest(server: Served) -> tuple[float, int]:
    """Megabytes and descriptors, once every charge has been given back."""
    deadline = time.monotonic() + 30
    while b"memory_held_bytes 0\n" not in Request(server.control, "/metrics").send()[1]:
        if time.monotonic() > deadline:
            raise RuntimeError("memory is still charged, with no call in flight")
        time.sleep(0.05)
    # The allocator gives freed memory back only when it is next used.
    for _ in range(30):
        Request(server.rest, "/one", {}).send()
        time.sleep(0.1)
    return server.process.megabytes("RssAnon"), len(list(Path(f"/proc/{server.process.pid}/fd").iterdir()))


def mixed_soak(minutes: float) -> None:
    subprocess.run([BINARY, "sandbox", "setup", "python"], check=True, capture_output=True)
    tools = TOOLS | {"flow": FLOW, "script": SCRIPT, "upload": UPLOAD} | {name: {"call": f"yard.{name}"} for name in FAULTS}
    counts: Counter[str] = Counter()
    samples = []
    with (
        yard(LOCATIONS) as origin,
        serving(capability(origin, tools, OPERATIONS), *SANDBOX_FILES, *FLAGS) as server,
    ):
        kinds = Jobs(server).by_kind()
        with ThreadPoolExecutor(len(kinds)) as callers:
            for _ in range(SAMPLES):
                until = time.monotonic() + minutes * 60 / SAMPLES
                counts = sum(callers.map(partial(keep_calling, until), kinds, kinds.values()), counts)
                samples.append(at_rest(server))
        peak = server.process.megabytes("VmHWM")
    expect("the soak, of these kinds of work,", [kind for kind in kinds if counts[kind]], list(kinds))
    detail = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    report(f"Right replies in {minutes:g} minutes, and no wrong one", counts.total(), "", None, detail)
    report("Memory at its highest, with a budget of 96 MiB", peak, "MB", 2 * 96 * 1.048576)
    # The first third warms up, as pools and the allocator's arenas fill.
    third = SAMPLES // 3
    (memory, early_memory, late_memory), (files, early_files, late_files) = (
        (" ".join(f"{it:.0f}" for it in series), median(series[third:-third]), median(series[-third:]))
        for series in zip(*samples, strict=True)
    )
    report("Memory in the last third / in the second", late_memory / early_memory, "x", 1.15, f"{memory} MB")
    report("Descriptors in the last third - in the second", late_files - early_files, "", len(kinds), files)
