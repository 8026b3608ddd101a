"""The restored image, and the picture of what was done to it."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.errors import InputError
from imparse.pipeline.view import View
from imparse.reading.formats import read_pixels
from imparse.stages.restore.diffusion import restore
from imparse.stages.restore.energy import SIDE, prior

from . import canvas
from .plots import Axis, Series, chart

_PIECE = 180  # the side of the piece that is shown, at twice its size
_WAVES = {"coarsest": 0, "middle": 3 * SIDE + 2, "finest": SIDE**2 - 2}


def _noises(view: View) -> np.ndarray:
    assert view.document.restore is not None
    noises = view.document.restore.channels
    if noises.shape != (3,) or noises.min() < 0 or noises.max() > 1000:
        raise InputError("malformed document: `restore.channels` needs three levels of noise")
    return noises


def _pixels(view: View) -> np.ndarray:
    """At the full size, and with the transparency that the stages' image has lost."""
    return read_pixels(view.sources.verify(), view.document.image.page)[0]


def draw_restored(view: View) -> np.ndarray:
    """RGB, or RGBA if the image is."""
    pixels = view.once(_pixels)
    return np.dstack([restore(np.ascontiguousarray(pixels[..., :3]), _noises(view)), pixels[..., 3:]])


def draw_restore(view: View) -> np.ndarray:
    """The middle of the image before and after, what was removed, and the potentials that did it."""
    assert view.document.restore is not None
    top, left = (np.subtract(view.frame.full[::-1], _PIECE) // 2).clip(0)
    before, after = (view.once(draw)[top : top + _PIECE, left : left + _PIECE, :3] for draw in (_pixels, draw_restored))
    pieces = {
        f"Noise of {view.document.restore.noise:.1f} grey levels": before,
        "Restored": after,
        "Removed": (128 + before.astype(int) - after).clip(0, 255).astype(np.uint8),
    }
    panels = [
        canvas.captioned(cv2.resize(piece, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST), title, weight=1)
        for title, piece in pieces.items()
    ]
    charts = [_potentials(name, channel, _noises(view)[channel]) for channel, name in enumerate(("brightness", "colour"))]
    return canvas.above([canvas.beside(panels), canvas.beside(charts)])


def _potentials(name: str, channel: int, noise: float) -> np.ndarray:
    potentials = prior(channel, max(noise, 0.1))
    series = [
        Series(f"{label} wave", colour, potentials.knots[wave], potentials.values[wave])
        for (label, wave), colour in zip(_WAVES.items(), canvas.PALETTE, strict=False)
    ]
    return chart(f"Learned potentials for {name}", series, Axis("response / noise"), Axis("nats"))
