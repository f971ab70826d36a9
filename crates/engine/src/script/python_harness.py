"""Runs one Python script step: the job comes on standard input and the verdict leaves on standard output."""

import dis
import json
import os
import sys
import traceback
from typing import Any


def run(job: dict[str, Any]) -> str:
    scope: dict[str, Any] = {"__name__": "__main__", "context": job["context"]}
    try:
        for source in job["sources"]:
            exec(compile(source["text"], source["name"], "exec"), scope)  # noqa: S102 Running the script is the job.
    except BaseException as error:  # noqa: BLE001 Whatever a script raises is reported.
        if not (isinstance(error, SystemExit) and not error.code):
            names = {source["name"] for source in job["sources"]}
            return json.dumps({"error": describe(error, names), "raised": is_deliberate(error, names)})
    try:
        return json.dumps({"result": scope["result"]} if "result" in scope else {}, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        return json.dumps({"error": f"`result` is not JSON: {error}"})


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
