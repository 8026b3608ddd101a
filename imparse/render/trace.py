"""The region chain at work, for teaching: an animation, and a plot of its energy."""

from __future__ import annotations

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from imparse.document.regions import Snapshot
from imparse.pipeline.view import View

from . import canvas


def _trace(view: View) -> list[Snapshot]:
    return view.part("partition").trace


def _plot(trace: Sequence[Snapshot], shape: tuple[int, int], now: int) -> np.ndarray:
    """Energy against step, with one moment marked."""
    picture, (rows, columns) = canvas.blank(shape), shape
    values = np.array([(snapshot.step, snapshot.energy) for snapshot in trace])
    low, high = values.min(0), values.max(0)
    left, right, top, bottom = 64, columns - 16, 16, rows - 36
    points = (values - low) / np.maximum(high - low, 1e-9) * (right - left, top - bottom) + (left, bottom)
    canvas.lines(picture, [np.array([(left, top), (left, bottom + 6), (right, bottom + 6)])], canvas.GREY)
    canvas.lines(picture, [points], canvas.BLUE, 2)
    canvas.dot(picture, points[now], 4, canvas.VERMILION)
    for text, at in ((f"{high[1]:.0f}", top), ("energy", (top + bottom) / 2), (f"{low[1]:.0f}", bottom)):
        canvas.write(picture, text, (left - 6 - canvas.text_width(text, 12), at), 12)
    for text, at in (("0", left), ("step", (left + right) / 2), (f"{high[0]:.0f}", right)):
        canvas.write(picture, text, (at, bottom + 20), 12, centred=True)
    return picture


def plot_energy(view: View) -> np.ndarray:
    trace = _trace(view)
    keys = [canvas.Key("energy", canvas.BLUE), canvas.Key("the partition of least expected loss", canvas.VERMILION, "dot")]
    return canvas.captioned(_plot(trace, (320, 640), len(trace) - 1), "The region chain, run from several starts", keys)


def animate_chain(view: View) -> bytes:
    trace, backdrop, frames = _trace(view), canvas.faded(view.image.rgb, 0.6), []
    for index, snapshot in enumerate(trace):
        picture = backdrop.copy()
        canvas.lines(picture, snapshot.borders, canvas.VERMILION, canvas.pen(picture.shape))
        picture = canvas.above([picture, _plot(trace, (130, max(picture.shape[1], 360)), index)], 0)
        title = f"Step {snapshot.step}: {snapshot.regions} regions"
        frames.append(Image.fromarray(canvas.captioned(picture, title, weight=1)).quantize(128))
    stream = io.BytesIO()
    frames[0].save(stream, "GIF", save_all=True, append_images=frames[1:], duration=[150] * (len(frames) - 1) + [2000], loop=0)
    return stream.getvalue()
