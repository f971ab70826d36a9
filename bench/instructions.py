"""The user-space instructions of one call. Unlike its CPU time, they hardly depend on the machine."""

from __future__ import annotations

import os
import re
import signal
import time
from pathlib import Path

from calls import Server, servers
from job import PROOF, checked, upstream
from rig import connect, report, running

FEW, MANY = 200, 1200
TARGETS = {"REST": 90_000, "MCP 2025": 160_000, "MCP 2026": 160_000}


def count(server: Server, calls: int) -> int:
    """From start to exit, with `calls` on one connection."""
    (command, client), log = server, Path("callgrind.log")
    log.unlink(missing_ok=True)
    callgrind = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null", f"--log-file={log}"]
    with running([*callgrind, *command], lambda: checked(client())) as process:
        request = client()
        connection = connect(request.port)
        if not all(PROOF.encode() in request.send(connection)[1] for _ in range(calls)):
            raise RuntimeError(f"{request.path} gave a wrong reply")
        connection.close()
        os.kill(process.pid, signal.SIGTERM)
        for _ in range(600):
            if total := re.search(r"Collected : (\d+)\n", log.read_text()):
                return int(total[1])
            time.sleep(0.1)
    raise RuntimeError(f"callgrind gave no total: {log.read_text()}")


def instructions(rounds: int, duration: int) -> None:
    with upstream() as origin:
        chosen = servers(origin)
        for name, most in TARGETS.items():
            each = (count(chosen[name], MANY) - count(chosen[name], FEW)) / (MANY - FEW)
            report(f"{name}: instructions per call", each / 1000, "k", most / 1000)
