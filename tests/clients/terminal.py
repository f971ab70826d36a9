"""Runs a command with a terminal as its stdin, at which some keys have been typed: terminal.py KEYS COMMAND..."""

import os
import subprocess
import sys

keyboard, terminal = os.openpty()
os.write(keyboard, sys.argv[1].encode())
sys.exit(subprocess.run(sys.argv[2:], stdin=terminal, check=False).returncode)
