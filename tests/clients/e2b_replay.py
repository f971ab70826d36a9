"""Replays recordings of E2B's interpreter from loopback, and compares our requests with the official SDK's.

Usage: e2b_replay.py BINARY CAPABILITY_FILE RECORDINGS_FOLDER
"""

import asyncio
import email
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from mcp import Client, StdioServerParameters

BINARY, CAPABILITY, RECORDINGS = sys.argv[1], sys.argv[2], Path(sys.argv[3])
KEY = "e2b_" + "0" * 40
ALIASES = {"": "python", "py": "python", "python3": "python", "js": "javascript", "ts": "typescript"}
# The headers that route, authorise or frame a request. The rest only describe the client.
HEADERS = ["x-api-key", "x-access-token", "e2b-traffic-access-token", "e2b-sandbox-id", "e2b-sandbox-port",
           "connect-protocol-version", "keepalive-ping-interval", "authorization"]
REQUESTS = []


class StandIn(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    sandbox = ""
    has_v2 = True
    transcript = (200, b'{"type": "end_of_execution"}\n')

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = [[name.lower(), value] for name, value in self.headers.items()]
        REQUESTS.append({"line": self.requestline, "headers": headers, "body": body.decode(errors="replace")})
        status, reply = self.reply(self.path.split("?")[0])
        self.send_response(status)
        if status == 204:
            return self.end_headers()
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        # Odd chunks split lines and escapes anywhere.
        chunks = [reply[start:start + 37] for start in range(0, len(reply), 37)] + [b""]
        self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks))

    def reply(self, path):
        if path.startswith("/v2/") and not self.has_v2:
            REQUESTS.pop()
            return 400, b'{"code": 400, "message": "validation error: method not allowed"}'
        if path == "/execute":
            return self.transcript
        if self.command == "DELETE":
            return 204, b""
        if path == "/process.Process/Start":
            end = b'{"event": {"end": {"exited": true}}}'
            return 200, b"\0" + len(end).to_bytes(4, "big") + end
        access = {"sandboxID": self.sandbox, "envdVersion": "0.6.0", "envdAccessToken": "ENVD_TOKEN",
                  "trafficAccessToken": "TRAFFIC_TOKEN"}
        value = [] if path in ("/files", "/contexts") else access
        return 201 if path.endswith("/sandboxes") else 200, json.dumps(value).encode()

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


def serve(url, *files):
    environment = {"PATH": os.environ["PATH"], "E2B_API_KEY": KEY, "E2B_API_URL": url, "E2B_SANDBOX_URL": url}
    arguments = ["serve", "--stdio", "--log-level=warn", *files]
    return Client(StdioServerParameters(command=BINARY, args=arguments, env=environment))


def check_transcript(case, recording, result):
    shown = result.content[0].text
    if case["status"] != 200:
        assert result.is_error and str(case["status"]) in shown and recording.strip() in shown, shown
        return
    ours, sdk = json.loads(shown), case["sdk"]
    events = [json.loads(line) for line in recording.splitlines()]

    def of(kind):
        return [{k: v for k, v in event.items() if k != "type"} for event in events if event["type"] == kind]

    assert ours["logs"] == {name: [event["text"] for event in of(name)] for name in ("stdout", "stderr")}, ours
    errors = [{**error, "name": error["name"] or "NonZeroExit"} for error in of("error")]
    assert ours["error"] == next(iter(errors), None), ours
    assert bool(result.is_error) == (sdk["error"] is not None)
    assert next((item.get("text") for item in ours["results"] if item["is_main_result"]), None) == sdk["text"]
    images = iter(result.content[1:])
    for item, recorded in zip(ours["results"], of("result"), strict=True):
        if "png" in item:
            item["png"] = next(images).data
        assert item == {name: value for name, value in recorded.items() if value != {}}, item


