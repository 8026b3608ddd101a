"""Curves too wide for a bar are looked for in shrunken copies, and then take the place of what the finer look saw of them.

Limbs, trunks and the gaps between things are bars too when shrunk. So a wide curve must be plain to see: of one colour, with one
even ground on both sides. Only on a specimen, a picture of one surface, may a long one be ragged, as cracks are. The thresholds
were set on drawn bars, on enlarged cracks, and on 100 ordinary photos.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from imparse.geometry.neighbours import near_pairs
from imparse.geometry.polylines import smoothed, tangents
from imparse.geometry.rasters import at_points
from imparse.image import Image, resized

from .bars import WIDEST
from .ribbons import SPACING, Ribbon
from .sections import dot, norm, normal, sections, unit

_ZOOM = 3  # from one copy to the next
_HANDOVER = 4.0  # pixels of a copy: a stroke that is nowhere wider is left to the finer look
_MOSTLY_WIDE = 0.25  # a curve is taken from the copy if this share of it is too wide for the finer look,
_LOST_BULGE = 0.04  # or if that look has lost this share, where it is
_OVERLOOKED = 2.3  # the thinnest curve that a copy may add,
_OUT_OF_FOCUS = 1.7  # if its blur is at least this, in pixels of the finer look
_STUBBIEST = 4.5  # the least length, in widths, tips included
_WINDOW = 2 * WIDEST + 1  # a median over this many pixels shows the ground behind the widest bar
_STANDS_OUT = 6  # a stroke differs from its ground this many times more than that varies
_CUE = 0.92
_SURE = 0.5  # a specimen is searched if its cue is above this
_SIGN = 40  # on this many pixels
_CUE_WIDTH = 5  # outside a band this wide along the known curves
_ONE_SURFACE = 30  # grey levels from the image's median colour,
_SPECIMEN = 0.8  # within which this share of a specimen's ground lies
_LANES = np.array([-1.6, -1.2, -0.8, 0.8, 1.2, 1.6])  # where the ground is read, in widths from the axis
_EVEN_GROUND = 0.25  # of the contrast
_EVEN_SHARE = 0.7  # of the length; crossings and branches take the rest
_EVEN_BODY = 0.15  # of the contrast
_RAGGED_LENGTH = 12  # widths
_RAGGED_GROUND = 0.5  # of the contrast, once both are averaged over a few widths
_CROSSING = 3.0  # widths; a curve that stays within a wide one for longer runs along it
_SHORTEST = 5  # points of a piece that is worth keeping
_STRAIGHT_ON = 0.5  # the cosine of the sharpest turn by which a thin curve continues a wide one


def shrunken_copies(image: Image) -> Iterator[Copy]:
    """Ever smaller ones, until the widest thing that could still be called a curve fits a bar."""
    copy = image
    while max(copy.shape) > _STUBBIEST * WIDEST and min(copy.shape) >= _ZOOM * 2 * _HANDOVER:
        size = round(copy.shape[1] / _ZOOM), round(copy.shape[0] / _ZOOM)
        opaque = resized(copy.opaque.view(np.uint8), size) > 0
        copy = Image(resized(copy.rgb, size), opaque, image.rgb)
        yield Copy(copy)


class Copy:
    """A shrunken image, and the ground on which its curves would lie."""

    def __init__(self, image: Image) -> None:
        self.image = image
        ground = cv2.medianBlur(image.rgb, _WINDOW)
        self.strokes = _stroke_cue(image, ground)
        some = ground[::4, ::4].reshape(-1, 3)
        self.is_specimen = bool((abs(some - np.median(some, 0)).max(1) < _ONE_SURFACE).mean() >= _SPECIMEN)

    def cue(self, measure: Callable[[np.ndarray], np.ndarray], finer: list[Ribbon]) -> np.ndarray | None:
        """A ridge cue along plain strokes, and on a specimen also the one that `measure` gives.

        None if it shows nothing beyond the thin curves of the finer looks, as in most pictures.
        """
        if not self.is_specimen:
            return self.strokes if self.strokes.any() else None
        ridge = measure(self.image.rgb) * self.image.opaque
        scale = self.image.frame.scale
        thin = [ribbon for ribbon in finer if _width(ribbon) < _OVERLOOKED * scale.mean()]
        axes = [np.rint((ribbon.points + 0.5) / scale - 0.5).astype(np.int32) for ribbon in thin]
        unexplained = cv2.polylines((ridge > _SURE).view(np.uint8), axes, False, 0, _CUE_WIDTH)
        return np.maximum(self.strokes, ridge) if self.strokes.any() or unexplained.sum() >= _SIGN else None

    def believes(self, ribbon: Ribbon) -> bool:
        widths = ribbon.length / np.median(ribbon.widths) + 1
        if _width(ribbon) < _OVERLOOKED or widths < _STUBBIEST:
            return False
        across = normal(tangents(ribbon.points, 2)) * (ribbon.widths[:, None] + 1)
        lanes = ribbon.points[:, None] + across[:, None] * np.r_[0, _LANES][:, None]
        colours = sections(self.image.rgb, lanes, np.zeros(2), 1)[..., 0]
        if self.is_specimen and widths >= _RAGGED_LENGTH:
            averaged = smoothed(colours.reshape(len(colours), -1).astype(float), 30).reshape(colours.shape)
            return _on_even_ground(averaged, _RAGGED_GROUND)
        if np.median(at_points(self.strokes, ribbon.points)) == 0:
            return False
        mottling = np.median(norm(colours[:, 0] - np.median(colours[:, 0], 0)))
        return _on_even_ground(colours, _EVEN_GROUND) and bool(mottling < _EVEN_BODY * np.median(_contrast(colours)))


def _width(ribbon: Ribbon) -> float:
    """That of its wider parts."""
    return float(np.sort(ribbon.widths)[len(ribbon.widths) * 3 // 4])


def _contrast(colours: np.ndarray) -> np.ndarray:
    """`colours` is (stations, lanes, 3), with the axis as the first lane."""
    return norm(colours[:, 0] - np.median(colours[:, 1:], 1))


def _on_even_ground(colours: np.ndarray, tolerance: float) -> bool:
    unevenness = norm(colours[:, 1:] - np.median(colours[:, 1:], 1, keepdims=True)).max(1)
    return bool((unevenness < tolerance * _contrast(colours)).mean() >= _EVEN_SHARE)


def _stroke_cue(image: Image, ground: np.ndarray) -> np.ndarray:
    """A cue along the middle of each long, wide stroke that stands out from an even ground."""
    relief = cv2.absdiff(image.rgb, ground).max(2)
    plain = (relief > _STANDS_OUT * (cv2.medianBlur(relief, _WINDOW) + 1.0)) & image.opaque
    plain &= relief > cv2.dilate(relief, _square(5)) // 2  # so that a stroke ends halfway up its sides
    count, strokes = cv2.connectedComponents(plain.view(np.uint8))
    depth = cv2.distanceTransform(plain.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    stroke, deep = strokes[plain], depth[plain]
    areas = np.bincount(stroke, minlength=count)
    widths = 4 * np.bincount(stroke, deep - 0.5, count) / areas.clip(1)  # as for an even band
    wanted = np.bincount(stroke, 2 * deep >= _HANDOVER, count) > 0
    wanted &= areas >= _STUBBIEST * np.maximum(widths, _HANDOVER) ** 2
    if wanted.any():
        wanted &= _are_clear(strokes, relief, np.bincount(stroke, relief[plain], count) / areas.clip(1))
    depth = cv2.GaussianBlur(depth * wanted[strokes], (0, 0), 0.8)
    return _CUE * np.square((depth / cv2.dilate(depth, _square(5)).clip(0.5)) ** 2)


def _are_clear(strokes: np.ndarray, relief: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Which strokes have plain ground around them. This spares most photos the search that `believes` would end."""
    near, far = (cv2.dilate(strokes.astype(np.float32), _square(side)).astype(np.intp) for side in (3, 11))
    around = (far > 0) & (near == 0)
    calm = relief[around] < _EVEN_GROUND * heights[far[around]]
    return np.bincount(far[around], calm - _EVEN_SHARE, len(heights)) > 0


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def is_news(ribbon: Ribbon, finer: list[Ribbon], zoom: float) -> bool:
    """Whether a curve from a copy `zoom` times smaller is too wide for the finer look, or so blurred that it was missed.

    A sharp one that the finer look passed over, such as a kerb, was passed over for a reason.
    """
    too_wide = ribbon.widths >= WIDEST * zoom / _ZOOM
    missed = np.ones(len(ribbon.points), bool)
    if finer:
        missed[near_pairs(ribbon.points, np.concatenate([other.points for other in finer]), _HANDOVER * zoom / 2)[0]] = False
    if too_wide.mean() >= _MOSTLY_WIDE or (too_wide & missed).mean() >= _LOST_BULGE:
        return True
    if _width(ribbon) >= _HANDOVER * zoom and missed.mean() < _LOST_BULGE:  # seen, but perhaps in pieces
        return _ends_within(ribbon, finer)
    blurred = np.median(ribbon.widths) >= _OVERLOOKED * zoom and ribbon.blur >= _OUT_OF_FOCUS * zoom / _ZOOM
    return bool(blurred and missed.mean() > 0.5)


