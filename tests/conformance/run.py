"""Runs the MCP conformance suite against fixtures.yaml: run.py BINARY NODE SUITE.

The suite passes some scenarios without checking anything, so the number of passed checks is asserted too.
"""

import contextlib
import fnmatch
import http.server
import json
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
SHELF = {
    "/note.txt": ("text/plain", b"High tide is at noon."),
    "/reload": ("text/plain", b"Asked for."),
    "/dot.png": ("image/png", b"\x89PNG\r\n\x1a\n"),
    "/hush.wav": ("audio/wav", b"RIFF\x04\0\0\0WAVE"),
    "/page.pdf": ("application/pdf", b"%PDF-1.7\n\xe2\xe3\xcf\xd3\n"),
}


class Shelf(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/reload":
            self.server.engine.send_signal(signal.SIGHUP)
        if self.path.startswith("/wait-"):
            time.sleep(float(self.path.removeprefix("/wait-")))
            self.path = "/note.txt"
        if self.path.startswith("/hello-"):
            SHELF[self.path] = ("text/plain", f"Hello, {self.path.removeprefix('/hello-')}!".encode())
        media_type, body = SHELF.get(self.path, ("text/plain", b"not on the shelf"))
        self.send_response(200 if self.path in SHELF else 404)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        # A task that was cancelled has hung up by now.
        with contextlib.suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def serve(binary, upstream, log):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # The suite checks that keywords such as a top-level `allOf` are listed, and real clients refuse those.
    flags = ["--base-uri", upstream, f"--port=9090={port}", "--port=8081=0", "--schemas=written", "--task-store=memory"]
    server = subprocess.Popen([binary, "serve", HERE / "fixtures.yaml", *flags], stdout=log, stderr=log)
    while server.poll() is None:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return server, f"http://127.0.0.1:{port}/mcp"
        except OSError:
            time.sleep(0.05)
    sys.exit(f"the server did not start:\n{Path(log.name).read_text()}")


def run_suite(suite, url, selections):
    """Yields `scenario:check` with the check's record."""
    with tempfile.TemporaryDirectory() as results:
        for selection in selections:
            command = [*suite, "server", "--url", url, "-o", results, *selection.split()]
            subprocess.run(command, capture_output=True, check=False)
        for path in sorted(Path(results).glob("*/checks.json")):
            scenario = re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*", "", path.parent.name)
            for check in json.loads(path.read_text()):
                yield f"{scenario}:{check['id']}", check


def main(binary, *suite):
    expected = tomllib.loads((HERE / "expected.toml").read_text())
    unused = {pattern for feature in expected["not-offered"] for pattern in feature["checks"]}
    patterns, faults = set(unused), []
    shelf = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Shelf)
    threading.Thread(target=shelf.serve_forever, daemon=True).start()
    with tempfile.NamedTemporaryFile() as log:
        server, url = serve(binary, f"http://127.0.0.1:{shelf.server_port}", log)
        shelf.engine = server
        try:
            for run in expected["run"]:
                passed = excused = 0
                for name, check in run_suite(suite, url, run["selections"]):
                    excuses = {pattern for pattern in patterns if fnmatch.fnmatchcase(name, pattern)}
                    if check["status"] == "SUCCESS" and not excuses:
                        passed += 1
                    elif check["status"] in ("FAILURE", "WARNING"):
                        excused += bool(excuses)
                        unused -= excuses
                        if not excuses:
                            faults.append(f"{run['name']} {name}: {check.get('errorMessage')}")
                print(f"{run['name']}: {passed} checks passed; {excused} failed for features that are not offered")
                if passed != run["passed"]:
                    faults.append(f"{run['name']}: {run['passed']} checks should pass")
        finally:
            server.terminate()
            server.wait()
    faults += [f"`{pattern}` excuses no failure; take it out of expected.toml" for pattern in sorted(unused)]
    sys.exit("\n".join(faults) or None)


main(*sys.argv[1:])
