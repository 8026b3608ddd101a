"""One self-contained page for exploring a parse. `imparse view` serves the same page."""

from __future__ import annotations

import base64
import html
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any

import cv2
import msgspec
import numpy as np

from imparse.document.model import Document
from imparse.document.tree import Node
from imparse.geometry.rasters import deepest_points
from imparse.pipeline.view import View

from .facts import facts, printable

_PAGE = Path(__file__).with_name("page")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline' data:; form-action 'none'"
_RAMP_STOPS = 9


def _read(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def data_url(rgb: np.ndarray, quality: int = 90) -> str:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return f"data:image/jpeg;base64,{_base64(jpeg)}"


def head(title: str, policy: str = _POLICY) -> str:
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{as_text(title)}</title>\n'
        f'<link rel="icon" href="data:,"><style>\n{_read("style.css")}</style>\n'
    )


def as_text(text: str) -> str:
    return html.escape(printable(text))


def as_json(data: Any) -> bytes:
    """JSON that is also safe inside a script element."""
    return msgspec.json.encode(data, enc_hook=np.ndarray.tolist).replace(b"<", b"\\u003c")


def _photo(view: View) -> dict[str, Any]:
    return {"url": data_url(view.image.rgb)}


def _depth(view: View) -> dict[str, Any]:
    from imparse.render.overview import stage_panel

    picture, (far, near, unit) = stage_panel(view, "depth")
    ramp = cv2.applyColorMap(np.linspace(0, 255, _RAMP_STOPS).astype(np.uint8)[:, None], cv2.COLORMAP_VIRIDIS)[:, 0, ::-1]
    return {"url": data_url(picture), "ramp": ramp, "far": far.label, "near": near.label, "unit": unit.label}


def _synthesis(view: View) -> dict[str, Any]:
    from imparse.render.synthesis import draw_synthesis

    return {"url": data_url(draw_synthesis(view))}


def _sketch(view: View) -> dict[str, Any]:
    from imparse.render.sketch_synthesis import draw_sketch_synthesis

    return {"url": data_url(draw_sketch_synthesis(view))}


def backdrops(stages: list[str]) -> dict[str, Callable[[View], dict[str, Any]]]:
    """The makers of the pictures that can lie under the overlays, once these stages have run."""
    makers = {"depth": ("depth", _depth), "regions": ("synthesis", _synthesis), "sketch": ("sketch", _sketch)}
    return {"photo": _photo} | dict(maker for stage, maker in makers.items() if stage in stages)


def middles(labels: np.ndarray, view: View) -> dict[int, tuple[int, int]]:
    """For each label of an image at the working size, the full-size pixel that lies deepest inside it."""
    places = {label: (x, y) for label, (x, y, _) in deepest_points(labels).items()}
    for tiny in set(np.flatnonzero(np.bincount(labels.ravel())).tolist()) - places.keys():
        places[tiny] = tuple(np.argwhere(labels == tiny)[0, ::-1].tolist())
    across, down = view.frame.scale.tolist()
    return {label: (int((x + 0.5) * across), int((y + 0.5) * down)) for label, (x, y) in places.items() if label}


def _entry(node: Node, middle: tuple[int, int] | None) -> dict[str, Any]:
    """A whole names its regions, whose rings the page has already."""
    regions = getattr(node.entry, "regions", None)
    entry: dict[str, Any] = {
        "id": node.name,
        "kind": node.kind,
        "parent": node.parent,
        "note": node.note or None,
        "facts": facts(node),
    }
    entry |= {"regions": regions, "rings": node.outline or None if regions is None else None, "path": node.path, "middle": middle}
    if node.kind == "surface":
        entry |= {"whole": node.entry.outline, "colour": node.entry.colour, "hiddenPart": bool(regions)}
    return {key: value for key, value in entry.items() if value is not None}


def parse_data(view: View) -> dict[str, Any]:
    """All that the page knows of a parse, but for its pictures."""
    document = view.document
    kind, labels = ("thing", view.thing_labels) if document.things else ("surface", view.surface_labels)
    inside = middles(labels(), view) if document.things or document.layers else {}
    return {
        "size": view.frame.full,
        "pixelSize": document.curves and document.curves.pixel_size,
        "hints": document.hints or [],
        "nodes": [_entry(node, inside.get(node.id or 0) if node.kind == kind else None) for node in view.nodes],
        "edges": [edge for edge in document.graph.edges if edge.relation != "part"] if document.graph else [],
    }


def _scripts() -> str:
    """The modules stay modules in one file: an import map leads from their names to their text."""
    modules = sorted((_PAGE / "script").glob("*.js"))
    imports = {f"page/{path.name}": f"data:text/javascript;base64,{_base64(path.read_bytes())}" for path in modules}
    import_map = f'<script type="importmap">{as_json({"imports": imports}).decode()}</script>'
    return f'{import_map}\n<script type="module">import "page/main.js";</script>'


def _gallery_link(document: Document) -> str:
    """Results lie under their images' names, and later pages one folder further down."""
    folders = document.image.shared_name.count("/") + 1 + (document.image.page > 1)
    return f'<a id="gallery" href="{"../" * folders}index.html">&larr; Gallery</a>'


def page(document: Document, data: dict[str, Any], served: bool = False) -> bytes:
    """The script builds everything from one block of JSON, and sets users' text only as text."""
    name = document.image.shared_name
    body = Template(_read("viewer.html")).substitute(name=as_text(name), gallery="" if served else _gallery_link(document))
    start = head(name, _POLICY + "; connect-src 'self'" * served)
    block = f'<script type="application/json" id="parse">{as_json(data).decode()}</script>'
    return f"{start}<style>\n{_read('viewer.css')}</style>\n<body>{body}{block}\n{_scripts()}</body></html>\n".encode()


def parse_html(view: View) -> bytes:
    pictures = {name: make(view) for name, make in backdrops(view.document.stages).items()}
    return page(view.document, parse_data(view) | {"backdrops": pictures})
