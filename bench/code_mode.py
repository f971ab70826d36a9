"""The bytes that a model sees for one job, with and without code mode."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

from rig import BINARY, Request, connect, free_port, nginx, report, rpc, running, tool_call

SHIPS = range(1, 201)
CODE = "sum(tools.get_ship(imo=str(n))['tonnage'] for n in range(1, 201))"
SHIP = '{"imo":"$imo","name":"Ship $imo","flag":"NO","tonnage":${imo}0}'
FLEET = """
naftiko: "1.0.0-alpha2"
capability:
  consumes:
    - type: http
      namespace: registry
      baseUri: http://127.0.0.1
      resources:
        - name: ship
          path: /ships/{{imo}}
          operations: [{ name: get, method: GET, inputParameters: [{ name: imo, in: path }] }]
  exposes:
    - type: mcp
      port: 9090
      namespace: fleet
      tools:
        - name: get-ship
          description: Get a ship.
          call: registry.get
          inputParameters: [{ name: imo, type: string, description: Its number. }]
"""


def size(value: Any) -> int:
    return len(json.dumps(value, separators=(",", ":")).encode())


def result(request: Request) -> Any:
    return json.loads(request.send()[1])["result"]


def listed_bytes(port: int) -> int:
    return size(result(Request(port, "/mcp", rpc("tools/list", id=1)))["tools"])


def converse(origin: int, mode: str, calls: list[tuple[str, dict[str, str]]]) -> list[Any]:
    """Counts the tool list, then the name, arguments and result text of each call."""
    port = free_port()
    flags = [f"--tools={mode}", f"--port=9090={port}", f"--base-uri=http://127.0.0.1:{origin}"]
    with running([BINARY, "serve", "fleet.yaml", *flags], connect(port).connect):
        listed = listed_bytes(port)
        results = [json.loads(result(tool_call(port, "2026-07-28", *call))["content"][0]["text"]) for call in calls]
    exchanged = sum(size([*call, answer]) for call, answer in zip(calls, results, strict=True))
    detail = f"{listed} of tool list, {exchanged} in {len(calls)} calls"
    report(f"Summing 200 records with --tools {mode}", listed + exchanged, "B", detail=detail)
    return results


def code_mode(rounds: int, duration: int) -> None:
    subprocess.run([BINARY, "sandbox", "setup", "python"], check=True, capture_output=True)
    Path("fleet.yaml").write_text(FLEET)
    origin = free_port()
    location = f"location ~ ^/ships/(?<imo>[0-9]+)$ {{ default_type application/json; return 200 '{SHIP}'; }}"
    with running(nginx(f"server {{ listen 127.0.0.1:{origin}; {location} }}"), connect(origin).connect):
        ships = converse(origin, "all", [("get-ship", {"imo": str(n)}) for n in SHIPS])
        discovery = [("search-tools", {"query": "get a ship"}), ("describe-tool", {"name": "get-ship"})]
        run = converse(origin, "code", [*discovery, ("run-code", {"code": CODE})])[-1]
    if run["results"][0]["text"] != str(sum(ship["tonnage"] for ship in ships)):
        raise RuntimeError(f"the two sums differ: {run}")