async def replay(url):
    cases = json.loads((RECORDINGS / "transcripts/cases.json").read_text())
    assert {case["file"] for case in cases} == {path.name for path in RECORDINGS.glob("transcripts/[0-9]*")}
    StandIn.sandbox = "replayed"
    async with serve(url, CAPABILITY) as client:
        named = {}
        for case in cases:
            recording = (RECORDINGS / "transcripts" / case["file"]).read_text()
            StandIn.transcript = (case["status"], recording.encode())
            code, language = case["request"]["code"], case["request"]["language"]
            arguments = {"code": code, **named, **({"language": language} if language else {})}
            check_transcript(case, recording, await client.call_tool("e2b-run-code", arguments))
            language = (language or "").strip().lower()
            sent = {"code": code, "context_id": None, "language": ALIASES.get(language, language), "env_vars": None}
            assert json.loads(REQUESTS[-1]["body"]) == sent, case["name"]
            named = {"sandboxID": StandIn.sandbox}
    # A cell magic follows an empty cell, which takes the variables that E2B pastes.
    magics = sum(case["request"]["code"].startswith("%%") for case in cases)
    assert len(REQUESTS) == len(cases) + magics + 2, "one create, one request for each run, and one kill"
    print(f"{len(cases)} transcripts give the right result")


def essence(request):
    """What a server acts on."""
    headers, body = dict(request["headers"]), request["body"]
    kind = headers.get("content-type", "") if body else ""
    if kind.startswith("multipart/"):
        parts = email.message_from_string(f"content-type: {kind}\r\n\r\n{body}").get_payload()
        body = [(part.get_param("name", header="content-disposition"), part.get_payload()) for part in parts]
    elif body:
        body = json.loads(body[5:] if kind == "application/connect+json" else body)
    return {"line": request["line"], "type": kind.split(";")[0], "body": body,
            **{name: headers.get(name) for name in HEADERS}}


def with_our_choices(call, sdk, ours):
    """The SDK's request, with each place where we differ on purpose."""
    if call in ("create", "connect"):
        assert ours["body"]["timeout"] > 600, "a life that is spelt out, and longer than the SDK's"
        sdk["body"]["timeout"] = ours["body"]["timeout"]
    if call == "create":
        sdk["body"] |= {"network": {"allowPublicTraffic": False}, "allow_internet_access": True}
    if call == "commands.run":
        sdk["body"]["process"]["envs"] = {"NAFTIKO_COMMAND_ID": ours["body"]["process"]["envs"]["NAFTIKO_COMMAND_ID"]}
    if call == "run_code":
        sdk["body"]["language"] = "python"
    if call == "list_contexts":
        sdk["x-access-token"] = "ENVD_TOKEN"
    return sdk


async def compare(url, path, has_v2):
    recorded = {entry["call"]: essence(entry["requests"][0]) for entry in json.loads(path.read_text())}
    sandbox = StandIn.sandbox = recorded["run_code"]["e2b-sandbox-id"]
    StandIn.transcript = (200, b'{"type": "end_of_execution"}\n')
    StandIn.has_v2 = has_v2
    REQUESTS.clear()
    async with serve(url, CAPABILITY, "builtin:sandbox-workspace", "builtin:extras/contexts") as client:
        for tool, arguments in [
            ("run-code", {"code": "1+1"}),
            ("extend-sandbox", {"sandboxID": sandbox, "timeout": 900}),
            ("list-contexts", {"sandboxID": sandbox}),
            ("run-command", {"sandboxID": sandbox, "command": "echo hi"}),
            ("write-file", {"sandboxID": sandbox, "path": "a.txt", "content": "hi"}),
            ("read-file", {"sandboxID": sandbox, "path": "a.txt"}),
            ("list-files", {"sandboxID": sandbox}),
            ("kill-sandbox", {"sandboxID": sandbox}),
        ]:
            result = await client.call_tool(f"e2b-{tool}", arguments)
            assert not result.is_error, result
    calls = ["create", "run_code", "connect", "list_contexts", "commands.run", "files.write", "files.read",
             "files.list", "kill"]
    # The SDK has nothing like our request, as root, that lets commands write what code made.
    requests = [request for request in map(essence, REQUESTS) if request["authorization"] != "Basic cm9vdDo="]
    pairs = list(zip(calls, requests, strict=True))
    for call, ours in pairs:
        assert ours == with_our_choices(call, recorded[call], ours), (call, ours, recorded[call])
    print(f"{len(pairs)} requests agree with {path.name}")


async def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    await replay(url)
    await compare(url, RECORDINGS / "sdk-requests-e2b-2.45.1.json", has_v2=False)
    await compare(url, RECORDINGS / "sdk-requests-e2b-2.68.0.json", has_v2=True)


asyncio.run(main())
