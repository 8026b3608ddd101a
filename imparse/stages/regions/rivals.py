"""Faces, text and curves as rivals of the regions: the pixels that each would take, and the borders that it would explain."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from imparse.document.curves import Curve
from imparse.document.objects import Object
from imparse.geometry.polylines import tangents
from imparse.geometry.rasters import at_points
from imparse.image import Image

from .atoms import Atoms
from .energy import Rivals
from .samples import Samples

Rival = Object | Curve
_EMBLEM = 0.08  # of the picture's side
_SAME_COLOUR = 14  # grey levels


def footprints(shape: tuple[int, int], rivals: Sequence[Rival]) -> np.ndarray:
    """The index of the rival at each pixel, or -1. Where they overlap, the one that gains most has the pixel."""
    owners = np.full(shape, -1, np.int32)
    for index in sorted(range(len(rivals)), key=lambda i: rivals[i].gain):
        rival = rivals[index]
        if isinstance(rival, Curve):
            cv2.polylines(
                owners, [np.rint(rival.points).astype(np.int32)], False, index, round(float(np.median(rival.widths))) + 3
            )
        else:
            rings = [np.rint(ring).astype(np.int32) for ring in (rival.lettering and rival.lettering.glyphs) or [rival.polygon]]
            cv2.polylines(cv2.fillPoly(owners, rings, index), rings, True, index, 3)
    return owners


def pack_rivals(
    rivals: Sequence[Rival], image: Image, atoms: Atoms, samples: Samples, sampled: np.ndarray, cues: np.ndarray
) -> Rivals:
    """`sampled` is the atom of each sample, or -1, and `cues` the boundary cue at each crack. The costs are left at 0."""
    owners, count = footprints(atoms.labels.shape, rivals), len(atoms.areas)
    on_grid = samples.on_grid(owners).astype(np.int64)
    taken, rows = (on_grid >= 0) & (sampled >= 0), np.full(sampled.shape, -1)
    parts, rows[taken] = np.unique(on_grid[taken] * count + sampled[taken], return_inverse=True)

    at_cracks, edges = atoms.at_cracks(owners).astype(np.int64), len(atoms.pairs) + 1
    under = at_cracks >= 0
    codes, inverse = np.unique(at_cracks[under] * edges + atoms.edge_of[under], return_inverse=True)
    slivers = _covered(atoms, owners)[atoms.pairs[codes % edges]].max(1, initial=0) > 0.75
    explained = _explained(rivals, image.rgb, codes // edges, slivers)
    return Rivals(
        costs=np.zeros(len(rivals)),
        part_starts=np.searchsorted(parts // count, np.arange(len(rivals) + 1)),
        part_atoms=parts % count,
        part_sums=samples.sums(rows, len(parts)),
        relief_starts=np.searchsorted(codes // edges, np.arange(len(rivals) + 1)),
        relief_edges=np.ascontiguousarray(np.column_stack([codes % edges, atoms.pairs[codes % edges]])),
        reliefs=np.bincount(inverse, cues[under], len(codes)) * atoms.unit * explained,
    )


def _covered(atoms: Atoms, owners: np.ndarray) -> np.ndarray:
    """The share of each atom that lies under a rival."""
    return np.bincount(atoms.labels[owners >= 0], minlength=len(atoms.areas) + 1)[1:] * atoms.unit**2 / atoms.areas


def _wires(rivals: Sequence[Rival], rgb: np.ndarray) -> np.ndarray:
    """Which rivals are curves with one colour on both sides and a free end. An inked outline closes, or meets others."""
    curves = {index: rival for index, rival in enumerate(rivals) if isinstance(rival, Curve)}
    crowd, wires = np.zeros(rgb.shape[:2], np.uint8), np.zeros(len(rivals), bool)
    marks = [np.rint(curve.points).astype(np.int32) for curve in curves.values()]
    cv2.polylines(crowd, marks, False, 1)
    for (index, curve), mark in zip(curves.items(), marks, strict=True):
        across = tangents(np.ascontiguousarray(curve.points, float), 2)[:, ::-1] * (1, -1) * (curve.widths[:, None] / 2 + 3)
        left, right = (at_points(rgb, curve.points + side).astype(int) for side in (across, -across))
        reach = round(2 * curve.mean_width) + 6
        ends = (
            crowd[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1].sum() for x, y in mark[[0, -1]].clip(0)
        )
        wires[index] = abs(np.median(left - right, 0)).max() < _SAME_COLOUR and min(ends) <= reach + 2
    return wires


def is_emblem(item: Object, shape: tuple[int, int]) -> bool:
    """Whether it is a large letter or two, which is as much a shape as it is text, and so is no rival of the regions."""
    return item.kind == "text" and len(item.text or "") <= 2 and item.box[2:].min() > _EMBLEM * (shape[0] * shape[1]) ** 0.5


def lettered(curve: Curve, objects: Sequence[Object]) -> bool:
    """Whether the curve lies within an accepted face or line of text, which explains it already."""
    points = curve.points[:: len(curve.points) // 8 + 1].tolist()
    polygons = (item.polygon.astype(np.float32) for item in objects if item.gain > 0)
    return any(all(cv2.pointPolygonTest(polygon, point, True) > -3 for point in points) for polygon in polygons)


def _explained(rivals: Sequence[Rival], rgb: np.ndarray, index: np.ndarray, slivers: np.ndarray) -> np.ndarray:
    """The share of a border's cue that the rival `index` on it explains; `slivers` marks the borders of atoms that it covers.

    Text explains its glyphs' outlines, and a wire all that runs along it. Any other curve explains enough of a sliver's two
    borders that one will do. A face explains none: it may be a region too.
    """
    kinds = np.array(["curve" if isinstance(rival, Curve) else rival.kind for rival in rivals], str)
    return np.where((kinds == "text") | _wires(rivals, rgb), 1.0, 0.0)[index].clip(0.35 * slivers * (kinds == "curve")[index])
