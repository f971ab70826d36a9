"""Running code: the local sandbox beside a bare kernel, and the requests that reusing a sandbox takes."""

from __future__ import annotations

import json
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from jupyter_client.manager import start_new_kernel
from rig import BINARY, Request, connect, free_port, nginx, report, running, seconds

RUNS = 200


def bare_kernel() -> tuple[float, float]:
    """Seconds from nothing to a first result, and for a warm round trip."""
    began = time.perf_counter()
    manager, client = start_new_kernel(stderr=subprocess.DEVNULL)
    try:
        run = partial(client.execute_interactive, "1+1", output_hook=lambda _: None)
        run()
        return time.perf_counter() - began, median(seconds(run) for _ in range(RUNS))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


class Interpreter:
    def __init__(self) -> None:
        self.port = free_port()
        moves = ["--port=9090=0", "--port=8081=0", f"--port=8080={self.port}"]
        self.command = [BINARY, "serve", "builtin:code-interpreter-execute", *moves]
        self.connection = connect(self.port)

    def add(self, **arguments: Any) -> str:
        """Runs `1+1`, and returns the sandbox's id."""
        try:
            result = json.loads(Request(self.port, "/v1/execute", {"code": "1+1", **arguments}).send(self.connection)[1])
        except ConnectionError:
            self.connection.close()
            raise
        if result["results"][0]["text"] != "2":
            raise RuntimeError(f"1+1 gave {result}")
        return str(result["sandboxID"])


def sandboxes(rounds: int, duration: int) -> None:
    subprocess.run([BINARY, "sandbox", "setup", "python"], check=True, capture_output=True)
    cold, direct = (median(column) for column in zip(*(bare_kernel() for _ in range(rounds)), strict=True))
    interpreter = Interpreter()
    with running([*interpreter.command, "--sandbox=local"], interpreter.add):
        fresh = []
        for _ in range(rounds):
            # The spare is being replaced meanwhile.
            time.sleep(4)
            fresh.append(seconds(interpreter.add))
        reuse = partial(interpreter.add, sandboxID=interpreter.add())
        time.sleep(4)
        warm = median(seconds(reuse) for _ in range(RUNS))
    report("Warm 1+1 in the local sandbox", warm * 1e3, "ms", direct * 1.5e3 + 2, f"a bare kernel takes {direct * 1e3:.2f} ms")
    report("A new local sandbox, to its first result", median(fresh) * 1e3, "ms", cold * 1e2, f"a cold kernel takes {cold * 1e3:.0f} ms")
    count_requests()


def count_requests() -> None:
    """E2B's client, against the local service behind a proxy that logs each request."""
    service, proxy, log = free_port(), free_port(), Path("requests.log").resolve()
    url, key = f"http://127.0.0.1:{proxy}", "e2b_0123456789abcdef"
    passing = f"proxy_pass http://127.0.0.1:{service}; proxy_http_version 1.1; proxy_buffering off;"
    counting = nginx(f"server {{ listen 127.0.0.1:{proxy}; access_log {log}; location / {{ {passing} }} }}")
    interpreter = Interpreter()
    with (
        running([BINARY, "sandbox", "serve", f"--listen=127.0.0.1:{service}"], connect(service).connect, E2B_API_KEY=key),
        running(counting, connect(proxy).connect),
        running([*interpreter.command, "--sandbox=e2b"], interpreter.add, E2B_API_KEY=key, E2B_API_URL=url, E2B_SANDBOX_URL=url),
    ):
        sandbox = interpreter.add()
        time.sleep(0.5)
        before = log.read_text().count("\n")
        for _ in range(10):
            interpreter.add(sandboxID=sandbox)
        time.sleep(0.5)
        report("Requests to reuse a sandbox", (log.read_text().count("\n") - before) / 10, "", 1)
