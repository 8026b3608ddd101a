"""Thin curves, parallel groups and trees (Zhu and Wu, section 6.4)."""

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
from .context import Context
from .fitting import Ribbon, fit_ribbons
from .group_chain import Bonds, sample_groups
from .groups import grouped, rows_of
from .link_chain import Path, link_curves
from .proposals import propose_axes
from .relations import Layout, crossings, distinct, parallel_bonds, tree_bonds
from .settings import CurveSettings
from .tips import with_tips


def find_curves(image: Image, cues: Cues, settings: CurveSettings, detail: float, rng: np.random.Generator) -> Curves:
    """The image's thin structures, best first, measured and grouped. More `detail` admits fainter and shorter ones."""
    settings = _at_detail(settings, detail)
    context = Context(image, cues.ridge, settings.silhouettes)
    axes = propose_axes(context.ridge, settings.threshold)
    if not len(axes):
        return Curves(curves=[], groups=[])
    bars = fit_bars(image, context, axes, settings)
    paths, chains = link_curves(image, context.ridge, bars, settings, rng)
    ribbons = with_tips(image, fit_ribbons(image, context.ridge, bars, [path.entries for path in paths])) if paths else []
    kept = distinct(ribbons) if ribbons else {}
    if not kept:
        return Curves(curves=[], groups=[], chains=chains)
    curves, groups, chains["groups"] = _related(image, list(kept.values()), [paths[i] for i in kept], settings, rng)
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
        length_cost=settings.length_cost + 0.5 - detail,
    )


def _related(
    image: Image, ribbons: list[Ribbon], paths: list[Path], settings: CurveSettings, rng: np.random.Generator
) -> tuple[list[Curve], list[Group], Chain]:
    """Order the crossings, sample the groups, and start each branch on its parent."""
    layout = Layout(ribbons)
    crossed, over, parents = crossings(image, layout), defaultdict(list), {}
    for front, back in crossed.tolist():
        over[front].append(back + 1)
    branches, meetings = tree_bonds(layout, crossed, settings)
    bonds = Bonds(*map(np.concatenate, zip(branches, parallel_bonds(layout, settings), strict=True)))
    held, chain = sample_groups(bonds, len(ribbons), settings, rng)
    pairs, in_tree = bonds.hands[held] // 3, held < len(meetings)
    for (child, parent), (end, point) in zip(pairs[in_tree].tolist(), meetings[held[in_tree]], strict=True):
        ribbons[child] = _rooted(ribbons[child].reversed() if end else ribbons[child], layout.points[point])
        parents[child] = parent + 1
    curves = [_entry(i + 1, ribbon, paths[i], sorted(over[i]), parents.get(i)) for i, ribbon in enumerate(ribbons)]
    return *grouped(curves, rows_of((pairs[~in_tree] + 1).tolist())), chain


def _rooted(ribbon: Ribbon, start: np.ndarray) -> Ribbon:
    """The branch starting at this point, without the first few points, which its parent's flank has pulled aside."""
    head = np.hypot(*(ribbon.points[: min(len(ribbon.points) // 2, 10)] - start).T)
    skip = min(int(head.argmin()) + 2, len(ribbon.points) - 1)
    return ribbon._replace(points=np.vstack([start, ribbon.points[skip:]]), widths=ribbon.widths[skip - 1 :])


def _entry(identifier: int, ribbon: Ribbon, path: Path, over: list[int], parent: int | None) -> Curve:
    length, chord = float(arc_lengths(ribbon.points)[-1]), math.dist(ribbon.points[0], ribbon.points[-1])
    return Curve(
        id=identifier,
        points=ribbon.points,
        widths=ribbon.widths,
        salience=0.5 + 0.5 * math.tanh(path.rate - 0.6 + 0.35 * math.log(length / 80)),
        group=None,
        gain=path.gain,
        length=length,
        mean_width=float(ribbon.widths.mean()),
        tortuosity=max(length / chord, 1.0) if chord > 0.5 else None,
        contrast=ribbon.contrast,
        colours=ribbon.colours,
        blur=ribbon.blur,
        over=over,
        parent=parent,
    )
