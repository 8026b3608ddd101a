"""A batch as one COCO instance file: regions, surfaces, faces, text and curves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import msgspec
import numpy as np

from imparse.geometry.rasters import fill
from imparse.pipeline.view import View

from .results import result_of

CATEGORIES = ("region", "surface", "face", "text", "curve")
_DETAILS = {"region": ["model"], "surface": ["rank"], "face": [], "text": ["text"]}
Annotations = list[dict[str, Any]]
Share = tuple[dict[str, Any], Annotations]
"""An image's record and its annotations."""


def _compressed(runs: list[int]) -> str:
    """COCO's text form of run lengths: differences from the run before last, five bits a character."""
    letters = []
    for index, run in enumerate(runs):
        value, more = run - (runs[index - 2] if index > 2 else 0), True
        while more:
            bits, value = value & 31, value >> 5
            more = value != (-1 if bits & 16 else 0)
            letters.append(chr(48 + bits + 32 * more))
    return "".join(letters)


def _annotation(kind: str, number: int, mask: np.ndarray, corner: np.ndarray, size: tuple[int, int]) -> dict[str, Any]:
    """For a mask whose top left pixel is at `corner` of the image. Masks keep their holes, which COCO's polygons cannot."""
    steps = np.diff(np.pad(mask.T, ((0, 0), (1, 1))).view(np.int8))
    x, y = np.nonzero(steps)
    places, counts = np.unique((x + corner[0]) * size[1] + y + corner[1], return_counts=True)
    runs = np.diff(np.r_[0, places[counts == 1], size[0] * size[1]]).tolist()
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return {
        "category_id": CATEGORIES.index(kind) + 1,
        "node": f"{kind}/{number}",
        "segmentation": {"size": size[::-1], "counts": _compressed(runs if runs[-1] else runs[:-1])},
        "area": int(mask.sum()),
        "bbox": [left + int(corner[0]), top + int(corner[1]), width, height],
        "iscrowd": 0,
    }


def _window(points: np.ndarray, margin: float, size: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
    corner = np.floor(points.min(0) - margin).clip(0, np.subtract(size, 1)).astype(int)
    width, height = (np.ceil(points.max(0) + margin + 1).clip(corner + 1, size).astype(int) - corner).tolist()
    return corner, (height, width)


def annotate(view: View) -> Annotations:
    """A surface's mask is its visible part."""
    document, size = view.document, view.frame.full
    found = []
    for node in view.nodes:
        if node.kind in _DETAILS and node.outline:
            corner, shape = _window(np.vstack(node.outline), 0, size)
            details = {key: getattr(node.entry, key) for key in _DETAILS[node.kind] if getattr(node.entry, key) is not None}
            mask = fill(shape, [ring - corner for ring in node.outline])
            found.append(_annotation(node.kind, node.entry.id, mask, corner, size) | details)
    for curve in document.curves.curves if document.curves else []:
        corner, shape = _window(curve.points, curve.mean_width, size)
        mask = cv2.polylines(
            np.zeros(shape, np.uint8),
            [np.rint(curve.points - corner).astype(np.int32)],
            False,
            1,
            max(round(curve.mean_width), 1),
        )
        found.append(_annotation("curve", curve.id, mask > 0, corner, size) | {"score": curve.salience})
    return [annotation for annotation in found if annotation["area"]]


def share(view: View) -> Share:
    image = view.document.image
    record = {"file_name": image.shared_name, "width": image.width, "height": image.height}
    return record | ({"page": image.page} if image.page > 1 else {}), annotate(view)


def split(file: bytes) -> dict[str, Share]:
    whole = msgspec.json.decode(file)
    shares: dict[int, Share] = {record.pop("id"): (record, []) for record in whole["images"]}
    for item in whole["annotations"]:
        del item["id"]
        shares[item.pop("image_id")][1].append(item)
    return {
        record.get("result") or result_of(record["file_name"], record.get("page", 1)): (record, items)
        for record, items in shares.values()
    }


def join(shares: Iterable[tuple[str, Share]]) -> Iterator[bytes]:
    categories = [{"id": number, "name": name, "supercategory": "imparse"} for number, name in enumerate(CATEGORIES, 1)]
    yield (
        b'{"info":{"description":"Model-labelled by imparse"},"licenses":[],"categories":%b,"annotations":['
        % msgspec.json.encode(categories)
    )
    records, count = [], 0
    for image_id, (result, (record, items)) in enumerate(shares, 1):
        records.append({"id": image_id} | record | {"result": result})
        for item in items:
            count += 1
            yield b"," * (count > 1) + msgspec.json.encode({"id": count, "image_id": image_id} | item)
    yield b'],"images":%b}\n' % msgspec.json.encode(records)
