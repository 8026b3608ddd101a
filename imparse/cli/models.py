"""`imparse models`: list the model files, and fetch the pretrained ones."""

from __future__ import annotations

import logging

import click

from imparse.runtime import store
from imparse.runtime.manifest import models as manifest
from imparse.runtime.messages import send_to_standard_error


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """List the models, or fetch the pretrained ones."""
    if context.invoked_subcommand:
        return
    rows = [("MODEL", "SIZE", "PRESENT", "FROM", "LICENCE")]
    for name, model in manifest().items():
        source = {"shipped": "imparse", "package": f"the package {model.source}", "hub": f"huggingface.co/{model.source}"}
        present = "yes" if store.place_of(name).is_file() else "no"
        rows.append((name, f"{model.size / 1e6:.1f} MB", present, source[model.origin], model.licence))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@models.command()
@click.option(
    "--from", "folder", metavar="DIR", help=f"Take them from this folder.  [default: ${store.FOLDER_VARIABLE}, else the hub]"
)
@click.option("--to", "keep_in", metavar="DIR", help="Also leave the downloaded files here, to carry to another machine.")
def fetch(folder: str | None, keep_in: str | None) -> None:
    """Download the pretrained models now, check them, and convert them."""
    send_to_standard_error(logging.INFO)
    store.fetch(manifest(), folder, keep_in)
