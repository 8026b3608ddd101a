"""Lines of text: proposed by the detector, judged by the ink model, and read only if they stand a chance."""

from __future__ import annotations

import logging
from collections import Counter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from imparse.document.objects import Object, TextObject
from imparse.image import Image

from .glyphs import may_be_cyrillic
from .ink import Inked, fit_ink
from .lines import CLEAR, propose_lines
from .ocr import Line, Reading, second_opinion
from .patches import bounding_box, sides
from .reading import Read, is_sure, read, reading_odds, stacked_numbers
from .settings import ObjectSettings

_MOST = 5000
_LONE_LETTER = 12.0  # nats against a letter or two that fill the image, as the main shape of many a drawing would be
_BOLDEST = 0.36  # a lone letter with thicker strokes than this is rather a solid shape
_HOPELESS = -0.7  # a line with less gain than this is rejected unread
_SHORTEST_WORD = 1.5  # heights; anything squatter that cannot be read is rather a small picture than a foreign word
_TELLING = 6  # a sure line of so many characters shows which way the page is turned
_PROGRESS = 800  # the length, in heights, of the text that is read between two reports


class _Judged(NamedTuple):
    entry: TextObject
    said: Read | None = None


def _judged(inked: Inked, prior: float, likelihood: float, said: Read | None = None) -> _Judged:
    polygon = np.roll(inked.corners, -said.start if said else 0, 0)
    entry = TextObject(
        id=1,
        box=bounding_box(polygon),
        polygon=polygon,
        gain=prior + likelihood,
        prior=prior,
        rival=inked.rival,
        text=said.reading.text if said and not said.is_foreign else None,
        lettering=inked.lettering,
    )
    return _Judged(entry, said)


def _column(rgb: np.ndarray, cells: list[tuple[np.ndarray, Reading]], prior: float, settings: ObjectSettings) -> list[_Judged]:
    """Each number of a column as a line of its own. The others' readings speak for it too."""
    texts, confidences, places = zip(*(reading for _, reading in cells), strict=True)
    prior += reading_odds(Reading(" ".join(texts), np.concatenate(confidences), np.concatenate(places)))
    fits = [(fit_ink(rgb, corners), reading) for corners, reading in cells if reading.text]
    return [_judged(inked, prior, settings.text_weight * inked.ratio, Read(reading, 0)) for inked, reading in fits]


def _judge(rgb: np.ndarray, line: Line, usual: int | None, settings: ObjectSettings) -> list[_Judged]:
    """`usual` is the corner at which the page's lines start, or None if nothing more may be read."""
    inked = fit_ink(rgb, line.corners)
    response, (thickness, length) = line.response, np.sort(sides(line.corners))
    if usual is not None and (response < CLEAR or length < 2.5 * thickness):
        response = (response + second_opinion(rgb, line)) / 2
    prior = settings.text_prior + settings.response_weight * response
    likelihood = settings.text_weight * inked.ratio
    if usual is None or prior + max(likelihood, 0) <= _HOPELESS:
        return [_judged(inked, prior, likelihood)]
    said = read(rgb, line.corners, inked.lettering.glyphs, usual)
    text = said.reading.text
    if cells := stacked_numbers(rgb, line.corners, inked.lettering.glyphs, said):
        return _column(rgb, cells, prior, settings)
    is_word = length > _SHORTEST_WORD * thickness
    if said.is_foreign and is_word and response > CLEAR and second_opinion(rgb, line) > CLEAR:
        return [_judged(inked, prior, likelihood, said)]  # the reader has no say for or against it
    prior += reading_odds(said.reading)
    if len(text) <= 2:
        prior -= _LONE_LETTER * thickness * length / (rgb.shape[0] * rgb.shape[1])
    if not text or (len(text) == 1 and inked.weight > _BOLDEST):
        likelihood = min(likelihood, 0.0)  # any clean shape fits the ink model, so that alone cannot make text of it
    return [_judged(inked, prior, likelihood, said)]


def _length(line: Line) -> float:
    return float(sides(line.corners).max() / sides(line.corners).min())


def _judge_all(rgb: np.ndarray, lines: list[Line], budget: float, settings: ObjectSettings) -> list[_Judged]:
    """The longest lines go first, since they tell which way up a short one like 689 stands."""
    found: list[_Judged] = []
    starts, done = Counter({0: 0}), 0.0
    for count, line in enumerate(sorted(lines, key=_length, reverse=True), 1):
        found += _judge(rgb, line, starts.most_common(1)[0][0] if done < budget else None, settings)
        if said := found[-1].said:
            starts[said.start] += is_sure(said.reading) and not said.is_foreign and len(said.reading.text) >= _TELLING
            if (done + _length(line)) // _PROGRESS > done // _PROGRESS:
                logging.getLogger("imparse").info("read %d of %d lines of text", count, len(lines))
            done += _length(line)
    return found


def _without_look_alikes(found: list[_Judged]) -> list[TextObject]:
    """Beside lines in a script that is not read, one whose letters could all be Cyrillic is taken to be in that script too."""
    accepted = [said for entry, said in found if said and entry.gain > 0]
    foreign = sum(said.is_foreign for said in accepted)
    plain = sum(not said.is_foreign and is_sure(said.reading) and not may_be_cyrillic(said.reading) for said in accepted)
    is_mixed = foreign > plain / 4  # a few illegible lines among many plain ones are no sign of another script
    return [replace(entry, text=None) if is_mixed and said and may_be_cyrillic(said.reading) else entry for entry, said in found]


def _lines(count: int) -> str:
    return "1 line of text was" if count == 1 else f"{count} lines of text were"


def find_text(image: Image, settings: ObjectSettings) -> tuple[list[Object], list[str]]:
    """Every proposed line, in pixels of the working size, and warnings. Lines are fitted and read in the sharper source."""
    lines = propose_lines(image, settings)
    found = _judge_all(image.source, lines[:_MOST], settings.reading_budget * max(image.opaque.size / 1e6, 0.25), settings)
    entries = _without_look_alikes(found)
    unread = Counter(bool(each.said) for entry, each in zip(entries, found, strict=True) if entry.gain > 0 and entry.text is None)
    losses = [
        (len(lines) - _MOST, f"left out: an image holds at most {_MOST}"),
        (unread[False], "not read: raise objects.reading_budget"),
        (unread[True], "not read: only legible Latin, Chinese, Japanese and unaccented Greek are"),
    ]
    return image.frame.to_working(list(entries)), [f"{_lines(count)} {fate}" for count, fate in losses if count > 0]
