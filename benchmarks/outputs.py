"""Read what `imparse` wrote for one image into the arrays that are scored."""

from __future__ import annotations

import gzip
import json
import xml.etree.ElementTree as ET
import zipfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.case import Found

CURVE_KINDS = {"parallel": 1, "tree": 2, None: 3}


def _document(folder: Path) -> tuple[dict[str, Any], tuple[int, int]]:
    document = json.loads((folder / "parse.json").read_text(encoding="utf-8"))
    return document, (document["image"]["height"], document["image"]["width"])


def _raster(path: Path) -> np.ndarray:
    raster = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if raster is None:
        raise ValueError(f"{path} is not a readable raster")
    return raster


def _trace(shape: tuple[int, int], lines: list[dict[str, Any]], values: list[float]) -> np.ndarray:
    """One-pixel polylines, each drawn with its value; the larger value wins where they meet."""
    canvas = np.zeros(shape, np.float32)
    for index in np.argsort(values):
        cv2.polylines(canvas, [np.round(lines[index]["points"]).astype(np.int32)], False, float(values[index]))
    return canvas


def _fill(shape: tuple[int, int], rings: list[list[list[float]]]) -> np.ndarray:
    fine = np.zeros((shape[0] * 4, shape[1] * 4), np.uint8)
    cv2.fillPoly(fine, [np.round((np.array(ring) + 0.5) * 4 - 0.5).astype(np.int32) for ring in rings], 255)
    return cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA) > 127


def sketch(folder: Path) -> Found:
    document, shape = _document(folder)
    strokes = document["sketch"]["strokes"]
    return {"salience": _trace(shape, strokes, [stroke["salience"] for stroke in strokes])}


def redrawn(folder: Path) -> Found:
    picture = cv2.imread(str(folder / "redrawn" / "sketch-synthesis.png"))
    return {"picture": picture, "bytes": len(gzip.compress((folder / "parse.json").read_bytes()))}


def regions(folder: Path) -> Found:
    return {"labels": _raster(folder / "data" / "regions.png")}


def curves(folder: Path) -> Found:
    document, shape = _document(folder)
    lines = document["curves"]["curves"]
    kinds = {group["id"]: group["kind"] for group in document["curves"]["groups"] if len(group["curves"]) >= 3}
    return {
        "salience": _trace(shape, lines, [line["salience"] for line in lines]),
        "kind": _trace(shape, lines, [CURVE_KINDS[kinds.get(line["group"])] for line in lines]),
    }


def layers(folder: Path) -> Found:
    document, shape = _document(folder)
    surfaces = {surface["id"]: surface for surface in document["layers"]["surfaces"]}
    labels = _raster(folder / "data" / "surfaces.png")
    ranks = np.zeros(max([labels.max(), *surfaces]) + 1)
    ranks[list(surfaces)] = [surface["rank"] for surface in surfaces.values()]
    claims = {(pair["front"], pair["back"]): pair["probability"] for pair in document["layers"]["occludes"]}
    return {"labels": labels, "rank": ranks[labels], "claims": claims, "whole": lambda i: _fill(shape, surfaces[i]["outline"])}


def disparity(folder: Path) -> Found:
    return {"disparity": _raster(folder / "data" / "disparity.pfm")}


def normals(folder: Path) -> Found:
    return {"normals": _raster(folder / "data" / "normals.png")[..., 2::-1] / 127.5 - 1}


def nearness(folder: Path) -> Found:
    return {"nearness": _raster(folder / "data" / "nearness.png").astype(float)}


def faces(folder: Path) -> Found:
    return {"boxes": [node["box"] for node in _document(folder)[0]["objects"] if node["kind"] == "face"]}


def text(folder: Path) -> Found:
    nodes = [node for node in _document(folder)[0]["objects"] if node["kind"] == "text"]
    return {"boxes": [node["box"] for node in nodes], "words": [node.get("text") or "" for node in nodes]}


def things(folder: Path) -> Found:
    """The visible surfaces, with the name of each one's thing, and which of them are the subject."""
    document, labels = _document(folder)[0], _raster(folder / "data" / "surfaces.png")
    entries = {thing["id"]: thing for thing in document.get("things", [])}
    owners = {surface["id"]: entries.get(surface.get("thing"), {}) for surface in document["layers"]["surfaces"]}
    subject = np.isin(labels, [number for number, thing in owners.items() if thing.get("subject")])
    return {"labels": labels, "names": {number: thing.get("name") for number, thing in owners.items()}, "subject": subject}


def stack(folder: Path) -> Found:
    """The visible layers of layers.ora from back to front, as full-size BGRA from 0 to 1."""
    layers = []
    with zipfile.ZipFile(folder / "layers.ora") as ora:
        root = ET.fromstring(ora.read("stack.xml"))
        for layer in reversed(root.findall(".//layer")):
            if layer.get("visibility") != "hidden":
                pixels = cv2.cvtColor(
                    cv2.imdecode(np.frombuffer(ora.read(layer.get("src")), np.uint8), cv2.IMREAD_UNCHANGED), cv2.COLOR_BGR2BGRA
                )
                shift = np.float32([[1, 0, layer.get("x", 0)], [0, 1, layer.get("y", 0)]])
                layers.append(cv2.warpAffine(pixels, shift, (int(root.get("w")), int(root.get("h")))) / np.float32(255))
    return {"stack": layers}


def templates(folder: Path) -> Found:
    return {
        "detections": [
            (node["name"], node["gain"], node["box"]) for node in _document(folder)[0]["objects"] if node["kind"] == "template"
        ]
    }


def texture(folder: Path) -> Found:
    return {"sample": cv2.imread(str(folder / "texture-sample.png"), cv2.IMREAD_GRAYSCALE)}
