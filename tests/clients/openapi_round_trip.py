"""Imports a FastAPI server's own document, calls the server through it, and gives the exports to public validators."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Annotated, Literal
from urllib.request import ProxyHandler, build_opener

import uvicorn
from fastapi import Cookie, Depends, FastAPI, Form, Header, HTTPException, Query, Response, UploadFile
from fastapi.security import APIKeyHeader
from openapi_spec_validator import validate
from pydantic import BaseModel

BINARY = sys.argv[1]
TOOLS = Path(sys.executable).parent
REPOSITORY = Path(__file__).resolve().parents[2]
ENV = {"LIBRARY_APIKEY_HEADER": "sesame"}


def authorise(key: Annotated[str, Depends(APIKeyHeader(name="X-Key"))]):
    if key != "sesame":
        raise HTTPException(403)


app = FastAPI(title="Library", dependencies=[Depends(authorise)], generate_unique_id_function=lambda route: route.name)


class Shelf(BaseModel):
    label: str
    kind: Literal["open", "locked"] = "open"
    shelves: list["Shelf"] = []


@app.get("/books/{number}")
def find(
    number: int,
    tag: Annotated[list[str] | None, Query()] = None,
    x_reader: Annotated[str | None, Header()] = None,
    branch: Annotated[str | None, Cookie()] = None,
):
    return {"number": number, "tag": tag, "reader": x_reader, "branch": branch}


@app.post("/shelves/", status_code=201)
def shelve(shelf: Shelf):
    return {"inner": [inner.label for inner in shelf.shelves], "kind": shelf.kind}


@app.post("/loans")
def lend(reader: Annotated[str, Form()], days: Annotated[int, Form(gt=0)] = 14):
    return {"reader": reader, "days": days}


@app.post("/scans")
async def scan(page: UploadFile):
    return {"name": page.filename, "bytes": (await page.read()).hex()}


@app.delete("/books/{number}", status_code=204)
def discard(number: int):
    return Response(status_code=204)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, env=ENV, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def fetch(url):
    deadline = time.monotonic() + 60
    while True:
        try:
            return build_opener(ProxyHandler({})).open(url).read()
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def call(tool, **arguments):
    typed = [f"{name}:={json.dumps(value)}" for name, value in arguments.items()]
    return json.loads(run(BINARY, "call", "library.yaml", tool, *typed))


def check_calls():
    found = call("find", number=7, tag=["a b", "c&d"], branch="east", **{"x-reader": "r1"})
    assert found == {"number": 7, "tag": ["a b", "c&d"], "reader": "r1", "branch": "east"}, found
    assert call("shelve", body={"label": "a", "shelves": [{"label": "b"}]}) == {"inner": ["b"], "kind": "open"}
    assert call("lend", reader="é=1") == {"reader": "é=1", "days": 14}
    assert call("scan", page={"filename": "p.bin", "base64": "AP8="}) == {"name": "p.bin", "bytes": "00ff"}
    run(BINARY, "call", "library.yaml", "discard", "number=7")


def check_served_document():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    moves = ["--port", f"8080={port}", "--port", "9090=0", "--port", "8081=0"]
    server = subprocess.Popen([BINARY, "serve", "library.yaml", *moves], env=ENV, stderr=subprocess.DEVNULL)
    try:
        url = f"http://127.0.0.1:{port}/openapi.json"
        validate(json.loads(fetch(url)))
        checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
        print(run(TOOLS / "schemathesis", "run", url, "--checks", checks, "--max-examples", "25", "--seed", "1"))
    finally:
        server.terminate()
        server.wait()


def check_exports():
    for source in ("library.yaml", REPOSITORY / "capabilities"):
        validate(json.loads(run(BINARY, "export", "openapi", source)))
        skills = run(BINARY, "export", "skill", source, "-o", "skills").splitlines()
        assert skills
        for skill in skills:
            run(TOOLS / "agentskills", "validate", skill)


listener = socket.create_server(("127.0.0.1", 0))
api = uvicorn.Server(uvicorn.Config(app, log_level="error"))
threading.Thread(target=api.run, args=([listener],), daemon=True).start()
base = f"http://127.0.0.1:{listener.getsockname()[1]}"
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    Path("openapi.json").write_bytes(fetch(f"{base}/openapi.json"))
    run(BINARY, "import", "openapi", "openapi.json", "--base-uri", base, "-o", "library.yaml")
    run(BINARY, "validate", "library.yaml", "--deny", "warnings")
    check_calls()
    check_exports()
    check_served_document()
