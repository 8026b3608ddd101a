"""The Hasse diagram of the surfaces' partial order."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from imparse.document.layers import Layers, Occlusion, Reading, Surface

from . import canvas
from .canvas import GREY, INK, WHITE, Colour

_RAMP = np.array([(24, 52, 104), (52, 124, 170), (134, 196, 190), (253, 236, 160)])  # lighter is nearer, whatever hues one sees
_MOST_OVERLAYS, _MOST_NUMBERS = 3, 9
_MOST_OBLONG = 4  # the longer side over the shorter, however long a strip the image is


def rank_colours(surfaces: Sequence[Surface]) -> list[Colour]:
    stops = np.linspace(0, len(_RAMP) - 1, max((surface.rank for surface in surfaces), default=0) + 1)
    red, green, blue = (np.interp(stops, np.arange(len(_RAMP)), plane).round().astype(int).tolist() for plane in _RAMP.T)
    return list(zip(red, green, blue, strict=True))


def badge(picture: np.ndarray, text: str, at: Sequence[float], radius: float, colour: Colour) -> None:
    canvas.dot(picture, at, radius * 1.1, INK if sum(colour) > 400 else WHITE)
    canvas.dot(picture, at, radius, colour)
    canvas.write(picture, text, at, radius * min(1.3, 2.9 / len(text)), INK if sum(colour) > 400 else WHITE, centred=True)


def draw_hasse(reading: Layers | Reading, named: Sequence[Surface], shape: Sequence[int]) -> np.ndarray:
    """The order among the `named` surfaces, nearest at the top, with the commonest places of curves, text and faces."""
    shape = [min(side, _MOST_OBLONG * min(shape)) for side in shape]
    picture, weight, colours = canvas.blank(shape), canvas.pen(shape), rank_colours(reading.surfaces)
    ids = [surface.id for surface in named]
    edges, overlays = _covering(reading, ids), _overlays(reading, ids)
    edges += [(-i, back) for i, (_, over) in enumerate(overlays, 1) for back in over]
    places = _layout(ids + [-i for i in range(1, len(overlays) + 1)], edges, shape)
    radius = min(12 * weight, 0.3 * shape[0] / max(len({y for _, y in places.values()}), 1))
    direct = {(relation.front, relation.back): relation for relation in reading.occludes}
    paths = [_route(places[front], places[back], np.array(list(places.values())), radius) for front, back in edges]
    for edge, path in zip(edges, paths, strict=True):
        _edge(picture, path, direct.get(edge), weight, len(edges) <= _MOST_NUMBERS)
    for surface in named:
        badge(picture, str(surface.id), places[surface.id], radius, colours[surface.rank])
    for i, (label, _) in enumerate(overlays, 1):
        canvas.write(picture, label, places[-i], 12 * weight, INK, centred=True, plate=(228, 228, 232))
    return picture


def _covering(reading: Layers | Reading, ids: list[int]) -> list[tuple[int, int]]:
    """The pairs among `ids` that are ordered, through any surfaces, with none of `ids` between them."""
    ranks, chosen = {surface.id: surface.rank for surface in reading.surfaces}, set(ids)
    behind: dict[int, set[int]] = defaultdict(set)
    for relation in sorted(reading.occludes, key=lambda relation: ranks[relation.front]):
        behind[relation.front] |= behind[relation.back] | ({relation.back} & chosen)
    return [(front, back) for front in ids for back in sorted(behind[front].difference(*(behind[i] for i in behind[front])))]


def _overlays(reading: Layers | Reading, ids: list[int]) -> list[tuple[str, list[int]]]:
    """Labels for overlays of one kind, counted by the nearest surface that they lie over."""
    ranks = {surface.id: surface.rank for surface in reading.surfaces}
    overlays = reading.overlays if isinstance(reading, Layers) else []
    counts = Counter((overlay.kind, max(overlay.over, key=ranks.__getitem__)) for overlay in overlays if overlay.over)
    commonest = [(kind, back, count) for (kind, back), count in counts.most_common() if back in ids][:_MOST_OVERLAYS]
    return [(f" {kind} " if count == 1 or kind == "text" else f" {count} {kind}s ", [back]) for kind, back, count in commonest]


def _layout(nodes: list[int], edges: list[tuple[int, int]], shape: Sequence[int]) -> dict[int, tuple[float, float]]:
    """Rows by the longest chain below, and in each row the order of the neighbours' mean places (Sugiyama)."""
    levels, neighbours = dict.fromkeys(nodes, 0), {node: [node] for node in nodes}
    for _ in nodes:
        for front, back in edges:
            levels[front] = max(levels[front], levels[back] + 1)
    for front, back in edges:
        neighbours[front].append(back)
        neighbours[back].append(front)
    rows = [[node for node in nodes if levels[node] == level] for level in range(max(levels.values(), default=0) + 1)]
    across = dict.fromkeys(nodes, 0.5)
    for row in (rows + rows[::-1]) * 2:
        row.sort(key=lambda node: sum(across[other] for other in neighbours[node]) / len(neighbours[node]))
        across |= {node: (i + 1) / (len(row) + 1) for i, node in enumerate(row)}
    return {node: (across[node] * shape[1], (1 - (levels[node] + 0.5) / len(rows)) * shape[0]) for node in nodes}


def _route(start: Sequence[float], end: Sequence[float], nodes: np.ndarray, radius: float) -> np.ndarray:
    """The least bowed path that keeps clear of the other nodes."""
    along = np.linspace(0, 1, 25)
    line, others = np.linspace(complex(*start), complex(*end), len(along)), nodes @ [1, 1j]
    paths = line + radius * np.array([[0], [1], [-1], [2], [-2], [3], [-3]]) * 4 * along * (1 - along)
    others = others[(others != line[0]) & (others != line[-1])]
    best = paths[abs(paths[..., None] - others).min((1, 2), initial=1.6 * radius).argmax()]
    return np.stack([best.real, best.imag], 1)


def _edge(picture: np.ndarray, path: np.ndarray, relation: Occlusion | None, weight: float, numbered: bool) -> None:
    doubtful = relation is not None and relation.probability < 0.8
    (canvas.dashed if doubtful else canvas.lines)(picture, [path], GREY if doubtful else INK, weight)
    if relation and (numbered or doubtful):
        canvas.write(picture, f"{relation.probability:.2f}", path[len(path) // 2], 10 * weight, INK, centred=True, plate=WHITE)
