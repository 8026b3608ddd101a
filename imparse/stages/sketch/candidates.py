"""What each point of each proposal would save as part of a stroke."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.geometry.rasters import at_points

from .chains import Chains
from .energy import Costs, cue_gain, fit_gain
from .profiles import EDGE, MULTI_RIDGE, RIDGE, Strips, dictionary
from .proposals import Proposals, typical

_PIECE = 5.0  # pixels of stroke in one primitive
_WIGGLE = 0.5  # of the cost of a sudden turn is paid at each point of a winding stroke, as it needs more points
_CHANCE_LENGTH = 16  # pixels; a texture makes lines this short by chance, but no long ones
_CHANCE_CUE = 0.005  # at most, for each grey level of clutter
_CREST = 14.0  # times the least median cue is what the crests in an even texture reach
_OFF_CREST = 0.7  # of the boundary cue counts for a stroke that does not follow its crest
_RIVAL_CUE = 5.0  # the cue counts this much more between rivals, since a contour that loses pixels is broken
_CLEAR_LINE, _PEN_LINE = 14.0, 24.0  # the bits that a pixel of ridge saves if it is clear, and if it is as clean as a pen's
_LINE_PREFERENCE = 1.8  # a clear ridge stands for two edges, and ranks nearly so
_SURE_LINE = 0.2  # the boundary cue that a sure ridge cue is worth
_PLAIN = 12.0  # grey levels of clutter up to which the ridge cue is trusted
_THIN = 4.0  # half the width, in a small photo, up to which a ridge may stand for two contours
_OUTLINED = 0.3  # the boundary cue on the flanks of a wider one above which they stay
_RIM = 4.0  # pixels from the frame
_LUMA = np.array([0.299, 0.587, 0.114])


class Candidates(NamedTuple):
    """Chains, with values for each of their points."""

    chains: Chains
    kind: np.ndarray
    gain: np.ndarray
    """The bits that the point saves, less those that it costs."""
    support: np.ndarray
    """The boundary cue that the point accounts for."""
    width: np.ndarray


def weigh(rgb: np.ndarray, boundary: np.ndarray, proposals: Proposals, costs: Costs) -> tuple[Candidates, np.ndarray]:
    """The candidates, and each point's merit, which ranks rivals for the same pixels."""
    edges, ridges = Chains.joined([proposals.contours, proposals.edges]), proposals.ridges
    fits = [_fitted(rgb, edges, [EDGE], proposals, costs), _fitted(rgb, ridges, [RIDGE, MULTI_RIDGE], proposals, costs)]
    kind, saving, width = (np.concatenate(values) for values in zip(*fits, strict=True))
    chains, count = Chains.joined([edges, ridges]), len(proposals.cue)
    normals = np.concatenate([edges.normals, ridges.normals])
    gain = fit_gain(saving, kind, costs)
    gain[count:] -= _WIGGLE * costs.bend * chains.turns(3)[count:].clip(-0.8, 0.8) ** 2
    gain[_along_frame(chains.points, normals, boundary.shape)] = -1e6
    sure = np.choose(kind, np.pad(proposals.sure, ((1, 0), (len(edges.points), 0)))) * (2 * saving).clip(0, 1)
    sure *= ((_PLAIN - at_points(proposals.clutter, chains.points)) / 4).clip(0, 1)
    gain += _SURE_LINE * costs.cue_weight * sure
    fitting = (gain / (costs.length + 1e-9)).clip(0, 1)
    gain -= cue_gain(_chance_cue(boundary, proposals.clutter, chains.points), costs)
    support = _OFF_CREST * fitting * at_points(boundary, chains.points)
    covered = fitting * _covered_cue(
        boundary, chains.points, normals * width[:, None] / 2, saving, kind, sure, max(costs.zoom, 1)
    )
    support[:count] = covered[:count] = proposals.cue
    preference = np.where((kind != EDGE) & ((saving > _CLEAR_LINE) | (sure > 0.5)), _LINE_PREFERENCE, 1)
    merit = preference * gain + _RIVAL_CUE * costs.cue_weight * covered
    return Candidates(chains, kind, gain + cue_gain(support, costs), support, width), merit


def _chance_cue(boundary: np.ndarray, clutter: np.ndarray, points: np.ndarray) -> np.ndarray:
    """What a texture raises by chance: the median cue nearby, or more if clutter and cue leave no quiet place far around."""
    nearby = typical(255 * boundary) / 255
    quietest = cv2.erode(np.minimum(_CREST * nearby, _CHANCE_CUE * clutter)[::4, ::4], np.ones((17, 17), np.uint8))
    return np.maximum(at_points(nearby, points), at_points(quietest, points / 4))


