"""The language server on a file of 2,000 lines: the time from an edit to its diagnostics."""

from __future__ import annotations

import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

from rig import BINARY, report, rpc, seconds

LINES = 2000
EDITS = 20
HEAD = """\
naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: shop
      description: A shop.
      baseUri: https://api.shop.test
      authentication: {type: bearer, token: "{{env.SHOP_TOKEN}}"}
      resources:
"""
RESOURCE = """\
        - name: things-NUMBER
          path: /things-NUMBER/{id}
          operations:
            - name: get-NUMBER
              method: GET
              inputParameters:
                - {name: id, in: path, type: string}
                - {name: limit, in: query, type: integer, default: 20}
"""
ADAPTER = """\
  exposes:
    - type: mcp
      port: 9090
      tools:
"""
TOOL = """\
        - name: tool-NUMBER
          description: Reads a thing and its parts.
          inputParameters:
            - {name: thing, type: string, pattern: "^[a-z]+$"}
          steps:
            - {name: whole, call: shop.get-NUMBER, with: {id: "{{thing}}"}}
            - name: parts
              type: forEach
              onlyIf: whole.kind == 'kit' && size(whole.parts) > 0
              items: whole.parts
              do: {call: shop.get-NUMBER, with: {id: "{{item.id}}"}}
          mappings: [{targetName: parts, value: $.parts}]
"""


def capability() -> str:
    numbers = [str(number) for number in range(LINES // (RESOURCE + TOOL).count("\n"))]
    resources, tools = ("".join(part.replace("NUMBER", it) for it in numbers) for part in [RESOURCE, TOOL])
    return HEAD + resources + ADAPTER + tools


class Editor:
    """The least of a client, so that the time is the server's."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self.requests, self.replies, self.version = server.stdin, server.stdout, 0
        self.uri = Path("shop.yaml").resolve().as_uri()

    def tell(self, method: str, **members: Any) -> None:
        body = json.dumps(rpc(method, **members)).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.requests.flush()

    def ask(self, method: str, **members: Any) -> Any:
        self.tell(method, **members)
        length = int(self.replies.readline().partition(b":")[2])
        self.replies.readline()
        return json.loads(self.replies.read(length))

    def edit(self, text: str, codes: list[str]) -> None:
        self.version += 1
        change = {"textDocument": {"uri": self.uri, "version": self.version}, "contentChanges": [{"text": text}]}
        shown = self.ask("textDocument/didChange", params=change)["params"]
        if (shown["version"], [found["code"] for found in shown["diagnostics"]]) != (self.version, codes):
            raise RuntimeError(f"expected {codes}, and got {shown}")

    def complete(self, line: int, character: int, label: str) -> None:
        place = {"textDocument": {"uri": self.uri}, "position": {"line": line, "character": character}}
        if all(item["label"] != label for item in self.ask("textDocument/completion", id=1, params=place)["result"]):
            raise RuntimeError(f"{label} was not offered")


def editing(rounds: int, _duration: int) -> None:
    text = capability()
    before, _, after = text.rpartition("$.parts}]")
    edits = {
        "a wrong name": (f"{before}$.prats}}]{after}", ["unknown-step"]),
        "an open quote": (f'{before}"$.parts{after}', ["yaml-syntax"]),
    }
    with subprocess.Popen([BINARY, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        editor = Editor(server)
        editor.ask("initialize", id=0, params={"capabilities": {}})
        editor.tell("initialized", params={})
        editor.ask("textDocument/didOpen", params={"textDocument": {"uri": editor.uri, "version": 0, "text": text}})
        for name, (edited, codes) in edits.items():
            times = [seconds(lambda it=edited, codes=codes: editor.edit(it, codes)) for _ in range(rounds * EDITS)]
            detail = f"slowest {max(times) * 1000:.1f} ms"
            report(f"diagnostics of {LINES:,} lines, after {name}", statistics.median(times) * 1000, "ms", 50, detail)
        editor.edit(text, [])
        line, column = before.count("\n"), len(before.rpartition("\n")[2]) + len("$.")
        times = [seconds(lambda: editor.complete(line, column, "$.whole")) for _ in range(rounds * EDITS)]
        report("completion in that file", statistics.median(times) * 1000, "ms")
        editor.ask("shutdown", id=2)
        editor.tell("exit")
