"""What check scripts share: the binary as a server, a recording upstream, and plain HTTP and MCP calls."""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE = 120
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def expect(got, wanted):
    assert got == wanted, f"\n   got {got!r}\nwanted {wanted!r}"


def free_ports(count):
    with contextlib.ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_until(what, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Reply:
    status: int
    headers: Message
    text: str

    def json(self):
        """The body, or the last event of an event stream."""
        events = [line[5:] for line in self.text.split("\n") if line.startswith("data:")]
        return json.loads(events[-1] if events else self.text)


def fetch(url, body=None, headers=None):
    """A GET, or a POST of `body` as JSON."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"} | (headers or {}))
    try:
        reply = DIRECT.open(request, timeout=PATIENCE)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return Reply(reply.status, reply.headers, reply.read().decode())


def rpc(url, method, params, headers=None):
    """One MCP message: a notification if `params` is None."""
    message = {"jsonrpc": "2.0", "method": method} | ({} if params is None else {"id": 1, "params": params})
    usual = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
    return fetch(url, message, usual | (headers or {}))


def call_tool(url, name, arguments, headers=None):
    """The JSON result of a call that must succeed."""
    reply = rpc(url, "tools/call", {"name": name, "arguments": arguments}, headers)
    assert reply.status == 200 and not reply.json().get("result", {"isError": True}).get("isError"), (name, reply)
    return json.loads(reply.json()["result"]["content"][0]["text"])


class Process:
    """Runs until the `with` block ends, and shows its output if the block failed."""

    def __init__(self, command, port, env=None):
        own = {name: value for name, value in os.environ.items() if not name.startswith(("E2B_", "NAFTIKO_", "OTEL_"))}
        self.command, self.port, self.env = command, port, own | (env or {})

    def start(self):
        self.child = subprocess.Popen(self.command, env=self.env, stdout=self.log, stderr=self.log)
        wait_until(f"{self.command} listens", lambda: self.child.poll() is not None or listens(self.port))
        assert self.child.poll() is None, self.output()

    def stop(self):
        self.child.terminate()
        return self.child.wait(PATIENCE)

    def output(self):
        with open(self.log.name, errors="replace") as log:
            return log.read()

    def __enter__(self):
        self.log = tempfile.NamedTemporaryFile("a")
        self.start()
        return self

    def __exit__(self, failure, *_):
        self.stop()
        if failure:
            print(self.output()[-4000:])
        self.log.close()


class Server(Process):
    """`serve`, with each declared port moved to a free one. It waits for the first."""

    def __init__(self, arguments, ports, env=None):
        self.ports = dict(zip(ports, free_ports(len(ports)), strict=True))
        moves = [f"--port={declared}={actual}" for declared, actual in self.ports.items()]
        super().__init__([os.environ["NAFTIKO_RS"], "serve", *arguments, *moves], self.ports[ports[0]], env)

    def url(self, declared):
        return f"http://127.0.0.1:{self.ports[declared]}"


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


class Upstream:
    """Answers with the status and body that `answer` returns: XML for a string, and otherwise JSON."""

    def __init__(self, answer):
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(self.command, self.path, self.headers, sent)
                requests.append(request)
                status, content = answer(request)
                is_xml = isinstance(content, str)
                body = (content if is_xml else json.dumps(content, ensure_ascii=False)).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/xml" if is_xml else "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def take(self):
        """The requests since the last time."""
        taken = self.requests.copy()
        self.requests.clear()
        return taken
