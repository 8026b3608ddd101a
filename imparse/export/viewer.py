"""One self-contained page for exploring a parse, and a gallery of such pages."""

from __future__ import annotations

import base64
import html
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import cv2
import msgspec
import numpy as np

from imparse.image import resized
from imparse.view import View

from .facts import entries, facts, printable

_PAGE = Path(__file__).with_name("page")
_THUMBNAIL = 240


def _data_url(rgb: np.ndarray, quality: int = 90) -> str:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _head(title: str) -> str:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{_text(title)}</title>\n'
        f"<style>\n{(_PAGE / 'style.css').read_text(encoding='utf-8')}</style>\n"
    )


def _text(text: str) -> str:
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
    return {name: _data_url(picture) for name, picture in pictures.items()}


def _geometry(entry: Any) -> dict[str, Any]:
    rings = [entry.polygon] if hasattr(entry, "polygon") else getattr(entry, "outline", None)
    return {"rings": rings, "points": getattr(entry, "points", None), "colour": getattr(entry, "colour", None)}


def parse_html(view: View) -> bytes:
    """The page's script builds everything from one block of JSON, and sets users' text only as text."""
    from imparse.render.canvas import PALETTE
    from imparse.render.regions import MODEL_COLOURS

    document, known = view.document, facts(view.document)
    data = {
        "size": view.frame.full,
        "stages": document.stages,
        "backdrops": _backdrops(view),
        "palette": PALETTE,
        "models": MODEL_COLOURS,
        "nodes": {name: {"facts": known[name], **_geometry(entry)} for name, entry in entries(document).items()},
        "edges": document.graph.edges if document.graph else [],
    }
    block = msgspec.json.encode(data, enc_hook=np.ndarray.tolist).decode().replace("<", "\\u003c")
    name = Path(document.image.path).name
    body, script = ((_PAGE / file).read_text(encoding="utf-8") for file in ("viewer.html", "viewer.js"))
    page = f'{_head(name)}<body class="viewer"><h1>{_text(name)}</h1>\n{body}'
    return (
        f'{page}<script type="application/json" id="parse">{block}</script>\n<script>\n{script}</script></body></html>\n'.encode()
    )


def thumbnail(view: View) -> str:
    (width, height), zoom = view.frame.working, min(_THUMBNAIL / max(view.frame.working), 1)
    return _data_url(resized(view.image.rgb, (max(round(width * zoom), 1), max(round(height * zoom), 1))), 75)


def gallery(cards: Iterable[tuple[str, str, str]]) -> Iterator[bytes]:
    """The gallery in pieces, from each result's folder relative to it, its summary and its thumbnail."""
    yield f'{_head("imparse")}<body><h1>imparse</h1><main class="gallery">\n'.encode()
    for folder, summary, picture in cards:
        link, caption = html.escape(quote(f"{folder}/parse.html")), f"<b>{_text(folder)}</b><small>{_text(summary)}</small>"
        yield f'<a href="{link}"><img loading="lazy" alt="" src="{picture}">{caption}</a>\n'.encode()
    yield b"</main></body></html>\n"
