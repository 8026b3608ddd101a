"""The picture of the sketch pyramid and of the statistics over scale."""

from __future__ import annotations

import math

import cv2
import numpy as np

from imparse.document.scales import GRADIENTS, Level, Scales, Trace
from imparse.image import resized
from imparse.pipeline.view import View

from . import canvas
from .canvas import Key
from .plots import Axis, Series, chart

_EVENTS = {
    "same": Key("lives on", canvas.INK),
    "merge": Key("merged or split", canvas.BLUE),
    "birth": Key("born", canvas.GREEN),
    "death": Key("dies next", canvas.ORANGE),
}
_PANEL = 460  # the longer side
_WHITE_NOISE = math.log2(2 * math.pi * math.e) / 2


def draw_scales(view: View) -> np.ndarray:
    scales: Scales = view.part("scales")
    zoom = _PANEL / max(view.frame.working)
    size = max(round(view.frame.working[0] * zoom), 1), max(round(view.frame.working[1] * zoom), 1)
    panels = [_level_panel(level, size, zoom) for level in scales.levels] + [_transitions(scales, resized(view.image.rgb, size))]
    rows = [canvas.beside(panels[i : i + 3]) for i in range(0, len(panels), 3)]
    return canvas.above([*rows, canvas.beside(_charts(scales))])


def _event(stroke: Trace) -> str:
    if stroke.origin == "birth":
        return "birth"
    if stroke.dies:
        return "death"
    return "merge" if stroke.origin in ("merge", "split") else "same"


def _level_panel(level: Level, size: tuple[int, int], zoom: float) -> np.ndarray:
    picture, keys = canvas.blank((2 * size[1], 2 * size[0])), []
    for event, key in _EVENTS.items():
        if lines := [(stroke.points + 0.5) * 2 * zoom - 0.5 for stroke in level.strokes if _event(stroke) == event]:
            canvas.lines(picture, lines, key.colour, 2 + level.level // 2)
            keys.append(key._replace(label=f"{key.label}: {len(lines)}"))
    return canvas.captioned(resized(picture, size), f"Level {level.level}: {len(level.strokes)} strokes", keys, weight=1)


def _transitions(scales: Scales, photo: np.ndarray) -> np.ndarray:
    count = len(scales.levels)
    ramp = cv2.applyColorMap(np.linspace(255, 0, count + 1).astype(np.uint8)[:, None], cv2.COLORMAP_VIRIDIS)[:, 0, ::-1]
    grid = np.atleast_2d(scales.transitions).astype(np.float32)
    present = resized((grid > 0).astype(np.float32), photo.shape[1::-1])
    levels = resized(grid, photo.shape[1::-1]) / np.maximum(present, 1e-3)
    picture = canvas.faded(photo, 0.8)
    canvas.blend(picture, ramp[np.rint(levels - 1).clip(0, count - 1).astype(int)], 0.6 * (present > 0.5))
    labels = [*map(str, range(1, count)), "never"]
    keys = [Key(label, tuple(colour), "patch") for label, colour in zip(labels, ramp.tolist(), strict=False)]
    return canvas.captioned(picture, "The level at which structure turns into texture", keys, weight=1)


def _charts(scales: Scales) -> list[np.ndarray]:
    histograms = []
    for level in scales.levels:
        seen = level.gradients > 0
        colour = canvas.PALETTE[level.level % len(canvas.PALETTE)]
        histograms.append(Series(str(level.level), colour, GRADIENTS[seen], level.gradients[seen] / level.gradients.sum()))
    return [
        _spectrum(scales),
        chart("Gradients at each level", histograms, Axis("grey levels"), Axis("share", True)),
        _over_levels(scales, "kurtosis", "Kurtosis of the gradients", "", 3),
        _over_levels(scales, "entropy_rate", "Entropy rate at unit variance", "bits a pixel", _WHITE_NOISE),
    ]


def _spectrum(scales: Scales) -> np.ndarray:
    series = []
    if spectrum := scales.spectrum:
        frequencies, amplitudes = spectrum.frequencies, spectrum.amplitudes
        series = [
            Series(f"slope {spectrum.slope:.2f}", canvas.BLUE, frequencies, amplitudes),
            Series("1/f", canvas.GREY, frequencies, amplitudes[0] * frequencies[0] / frequencies, dashed=True),
        ]
    return chart("Spectrum", series, Axis("cycles a pixel", True, [0.01, 0.03, 0.1, 0.3]), Axis("amplitude", True))


def _over_levels(scales: Scales, field: str, title: str, unit: str, of_noise: float) -> np.ndarray:
    known = {level.level: value for level in scales.levels if (value := getattr(level, field)) is not None}
    series = [
        Series("this image", canvas.BLUE, list(known), list(known.values())),
        Series("white noise", canvas.GREY, [0, len(scales.levels) - 1], [of_noise] * 2, dashed=True),
    ]
    return chart(title, series, Axis("level", ticks=range(len(scales.levels))), Axis(unit))
