"""ipykernel, with the result formats that E2B's clients expect. It runs inside the jail."""

# These libraries are installed beside the kernel, and not where it is checked.
# mypy: disable-error-code=import-not-found, allow-subclassing-any

from __future__ import annotations

import codecs
import contextlib
import datetime
import enum
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import naftiko_as_script
import zmq
from ipykernel.iostream import OutStream
from ipykernel.kernelapp import IPKernelApp
from IPython.core.formatters import BaseFormatter, JSONFormatter
from IPython.display import display
from PIL import Image
from traitlets.config import Config

# A larger DataFrame gives its text and HTML only.
MAX_CELLS = 1_000_000


def plain(value: object, fallback: Callable[[object], object] | None = None) -> object:
    """`value` as strict JSON data, in which NaN and infinity are null. Raises if it has no such form."""

    def convert(item: Any) -> object:
        if isinstance(item, datetime.date | datetime.time):
            return item.isoformat()
        if isinstance(item, enum.Enum):
            return item.value
        if type(item).__module__ == "numpy":
            return str(item) if item.dtype.kind in "mM" and not item.shape else item.tolist()
        if fallback is None:
            raise TypeError(type(item))
        return fallback(item)

    return json.loads(json.dumps(value, default=convert), parse_constant=lambda _: None)


def is_a(value: object, module: str, name: str) -> bool:
    """`isinstance`, without importing a library that the code has not."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def json_of(value: object) -> object:
    return plain(value) if isinstance(value, dict | list) else None


def data_of(frame: Any) -> object:
    if not is_a(frame, "pandas", "DataFrame") or frame.size > MAX_CELLS:
        return None
    columns = {str(name): cells.astype(object).where(cells.notna(), None).tolist() for name, cells in frame.items()}
    return plain(columns, fallback=str)


@contextlib.contextmanager
def error_bars_hidden(axes: Any) -> Iterator[None]:
    """e2b-charts knows a bar chart only by its holding nothing but bars."""
    children, containers = axes._children, axes.containers
    errors = [container.errorbar for container in containers if getattr(container, "errorbar", None)]
    hidden = {id(part) for error in errors for part in [error, *error.get_children()]}
    axes._children = [child for child in children if id(child) not in hidden]
    axes.containers = [container for container in containers if id(container) not in hidden]
    try:
        yield
    finally:
        axes._children, axes.containers = children, containers


def chart_of(figure: Any) -> object:
    if not is_a(figure, "matplotlib.figure", "Figure"):
        return None
    # As on E2B, a figure that cannot be read has an empty chart.
    with contextlib.suppress(Exception), contextlib.ExitStack() as stack:
        from e2b_charts import chart_figure_to_dict

        for axes in figure.axes:
            stack.enter_context(error_bars_hidden(axes))
        return plain(chart_figure_to_dict(figure), fallback=str)
    return {}


def formatter(base: Any, mime: str, extract: Callable[[Any], object], shell: Any) -> Any:
    """A formatter that tries the object's own representation, then `extract`, whose failure costs only that format."""

    class Extracting(base):
        def __call__(self, value: object) -> object:
            if (own := super().__call__(value)) is not None:
                return own
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    return extract(value)
            except Exception:  # noqa: BLE001
                return None

    instance = Extracting(parent=shell.display_formatter, format_type=mime)
    if base is BaseFormatter:
        instance.print_method = f"_repr_{mime.replace('/', '_')}_"
        instance._return_type = (dict, str)
    return instance


def add_formats(shell: Any) -> None:
    for base, mime, extract in [
        (JSONFormatter, "application/json", json_of),
        (BaseFormatter, "e2b/data", data_of),
        (BaseFormatter, "e2b/chart", chart_of),
    ]:
        shell.display_formatter.formatters[mime] = formatter(base, mime, extract, shell)


def display_images() -> None:
    """As on E2B, an image that is shown, or saved under a name, also becomes a result."""
    save = Image.Image.save

    def save_and_display(image: Any, fp: object, *args: object, **options: object) -> None:
        save(image, fp, *args, **options)
        # A figure is displayed by itself, with its chart data.
        if isinstance(fp, str) and not sys._getframe(1).f_globals.get("__name__", "").startswith("matplotlib"):
            display(image)

    Image.Image.save = save_and_display
    Image.Image.show = lambda image, title=None: display(image)


class WholeCharacters(OutStream):
    """ipykernel decodes a child process's output block by block, which breaks a character that spans two."""

    def _watch_pipe_fd(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while (block := os.read(self._fid, 65536)) and self._should_watch:
            self.write(decoder.decode(block))

    def _schedule_flush(self) -> None:
        """ipykernel lets the timer of output that is long gone flush what comes later, in the middle of a `print`."""
        if self._flush_pending:
            return
        self._flush_pending: bool = True
        turn = self._latest_turn = object()

        def flush_if_still_due() -> None:
            if self._latest_turn is turn:
                self._flush()

        self.pub_thread.schedule(lambda: self._io_loop.call_later(self.flush_interval, flush_if_still_due))


def pack_whatever_the_text(session: Any) -> None:
    """A message with a lone surrogate in it could not be sent, and an exception would go unreported."""
    pack = session.pack

    def tolerant(message: object) -> object:
        try:
            return pack(message)
        except UnicodeEncodeError:
            return json.dumps(plain(message, fallback=str), ensure_ascii=False).encode(errors="replace")

    session.pack = tolerant


class App(IPKernelApp):
    def init_iopub(self, context: Any) -> None:
        # By default, output that is not read in time is dropped.
        context.setsockopt(zmq.SNDHWM, 0)
        super().init_iopub(context)


def main() -> None:
    config = Config()
    config.InteractiveShell.colors = "nocolor"
    config.HistoryManager.enabled = False
    config.IPKernelApp.outstream_class = "naftiko_kernel.WholeCharacters"
    # IPython takes `__main__` over for the caller's code.
    sys.modules["naftiko_kernel"] = sys.modules[__name__]
    app = App.instance(config=config)
    app.initialize()
    pack_whatever_the_text(app.session)
    add_formats(app.shell)
    display_images()
    naftiko_as_script.adapt(app.shell, app.kernel)
    app.start()


if __name__ == "__main__":
    main()
