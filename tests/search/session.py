"""An MCP session over stdio with the binary that NAFTIKO_RS names. Every upstream is moved to loopback."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path


def placeholder_secrets(paths):
    """A value for every variable that the files bind, since a tool without its secret is left out."""
    files = [file for path in map(Path, paths) for file in (path.rglob("*.yaml") if path.is_dir() else [path])]
    names = {name for file in files for name in re.findall(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b", file.read_text())}
    return dict.fromkeys((name for name in names if not name.startswith("E2B_")), "placeholder-secret")


class Session:
    def __init__(self, paths, tools, upstream="http://127.0.0.1:9"):
        flags = ["--stdio", "--tools", tools, "--sandbox", "local", "--base-uri", upstream]
        self.log = tempfile.TemporaryFile("w+")  # noqa: SIM115 It lives as long as the process.
        self.process = subprocess.Popen(
            [os.environ["NAFTIKO_RS"], "serve", *flags, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=os.environ | placeholder_secrets(paths),
            encoding="utf-8",
        )
        self.last_id = 0
        client = {"name": "toolbox-check", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait()

    def send(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def request(self, method, params):
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        for line in self.process.stdout:
            if (reply := json.loads(line)).get("id") == self.last_id:
                assert "result" in reply, reply
                return reply["result"]
        self.log.seek(0)
        raise SystemExit(f"the server ended:\n{self.log.read()}")

    def call(self, tool, arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])
