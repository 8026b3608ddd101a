"""Small stereo pairs with known disparity."""

from typing import NamedTuple

import cv2
import numpy as np

from imparse.image import Image
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.depth.settings import DepthSettings
from imparse.stages.depth.stage import find_depth
from imparse.stages.sketch.settings import SketchSettings
from imparse.stages.sketch.stage import find_sketch

ROWS, COLUMNS = 120, 176
BOX = np.s_[35:85, 70:120]


class Pair(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    truth: np.ndarray


def grain(rng, shape, colour, contrast=22):
    noise = sum(cv2.GaussianBlur(rng.standard_normal(shape), (0, 0), blur) * blur * 2.5 for blur in (0.8, 2.5))
    return (noise[..., None] * contrast + colour).astype(np.float32)


def box_before_wall(wall=4.0, box=12.5, tilt=0.03, seed=0, zoom=1, contrast=22):
    """An orange box in front of a blue wall that comes nearer by `tilt` a row, `zoom` times the usual size."""
    rng = np.random.default_rng(seed)
    x, y = np.meshgrid(*((np.arange(n * zoom, dtype=np.float32) + 0.5) / zoom - 0.5 for n in (COLUMNS, ROWS)))
    back, front = grain(rng, (ROWS, COLUMNS + 80), (70, 100, 160)), grain(rng, (ROWS, COLUMNS + 80), (225, 150, 90), contrast)
    views, covers = [], []
    for moved in (0, 1):
        behind, ahead = x + moved * (wall + tilt * y), x + moved * box
        cover = (np.minimum(25 - abs(ahead - 94.5), 25 - abs(y - 59.5)) * zoom + 0.5).clip(0, 1)[..., None]
        paint = [
            cv2.remap(t, u + 40, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT) for t, u in ((back, behind), (front, ahead))
        ]
        views.append((paint[0] * (1 - cover) + paint[1] * cover + rng.normal(0, 1, paint[0].shape)).clip(0, 255).astype(np.uint8))
        covers.append(cover[..., 0] > 0.5)
    return Pair(*views, np.where(covers[0], box, wall + tilt * y) * zoom)


def solved(left, right, calibration=None, megapixels=1, one_photo=None, **settings):
    image = Image.of(left, megapixels)
    cues = find_cues(image, CueSettings(source="filters"))
    return find_depth(
        image,
        cues,
        find_sketch(image, cues, SketchSettings()),
        DepthSettings(source="stereo", **settings),
        np.random.default_rng(0),
        right=Image.of(right, megapixels),
        calibration=calibration,
        one_photo=one_photo,
    )


def wrong(result, truth, by=1.0):
    """The share of the pixels that are off by more than this."""
    return (abs(result.maps["disparity.pfm"] - truth) > by).mean()
