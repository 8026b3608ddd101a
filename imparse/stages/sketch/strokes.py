"""From the edited graph to the document's strokes and nodes."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np

from imparse.document.sketch import JunctionType, Node, NodeKind, Stroke
from imparse.geometry.polylines import key_points

from .blobs import Blob
from .chains import Chains, norms, units
from .energy import Costs
from .graph import Graph, paths
from .profiles import KINDS, Shape, fit
from .salience import saliences

_BLURRED = 5  # points next to a node, where the filters see more than one arm
_ARM = 12  # the point up to which an arm's direction is measured
_STRAIGHT = math.radians(25)
_PIECE = 18.0  # pixels of stroke for each set of colours
_KINDS_BY_DEGREE: dict[int, NodeKind] = {1: "end", 3: "junction", 4: "cross"}


def describe(rgb: np.ndarray, graph: Graph, blobs: list[Blob], costs: Costs) -> tuple[list[Stroke], list[Node]]:
    rough, vertices = paths(graph)
    tips = np.stack([rough.starts[:-1], rough.starts[1:] - 1], 1)
    chains = _settled(rough, tips, vertices[tips], graph, rgb.shape[:2])
    kinds = np.rint(rough.means(graph.kind[vertices])).astype(int)
    profiles: dict[int, tuple[Shape, np.ndarray]] = {}
    for kind in range(len(KINDS)):
        fits = fit(rgb, chains.only(kinds == kind).evened(), kind, _PIECE * max(costs.zoom, 1) ** 0.5)
        profiles |= dict(zip(np.flatnonzero(kinds == kind).tolist(), fits, strict=True))
    starts = chains.starts.tolist()
    strokes, rounded = [], chains.points.round(1)
    for i, salience in enumerate(saliences(graph, rough, vertices).round(2).tolist()):
        shape, colours = profiles[i]
        points = rounded[starts[i] : starts[i + 1]][
            key_points(chains.points[starts[i] : starts[i + 1]], _tolerance(shape, colours))
        ]
        strokes.append(
            Stroke(id=i + 1, kind=KINDS[kinds[i]], salience=salience, **shape._asdict(), points=points, colours=colours)
        )
    nodes = _nodes(chains, tips, vertices[tips], graph)
    nodes += [
        Node(id=i, kind="blob", x=x, y=y, strokes=[], radius=shape.width / 2, blur=shape.blur, colours=colours)
        for i, (x, y, shape, colours) in enumerate(blobs, len(nodes) + 1)
    ]
    return strokes, nodes


def _tolerance(shape: Shape, colours: np.ndarray) -> float:
    """How far simplifying may move a stroke: the steeper its profile, the more a misplaced line shows."""
    contrast = max(map(abs, (colours[:, 1] - colours[:, 0]).sum(0).tolist())) / len(colours)
    return min(max(16 * (shape.blur + 0.4) / (contrast + 1), 0.15), 0.45)


def _inward(chains: Chains, tips: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
    """(strokes, 2, 2): the point so many steps in from each end of each stroke, at most its other end."""
    return chains.points[tips + np.minimum(steps, chains.counts[:, None] - 1) * np.array([1, -1])]


def _settled(chains: Chains, tips: np.ndarray, nodes: np.ndarray, graph: Graph, shape: tuple[int, ...]) -> Chains:
    """Each node moved to where the lines of its arms cross, by least squares, and the arms led straight to it."""
    blurred = np.minimum(_BLURRED, (chains.counts[:, None] - 1) // 3) * ((graph.degree[nodes] > 2) | graph.corner[nodes])
    blurred *= graph.degree[nodes] > 1
    near, far = _inward(chains, tips, blurred), _inward(chains, tips, np.minimum(_ARM, chains.counts[:, None] - 1 - blurred))
    normals = units(far - near)[..., ::-1] * [1, -1]
    weights = (norms(far - near) / (_ARM - _BLURRED)) ** 2 * (blurred > 0)
    distinct, index = np.unique(nodes, return_inverse=True)
    matrices, pulls = np.tile(0.02 * np.eye(2), (len(distinct), 1, 1)), np.zeros((len(distinct), 2))
    np.add.at(matrices, index, weights[..., None, None] * normals[..., None] * normals[..., None, :])
    np.add.at(pulls, index, (weights * ((near - chains.points[tips]) * normals).sum(2))[..., None] * normals)
    moves = np.linalg.solve(matrices, pulls[..., None])[..., 0]
    moves *= np.minimum(4 / (norms(moves) + 1e-9), 1)[:, None]
    points, places = chains.points.copy(), (graph.points[distinct] + moves)[index]
    for step in range(_BLURRED):
        led = step < blurred
        points[(tips + step * np.array([1, -1]))[led]] = places[led] + (near - places)[led] * (step / blurred[led])[:, None]
    points[tips] = places
    return Chains(points.clip(-0.5, np.array(shape[::-1]) - 0.5), chains.starts)


def _nodes(chains: Chains, tips: np.ndarray, vertices: np.ndarray, graph: Graph) -> list[Node]:
    x, y = np.moveaxis(_inward(chains, tips, _ARM) - chains.points[tips], 2, 0)
    angles, places = np.arctan2(y, x).ravel().tolist(), chains.points[tips.ravel()].round(1).tolist()
    arms = defaultdict(list)
    is_node = ((graph.degree[vertices] != 2) | graph.corner[vertices]) & ~graph.leaves[vertices]
    for tip, vertex in zip(np.flatnonzero(is_node).tolist(), vertices[is_node].tolist(), strict=True):
        arms[vertex].append(tip)
    nodes = []
    for i, members in enumerate(arms.values(), 1):
        members.sort(key=angles.__getitem__)
        around = [(angles[tip] - angles[members[k - 1]]) % math.tau for k, tip in enumerate(members)]
        kind = _KINDS_BY_DEGREE.get(len(members)) or ("corner" if abs(around[0] - math.pi) > _STRAIGHT else "joint")
        shape = None
        if kind == "junction":
            shape, odd = _junction_type(around)
            members.append(members.pop(odd))
        (across, down), strokes = places[members[0]], [tip // 2 + 1 for tip in members]
        nodes.append(Node(id=i, kind=kind, type=shape, x=across, y=down, strokes=strokes))
    return nodes


def _junction_type(around: list[float]) -> tuple[JunctionType, int]:
    """The type by the widest angle, and the arm opposite that angle. `around[k]` lies between the arms k - 1 and k."""
    widest = max(around)
    return "T" if abs(widest - math.pi) < _STRAIGHT else "arrow" if widest > math.pi else "Y", (around.index(widest) + 1) % 3
