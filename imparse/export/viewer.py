"""One self-contained page for exploring a parse."""

from __future__ import annotations

import base64
import html
from pathlib import Path
from typing import Any

import cv2
import msgspec
import numpy as np

from imparse.document.tree import Node
from imparse.pipeline.view import View

from .facts import facts, printable

_PAGE = Path(__file__).with_name("page")


def data_url(rgb: np.ndarray, quality: int = 90) -> str:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def head(title: str) -> str:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{as_text(title)}</title>\n'
        f"<style>\n{(_PAGE / 'style.css').read_text(encoding='utf-8')}</style>\n"
    )


def as_text(text: str) -> str:
    return html.escape(printable(text))


def _backdrops(view: View) -> dict[str, str]:
    from imparse.render.overview import stage_panel
    from imparse.render.sketch_synthesis import draw_sketch_synthesis
    from imparse.render.synthesis import draw_synthesis

    pictures = {"image": view.image.rgb}
    if view.document.sketch:
        pictures["sketch synthesis"] = draw_sketch_synthesis(view)
    if view.document.regions is not None:
        pictures["synthesis"] = draw_synthesis(view)
    if view.document.depth:
        pictures["depth"] = stage_panel(view, "depth")[0]
    return {name: data_url(picture) for name, picture in pictures.items()}


def _geometry(node: Node) -> dict[str, Any]:
    """A surface is drawn whole, and clipped by its parts."""
    if node.kind == "surface":
        return {"rings": node.entry.outline, "points": None, "colour": node.entry.colour}
    return {"rings": node.outline or None, "points": node.path}


def parse_html(view: View) -> bytes:
    """The page's script builds everything from one block of JSON, and sets users' text only as text."""
    from imparse.render.canvas import PALETTE
    from imparse.render.regions import MODEL_COLOURS

    document = view.document
    data = {
        "size": view.frame.full,
        "stages": document.stages,
        "backdrops": _backdrops(view),
        "palette": PALETTE,
        "models": MODEL_COLOURS,
        "nodes": {node.name: {"facts": facts(node), **_geometry(node)} for node in view.nodes if node.entry},
        "edges": document.graph.edges if document.graph else [],
    }
    block = msgspec.json.encode(data, enc_hook=np.ndarray.tolist).decode().replace("<", "\\u003c")
    name = document.image.shared_name
    body, script = ((_PAGE / file).read_text(encoding="utf-8") for file in ("viewer.html", "viewer.js"))
    page = f'{head(name)}<body class="viewer"><h1>{as_text(name)}</h1>\n{body}'
    return (
        f'{page}<script type="application/json" id="parse">{block}</script>\n<script>\n{script}</script></body></html>\n'.encode()
    )
