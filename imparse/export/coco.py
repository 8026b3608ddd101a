"""A batch as one COCO instance file: named things, faces, text and curves, and on request what they are made of."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import cv2
import msgspec
import numpy as np

from imparse.document.model import Document
from imparse.document.tree import Node
from imparse.errors import InputError
from imparse.geometry.rasters import fill
from imparse.pipeline.view import View
from imparse.stages.things.names import COCO

from .coco_masks import polygons, run_lengths
from .names import thing_name
from .results import result_of

KINDS = {
    "things": "thing",
    "faces": "face",
    "text": "text",
    "curves": "curve",
    "templates": "template",
    "parts": "part",
    "surfaces": "surface",
    "regions": "region",
}
"""What can be asked for, and its kind of node. Of two with one mask, the earlier is written."""
_MASKS = {"polygons": polygons, "rle": run_lengths}
_DETAILS = {"thing": ["subject"], "region": ["model"], "surface": ["rank"], "text": ["text"], "template": ["gain"]}
_FIXED_IDS = {name: number for number, name in enumerate(COCO) if name} | {
    name: number for number, name in enumerate(["stuff", *KINDS.values()], 101)
}
_FIRST_FREE_ID = 201
Annotations = list[dict[str, Any]]
"""Each has its `category` by name, which only the whole file turns into an id."""
Share = tuple[dict[str, Any], Annotations]
"""An image's record and its annotations."""


def share(view: View, kinds: Collection[str] = (), masks: str = "polygons") -> Share:
    image = view.document.image
    record = {"file_name": image.shared_name, "width": image.width, "height": image.height}
    return record | ({"page": image.page} if image.page > 1 else {}), _annotations(view, kinds, masks)


def _annotations(view: View, kinds: Collection[str], masks: str) -> Annotations:
    """Masks are of what shows."""
    size, found, seen = view.frame.full, [], set()
    for node in _chosen(view, kinds):
        mask, corner = _mask(node, size)
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        box = [left + int(corner[0]), top + int(corner[1]), width, height]
        key = (*box, np.packbits(mask[top : top + height, left : left + width]).tobytes())
        if width and key not in seen:
            seen.add(key)
            shape = {"segmentation": _MASKS[masks](mask, corner, size), "area": int(mask.sum()), "bbox": box, "iscrowd": 0}
            found.append(_meaning(node) | shape)
    return found


def _chosen(view: View, kinds: Collection[str]) -> list[Node]:
    """By default the largest wholes that the document has, and what lies on them but for a thing's folds and seams."""
    document = view.document
    if kinds and not any(_has(document, kind) for kind in kinds):
        raise InputError(f"the document has no {' or '.join(kinds)} to export; run `imparse parse` first")
    wholes = "things" if document.things else "surfaces" if document.layers else "regions"
    wanted = [
        KINDS[name]
        for name in KINDS
        if name in (kinds or (wholes, "faces", "text", "curves", *["templates"] * (wholes != "things")))
    ]
    marks = {f"curve/{curve}" for thing in document.things or [] for curve in thing.marks if not kinds}
    nodes = [node for node in view.nodes if (node.outline or node.path is not None) and node.name not in marks]
    return [node for kind in wanted for node in nodes if node.kind == kind]


def _has(document: Document, kind: str) -> bool:
    return {"parts": "things", "faces": "objects", "text": "objects", "templates": "objects", "surfaces": "layers"}.get(
        kind, kind
    ) in document.stages


def _meaning(node: Node) -> dict[str, Any]:
    entry = node.entry
    values = {
        "category": thing_name(entry) if node.kind == "thing" else getattr(entry, "name", None) or node.kind,
        "node": node.name,
    }
    values |= {key: getattr(entry, key) for key in _DETAILS.get(node.kind, []) if getattr(entry, key) is not None}
    if node.kind in ("face", "text", "template"):
        return values | {"score": round((1 + math.tanh(entry.gain / 2)) / 2, 4)}
    if node.kind in ("thing", "curve"):
        return values | {"score": entry.probability if node.kind == "thing" else entry.salience}
    return values | {"parent": node.parent}


def _mask(node: Node, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """In a window of the image, with the x and y of that window's top left pixel."""
    if node.path is None:
        corner, shape = _window(np.vstack(node.outline), 0, size)
        return fill(shape, [ring - corner for ring in node.outline]), corner
    corner, shape = _window(node.path, node.entry.mean_width, size)
    line, width = np.rint(node.path - corner).astype(np.int32), max(round(node.entry.mean_width), 1)
    return cv2.polylines(np.zeros(shape, np.uint8), [line], False, 1, width, cv2.LINE_4) > 0, corner


def _window(points: np.ndarray, margin: float, size: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
    corner = np.floor(points.min(0) - margin).clip(0, np.subtract(size, 1)).astype(int)
    width, height = (np.ceil(points.max(0) + margin + 1).clip(corner + 1, size).astype(int) - corner).tolist()
    return corner, (height, width)


def split(file: bytes) -> dict[str, Share]:
    whole = msgspec.json.decode(file)
    names = {category["id"]: category["name"] for category in whole["categories"]}
    shares: dict[int, Share] = {record.pop("id"): (record, []) for record in whole["images"]}
    for item in whole["annotations"]:
        del item["id"]
        item["category"] = names[item.pop("category_id")]
        shares[item.pop("image_id")][1].append(item)
    return {
        record.get("result") or result_of(record["file_name"], record.get("page", 1)): (record, items)
        for record, items in shares.values()
    }


def join(shares: Iterable[tuple[str, Share]]) -> Iterator[bytes]:
    """Only categories in use are listed. COCO's kinds keep COCO's ids, and other names are numbered as they first occur."""
    yield b'{"info":{"description":"Model-labelled by imparse"},"licenses":[],"annotations":['
    records, count = [], 0
    ids: dict[str, int] = {}
    for image_id, (result, (record, items)) in enumerate(shares, 1):
        records.append({"id": image_id} | record | {"result": result})
        for item in items:
            count += 1
            name = item["category"]
            if name not in ids:
                ids[name] = _FIXED_IDS.get(name) or max([_FIRST_FREE_ID - 1, *ids.values()]) + 1
            rest = {key: value for key, value in item.items() if key != "category"}
            yield b"," * (count > 1) + msgspec.json.encode({"id": count, "image_id": image_id, "category_id": ids[name]} | rest)
    categories = [{"id": ids[name], "name": name, "supercategory": "imparse"} for name in sorted(ids, key=ids.__getitem__)]
    yield b'],"categories":%b,"images":%b}\n' % (msgspec.json.encode(categories), msgspec.json.encode(records))