def _ends_within(ribbon: Ribbon, finer: list[Ribbon]) -> bool:
    """Whether two or more of the finer curves end on the middle half of this one."""
    ends = np.concatenate([other.points[[0, -1]] for other in finer])
    quarter = len(ribbon.points) // 4
    return len(np.unique(near_pairs(ends, ribbon.points[quarter : 3 * quarter], _width(ribbon) / 2)[0] // 2)) > 1


def with_wide(finer: list[Ribbon], wide: list[Ribbon]) -> list[Ribbon]:
    """The wide curves, each continued by the thin ones that it tapers into, and what is left of the others outside them."""
    points = np.concatenate([ribbon.points for ribbon in wide])
    widths = np.concatenate([ribbon.widths for ribbon in wide])
    pieces = [piece for ribbon in finer for piece in _outside(ribbon, points, widths)]
    continued = []
    for ribbon in wide:
        for _ in range(2 * (not ribbon.closed)):
            ribbon = _continued(ribbon, pieces).reversed()
        continued.append(ribbon)
    return continued + pieces


def _outside(ribbon: Ribbon, points: np.ndarray, widths: np.ndarray) -> list[Ribbon]:
    """The parts of a curve that do not run within the wide curves with these points. One that only crosses them stays whole."""
    reach = 0.6 * widths + SPACING
    mine, theirs = near_pairs(ribbon.points, points, reach.max())
    within = norm(ribbon.points[mine] - points[theirs]) < reach[theirs]
    if not within.any():
        return [ribbon]
    covered = np.bincount(mine[within], minlength=len(ribbon.points)) > 0
    longest = _CROSSING * widths[theirs[within]].max() / SPACING
    for first, last in _stretches(covered):
        covered[first:last] = first == 0 or last == len(covered) or last - first > longest
    return [ribbon.part(first, last) for first, last in _stretches(~covered) if last - first >= _SHORTEST]


def _stretches(chosen: np.ndarray) -> list[list[int]]:
    return np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2).tolist()


def _continued(ribbon: Ribbon, pieces: list[Ribbon]) -> Ribbon:
    """The curve, joined to the piece that goes straight on from its last point, if any. That piece is taken from the list."""
    tip, outward = ribbon.points[-1], tangents(ribbon.points, _SHORTEST)[-1]
    for i, piece in enumerate(pieces):
        onward = piece if norm(piece.points[0] - tip) < norm(piece.points[-1] - tip) else piece.reversed()
        gap = onward.points[0] - tip
        if piece.closed or norm(gap) > ribbon.widths[-1] + 4 * SPACING or piece.contrast * ribbon.contrast < 0:
            continue
        if min(dot(unit(gap), outward), dot(tangents(onward.points, _SHORTEST)[0], outward)) > _STRAIGHT_ON:
            del pieces[i]
            points, widths = np.vstack([ribbon.points, onward.points]), np.r_[ribbon.widths, onward.widths]
            return ribbon._replace(points=points, widths=widths, gain=ribbon.gain + piece.gain).scaled(np.ones(2))
    return ribbon
