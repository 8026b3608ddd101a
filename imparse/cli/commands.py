"""The commands and their help."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Sequence
from typing import Any

import click
import msgspec

from imparse import __version__
from imparse.pipeline.table import PARSE, STAGES
from imparse.settings import presets, read_preset, resolve

from . import options as o
from .models import models
from .running import run_on_documents, run_stages
from .templates import run_discover, run_find, run_learn
from .view import view

FORMS = ("svg", "ora", "png", "ply", "coco", "csv", "graphml", "html")
ANNOTATED = ("things", "faces", "text", "curves", "templates", "parts", "surfaces", "regions")


def _annotated(context: click.Context, parameter: click.Parameter, text: str | None) -> list[str]:
    return [click.Choice(ANNOTATED).convert(word.strip(), parameter, context) for word in text.split(",")] if text else []


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  imparse {line}" for line in lines)


@click.group(
    cls=_InOrder,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=_examples(
        "parse photo.jpg -o out",
        "sketch photos/ -o out --detail 0.3",
        "sketch a.jpg | jq '.sketch.strokes | length'",
        "layers a.jpg -o out && imparse export out --to ora",
    ),
)
@click.version_option(__version__, prog_name="imparse")
def imparse() -> None:
    """Explain an image: its strokes, regions, faces and text, curves, layers and depth, joined in one parse graph.

    An INPUT is an image, a folder, a document from an earlier run, or - for standard input. With -o, results go to files;
    without it, they are printed as JSON, or on a terminal written to imparse-out.
    """


def _command(
    name: str, run: Callable[[str, dict[str, Any]], int], text: str, options: Sequence[o.Option], *examples: str
) -> None:
    def call(**given: Any) -> int:
        return run(name, given)

    for option in reversed([*o.BATCH[:3], *options, *o.BATCH[3:]]):
        call = option(call)
    imparse.command(name, help=text, short_help=text.partition("\n")[0], epilog=_examples(*examples))(call)


def _stage(name: str, text: str, own: Collection[str], examples: Sequence[str]) -> None:
    options = [option for key, option in o.OF_STAGES.items() if key in own]
    _command(name, run_stages, text, [*options, *o.COMMON], *(f"{name} {example}" for example in examples))


_stage(
    "parse",
    "Run every stage and join them in one parse graph.",
    {"skip"}.union(*(STAGES[name].options for name in PARSE)),
    ["photo.jpg -o out", "photos/ -o out --pipeline fast --skip objects", "left.png --right right.png -o out"],
)
for _entry in STAGES.values():
    _stage(_entry.name, _entry.summary, _entry.options, _entry.examples)
_command(
    "learn",
    run_learn,
    "Learn a template from pictures cropped around an object.\n\nWith -o, it writes DIR/NAME.json and a picture of it.",
    [click.option("--name", required=True, help="What the object is called."), *o.COMMON],
    "learn anchors/ --name anchor -o templates",
)
_command(
    "find",
    run_find,
    "Find the objects that templates were learned of.",
    [o.template(required=True), *o.COMMON],
    "find photos/ --template templates -o out",
)
_command(
    "discover",
    run_discover,
    "Find and count the elements that repeat, with no examples.\n\nTheir templates are written to DIR/discovered/.",
    o.COMMON,
    "discover coins.jpg -o out",
)
_command(
    "render",
    run_on_documents,
    "Draw the pictures again from documents.",
    [],
    "render out/a.jpg/parse.json",
    "render out -o redrawn",
)
_command(
    "export",
    run_on_documents,
    "Write documents in another program's format.",
    [
        click.option("--to", "form", type=click.Choice(FORMS), required=True, help="The format."),
        click.option(
            "--annotate",
            "kinds",
            callback=_annotated,
            metavar="KIND,...",
            help=f"What COCO holds, of {', '.join(ANNOTATED)}. By default the first five.",
        ),
        click.option("--masks", type=click.Choice(["polygons", "rle"]), help="COCO's form of masks. By default polygons."),
    ],
    "export out --to html",
    "curves cracks/ | imparse export - --to csv -o out",
)
imparse.add_command(view)


@imparse.command(epilog=_examples("pipelines", "pipelines best > mine.toml"))
@click.argument("name", required=False)
def pipelines(name: str | None) -> None:
    """List the presets, or show all settings of one."""
    if name is None:
        for preset, path in presets().items():
            click.echo(f"{preset:12} {path.read_text(encoding='utf-8').splitlines()[0].lstrip('# ')}")
    else:
        import tomli_w

        settings = msgspec.to_builtins(resolve(read_preset(name), {}))
        click.echo(tomli_w.dumps(_without_unset(settings | {"version": None})), nl=False)


def _without_unset(table: dict[str, Any]) -> dict[str, Any]:
    return {key: _without_unset(value) if isinstance(value, dict) else value for key, value in table.items() if value is not None}


imparse.add_command(models)


@imparse.command(epilog=_examples("schema > parse.schema.json"))
def schema() -> None:
    """Print the JSON Schema of the document."""
    from imparse.document import codec

    click.echo(json.dumps(codec.schema(), indent=2))
