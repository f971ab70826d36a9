"""Measures a release build. Each line is a figure, its target, and whether that was met."""

from __future__ import annotations

import argparse
import contextlib
import tempfile

from calls import calls, soak
from code_mode import code_mode
from editing import editing
from instructions import instructions
from large import large
from mcp_proxy import mcp_proxy
from mixed_soak import mixed_soak
from queries import queries
from sandboxes import sandboxes
from scale import growth, published

PARTS = {
    part.__name__: part
    for part in [calls, instructions, queries, mcp_proxy, published, growth, large, sandboxes, code_mode, editing, soak]
}


def main() -> None:
    parts = PARTS | {"mixed_soak": lambda rounds, duration: mixed_soak(options.minutes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; the default is all")
    parser.add_argument("--rounds", type=int, default=3, help="a figure is the median of this many")
    parser.add_argument("--seconds", type=int, default=3, help="how long each load lasts")
    parser.add_argument("--minutes", type=float, default=2, help="how long the mixed soak lasts")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            parts[name](options.rounds, options.seconds)


if __name__ == "__main__":
    main()
