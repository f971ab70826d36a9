"""Gives sandboxed Python `tools`. A call leaves as a display, and its reply arrives as a file."""

import builtins
import decimal
import functools
import itertools
import json
import os
import reprlib
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

Arguments = dict[str, Any]


class ToolError(Exception):
    """A tool failed. `status` is the HTTP status, and `body` what the upstream said, if it spoke.

    `tool` names the tool. From `call_many`, `index` is the call's position and `results` has every call's result,
    its error, or None if it was not made.
    """

    tool: str
    index: int
    results: list[Any]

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
    if isinstance(value, Mapping):
        return dict(value)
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
        self._functions: list[str] = []
        self._ids = itertools.count()
        self._window = threading.Semaphore(settings["window"])
        self._process = os.getpid()
        # Kept from the start, since `%%capture` puts another in its place.
        self._publisher = vars(builtins)["get_ipython"]().display_pub

    def call(self, name: str, /, *positional: Any, **keywords: Any) -> Any:
        if os.getpid() != self._process:
            raise RuntimeError("another process cannot call tools: use threads, or tools.call_many")
        settings, number = self._settings, next(self._ids)

        def message(step: str, **more: Any) -> dict[str, str]:
            fields = {"run": settings["run"], "id": number, "step": step, "name": name, **more}
            return {settings["mediaType"]: json.dumps(fields, allow_nan=False, default=plain)}

        # A row of a DataFrame holds arguments by name, though as a value it would be a list.
        if len(positional) == 1 and hasattr(positional[0], "keys"):
            positional = (dict(positional[0]),)
        request = message("call", positional=positional, keywords=keywords)
        if not self._window.acquire(blocking=False):
            self._publisher.publish(message("queued"))
            self._window.acquire()
        try:
            self._publisher.publish(request)
            reply = self._wait(settings, f"{settings['prefix']}{number}")
        finally:
            self._window.release()
        self._publisher.publish(message("taken"))
        if "error" in reply:
            error = ToolError(**reply["error"])
            error.tool = name
            raise error
        if reply["notice"]:
            print(reply["notice"], file=sys.stderr)
        return reply["result"]

    def call_many(self, calls: Iterable[tuple[str, Arguments]], return_exceptions: bool = False) -> list[Any]:
        """Makes the calls side by side and returns their results in order.

        A failure is raised once the calls under way have ended, and no more are begun. With `return_exceptions`, all
        are made, and each ToolError takes the place of its result.
        """
        calls = list(calls)
        results: list[Any] = [None] * len(calls)
        made: list[int] = []

        def make(index: int) -> None:
            made.append(index)
            try:
                results[index] = self.call(*calls[index])
            except ToolError as error:
                error.index, results[index] = index, error
                if not return_exceptions:
                    raise

        pool = ThreadPoolExecutor(self._settings["window"])
        try:
            futures = [pool.submit(make, index) for index in range(len(calls))]
            wait(futures, return_when=FIRST_EXCEPTION)
            pool.shutdown(cancel_futures=True)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        errors = [error for future in futures if not future.cancelled() and (error := future.exception())]
        if not errors:
            return results
        first = errors[0]
        if isinstance(first, ToolError):
            message = (
                f"calls[{first.index}], {reprlib.repr(calls[first.index])}, failed: {first}\n"
                f"Of {len(calls)} calls, {len(made) - len(errors)} succeeded, {len(errors)} failed and "
                f"{len(calls) - len(made)} were not made. With return_exceptions=True, call_many makes them all and "
                "returns each error in place of its result."
            )
            first.args, first.results = (message,), results
        raise first

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return functools.partial(self.call, name)

    def __dir__(self) -> list[str]:
        return ["call", "call_many", *self._functions]

    def __repr__(self) -> str:
        return f"<tools: {self.__doc__}. dir(tools) lists them>"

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
    tools, error = names.setdefault("_naftiko_tools", (Tools(settings), ToolError))
    names.update(tools=tools, ToolError=error)
    tools._settings = settings
    tools._functions = settings.get("functions", tools._functions)
    # A variable that an earlier run named `tools` would hide ours from then on.
    names["get_ipython"]().user_ns.pop("tools", None)
