"""Runs one Python script step: the job comes on standard input and the verdict leaves on standard output."""

import dis
import io
import json
import os
import sys
import traceback
from typing import Any, TextIO


class Tee:
    """A stream that keeps the start of what is written to it, and is otherwise the stream that it wraps."""

    def __init__(self, stream: TextIO, kept: io.StringIO, room: int) -> None:
        self.stream, self.kept, self.room = stream, kept, room

    def write(self, text: str) -> int:
        written = self.stream.write(text)
        self.kept.write(text[: self.room - self.kept.tell()].encode(errors="replace").decode())
        return written

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def run(job: dict[str, Any]) -> str:
    scope: dict[str, Any] = {"__name__": "__main__", "context": job["context"]}
    printed = io.StringIO()
    if room := job["roomToPrint"]:
        sys.stdout, sys.stderr = Tee(sys.stdout, printed, room), Tee(sys.stderr, printed, room)

    def verdict(**members: Any) -> str:
        return json.dumps({**members, "printed": printed.getvalue()}, allow_nan=False)

    try:
        for source in job["sources"]:
            exec(compile(source["text"], source["name"], "exec"), scope)  # noqa: S102 Running the script is the job.
    except BaseException as error:  # noqa: BLE001 Whatever a script raises is reported.
        if not (isinstance(error, SystemExit) and not error.code):
            names = {source["name"] for source in job["sources"]}
            return verdict(error=describe(error, names), raised=is_deliberate(error, names))
    try:
        return verdict(result=scope["result"]) if "result" in scope else verdict()
    except (TypeError, ValueError, RecursionError) as error:
        return verdict(error=f"`result` is not JSON: {error}")


def is_deliberate(error: BaseException, names: set[str]) -> bool:
    """Whether the error began at a `raise`, an `assert` or a `sys.exit` in the script's own files."""
    if isinstance(error, SystemExit):
        return True
    origin = error.__traceback__
    while origin and origin.tb_next:
        origin = origin.tb_next
    if not origin:
        return False
    code = origin.tb_frame.f_code
    return code.co_filename in names and dis.opname[code.co_code[origin.tb_lasti]] == "RAISE_VARARGS"


def describe(error: BaseException, names: set[str]) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in names]
    place = f" (at {frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def main() -> None:
    with os.fdopen(os.dup(1), "w") as verdict:
        # What the script prints must not mix with the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        verdict.write(run(json.load(sys.stdin.buffer)))


main()
