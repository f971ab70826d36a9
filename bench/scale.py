"""Many files, many steps and large replies."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from code_mode import listed_bytes
from job import capability, checked, cpu_per_call, record, upstream
from rig import BINARY, PUBLISHED, TOOLS, Request, connect, free_port, report, running, seconds, tool_call, unmeasured

Cost = tuple[float, float]


def run_time(command: list[Any], rounds: int) -> float:
    def once() -> None:
        # Status 1 is a finding in the files, which published ones have.
        if subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False).returncode not in (0, 1):
            raise RuntimeError(f"{command[0]} failed")

    return median(seconds(once) for _ in range(rounds))


def validation(rounds: int) -> None:
    """Beside Spectral on one file: doing the like of our job, and doing the least that it can."""
    schema = json.loads((PUBLISHED.parent / "official/naftiko-alpha2/naftiko-schema.json").read_text())
    rules = {
        "the official schema": {"function": "schema", "functionOptions": {"schema": schema, "allErrors": True}},
        "one trivial rule": {"field": "info", "function": "truthy"},
    }
    spectral = TOOLS / "node_modules/.bin/spectral"
    one_file = PUBLISHED / "e2b-dev/code-interpreter-execute.yaml"
    ours = run_time([BINARY, "validate", PUBLISHED], rounds)
    for name, rule in rules.items():
        Path("rules.json").write_text(json.dumps({"rules": {"only": {"given": "$", "then": rule}}}))
        theirs = run_time([spectral, "lint", "--ruleset=rules.json", one_file], rounds) if spectral.exists() else None
        report("Validating every published file", ours, "s", theirs, f"the limit is Spectral on one file, with {name}")


def published(rounds: int, duration: int) -> None:
    if not PUBLISHED.is_dir():
        unmeasured("The published files", f"{PUBLISHED} is absent; set SHARED")
        return
    validation(rounds)
    github = PUBLISHED / "github"
    validating = run_time([BINARY, "validate", github], rounds)
    names = {name for file in github.rglob("*.yaml") for name in re.findall(r"{{env\.(\w+)}}", file.read_text())}
    secrets = dict.fromkeys(names, "benchmark-secret")
    with upstream() as origin:
        mcp, rest = free_port(), free_port()
        own = capability("records", origin, 9090, 8080)
        flags = [f"--base-uri=http://127.0.0.1:{origin}", f"--port=9090={mcp}", f"--port=8080={rest}"]
        client = partial(tool_call, mcp, "2026-07-28", "records", {"id": "small"})

        def serve(*paths: Path) -> tuple[float, float, float]:
            with running([BINARY, "serve", *paths, *flags], lambda: checked(client()), **secrets) as server:
                return server.start_seconds, cpu_per_call(server, client, duration), server.megabytes()

        results = [(*serve(own, github), serve(own)[1]) for _ in range(rounds)]
        start, many, memory, one = (median(column) for column in zip(*results, strict=True))
        report("Serving the GitHub files: start", start, "s", 2 * validating, "the limit is twice validating them")
        report("Serving the GitHub files: memory", memory, "MB", 200)
        report("A call among them / with one tool", many / one, "x", 1.1, f"{many:.0f} and {one:.0f} µs")
        queries = ["open a pull request", "list the members of an organization", "delete a branch protection rule"]
        searches = [tool_call(mcp, "2026-07-28", "search-tools", {"query": query}) for query in queries]
        with running([BINARY, "serve", github, "--tools=search", *flags], searches[0].send, **secrets):
            report("Their tool list, in search mode", listed_bytes(mcp), "B", 4000)
            connection = connect(mcp)
            times = [seconds(partial(search.send, connection)) for search in searches * 50]
        report("Searching their tools", median(times) * 1e3, "ms", 10, f"slowest {max(times) * 1e3:.1f} ms")


def files_cost(count: int) -> Cost:
    folder = Path(f"files-{count}")
    if not folder.exists():
        folder.mkdir()
        for index in range(count):
            capability(f"records-{index}", 1, 9090, 8080).rename(folder / f"{index}.yaml")
    usage: list[Any] = []
    elapsed = seconds(lambda: usage.extend(os.wait4(subprocess.Popen([BINARY, "validate", folder], stdout=subprocess.DEVNULL).pid, 0)))
    if usage[1] != 0:
        raise RuntimeError(f"{folder} is not valid")
    return elapsed, usage[2].ru_maxrss * 1024 / 1e6


def call_cost(origin: int, action: dict[str, Any], name: str) -> Cost:
    rest = free_port()
    request = Request(rest, f"/records/{name}")
    with running([BINARY, "serve", capability("records", origin, 0, rest, action)], partial(checked, request)) as server:
        return median(seconds(partial(checked, request)) for _ in range(9)), server.megabytes("VmHWM")


def growth(rounds: int, duration: int) -> None:
    with upstream() as origin:

        def steps_cost(count: int) -> Cost:
            steps = [{"type": "call", "name": f"s{index}", "call": "store.read"} for index in range(count)]
            mappings = [{"targetName": step["name"], "value": f"$.{step['name']}.proof"} for step in steps]
            return call_cost(origin, {"steps": steps, "mappings": mappings}, "small")

        def reply_cost(size: int) -> Cost:
            Path(f"{size}.json").write_text(record(size))
            outputs = [{"type": "string", "mapping": "$.proof"}]
            return call_cost(origin, {"call": "store.read", "outputParameters": outputs}, f"{size}.json")

        subjects: list[tuple[str, int, Callable[[int], Cost]]]
        subjects = [("files", 500, files_cost), ("steps", 50, steps_cost), ("bytes of a mapped reply", 1_000_000, reply_cost)]
        for name, size, cost in subjects:
            results = [(*cost(size), *cost(10 * size)) for _ in range(rounds)]
            time, memory, more_time, more_memory = (median(column) for column in zip(*results, strict=True))
            report(f"Ten times {size} {name}: time", more_time / time, "x", 12, f"{time * 1e3:.1f} and {more_time * 1e3:.1f} ms")
            report(f"Ten times {size} {name}: memory", more_memory / memory, "x", 12, f"{memory:.0f} and {more_memory:.0f} MB")
