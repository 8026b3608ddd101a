"""The entry point: runs a command and turns its end into an exit status."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from imparse.errors import ImparseError
from imparse.runtime.files import cause

from .commands import imparse


def _status() -> int:
    try:
        return imparse.main(prog_name="imparse", standalone_mode=False) or 0  # on Windows, this also expands *.jpg
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except ImparseError as error:
        print(f"imparse: {error}", file=sys.stderr)
        return error.exit_status
    except (KeyboardInterrupt, click.Abort):
        print("imparse: interrupted; the same command carries on from here", file=sys.stderr)
        return 130
    except OSError as error:
        print(f"imparse: {cause(error)}", file=sys.stderr)
        return 1


def main() -> NoReturn:
    status = _status()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Everything is written. An orderly exit would wait for threads that read or compute, and spend 0.1 s unloading LLVM.
    os._exit(status)
