"""Describes the real interpreter behind `python3`, as JSON."""

import json
import os
import sys

facts = {
    "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "prefix": os.path.realpath(sys.base_prefix),
    "stdlib": os.path.dirname(os.__file__),
    "version": sys.version_info[:2],
}
print(json.dumps(facts))
