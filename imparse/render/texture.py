"""A texture's new sample, and the picture of how its model grew."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from imparse.document.texture import TextureModel, TextureScale
from imparse.pipeline.view import View
from imparse.stages.texture.sampling import check, draw_sample

from . import canvas
from .plots import Axis, Series, chart, filter_tiles

_PANEL = 128  # the side of each small sample
_STEPS = 16  # of the sampler for each
_ACROSS = 6
_SHOWN = 16  # filters of each scale


def _model(view: View) -> tuple[TextureModel, np.random.Generator]:
    assert view.document.texture is not None
    check(view.document.texture)
    return view.document.texture, np.random.default_rng(view.document.settings["seed"])


def draw_texture_sample(view: View) -> np.ndarray:
    model, rng = _model(view)
    return draw_sample(model, model.size, rng)


def draw_texture(view: View) -> np.ndarray:
    """The example, and samples with ever more filters, above the first filters of each scale and the falling error."""
    model, _ = _model(view)
    model = replace(model, steps=min(model.steps, _STEPS))
    most = max(len(scale.kinds) for scale in model.scales)
    panels = [canvas.captioned(_example(view), "Example", weight=1)]
    for count in [0, *(2**power for power in range(10) if 2**power < most), most]:
        sample = draw_sample(model, (_PANEL, _PANEL), _model(view)[1], count)
        panels.append(canvas.captioned(sample, f"{count} filter{'s' * (count != 1)} a scale", weight=1))
    rows = [canvas.beside(panels[i : i + _ACROSS]) for i in range(0, len(panels), _ACROSS)]
    return canvas.above([*rows, canvas.beside([_filters(model), _errors(model)])])


def _example(view: View) -> np.ndarray:
    """A piece of the example at the samples' scale, around the middle of what is opaque."""
    middle = np.argwhere(view.image.opaque[::4, ::4]).mean(0) * 4
    top, left = np.minimum(middle - _PANEL // 2, np.subtract(view.image.shape, _PANEL)).clip(0).astype(int)
    return view.image.rgb[top : top + _PANEL, left : left + _PANEL]


def _name(scale: TextureScale) -> str:
    return f"1/{2**scale.level} size" if scale.level else "full size"


def _filters(model: TextureModel) -> np.ndarray:
    rows = []
    for scale in model.scales:
        tiles = filter_tiles(scale.filters[:_SHOWN] @ model.axes, _SHOWN, 3)
        counts = ", ".join(f"{scale.kinds.count(kind)} {kind}" for kind in ("gabor", "learned", "second"))
        label = canvas.blank((18, max(tiles.shape[1], 300)))
        canvas.write(label, f"{_name(scale)}: {counts}", (0, 9), 11)
        rows.append(canvas.above([label, tiles], 0))
    return canvas.captioned(canvas.above(rows, 4), "The first filters chosen", weight=1)


def _errors(model: TextureModel) -> np.ndarray:
    series = []
    for scale in model.scales:
        linear = len(scale.filters)
        colour = canvas.PALETTE[scale.level % len(canvas.PALETTE)]
        counts = np.arange(1, len(scale.errors) + 1)
        series.append(Series(_name(scale), colour, counts[:linear], scale.errors[:linear]))
        series.append(Series("", colour, counts[linear:], scale.errors[linear:], dashed=True))
    across = Axis("filters chosen (dashed: second layer)", True, [1, 4, 16, 64])
    return chart("The error of each filter when it was chosen", series, across, Axis("distance between histograms"))
