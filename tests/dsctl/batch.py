"""Runs several commands of dsctl in one process, since loading it takes far longer than any of them.

Reads a JSON array of command lines, and prints a JSON array with the `data` of each.
"""

import contextlib
import io
import json
import shlex
import sys

from dsctl.app import main


def run(line: str) -> object:
    sys.argv = ["dsctl", *shlex.split(line)]
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            main()
    except SystemExit as end:
        if end.code:
            sys.exit(f"`dsctl {line}` ended with {end.code}: {printed.getvalue()}")
    return json.loads(printed.getvalue())["data"]


if __name__ == "__main__":
    print(json.dumps([run(line) for line in json.load(sys.stdin)]))
