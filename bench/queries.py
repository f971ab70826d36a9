"""What a one-row PostgreSQL query costs, beside MCP Toolbox."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from calls import TOOLBOX, Server, measure, toolbox
from job import PROOF
from rig import BINARY, free_port, report, tool_call, unmeasured

SCHEMA = f"""
create table readings (name text primary key, celsius numeric(5, 2), ok boolean, taken timestamptz, proof text);
insert into readings select 'hall-' || n, 21.5, true, now(), '{PROOF}' from generate_series(1, 1000) n;
analyze
"""
QUERY = "select name, celsius, ok, taken, proof from readings where name = "


@contextmanager
def postgres() -> Iterator[int]:
    """Runs Debian's PostgreSQL, which will not run as root, until the block ends."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        how: dict[str, Any] = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:
            os.chown(folder, 65534, 65534)
            how |= {"user": 65534, "group": 65534}
        subprocess.run([programs / "initdb", "-D", "data", "-U", "bench", "-A", "trust", "--no-sync"], check=True, **how)
        place = ["-h", "127.0.0.1", "-p", str(port)]
        with subprocess.Popen([programs / "postgres", "-D", "data", "-k", folder, *place], **how) as server:
            try:
                while subprocess.run([programs / "pg_isready", "-U", "bench", *place], check=False, **how).returncode:
                    if server.poll() is not None:
                        raise RuntimeError("PostgreSQL ended by itself")
                    time.sleep(0.05)
                subprocess.run([programs / "psql", "-X", *place, "-c", SCHEMA, "postgres", "bench"], check=True, **how)
                yield port
            finally:
                server.send_signal(signal.SIGQUIT)


def servers(database: int) -> dict[str, Server]:
    port, about = free_port(), "Reads a record."
    procedure = {"description": about, "statement": QUERY + "{{name}}", "inputParameters": {"name": {"type": "string"}}}
    upstream = {"type": "sql", "namespace": "store", "description": "Records.", "procedures": {"read": procedure}}
    upstream["connection"] = {"url": f"postgresql://bench@127.0.0.1:{database}/postgres"}
    tools = {"records": {"description": about, "call": "store.read"}}
    sections = {"consumes": [upstream], "exposes": [{"type": "mcp", "namespace": "mcp", "port": port, "tools": tools}]}
    Path("records.yaml").write_text(json.dumps({"ikanos": "1.0.0-beta11", "capability": sections}))
    source = {"type": "postgres", "host": "127.0.0.1", "port": str(database), "database": "postgres"}
    argument = {"name": "name", "type": "string", "description": "Its name."}
    tool = {"type": "postgres-sql", "statement": QUERY + "$1", "parameters": [argument]}
    peer = toolbox(port, source | {"user": "bench", "password": "unused"}, tool)

    def server(command: list[Any], revision: str) -> Server:
        return command, lambda: tool_call(port, revision, "records", {"name": "hall-7"})

    ours = [BINARY, "serve", "records.yaml"]
    return {
        "MCP 2026": server(ours, "2026-07-28"),
        "MCP 2025": server(ours, "2025-06-18"),
        "MCP Toolbox": server(peer, "2025-06-18"),
    }


def queries(rounds: int, duration: int) -> None:
    if not TOOLBOX.exists():
        return unmeasured("A one-row query", "MCP Toolbox is not installed; `make bench` installs it")
    with postgres() as database:
        chosen = servers(database)
        results = [{name: measure(server, duration) for name, server in chosen.items()} for _ in range(rounds)]
    cpu, memory = ({name: median(it[name][part] for it in results) for name in chosen} for part in range(2))
    for name in chosen:
        report(f"{name}: CPU per one-row query", cpu[name], "µs", detail=f"{memory[name]:.0f} MB")
    for name in ["MCP 2026", "MCP 2025"]:
        report(f"A one-row query: {name} / MCP Toolbox", cpu[name] / cpu["MCP Toolbox"], "x", 0.5)
