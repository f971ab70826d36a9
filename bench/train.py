"""The work from which a profile-guided build learns what is hot. What it leaves out is compiled for size."""

from __future__ import annotations

import contextlib
import tempfile

import calls
import queries
from editing import editing
from job import upstream
from large import large
from scale import growth


def serve_calls() -> None:
    with upstream() as origin, queries.postgres() as database:
        # Each kind writes `records.yaml`, so it is run before the next is made.
        for make, port in [(calls.servers, origin), (queries.servers, database)]:
            for name, server in make(port).items():
                if name.startswith(("REST", "MCP 20")):
                    calls.measure(server, 10)


def main() -> None:
    for work in [serve_calls, lambda: large(1, 1), lambda: growth(1, 1), lambda: editing(1, 1)]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            work()


if __name__ == "__main__":
    main()
