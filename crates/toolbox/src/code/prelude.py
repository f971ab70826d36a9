"""Gives sandboxed Python `tools`. A call leaves as a display, and its reply arrives as a file."""

import builtins
import itertools
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

Arguments = dict[str, Any]


class ToolError(Exception):
    """A tool failed. `status` is the HTTP status, and `body` what the upstream said, if it spoke."""

    def __init__(self, message: str, status: int, body: Any = None) -> None:
        super().__init__(message)
        self.status = status
        self.body = body


class Tools:
    """tools.call(name, arguments), tools.some_name(**arguments) or tools.call_many([(name, arguments), ...])"""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._ids = itertools.count()
        self._window = threading.Semaphore(settings["window"])

    def call(self, name: str, arguments: Arguments | None = None, /, **more: Any) -> Any:
        settings = self._settings
        message = {"run": settings["run"], "id": next(self._ids), "name": name}
        message["arguments"] = {**(arguments or {}), **more}
        text = json.dumps(message, allow_nan=False)
        with self._window:
            shell = vars(builtins)["get_ipython"]()
            shell.display_pub.publish({settings["mediaType"]: text})
            reply = self._wait(settings, f"{settings['prefix']}{message['id']}")
        if "error" in reply:
            raise ToolError(**reply["error"])
        if reply["notice"]:
            print(reply["notice"], file=sys.stderr)
        return reply["result"]

    def call_many(self, calls: Iterable[tuple[str, Arguments]]) -> list[Any]:
        """Makes the calls side by side and returns their results in order. The first failure is raised."""
        pool = ThreadPoolExecutor(self._settings["window"])
        try:
            return list(pool.map(lambda each: self.call(*each), calls))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda arguments=None, /, **more: self.call(name, arguments, **more)

    def _wait(self, settings: dict[str, Any], path: str) -> Any:
        pause = 0.0005
        while self._settings is settings:
            try:
                with open(path, "rb") as file:
                    reply = json.load(file)
            except (FileNotFoundError, ValueError):  # A half-written reply does not parse.
                time.sleep(pause)
                pause = min(pause * 1.3, 0.02)
            else:
                os.remove(path)
                return reply
        raise ToolError("the run that made this call has ended", 410)


def begin(settings: dict[str, Any]) -> None:
    """One object serves every run, so that a function saved in one run works in the next."""
    names = vars(builtins)
    if "tools" not in names:
        names.update(tools=Tools(settings), ToolError=ToolError)
    names["tools"]._settings = settings
