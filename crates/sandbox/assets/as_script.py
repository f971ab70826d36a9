"""Makes a cell behave as a script does, where a notebook kernel differs for no reason that a caller would want."""

# mypy: disable-error-code="attr-defined, method-assign, assignment"

from __future__ import annotations

import asyncio
import codecs
import contextlib
import functools
import importlib
import io
import os
import site
import sys
import sysconfig
import warnings
from collections.abc import Awaitable, Callable, Iterator
from typing import Any


@contextlib.contextmanager
def outside_the_kernels_loop() -> Iterator[None]:
    """A cell runs as a task of the kernel's event loop, and asyncio refuses to start a loop within another."""
    loop = asyncio._get_running_loop()
    if loop is None:
        yield
        return
    task = asyncio.current_task(loop)
    if task is not None:
        asyncio.tasks._leave_task(loop, task)
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)
        asyncio.set_event_loop(loop)
        if task is not None:
            asyncio.tasks._enter_task(loop, task)


def allow_event_loops() -> None:
    def nestable(run: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(run)
        def nested(*args: Any, **options: Any) -> object:
            with outside_the_kernels_loop():
                return run(*args, **options)

        return nested

    until_complete = asyncio.BaseEventLoop.run_until_complete

    def run_until_complete(loop: asyncio.BaseEventLoop, work: Awaitable[object]) -> object:
        # `get_event_loop()` gives the kernel's own, which is busy running this cell.
        if loop is asyncio._get_running_loop() and asyncio.iscoroutine(work):
            return asyncio.run(work)
        with outside_the_kernels_loop():
            return until_complete(loop, work)

    asyncio.run = nestable(asyncio.run)
    asyncio.BaseEventLoop.run_until_complete = run_until_complete


class Bytes(io.RawIOBase):
    """`sys.stdout.buffer`. Output travels as text."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.decoder = stream, codecs.getincrementaldecoder("utf-8")("replace")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.stream.write(self.decoder.decode(bytes(data)))
        return len(data)

    def close(self) -> None:
        """Code that wraps it closes it too, when the wrapper is collected."""


def complete_streams(kernel: Any) -> None:
    streams: list[Any] = [sys.stdout, sys.stderr]
    for stream in streams:
        stream.buffer = Bytes(stream)
        stream.reconfigure = lambda **_: None

    plain_input = input
    # The kernel's own would ask a notebook's user. This reads `sys.stdin`, which is empty unless the code replaces it.
    kernel.raw_input = lambda prompt="": plain_input(prompt)


def end_quietly_on_success(shell: Any) -> None:
    """`sys.exit(main())` ends a script well when `main` gives 0 or nothing."""
    run_code = shell.run_code

    async def run(code: Any, result: Any = None, **options: Any) -> Any:
        failed = await run_code(code, result, **options)
        if result is not None and is_success(result.error_in_exec):
            result.error_in_exec = None
        return failed

    def is_success(error: BaseException | None) -> bool:
        return isinstance(error, SystemExit) and error.code in (None, 0)

    show = shell.showtraceback
    shell.showtraceback = lambda *args, **options: None if is_success(sys.exc_info()[1]) else show(*args, **options)
    shell.run_code = run
    # Its advice is for someone who wants to close a notebook.
    warnings.filterwarnings("ignore", "To exit: use 'exit'")


def notice_new_packages(shell: Any) -> None:
    """Python reads `.pth` files, which an editable install leaves, only when it starts."""
    folder, seen = sysconfig.get_path("purelib"), 0

    def look(_: object) -> None:
        nonlocal seen
        with contextlib.suppress(OSError):
            if seen != (seen := os.stat(folder).st_mtime_ns):
                site.addsitedir(folder)
                importlib.invalidate_caches()

    shell.events.register("pre_run_cell", look)


def adapt(shell: Any, kernel: Any) -> None:
    # The kernel's own arguments would stop argparse and unittest.
    shell.user_ns["__file__"] = os.path.abspath("main.py")
    sys.argv[:] = ["main.py"]
    allow_event_loops()
    complete_streams(kernel)
    end_quietly_on_success(shell)
    notice_new_packages(shell)
