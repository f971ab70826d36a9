"""The job that every server does: fetch one JSON record from a static upstream."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rig import Request, Running, free_port, nginx, running

PROOF = "end-of-record"
CONNECTIONS = 16


def record(size: int) -> str:
    reading = {"sensor": "hall-07", "celsius": 21.5, "ok": True, "note": "within its usual range"}
    count = size // len(json.dumps(reading, separators=(",", ":")))
    return json.dumps({"readings": [reading] * count, "proof": PROOF}, separators=(",", ":"))


@contextmanager
def upstream() -> Iterator[int]:
    """Serves `/records/small` (1 KB) from memory, and any other name from a file in the working folder."""
    port = free_port()
    locations = f"location = /records/small {{ return 200 '{record(1000)}'; }} location /records/ {{ alias {Path.cwd()}/; }}"
    command = nginx(f"server {{ listen 127.0.0.1:{port} backlog=2048; default_type application/json; {locations} }}")
    with running(command, Request(port, "/records/small").send):
        yield port


def capability(name: str, origin: int, mcp: int, rest: int, action: dict[str, Any] | None = None) -> Path:
    """Writes a file that offers `action` as the tool `name`, and as the route `/name/{id}`."""
    action = {"name": name, "description": "Reads a record.", **(action or {"call": "store.read"})}
    store = {"type": "http", "namespace": "store", "description": "Records.", "baseUri": f"http://127.0.0.1:{origin}"}
    operations = [{"name": "read", "method": "GET"}]
    route = {"path": f"/{name}/{{id}}", "description": "A record.", "operations": [{"method": "GET", **action}]}
    sections = {
        "consumes": [{**store, "resources": [{"name": "record", "path": "/records/{id}", "operations": operations}]}],
        "exposes": [
            {"type": "mcp", "namespace": f"{name}-mcp", "port": mcp, "tools": [action]},
            {"type": "rest", "namespace": f"{name}-rest", "port": rest, "resources": [route]},
        ],
    }
    path = Path(f"{name}.yaml")
    path.write_text(json.dumps({"naftiko": "1.0.0-alpha2", "capability": sections}, indent=1))
    return path


def checked(request: Request) -> None:
    reply = request.send()[1]
    if PROOF.encode() not in reply:
        raise RuntimeError(f"{request.path} answered {reply[:300]!r}")


def hammer(client: Callable[[], Request], duration: int) -> int:
    """Keeps 16 connections busy, and returns the number of replies. A wrong one fails the run."""
    clients = [client() for _ in range(CONNECTIONS)]
    header_sets = [{"Content-Type": "application/json", **each.headers} for each in clients]
    headers = ",".join("{" + ",".join(f"[{k!r}]={v!r}" for k, v in each.items()) + "}" for each in header_sets)
    first = clients[0]
    body = "nil" if first.body is None else f"[[{json.dumps({**first.body, 'id': '@'})}]]"
    Path("job.lua").write_text(f"return {{ proof = {PROOF!r}, body = {body}, headers = {{ {headers} }} }}")
    script = Path(__file__).with_name("load.lua")
    url = f"http://127.0.0.1:{first.port}{first.path}"
    command = ["wrk", "--threads=1", f"--connections={CONNECTIONS}", f"--duration={duration}s", f"--script={script}", url]
    right, wrong = map(int, subprocess.check_output(command, text=True).splitlines()[-1].split())
    if wrong or not right:
        raise RuntimeError(f"{url}: {right} right replies and {wrong} wrong ones")
    return right


def cpu_per_call(server: Running, client: Callable[[], Request], duration: int) -> float:
    """In microseconds, after a second of warming up."""
    hammer(client, 1)
    before = server.cpu_seconds()
    calls = hammer(client, duration)
    return (server.cpu_seconds() - before) / calls * 1e6
