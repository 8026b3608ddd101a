"""Thin curves, parallel groups and trees (Zhu and Wu, section 6.4)."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from imparse.document.chain import Chain
from imparse.document.curves import Curve, Curves, Group
from imparse.image import Image
from imparse.stages.cues import filters, network
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import Cues

from .bars import fit_bars
from .context import Context
from .energy import salience
from .fitting import fit_ribbons, measured_at_source
from .group_chain import Bonds, sample_groups
from .groups import grouped, rows_of
from .link_chain import link_curves
from .proposals import propose_axes
from .relations import Layout, crossings, distinct, parallel_bonds, tree_bonds
from .ribbons import Ribbon
from .settings import CurveSettings
from .tips import with_tips
from .wide import Copy, is_news, shrunken_copies, with_wide


class FoundCurves(NamedTuple):
    curves: Curves
    warnings: list[str]


class _Look(NamedTuple):
    """What one size of the image shows."""

    ribbons: list[Ribbon]
    chains: dict[str, Chain]
    left_out: float
    """The share of the proposals that were too many."""


def find_curves(
    image: Image, cues: Cues, cue_settings: CueSettings, settings: CurveSettings, detail: float, rng: np.random.Generator
) -> FoundCurves:
    """The image's curves, best first, measured at full resolution and grouped. More `detail` admits fainter and shorter ones."""
    settings = _at_detail(settings, detail)
    context = Context(image, cues.ridge, "anywhere" if settings.silhouettes else "sky")
    ribbons, chains, left_out = _look(image, context, settings, rng)
    if image.frame.full != image.frame.working:
        ribbons = measured_at_source(image, ribbons)
    for copy in shrunken_copies(image):
        if wide := _wide_curves(image, copy, ribbons, cue_settings, settings, rng.spawn(1)[0]):
            ribbons = with_wide(ribbons, wide)
    warnings = [_too_dense(left_out)] if left_out and ribbons else []
    if not ribbons:
        return FoundCurves(Curves(curves=[], groups=[], chains=chains or None), warnings)
    curves, groups, chains["groups"] = _related(image, sorted(ribbons, key=lambda ribbon: -ribbon.gain), settings, rng)
    return FoundCurves(Curves(curves=curves, groups=groups, chains=chains), warnings)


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


def _look(image: Image, context: Context, settings: CurveSettings, rng: np.random.Generator) -> _Look:
    axes, left_out = propose_axes(context.ridge, settings.threshold)
    if not len(axes):
        return _Look([], {}, left_out)
    bars = fit_bars(image, context, axes, settings)
    paths, chains = link_curves(image, context.ridge, bars, settings, rng)
    ribbons = distinct(with_tips(image, fit_ribbons(image, context.ridge, bars, paths))) if paths else []
    return _Look(ribbons, chains, left_out)


def _wide_curves(
    image: Image, copy: Copy, finer: list[Ribbon], cue_settings: CueSettings, settings: CurveSettings, rng: np.random.Generator
) -> list[Ribbon]:
    """What a shrunken copy adds to the curves of the finer looks, at the working size."""
    measure = network.measure if cue_settings.source == "network" else filters.measure
    cue = copy.cue(lambda rgb: measure(rgb)[1], finer)
    if cue is None:
        return []
    scale = copy.image.frame.scale
    found = _look(copy.image, Context(copy.image, cue, silhouettes=None), settings, rng).ribbons
    wide = [ribbon.scaled(scale)._replace(gain=ribbon.gain * scale.mean()) for ribbon in found if copy.believes(ribbon)]
    return [ribbon for ribbon in measured_at_source(image, wide) if is_news(ribbon, finer, scale.mean())]


def _too_dense(left_out: float) -> str:
    return (
        f"the lines lie too densely: the faintest {math.ceil(100 * left_out)}% of them were not examined, "
        "so the curves' total length may be too low"
    )


def _related(
    image: Image, ribbons: list[Ribbon], settings: CurveSettings, rng: np.random.Generator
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
    curves = [_entry(i + 1, ribbon, sorted(over[i]), parents.get(i)) for i, ribbon in enumerate(ribbons)]
    return *grouped(curves, rows_of((pairs[~in_tree] + 1).tolist())), chain


def _rooted(ribbon: Ribbon, start: np.ndarray) -> Ribbon:
    """The branch starting at this point, without the first few points, which its parent's flank has pulled aside."""
    head = np.hypot(*(ribbon.points[: min(len(ribbon.points) // 2, 10)] - start).T)
    skip = min(int(head.argmin()) + 2, len(ribbon.points) - 1)
    return ribbon._replace(points=np.vstack([start, ribbon.points[skip:]]), widths=ribbon.widths[skip - 1 :])


def _entry(identifier: int, ribbon: Ribbon, over: list[int], parent: int | None) -> Curve:
    if ribbon.closed:
        ribbon.points[0] = ribbon.points[-1] = (ribbon.points[0] + ribbon.points[-1]) / 2
    length, chord = ribbon.length, math.dist(ribbon.points[0], ribbon.points[-1])
    curve = Curve(
        id=identifier,
        points=ribbon.points,
        widths=ribbon.widths,
        salience=salience(ribbon.rate, length),
        group=None,
        gain=ribbon.gain,
        length=length,
        mean_width=float(ribbon.widths.mean()),
        tortuosity=max(length / chord, 1.0) if chord > 0.5 else None,
        contrast=ribbon.contrast,
        colours=ribbon.colours,
        blur=ribbon.blur,
        over=over,
        parent=parent,
    )
    width, x, y = curve.widest()
    return replace(curve, max_width=width, max_width_x=x, max_width_y=y)
