"""The image drawn from the whole parse: each region sampled from its model, with curves, faces and text in front."""

from __future__ import annotations

import cv2
import numpy as np
from msgspec.structs import replace

from imparse.document.regions import Region
from imparse.image import Image, resized
from imparse.pipeline.view import View
from imparse.stages.regions.samples import patch_coordinates
from imparse.textures.slopes import sample_slopes, smoothed_noise

from . import canvas

_VARIETY = 0.6  # 1.7 would match a histogram exactly, but its rarest colours then show as confetti


def _sample(region: Region, noise: np.ndarray, u: np.ndarray, v: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Colours for the pixels `inside` a window, in which `noise` is white and u and v are the patch coordinates."""
    if region.shading is not None:
        u, v = np.broadcast_to(u, inside.shape)[inside], np.broadcast_to(v[:, None], inside.shape)[inside]
        return np.stack([np.ones_like(u), u, v, u * u, u * v, v * v], 1) @ region.shading.astype(np.float32)
    if region.palette is not None:  # the histogram says nothing of where its colours lie, so they are strewn as grain
        palette = region.palette[np.argsort(region.palette[:, :3].sum(1))]
        ranks = 1 / (1 + np.exp(-_VARIETY * np.linspace(-4, 4, 256)))
        middles = (palette[:, 3].cumsum() - palette[:, 3] / 2) / palette[:, 3].sum()
        table = np.stack([np.interp(ranks, middles, channel) for channel in palette[:, :3].T], 1).astype(np.float32)
        return table[(smoothed_noise(noise, 1.0, 1.0)[inside] * 32 + 128).clip(0, 255).astype(np.uint8)]
    if region.responses is not None and region.spread is not None:
        return region.colour + region.spread * sample_slopes(region.responses, region.spread.mean(), noise)[inside][:, None]
    return region.colour


def paint_regions(view: View) -> np.ndarray:
    (rows, columns), labels = view.frame.shape, view.region_labels()
    noise = np.random.default_rng(view.document.settings["seed"]).standard_normal((rows, columns), np.float32)
    picture, u, v = canvas.blank((rows, columns)), *(patch_coordinates(n).astype(np.float32) for n in (columns, rows))
    for region in view.working.regions or []:
        points = np.vstack(region.outline)
        (left, top), (right, bottom) = points.min(0).clip(0).astype(int), points.max(0).astype(int) + 1
        window = np.s_[top:bottom, left:right]
        if (inside := labels[window] == region.id).any():
            picture[window][inside] = _sample(region, noise[window], u[left:right], v[top:bottom], inside).clip(0, 255)
    return cv2.GaussianBlur(picture, (3, 3), 0.5)


def draw_synthesis(view: View) -> np.ndarray:
    picture, document = paint_regions(view), view.working
    if document.curves:
        from .curves import paint_curves

        paint_curves(picture, document.curves)
    if document.objects:
        from .objects import paint_objects

        paint_objects(picture, document.objects)
    return picture


def stand_in(view: View) -> View:
    """A view for a document whose image is gone: a synthesis takes its place, and depth stays only if it is stored."""
    from .sketch_synthesis import draw_sketch_synthesis

    document = view.document
    rgb = view.once(draw_sketch_synthesis if document.sketch else draw_synthesis)
    image = Image(rgb, np.ones(rgb.shape[:2], bool), resized(rgb, view.frame.full))
    alone = View.over(document if view.maps else replace(document, depth=None), image)
    alone.maps, alone.drawn = view.maps, view.drawn
    return alone
