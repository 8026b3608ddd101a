"""The stages. Commands, API functions, planning and reuse all follow from this table.

It imports no numerical library, so that `imparse --help` is quick.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from imparse.settings import Settings

from . import calls

if TYPE_CHECKING:
    from .context import Context
    from .view import View


class Needs(NamedTuple):
    """The other stages that a stage reads."""

    required: tuple[str, ...] = ()
    """They run first, and if one is skipped, so is this stage."""
    wanted: tuple[str, ...] = ()
    """They run first, unless they are skipped."""
    welcome: tuple[str, ...] = ()
    """They are read if the command runs them anyway."""
    rivals: tuple[str, ...] = ()
    """As `welcome`, but this stage's chain also decides what is left of them. So they run, and are replaced, together."""


class Follows(NamedTuple):
    """A stage's sections describe another's result, whichever of the two runs first."""

    stage: str
    update: Callable[[View], dict[str, Any]]


class Stage(NamedTuple):
    name: str
    """Also that of its command, its API function, its settings and its first section."""
    summary: str
    call: Callable[[Context], calls.Found]
    sections: tuple[str, ...]
    """The keys of the document that it fills in."""
    needs: Callable[[Settings, Collection[str]], Needs] = lambda settings, inputs: Needs()
    inputs: tuple[str, ...] = ()
    """The files that it reads beside the image, by role."""
    hints: str | None = None
    """The kind of hint that it follows."""
    models: tuple[str, ...] = ()
    """The entries of the manifest that it may use."""
    options: tuple[str, ...] = ()
    """Its command's own options, by their names in `cli/options.py`."""
    examples: tuple[str, ...] = ()
    follows: Follows | None = None
    borrows: Callable[[dict[str, Any]], Any] = lambda settings: None
    """The settings of other stages on which its result depends."""
    prepare: Callable[[Context], object] | None = None
    """Runs its networks on another core, while numba loads and the stages before it run."""
    in_parse: bool = True
    brightened: bool = True
    """Whether it sees a dark image brightened. One whose result is the pixels themselves must not."""


def _regions_need(settings: Settings, inputs: Collection[str]) -> Needs:
    return Needs(rivals=() if "regions" in inputs else ("objects", "curves"))


def _things_need(settings: Settings, inputs: Collection[str]) -> Needs:
    if "regions" in inputs:
        return Needs(("regions",), welcome=("curves",))
    return Needs(("regions",), ("objects",) * ("template" in inputs), ("curves",), ("regions", "objects"))


def _layers_need(settings: Settings, inputs: Collection[str]) -> Needs:
    stereo = settings.depth.source_with(inputs) == "stereo"
    wanted, welcome = ("depth",) * stereo, ("objects", "curves")
    if settings.layers.surfaces == "things":
        return Needs(("regions",), ("things", *wanted), welcome)
    return Needs(("regions",), wanted, (*welcome, "things"))  # that stage cuts the regions and numbers them anew


def _depth_needs(settings: Settings, inputs: Collection[str]) -> Needs:
    if settings.depth.source_with(inputs) == "layers":
        return Needs(("sketch", "layers"), welcome=("things",))
    return Needs(("sketch",))


_TRUNK = ("dinov2-small", "kinds", "nearness")
_STEREO = ("right", "calib", "focal_length", "baseline", "no_swap_check")
_TABLE = (
    Stage(
        "sketch",
        "Find the primal sketch: strokes and textures.",
        calls.sketch,
        sections=("sketch",),
        prepare=calls.look_for_cues,
        models=("cues",),
        examples=("a.jpg -o out --detail 0.3", "a.jpg | jq '.sketch.strokes | length'"),
    ),
    Stage(
        "regions",
        "Find regions by data-driven Markov chain Monte Carlo.",
        calls.regions,
        sections=("regions", "partition"),
        needs=_regions_need,
        prepare=calls.look_for_cues,
        inputs=("regions",),
        models=("cues",),
        options=("steps", "alternatives"),
        examples=("a.jpg -o out --alternatives 3", "a.jpg -o out --set regions.trace=true"),
    ),
    Stage(
        "objects",
        "Find faces and text.",
        calls.objects,
        sections=("objects", "rejected"),
        inputs=("template",),
        models=(
            "faces",
            "face-scout",
            "face-verifier",
            "face-referee",
            "text-detector",
            "text-reader",
            "templates",
            "dinov2-small",
        ),
        options=("template",),
        examples=("sign.jpg | jq -r '.objects[].text // empty'",),
    ),
    Stage(
        "curves",
        "Find thin curves, parallel groups and trees.",
        calls.curves,
        sections=("curves",),
        prepare=calls.look_for_cues,
        models=("cues",),
        options=("polarity", "pixel_size"),
        examples=("retinas/ -o out --polarity dark", "cracks/ -o out --pixel-size 0.2mm"),
    ),
    Stage(
        "things",
        "Find whole things and background stuff, with names and parts.",
        calls.things,
        sections=("things", "scene"),
        needs=_things_need,
        borrows=lambda settings: settings["layers"] | {"count": 0, "alternatives": 0},  # that field groups a drawing's regions
        prepare=calls.look_for_things,
        hints="thing",
        models=("cues", *_TRUNK, "detr-resnet-50", "detector-ranges", "scene", "subject", "masks"),
        options=("regions", "steps", "alternatives", "template", "thing", "hints"),
        examples=("a.jpg -o out", "a.jpg | jq '[.things[] | select(.name == \"person\")] | length'"),
    ),
    Stage(
        "layers",
        "Find surfaces, their order and their hidden parts.",
        calls.layers,
        sections=("layers",),
        needs=_layers_need,
        prepare=calls.look_for_cues,
        hints="front",
        models=("cues", *_TRUNK, "completion"),
        options=("regions", "steps", "alternatives", "count", "template", "thing", "front", "hints", *_STEREO),
        examples=("a.jpg -o out --count 4", "a.jpg --regions labels.png -o out"),
    ),
    Stage(
        "depth",
        "Find depth from stereo, from shading or from one photo.",
        calls.depth,
        sections=("depth",),
        needs=_depth_needs,
        prepare=calls.look_for_cues,
        inputs=("right", "calib"),
        models=("cues", "stereo", "shading", *_TRUNK),
        options=(*_STEREO, "source", "light", "regions", "thing", "front", "hints"),
        examples=("left.png --right right.png --calib calib.txt -o out", "cloth.png --from shading -o out"),
        follows=Follows("layers", calls.depth_of_surfaces),
    ),
    Stage(
        "texture",
        "Learn a texture from an example, and draw a new sample that tiles.",
        calls.texture,
        sections=("texture",),
        options=("size", "sampler"),
        examples=("fur.jpg --size 1024x512 -o out", "fur.jpg --sampler frame -o out"),
        brightened=False,
        in_parse=False,
    ),
    Stage(
        "scales",
        "Follow the strokes and the image's statistics across scale.",
        calls.scales,
        sections=("scales",),
        needs=lambda settings, inputs: Needs(("sketch",)),
        models=("cues",),
        options=("paper",),
        examples=("a.jpg -o out", "a.jpg --paper A4 | imparse export - --to svg -o out"),
        in_parse=False,
    ),
    Stage(
        "restore",
        "Remove noise with a learned prior.",
        calls.restore,
        sections=("restore",),
        models=("prior",),
        options=("noise",),
        examples=("night.jpg -o out", "night.jpg --noise 12 -o out"),
        brightened=False,
        in_parse=False,
    ),
)
STAGES = {stage.name: stage for stage in _TABLE}
PARSE = tuple(stage.name for stage in _TABLE if stage.in_parse)
