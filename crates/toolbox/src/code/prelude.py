"""Gives sandboxed Python `tools`. A call leaves as a display, and its reply arrives as a file."""

import builtins
import decimal
import itertools
import json
import os
import sys
import threading
import time
import uuid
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


def plain(value: Any) -> Any:
    """The JSON form of what a DataFrame or the standard library gives."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, set | frozenset | range):
        return list(value)
    if isinstance(value, decimal.Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, uuid.UUID | os.PathLike):
        return str(value)
    raise TypeError(f"a tool's argument must be JSON data, and a {type(value).__name__} is not")


class Tools:
    """tools.call(name, arguments), tools.some_name(**arguments) or tools.call_many([(name, arguments), ...])"""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._ids = itertools.count()
        self._window = threading.Semaphore(settings["window"])
        self._process = os.getpid()
        # Kept from the start, since `%%capture` puts another in its place.
        self._publisher = vars(builtins)["get_ipython"]().display_pub

    def call(self, name: str, arguments: Arguments | None = None, /, **more: Any) -> Any:
        if os.getpid() != self._process:
            raise RuntimeError("another process cannot call tools: use threads, or tools.call_many")
        settings = self._settings
        message = {"run": settings["run"], "id": next(self._ids), "name": name}
        message["arguments"] = {**(arguments or {}), **more}
        text = json.dumps(message, allow_nan=False, default=plain)
        with self._window:
            self._publisher.publish({settings["mediaType"]: text})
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
