"""The options of the commands, and how they become settings."""

from __future__ import annotations

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from imparse.document.hints import Hint, read_hints
from imparse.errors import InputError
from imparse.pipeline.table import PARSE
from imparse.settings import spelled_out

from . import sizes

Option = Callable[[Any], Any]


def _light(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        x, y, z = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter("give three numbers, as in -1,1,2") from None
    return x, y, z


def _hints(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> list[Hint]:
    hints: list[Hint] = []
    for text in texts:
        try:
            numbers = [float(word) for word in text.split(",")]
            points = list(zip(numbers[::2], numbers[1::2], strict=True))
            hints += read_hints([{"kind": parameter.name, "points": points}])
        except (ValueError, InputError):
            raise click.BadParameter(f"'{text}' is not of the form {parameter.metavar}") from None
    return hints


def _template(context: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> str | None:
    """Templates serve every input, so they are checked before any is read."""
    if len(paths) > 1:
        raise click.BadParameter("give it once; for several templates, give their folder")
    if paths:
        from imparse.reading.sources import companions

        companions({"template": paths[0]})
    return paths[0] if paths else None


def template(required: bool = False) -> Option:
    text = "Find what `imparse learn` learned: a template, or a folder of them."
    return click.option("--template", multiple=True, required=required, callback=_template, metavar="FILE|DIR", help=text)


def _assignments(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    changes = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise click.BadParameter(f"'{text}' is not of the form STAGE.KEY=VALUE")
        try:
            changes[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            changes[key] = value  # a word needs no quotes
    return changes


BATCH: list[Option] = [
    click.argument("inputs", nargs=-1, metavar="INPUT..."),
    click.option(
        "-o", "--out", type=click.Path(path_type=Path), metavar="DIR", help="Write each image's files to DIR/<its name>/."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print each document as a line of JSON, even with -o."),
    click.option("--files-from", metavar="FILE|-", help="Read more inputs from a list, one a line."),
    click.option("--jobs", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares this file system."),
    click.option("--force", is_flag=True, help="Compute again what is already there, and replace edited files."),
    click.option("-q", "--quiet", is_flag=True, help="Print errors only."),
    click.option("-v", "--verbose", is_flag=True, help="Print each image's summary and each stage's time."),
]
COMMON: list[Option] = [
    click.option("--pipeline", metavar="NAME|FILE", help="A preset (see `imparse pipelines`) or your own TOML file."),
    click.option(
        "--set", "assigned", multiple=True, callback=_assignments, metavar="STAGE.KEY=VALUE", help="Change one setting."
    ),
    click.option("--detail", type=float, metavar="0..1", help="From coarse to fine.  [default: 0.5]"),
    click.option("--seed", type=int, metavar="N", help="Seed of the samplers.  [default: 0]"),
    click.option(
        "--working-size", type=float, metavar="MEGAPIXELS", help="Shrink larger images to this; 0 never does.  [default: 1]"
    ),
    click.option("--no-pictures", is_flag=True, help="Write only the document and data/."),
]
OF_STAGES: dict[str, Option] = {
    "skip": click.option("--skip", multiple=True, type=click.Choice(PARSE), help="Leave out a stage, and those that need it."),
    "steps": click.option("--steps", type=int, metavar="N", help="Steps of the chains; 0 keeps their greedy starts."),
    "alternatives": click.option("--alternatives", type=int, metavar="K", help="Also give up to K really different readings."),
    "count": click.option(
        "--count", type=click.IntRange(1), metavar="N", help="At most N layers: the background, and what matters most."
    ),
    "polarity": click.option(
        "--polarity", type=click.Choice(["dark", "bright", "both"]), help="Which curves to find.  [default: both]"
    ),
    "pixel_size": click.option(
        "--pixel-size", metavar="LENGTH", help="The length of one pixel, as in 0.2mm.  [default: a TIFF's calibration]"
    ),
    "template": template(),
    "regions": click.option("--regions", metavar="LABELS", help="Start from your label image, or a folder of them."),
    "thing": click.option(
        "--thing",
        multiple=True,
        callback=_hints,
        metavar="X,Y[,X,Y...]",
        help="These points lie on one thing. Repeat it for another.",
    ),
    "front": click.option(
        "--front",
        multiple=True,
        callback=_hints,
        metavar="X,Y,X,Y",
        help="What is at the first point hides what is at the second.",
    ),
    "hints": click.option("--hints", metavar="FILE", help="Hints from a JSON file, or a folder of them."),
    "right": click.option("--right", metavar="VIEW", help="The right view of a stereo pair, or a folder of them."),
    "calib": click.option("--calib", metavar="FILE", help="Middlebury's calib.txt, or a folder of them, for metric depth."),
    "focal_length": click.option("--focal-length", type=float, metavar="PIXELS", help="With --baseline, gives metric depth."),
    "baseline": click.option("--baseline", type=float, metavar="MM", help="The distance between the two cameras."),
    "no_swap_check": click.option("--no-swap-check", is_flag=True, help="Accept a pair that looks swapped."),
    "source": click.option(
        "--from", "source", type=click.Choice(["stereo", "shading", "layers"]), help="[default: stereo with --right, else layers]"
    ),
    "light": click.option(
        "--light", callback=_light, metavar="X,Y,Z", help="Towards the light: right, up, to the viewer.  [default: estimated]"
    ),
    "size": click.option("--size", callback=sizes.pixels, metavar="WxH", help="Of the sample.  [default: 384x384]"),
    "sampler": click.option("--sampler", type=click.Choice(["julesz", "frame"]), help="[default: julesz]"),
    "paper": click.option("--paper", callback=sizes.paper, metavar="A4|WxH", help="The page, in mm, of the export plot.svg."),
    "noise": click.option("--noise", type=float, metavar="LEVELS", help="Its standard deviation.  [default: estimated]"),
}
"""By the names that the table of stages knows them by."""


def setting_changes(command: str, options: dict[str, Any]) -> dict[str, Any]:
    """What the options change, by dotted key. A named option wins over --set."""
    return (
        options.get("assigned", {})
        | ({"depth.check_swap": False} if options.get("no_swap_check") else {})
        | spelled_out(command, options)
    )
