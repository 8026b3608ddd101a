"""Grouping by the trunk's features: atoms into the parts of a thing, and what is left of the regions into stuff."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from imparse.geometry.graphs import contacts
from imparse.geometry.rasters import at_points, census, pieces
from imparse.runtime.kernel import kernel
from imparse.stages.cues.stage import OBJECT_AREA
from imparse.stages.features.readings import SEMANTIC

from .evidence import Evidence, Maps, Pooling
from .pointing import Pointer

# All set by eye, on the training photos.
_DIMENSIONS = 48  # the features are projected at random to so many, which keeps their distances
_MOST_PARTS, _LEAST_WITH_PARTS = 6, 0.01  # a thing under this share of the picture has no parts
_MOST_STUFF = 9
_APART = 1.6  # how much more alike two stretches of stuff must be if they do not touch
_NAME, _DEPTH, _THING = 0.9, 0.5, 0.9  # the weights of a piece's stuff name, log disparity and thingness, beside its features
_SCRAP, _SPECK = 120, 20  # pixels of a 481 x 321 picture
_THIN = 2.2  # a piece whose area is under this times its perimeter is a sliver


def looks(patches: np.ndarray) -> np.ndarray:
    """Short vectors of about unit length, which lie close for patches that show the same."""
    semantic = patches[..., SEMANTIC]
    projection = np.random.default_rng(0).standard_normal((semantic.shape[2], _DIMENSIONS), np.float32)
    return semantic @ projection / np.float32((semantic.shape[2] * _DIMENSIONS) ** 0.5)


@kernel
def ward(vectors: np.ndarray, areas: np.ndarray, strain: np.ndarray, limit: float, most: int) -> np.ndarray:
    """Ward's clustering: join the two whose union adds least scatter, while that is under `limit` or there are over `most`.

    Each pair's cost is multiplied by its `strain`, and a union takes the lesser of its members'. The arrays are changed.
    """
    count = len(areas)
    groups, costs, partners = np.arange(count), np.full((count, count), np.inf), np.zeros(count, np.int64)
    for first in range(count):
        for second in range(first):
            costs[first, second] = costs[second, first] = _cost(vectors, areas, strain, first, second)
    for row in range(count):
        partners[row] = _cheapest(costs, row)
    for left in range(count, 1, -1):
        kept = 0
        for row in range(count):
            kept = row if costs[row, partners[row]] < costs[kept, partners[kept]] else kept
        gone = partners[kept]
        if costs[kept, gone] > limit and left <= most:
            break
        for axis in range(vectors.shape[1]):
            vectors[kept, axis] += (vectors[gone, axis] - vectors[kept, axis]) * areas[gone] / (areas[gone] + areas[kept])
        areas[kept] += areas[gone]
        for other in range(count):
            groups[other] = kept if groups[other] == gone else groups[other]
            strain[kept, other] = strain[other, kept] = min(strain[kept, other], strain[gone, other])
            costs[gone, other] = costs[other, gone] = np.inf
            if groups[other] == other != kept:
                costs[kept, other] = costs[other, kept] = _cost(vectors, areas, strain, kept, other)
        for row in range(count):
            if groups[row] == row and (row == kept or partners[row] == kept or partners[row] == gone):
                partners[row] = _cheapest(costs, row)
            elif costs[row, kept] < costs[row, partners[row]]:
                partners[row] = kept
    return groups


@kernel
def _cheapest(costs: np.ndarray, row: int) -> int:
    """A kernel that calls `argmin` imports SciPy's linear algebra whenever it is loaded."""
    best = 0
    for column in range(costs.shape[1]):
        if costs[row, column] < costs[row, best]:
            best = column
    return best


@kernel
def _cost(vectors: np.ndarray, areas: np.ndarray, strain: np.ndarray, first: int, second: int) -> float:
    squared = 1e-6
    for axis in range(vectors.shape[1]):
        squared += (vectors[first, axis] - vectors[second, axis]) ** 2
    return strain[first, second] * squared * areas[first] * areas[second] / (areas[first] + areas[second])


def _grouped(vectors: np.ndarray, areas: np.ndarray, touching: np.ndarray, apart: float, limit: float, most: int) -> np.ndarray:
    """Groups numbered from 0."""
    groups = ward(np.array(vectors, float, order="C"), np.array(areas, float), np.where(touching, 1.0, apart), float(limit), most)
    return np.unique(groups, return_inverse=True)[1]