def _covered_cue(
    boundary: np.ndarray,
    points: np.ndarray,
    aside: np.ndarray,
    saving: np.ndarray,
    kind: np.ndarray,
    sure: np.ndarray,
    zoom: float,
) -> np.ndarray:
    """The cue that a point could stand for in place of a contour.

    Where the cue follows the flanks of a ridge, people outline it, as they do a leg. Only a clean pen line is then one stroke.
    """
    peaks = cv2.dilate(boundary, None)
    centre, left, right = (at_points(peaks, points + side * aside) for side in (0, -1, 1))
    flanks = np.maximum(left, right)
    clean = ((saving - _CLEAR_LINE) / (_PEN_LINE - _CLEAR_LINE)).clip(0, 1)
    thin = np.hypot(*aside.T) <= _THIN * zoom
    clean = np.maximum(clean * thin, 1.15 * sure * (thin | (flanks < _OUTLINED)))
    on_crest = (centre > 0.9 * flanks) * (2 * saving / _CLEAR_LINE - 0.3).clip(0, 1)
    return np.where(kind == EDGE, 0.7 * centre, np.maximum(centre * on_crest, clean * np.maximum(centre, flanks)))


def _along_frame(points: np.ndarray, normals: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Scanners and cameras leave a dark or bright rim, which is no part of the scene."""
    room = np.minimum(points, np.array(shape[::-1]) - 1 - points)
    near = (room < _RIM) & ((abs(normals) > 0.94) | (room[:, ::-1] < 2 * _RIM))
    return near[:, 0] | near[:, 1]


def _fitted(rgb: np.ndarray, chains: Chains, kinds: list[int], proposals: Proposals, costs: Costs) -> tuple[np.ndarray, ...]:
    """For each point: the kind that suits its chain best, and the bits saved and width of the best shape for its primitive."""
    if not len(chains):
        return np.zeros(0, np.int64), np.zeros(0), np.zeros(0)
    strips = Strips.along(rgb, chains, kinds[0], _PIECE)
    middle = (strips.bounds[1:] + strips.bounds[:-1]) // 2
    middles = chains.points[middle]
    chance = np.repeat((_CHANCE_LENGTH / chains.counts).clip(0.35, 1.2), np.diff(strips.starts))
    floor, ground = costs.texture_floor(chance * at_points(proposals.clutter, middles)), at_points(proposals.ground, middles)
    saved, widths = [], []
    for kind in kinds:
        words = dictionary(kind)
        savings = words.savings(strips.means, strips.squares, floor)
        sizes = np.array([shape.width for shape in words.shapes])
        if kind == RIDGE:  # the tip of any wedge would fit a wide ridge, so it must be long, and the ridge cue sure
            short = np.repeat(chains.counts < 12 * _THIN, np.diff(strips.starts))
            savings[np.ix_(short | (proposals.sure[0, middle] < 0.5), sizes > 2 * _THIN)] = 0
        best = savings.argmax(1)
        colours = np.einsum("pbt,cpt->bpc", words.solvers[best], strips.means) + 128
        saved.append(savings.max(1) * _plausibility(colours, ground))
        widths.append(sizes[best])
    gains = fit_gain(np.array(saved), np.array(kinds)[:, None], costs)
    choice = np.repeat(np.add.reduceat(gains, strips.starts[:-1], axis=1).argmax(0), np.diff(strips.starts))
    saving, width = (np.choose(choice, values) for values in (saved, widths))
    return tuple(np.repeat(values, np.diff(strips.bounds)) for values in (np.array(kinds)[choice], saving, width))


def _plausibility(colours: np.ndarray, ground: np.ndarray) -> np.ndarray | float:
    """From 0 to 1 for (bands, pieces, 3) colours: whether they make lines.

    Their steps must alternate and be of like height, or a simpler profile would do. And a line must differ from the ground
    around, or it is only the gap between two other things.
    """
    if len(colours) == 2:
        return 1.0
    steps = np.diff(colours, axis=0)
    alternating = -(steps[1:] * steps[:-1]).sum(2).max(0)
    line, sides = abs(colours[1] @ _LUMA - ground), abs((colours[0] + colours[-1]) / 2 @ _LUMA - ground)
    apart = ((line + 8) / (sides + 8)).clip(0, 1)
    return apart * (2.5 * alternating / ((steps**2).sum(2).max(0) + 1) - 0.3).clip(0, 1)
