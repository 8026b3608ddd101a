"""Faces and text: detectors propose, and generative models accept or reject (Yuille and Kersten)."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from imparse.document.objects import Object
from imparse.image import Image

from .cascade import propose_faces
from .face import judge_face
from .patches import bounding_box, distinct
from .settings import ObjectSettings
from .text import find_text


def find_objects(image: Image, settings: ObjectSettings) -> list[Object]:
    """All proposals, each with its gain. Those with a positive gain come first, in reading order, and none repeats another."""
    if min(image.shape) < 8 or np.ptp(image.grey) == 0:
        return []
    kept = _best(find_text(image, settings), image) if settings.text else []
    if settings.faces:
        proposals = propose_faces(image.grey, settings.smallest_face, settings.face_step)
        kept += _best([judge_face(image.rgb, image.grey, proposal, settings) for proposal in proposals], image)
    ordered = _in_reading_order([entry for entry in kept if entry.gain > 0]) + [entry for entry in kept if entry.gain <= 0]
    return [replace(entry, id=number) for number, entry in enumerate(ordered, 1)]


def _shows(entry: Object, image: Image) -> bool:
    """Whether any opaque pixel lies in its box. Lettering on a transparent ground has few."""
    x, y, width, height = entry.box
    return bool(image.opaque[max(round(y), 0) : max(round(y + height), 0), max(round(x), 0) : max(round(x + width), 0)].any())


def _framed(entry: Object, image: Image) -> Object:
    polygon = entry.polygon.clip(-0.5, np.array(image.frame.working) - 0.5)
    return replace(entry, polygon=polygon, box=bounding_box(polygon))


def _best(found: list[Object], image: Image) -> list[Object]:
    """The best of each set of proposals for one thing, by falling gain."""
    found = sorted((_framed(entry, image) for entry in found if _shows(entry, image)), key=lambda entry: -entry.gain)
    return [found[i] for i in distinct([entry.polygon for entry in found])]


def _in_reading_order(found: list[Object]) -> list[Object]:
    """Row by row, and from left to right within a row."""
    rows: list[list[Object]] = []
    for entry in sorted(found, key=lambda entry: entry.box[1] + entry.box[3] / 2):
        if not rows or entry.box[1] > rows[-1][0].box[1] + rows[-1][0].box[3] / 2:
            rows.append([])
        rows[-1].append(entry)
    return [entry for row in rows for entry in sorted(row, key=lambda entry: entry.box[0])]
