"""Starts processes on loopback, talks to them, and reads what they cost."""

from __future__ import annotations

import http.client
import json
import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("NAFTIKO_RS", str(ROOT / "target/release/naftiko-rs"))
TOOLS = Path(os.environ.get("BENCH_TOOLS", ROOT / "target/bench-tools"))
PUBLISHED = Path(os.environ.get("SHARED", ROOT.parent / "shared")) / "data/published"
# Without E2B's settings, so that no real account is used.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("E2B_")}


def report(row: str, figure: float, unit: str, most: float | None = None, detail: str = "") -> None:
    verdict = "" if most is None else f"{'met' if figure <= most else 'MISSED'}: at most {most:.4g}"
    print(f"{row:52} {figure:9.2f} {unit:4} {verdict:24} {detail}", flush=True)


def unmeasured(row: str, reason: str) -> None:
    print(f"{row:52} NOT MEASURED: {reason}", flush=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@dataclass
class Request:
    port: int
    path: str
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)

    def send(self, connection: http.client.HTTPConnection | None = None) -> tuple[http.client.HTTPMessage, bytes]:
        connection = connection or connect(self.port)
        if self.body is None:
            connection.request("GET", self.path, headers=self.headers)
        else:
            headers = {"Content-Type": "application/json", **self.headers}
            connection.request("POST", self.path, json.dumps(self.body).encode(), headers)
        reply = connection.getresponse()
        content = reply.read()
        if reply.status >= 300:
            raise RuntimeError(f"{self.path} answered {reply.status}: {content[:300]!r}")
        return reply.headers, content


def connect(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port, timeout=300)


def tool_call(port: int, revision: str, tool: str, arguments: dict[str, Any]) -> Request:
    """A `tools/call` request, from a client that has done whatever its revision asks for first."""
    headers = {"Accept": "application/json, text/event-stream"}
    identity = {"name": "naftiko-bench", "version": "0"}
    params: dict[str, Any] = {"name": tool, "arguments": arguments}
    if revision == "2026-07-28":
        prefix = "io.modelcontextprotocol/"
        params["_meta"] = {f"{prefix}protocolVersion": revision, f"{prefix}clientInfo": identity}
        params["_meta"][f"{prefix}clientCapabilities"] = {}
        headers.update({"Mcp-Method": "tools/call", "Mcp-Name": tool})
    else:
        hello = {"protocolVersion": revision, "clientInfo": identity, "capabilities": {}}
        answer, _ = Request(port, "/mcp", rpc("initialize", id=0, params=hello), headers).send()
        if "Mcp-Session-Id" in answer:
            headers["Mcp-Session-Id"] = answer["Mcp-Session-Id"]
        Request(port, "/mcp", rpc("notifications/initialized"), headers).send()
    headers["MCP-Protocol-Version"] = revision
    return Request(port, "/mcp", rpc("tools/call", id=1, params=params), headers)


def rpc(method: str, **members: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "method": method, **members}


@dataclass
class Running:
    pid: int
    start_seconds: float

    def cpu_seconds(self) -> float:
        """User and system time of all its threads."""
        after_name = Path(f"/proc/{self.pid}/stat").read_text().rpartition(") ")[2].split()
        return sum(map(int, after_name[11:13])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, measure: str = "VmRSS") -> float:
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(measure)) * 1024 / 1e6


@contextmanager
def running(command: list[Any], first_call: Callable[[], object], **variables: str) -> Iterator[Running]:
    """Runs a server until the block ends. It has started once `first_call` gets through."""
    began = time.perf_counter()
    silent = subprocess.DEVNULL
    arguments = [str(part) for part in command]
    with subprocess.Popen(arguments, env=ENVIRONMENT | variables, stdin=silent, stdout=silent, stderr=silent) as server:
        try:
            while True:
                try:
                    first_call()
                    break
                except ConnectionError:
                    if server.poll() is not None:
                        raise RuntimeError(f"it ended by itself: {' '.join(arguments)}") from None
                    time.sleep(0.001)
            yield Running(server.pid, time.perf_counter() - began)
        finally:
            # An instrumented build writes its counts only if it ends by itself.
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(5)
            server.kill()


def nginx(configuration: str) -> list[Any]:
    path = Path(f"nginx-{free_port()}.conf").resolve()
    temporary = " ".join(f"{kind}_temp_path .;" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    path.write_text(
        f"daemon off; master_process off; pid {path.stem}.pid; events {{ worker_connections 2048; }}\n"
        f"http {{ {temporary} access_log off; keepalive_requests 1000000000; {configuration} }}"
    )
    return ["nginx", "-p", path.parent, "-c", path, "-e", "stderr"]
