"""The commands and their help."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any

import click
import msgspec

from imparse import __version__
from imparse.settings import presets, read_preset, resolve

from . import options as o
from .running import run_on_documents, run_stages

FORMS = ("svg", "ora", "ply", "coco", "csv", "graphml", "html")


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


def _stage(name: str, text: str, options: Sequence[o.Option], *examples: str) -> None:
    _command(name, run_stages, text, [*options, *o.COMMON], *(f"{name} {example}" for example in examples))


_stage(
    "parse",
    "Run every stage and join them in one parse graph.",
    [o.SKIP, o.STEPS, o.ALTERNATIVES, o.POLARITY, o.REGIONS, *o.STEREO, *o.SHADING],
    "photo.jpg -o out",
    "photos/ -o out --pipeline fast --skip objects",
    "left.png --right right.png -o out",
)
_stage(
    "sketch",
    "Find the primal sketch: strokes and textures.",
    [],
    "a.jpg -o out --detail 0.3",
    "a.jpg | jq '.sketch.strokes | length'",
)
_stage(
    "regions",
    "Find regions by data-driven Markov chain Monte Carlo.",
    [o.STEPS, o.ALTERNATIVES],
    "a.jpg -o out --alternatives 3",
    "a.jpg -o out --set regions.trace=true",
)
_stage("objects", "Find faces and text.", [], "sign.jpg | jq -r '.objects[].text // empty'")
_stage("curves", "Find thin curves, parallel groups and trees.", [o.POLARITY], "retinas/ -o out --polarity dark")
_stage(
    "layers",
    "Find surfaces, their order and their hidden parts.",
    [o.REGIONS, o.STEPS, o.ALTERNATIVES, *o.STEREO],
    "a.jpg -o out",
    "a.jpg --regions labels.png -o out",
)
_stage(
    "depth",
    "Find depth from stereo, from shading or from one photo.",
    [*o.STEREO, *o.SHADING, o.REGIONS],
    "left.png --right right.png --calib calib.txt -o out",
    "cloth.png --from shading -o out",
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
    [click.option("--to", "form", type=click.Choice(FORMS), required=True, help="The format.")],
    "export out --to html",
    "curves cracks/ | imparse export - --to csv -o out",
)


@imparse.command(epilog=_examples("pipelines", "pipelines best > mine.toml"))
@click.argument("name", required=False)
def pipelines(name: str | None) -> None:
    """List the presets, or show all settings of one."""
    if name is None:
        for preset, path in presets().items():
            click.echo(f"{preset:12} {path.read_text(encoding='utf-8').splitlines()[0].lstrip('# ')}")
    else:
        settings = msgspec.to_builtins(resolve(read_preset(name), {}))
        click.echo("\n".join(_toml({key: value for key, value in settings.items() if key != "version"}, "")))


def _toml(table: dict[str, Any], prefix: str) -> list[str]:
    values = {key: value for key, value in table.items() if not isinstance(value, dict)}
    lines = [f"# {key} is not set" if value is None else f"{key} = {json.dumps(value)}" for key, value in values.items()]
    for key in (key for key in table if key not in values):
        lines += ["", f"[{prefix}{key}]", *_toml(table[key], f"{prefix}{key}.")]
    return lines


@imparse.command(epilog=_examples("schema > parse.schema.json"))
def schema() -> None:
    """Print the JSON Schema of the document."""
    from imparse.document import codec

    click.echo(json.dumps(codec.schema(), indent=2))
