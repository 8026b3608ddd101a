"""Thin curves, parallel groups and trees (Zhu and Wu, section 6.4; Tu and Zhu, "Parsing images into regions and curves")."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from imparse.document.chain import Chain
from imparse.document.curves import Curve, Curves, Group
from imparse.geometry.polylines import arc_lengths
from imparse.image import Image
from imparse.stages.cues.stage import Cues

from .bars import fit_bars
from .fitting import Ribbon, fit_ribbons
from .grouping import Bonds, sample_groups
from .groups import grouped, rows_of
from .linking import link_curves
from .proposals import propose_axes
from .relations import Layout, crossings, parallel_bonds, tree_bonds
from .settings import CurveSettings
from .tips import with_tips


def find_curves(image: Image, cues: Cues, settings: CurveSettings, detail: float, rng: np.random.Generator) -> Curves:
    """The image's thin structures, measured and grouped. More `detail` admits fainter and shorter ones."""
    settings = _at_detail(settings, detail)
    axes = propose_axes(cues.ridge, settings.threshold)
    if not len(axes):
        return Curves(curves=[], groups=[])
    bars = fit_bars(image, cues.ridge, axes, settings)
    found, chains = link_curves(image, cues.ridge, bars, settings, rng)
    if not found:
        return Curves(curves=[], groups=[], chains=chains)
    ribbons = with_tips(image, fit_ribbons(image, bars, [path.entries for path in found]))
    curves, groups, chains["groups"] = _related(image, ribbons, [path.gain for path in found], settings, rng)
    return Curves(curves=curves, groups=groups, chains=chains)


def keep_curves(curves: Curves, ids: set[int]) -> Curves:
    """Only these curves, under the same ids. A tree falls apart where a branch has gone; a parallel group closes ranks."""
    kept = [
        replace(curve, over=[other for other in curve.over if other in ids], parent=curve.parent if curve.parent in ids else None)
        for curve in curves.curves
        if curve.id in ids
    ]
    rows = [[member for member in group.curves if member in ids] for group in curves.groups if group.kind == "parallel"]
    kept, groups = grouped(kept, rows)
    return replace(curves, curves=kept, groups=groups)


def _at_detail(settings: CurveSettings, detail: float) -> CurveSettings:
    coarser = 2 ** (1 - 2 * detail)
    return replace(
        settings,
        threshold=min(settings.threshold * coarser, 0.9),
        end_cost=settings.end_cost * coarser,
        length_cost=settings.length_cost + 0.6 * (0.5 - detail),
    )


def _related(
    image: Image, ribbons: list[Ribbon], gains: list[float], settings: CurveSettings, rng: np.random.Generator
) -> tuple[list[Curve], list[Group], Chain]:
    """Sample the groups, start each branch on its parent, and order the crossings."""
    layout = Layout(ribbons)
    crossed = crossings(image, layout)
    (branches, meetings), neighbours = tree_bonds(layout, crossed, settings), parallel_bonds(layout, settings)
    bonds = Bonds(*map(np.concatenate, zip(branches, neighbours, strict=True)))
    held, grouping = sample_groups(bonds, len(ribbons), settings, rng)
    in_tree, parents, over = held < len(meetings), {}, defaultdict(list)
    for (child, parent), (end, point) in zip((bonds.hands[held[in_tree]] // 3).tolist(), meetings[held[in_tree]], strict=True):
        ribbons[child], parents[child] = (
            _rooted(ribbons[child].reversed() if end else ribbons[child], layout.points[point]),
            parent + 1,
        )
    for front, back in crossed.tolist():
        over[front].append(back + 1)
    curves = [_entry(i + 1, ribbon, gains[i], sorted(over[i]), parents.get(i)) for i, ribbon in enumerate(ribbons)]
    curves, groups = grouped(curves, rows_of((bonds.hands[held[~in_tree]] // 3 + 1).tolist()))
    return curves, groups, grouping


def _rooted(ribbon: Ribbon, start: np.ndarray) -> Ribbon:
    """The branch starting at this point, without the first few points, which its parent's flank has pulled aside."""
    head = np.hypot(*(ribbon.points[: max(min(len(ribbon.points) // 2, 10), 1)] - start).T)
    skip = min(int(head.argmin()) + 2, len(ribbon.points) - 1)
    return ribbon._replace(points=np.vstack([start, ribbon.points[skip:]]), widths=ribbon.widths[skip - 1 :])


def _entry(identifier: int, ribbon: Ribbon, gain: float, over: list[int], parent: int | None) -> Curve:
    if ribbon.closed and parent is None:
        ribbon.points[-1] = ribbon.points[0]
    length, chord = float(arc_lengths(ribbon.points)[-1]), math.dist(ribbon.points[0], ribbon.points[-1])
    return Curve(
        id=identifier,
        points=ribbon.points,
        widths=ribbon.widths,
        salience=1 - math.exp(-gain / (10 + 0.3 * length)),
        group=None,
        gain=gain,
        length=length,
        mean_width=float(ribbon.widths.mean()),
        tortuosity=max(length / chord, 1.0) if chord > 0.5 else None,
        contrast=ribbon.contrast,
        colours=ribbon.colours,
        blur=ribbon.blur,
        over=over,
        parent=parent,
    )
