"""The user's word on what lies in front, as edges of the field."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter

import numpy as np

from imparse.errors import InputError
from imparse.geometry.rasters import at_points

_BINDING = 1000.0  # nats


def front_edges(nodes: np.ndarray, fronts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of nodes and their costs as `order_costs` gives them, for (hints, 2, 2) points."""
    pairs, order = at_points(nodes, fronts).astype(np.int64), TopologicalSorter[int]()
    for number, (front, back) in enumerate(pairs.tolist(), 1):
        if min(front, back) < 0:
            raise InputError(f"a point of front hint {number} lies on a transparent pixel")
        if front == back:
            raise InputError(f"both points of front hint {number} lie on one layer; part them with a --thing for each")
        order.add(front, back)
    try:
        order.prepare()
    except CycleError:
        raise InputError("the front hints contradict each other: they put a layer in front of itself") from None
    return pairs, np.tile([_BINDING, _BINDING, 0.0], (len(pairs), 1))
