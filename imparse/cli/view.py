"""`imparse view`: look at a result in the browser, and correct it by pointing."""

from __future__ import annotations

import logging
import sys
from pathlib import Path

import click

from imparse.errors import SettingsError
from imparse.runtime.messages import send_to_standard_error

_EXTRA = ("flask", "waitress")


@click.command(epilog="\b\nExamples:\n  imparse view out/a.jpg\n  imparse view out/a.jpg --port 8000 --no-browser")
@click.argument("result", type=click.Path(path_type=Path))
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Listen here.  [default: any free port]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def view(result: Path, port: int, no_browser: bool) -> None:
    """Look at a result in the browser, and correct it by pointing.

    RESULT is a result folder or its parse.json. The server can be reached only from this computer.
    """
    try:
        from imparse.server.app import serve
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        raise SettingsError("the viewer's server is an extra: pip install 'imparse[view]'") from None
    import webbrowser

    from imparse.server.session import Session

    def announce(address: str) -> None:
        click.echo(address)
        click.echo(f"imparse: showing {result} at that address; Ctrl-C stops", err=True)
        if sys.stdout.isatty() and not no_browser:
            webbrowser.open(address)

    send_to_standard_error(logging.INFO)
    session = Session(result)
    serve(session, port, announce)
    if session.unsaved:
        click.echo("imparse: stopped without saving the last corrections", err=True)
