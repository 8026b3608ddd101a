"""index.html: a card for each result, which leads to its page."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from imparse.document.summary import summary
from imparse.image import resized
from imparse.pipeline.view import View

from .viewer import as_text, data_url, head

_THUMBNAIL = 240
_CARD = re.compile(r'<a href="([^"]*)/parse\.html"><img [^>]*src="([^"]*)">.*?<small>(.*?)</small></a>', re.DOTALL)
_TELL_THE_WAY_BACK = (
    'for (const a of document.links) a.hash = `up=${a.pathname.split("/").length - location.pathname.split("/").length}`;'
)
Card = tuple[str, str]
"""A thumbnail and a summary, both ready for HTML."""


def share(view: View) -> Card:
    (width, height), zoom = view.frame.working, min(_THUMBNAIL / max(view.frame.working), 1)
    thumbnail = resized(view.image.rgb, (max(round(width * zoom), 1), max(round(height * zoom), 1)))
    return data_url(thumbnail, 75), as_text(summary(view.document))


def split(page: bytes) -> dict[str, Card]:
    return {unquote(html.unescape(link)): (picture, text) for link, picture, text in _CARD.findall(page.decode())}


def join(cards: Iterable[tuple[str, Card]]) -> Iterator[bytes]:
    yield f'{head("imparse")}<body><h1>imparse</h1><main class="gallery">\n'.encode()
    for folder, (picture, text) in cards:
        link, caption = html.escape(quote(f"{folder}/parse.html")), f"<b>{as_text(folder)}</b><small>{text}</small>"
        yield f'<a href="{link}"><img loading="lazy" alt="" src="{picture}">{caption}</a>\n'.encode()
    yield f"</main><script>{_TELL_THE_WAY_BACK}</script></body></html>\n".encode()