def _touching(count: int, pairs: np.ndarray) -> np.ndarray:
    touching = np.zeros((count, count), bool)
    touching[pairs[:, 0], pairs[:, 1]] = touching[pairs[:, 1], pairs[:, 0]] = True
    return touching


def parts_of(things: np.ndarray, evidence: Evidence, patch_looks: np.ndarray, limit: float) -> np.ndarray:
    """For each pixel of a thing, the number from 0 of its part within that thing."""
    atoms, count = evidence.atoms, evidence.pooling.count + 1
    codes = things * np.int32(count) + atoms.labels
    shown = np.bincount(codes.ravel(), minlength=(things.max() + 1) * count).reshape(-1, count)
    vectors, touching, parts = (
        evidence.pooling.of_patches(patch_looks),
        _touching(count - 1, atoms.pairs),
        np.zeros(shown.shape, np.int32),
    )
    for thing in np.flatnonzero(shown[1:].sum(1) > _LEAST_WITH_PARTS * things.size) + 1:
        members = np.flatnonzero(shown[thing, 1:])
        areas = shown[thing, members + 1] / shown[thing].sum()
        strictness = (0.2 * things.size / shown[thing].sum()) ** 0.3  # a small thing has fewer parts
        parts[thing, members + 1] = _grouped(
            vectors[members], areas, touching[np.ix_(members, members)], 3.0, limit * strictness, _MOST_PARTS
        )
    return parts.ravel()[codes]


def recut(things: np.ndarray, parts: np.ndarray, regions: np.ndarray, pointers: Sequence[Pointer] = ()) -> tuple[np.ndarray, ...]:
    """The regions cut along the outlines of things and parts, from 1; and each one's thing, part and old region.

    A scrap that the cutting leaves joins its neighbour within the same thing, or within the stuff. A speck joins any.
    """
    labels = pieces(((things * _MOST_PARTS + parts) * (regions.max() + 1) + regions) * (regions > 0))
    areas, somewhere = census(labels)
    owners, kinds, origins = (values.ravel()[somewhere] for values in (things, parts, regions))
    pairs, _, edge_of = contacts(labels)
    unit, lengths = (OBJECT_AREA / labels.size) ** 0.5, np.bincount(edge_of, minlength=len(pairs))
    perimeters = np.bincount(pairs.ravel(), lengths.repeat(2), len(areas))
    is_cut = areas < 0.9 * np.bincount(origins, areas)[origins]
    scraps = is_cut & ((areas * unit**2 < _SCRAP) | (areas * unit < _THIN * perimeters))
    for pointer in pointers:
        scraps[at_points(labels, np.vstack([pointer.points, pointer.outside]))] = False
    scraps[0] = False
    into = np.arange(len(areas))
    for scrap in np.flatnonzero(scraps)[np.argsort(areas[scraps], kind="stable")].tolist():
        ends = into[pairs]
        shared = np.bincount(ends[:, ::-1][ends == scrap], lengths.repeat(2)[(ends == scrap).ravel()], len(areas))
        shared[scrap] = 0
        kindred = shared * (owners == owners[scrap]) * (1 + (kinds == kinds[scrap]))
        if kindred.any() or (shared.any() and areas[scrap] * unit**2 < _SPECK):
            target = (kindred if kindred.any() else shared).argmax()
            into[into == scrap] = target
            areas[target] += areas[scrap]
    kept = np.unique(into[1:])
    kept = kept[np.argsort(-areas[kept], kind="stable")]
    numbers = np.zeros(len(areas), np.int32)
    numbers[kept] = np.arange(1, len(kept) + 1)
    return numbers[into].take(labels), owners[kept], kinds[kept], origins[kept]


def stretches(
    pooling: Pooling, loose: np.ndarray, areas: np.ndarray, pairs: np.ndarray, maps: Maps, patch_looks: np.ndarray, limit: float
) -> np.ndarray:
    """A stretch, from 0, for each of the `loose` regions. One may lie in several pieces, as sky does behind a tree."""
    depths, thingness = pooling.of_map(maps.log_disparity), pooling.of_map(maps.thing)
    thingness = np.maximum(thingness, pooling.of_map(maps.subject))
    vectors = np.column_stack(
        [pooling.of_patches(np.dstack([patch_looks, _NAME * maps.stuff])), _DEPTH * depths, _THING * thingness]
    )
    touching = _touching(len(areas), pairs)[np.ix_(loose, loose)]
    return _grouped(vectors[loose], areas[loose] / areas.sum(), touching, _APART, limit, _MOST_STUFF)
