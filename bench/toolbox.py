#!/usr/bin/env python3
"""Times a tool search, and counts the bytes that a model sees for one job with and without code mode.

Usage: NAFTIKO_RS=target/release/naftiko-rs bench/toolbox.py FOLDER_OF_CAPABILITY_FILES
"""

import json
import statistics
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SEARCH = Path(__file__).parent.parent / "tests/search"
sys.path.insert(0, str(SEARCH))
from session import Session

SHIPS = range(1, 201)
CODE = "sum(tools.get_ship(imo=str(n))['tonnage'] for n in range(1, 201))"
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


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        imo = self.path.rsplit("/", 1)[1]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(compact({"imo": imo, "name": f"Ship {imo}", "flag": "NO", "tonnage": 10 * int(imo)}))

    def log_message(self, *_):
        pass


def compact(value):
    return json.dumps(value, separators=(",", ":")).encode()


def time_searches(folder):
    lines = [line for file in sorted(SEARCH.glob("*.tsv")) for line in file.read_text().splitlines()]
    queries = [line.split("\t")[1] for line in lines if not line.startswith("#")]
    times = []
    with Session([folder], "search") as session:
        print(f"tools/list in search mode: {len(compact(session.request('tools/list', {})))} bytes")
        for query in queries * 5:
            start = time.perf_counter()
            session.call("search-tools", {"query": query})
            times.append(1000 * (time.perf_counter() - start))
    median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[98]
    print(f"{len(times)} searches over stdio: median {median:.2f} ms, 99th percentile {p99:.2f} ms")


def count_bytes(file, upstream, mode, calls):
    """The tool list, then the name, arguments and result text of each call."""
    with Session([file], mode, upstream) as session:
        listed = len(compact(session.request("tools/list", {})["tools"]))
        results = [session.call(name, arguments) for name, arguments in calls]
    exchanged = sum(len(compact([*call, result])) for call, result in zip(calls, results, strict=True))
    print(f"--tools {mode}: {len(calls)} calls, {listed} bytes of tool list, {exchanged} of calls and results")
    return results


def main():
    time_searches(sys.argv[1])
    registry = ThreadingHTTPServer(("127.0.0.1", 0), Registry)
    threading.Thread(target=registry.serve_forever, daemon=True).start()
    upstream = f"http://127.0.0.1:{registry.server_port}"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "fleet.yaml")
        file.write_text(FLEET)
        ships = count_bytes(file, upstream, "all", [("get-ship", {"imo": str(n)}) for n in SHIPS])
        discovery = [("search-tools", {"query": "get a ship"}), ("describe-tool", {"name": "get-ship"})]
        run = count_bytes(file, upstream, "code", [*discovery, ("run-code", {"code": CODE})])[-1]
    assert run["results"][0]["text"] == str(sum(ship["tonnage"] for ship in ships)), run


main()
