"""A match as the document holds it: its outline, its parts, and its deformed strokes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from imparse.document.objects import TemplateObject, TemplatePart

from .candidates import best_activity
from .energy import Evidence, Model, part_ratios
from .matches import Match
from .poses import MIRROR, TURN, axes, box_of, hull, placed
from .responses import ANGLES, NORMALS, PITCH, STROKE_LENGTH

_SEEN = 0.3  # the response from which a stroke is said to have found an edge
_AROUND = 4.0 * np.array([(1, 0.4), (0.4, 1), (-0.4, 1), (-1, 0.4), (-1, -0.4), (-0.4, -1), (0.4, -1), (1, -0.4)])


class Deformed(NamedTuple):
    strokes: list[np.ndarray]
    parts: list[TemplatePart]
    """Numbered from 1."""


def deform(model: Model, evidence: Evidence, strokes: np.ndarray, pose: np.ndarray) -> Deformed:
    """Retrieve the arg-max of each part and each stroke. `strokes` are the SUM1 maps of `evidence`."""
    sums = part_ratios(model, evidence, pose[None])[0]
    shifts = model.shifts[sums.argmax(1)]
    maps, terms = evidence.classical, model.classical
    assert maps is not None
    sites = np.rint(maps.sites(placed(terms.at + shifts[terms.part], pose))).astype(int)
    ends = []
    for (column, row), channel in zip(sites.tolist(), terms.channels(axes(pose)).tolist(), strict=True):
        if channel < len(ANGLES):
            response, turn, row, column = best_activity(strokes, NORMALS, channel, row, column)
            half = np.array([np.cos(ANGLES[turn]), np.sin(ANGLES[turn])]) * STROKE_LENGTH / PITCH / 2
            if response >= _SEEN:
                ends.append(maps.origin + maps.pitch * (np.array([column, row]) + np.array([-half, half])))
    points = np.vstack([terms.at, model.trunk.at])
    owners = np.r_[terms.part, model.trunk.part]
    parts = []
    for number, part in enumerate(np.unique(owners), 1):
        ring = hull((points[owners == part, None] + _AROUND).reshape(-1, 2))
        ring = cv2.approxPolyDP(ring.astype(np.float32), 0.5, True)[:, 0]
        polygon = placed(ring + shifts[part], pose)
        parts.append(TemplatePart(id=number, box=box_of(polygon), polygon=polygon, gain=float(sums[part].max())))
    return Deformed(ends, parts)


def described(matches: Sequence[Match], shape: tuple[int, ...], first_id: int) -> list[TemplateObject]:
    """With their outlines cut to an image of this shape."""
    objects: list[TemplateObject] = []
    parts = 0
    for number, match in enumerate(matches, first_id):
        deformed = deform(match.sought.model, match.evidence, match.strokes, match.pose)
        polygon = match.polygon.clip(-0.5, np.array(shape[1::-1]) - 0.5)
        objects.append(
            TemplateObject(
                id=number,
                name=match.sought.template.name,
                box=box_of(polygon),
                polygon=polygon,
                gain=float(match.gain),
                alternative=match.sought.number,
                mirrored=bool(match.pose[MIRROR] < 0),
                turn=round((float(np.degrees(match.pose[TURN])) + 180) % 360 - 180, 1),
                parts=[replace(part, id=parts + part.id) for part in deformed.parts],
                strokes=deformed.strokes,
            )
        )
        parts += len(deformed.parts)
    return objects
