"""Lines of text: proposed by the detector, judged by the ink model, and read only if they stand a chance."""

from __future__ import annotations

from collections import Counter

import numpy as np

from imparse.document.objects import Object, TextObject
from imparse.image import Image

from .ink import fit_ink
from .ocr import Line, Reading, detect_lines, read_line, second_opinion
from .patches import bounding_box, distinct, sides, widened
from .settings import ObjectSettings

_SMALL_PRINT = 20  # pixels of the detector's input; thinner lines are often missed or joined
_CLOSER = 1.6  # the enlargement for a second look
_CLEAR = 0.85  # a response that clutter seldom reaches
_LEAST_AREA = 320 * 320  # smaller images are enlarged for the detector, at most twice
_MOST = 1000
_SURE = 0.9  # a line read with this mean confidence is not tried in other directions
_LONE_LETTER = 12.0  # nats against a letter or two that fill the image, as the main shape of many a drawing would be
_BOLDEST = 0.36  # a lone letter with thicker strokes than this is rather a solid shape
_MARGINS = ((0.3, 0), (0.15, 0.15), (0.15, -0.1))  # further framings, as shares of the height along and across the line
_HOPELESS = -0.7  # a line with less gain than this is rejected unread


def _propose(image: Image, settings: ObjectSettings) -> list[Line]:
    """Lines in pixels of the source, the detector's surest first."""
    area = image.source.shape[0] * image.source.shape[1]
    seen = min(max(image.opaque.size, min(_LEAST_AREA, 4 * area)), settings.detector_size * 1e6)
    zoom = (seen / area) ** 0.5
    lines = [
        line._replace(corners=(line.corners + 0.5) * image.frame.scale - 0.5)
        for line in detect_lines(image.rgb, (seen / image.opaque.size) ** 0.5, settings.detector_floor)
    ]
    clear = [line for line in lines if line.response > _CLEAR]
    large = [line for line in clear if sides(line.corners).min() * zoom >= _SMALL_PRINT]
    # Where there is some text there is often finer print too. That is worth a second look if it is cheap, or if some shows.
    if clear and zoom < 1.2 and (seen < settings.detector_size * 0.5e6 or len(clear) - len(large) >= 3):
        closer = detect_lines(image.source, _CLOSER * zoom, settings.detector_floor)
        lines = large + _surest_first(closer) + lines
        lines = [lines[i] for i in distinct([line.corners for line in lines])]
    return _surest_first(lines)


def _surest_first(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: -line.response)[:_MOST]


def _reading_odds(reading: Reading) -> float:
    """Log odds of text from its reading. Each sure letter or digit speaks for it; clutter often reads as one of them."""
    letters = np.array([character.isalnum() for character in reading.text if not character.isspace()], bool)
    if len(letters) == 1 and not reading.text.isascii():  # among so many ideographs, one fits any shape
        return -5.0
    return float(np.clip(5 * (reading.confidences[letters] - 0.7).sum(), -3, 12)) - 2


def _read(rgb: np.ndarray, corners: np.ndarray) -> tuple[Reading, int]:
    """The best reading, and the corner at which it starts."""
    width, height = sides(corners)
    tried = []
    for start in (0, 2) if height < 1.3 * width else (0, 1, 3) if height < 3 * width else (1, 3):
        reading = read_line(rgb, np.roll(corners, -start, 0))
        tried.append((_reading_odds(reading) - (start > 0), -start, reading))
        if reading.confidences.size and reading.confidences.mean() > _SURE:
            break
    _, start, reading = max(tried, key=lambda entry: entry[:2])
    return reading, -start


def _reread(rgb: np.ndarray, reading: Reading, corners: np.ndarray) -> Reading:
    """The surest of several readings of a short, doubtful line, which the detector may have framed badly.

    Stray marks read as accents, so a plain reading wins a near tie.
    """
    if not 2 < len(reading.confidences) < 20 or reading.confidences.min() > _SURE:
        return reading
    height = sides(corners)[1]
    readings = [reading, *(read_line(rgb, widened(corners, along * height, across * height)) for along, across in _MARGINS)]
    votes = Counter(each.text for each in readings)
    return max(readings, key=lambda each: (each.confidences - 0.8).sum() + 0.4 * each.text.isascii() + 0.15 * votes[each.text])


def _judge(rgb: np.ndarray, line: Line, may_read: bool, settings: ObjectSettings) -> Object:
    inked = fit_ink(rgb, line.corners)
    response, (thickness, length) = line.response, np.sort(sides(line.corners))
    if may_read and (response < _CLEAR or length < 2.5 * thickness):
        response = (response + second_opinion(rgb, line)) / 2
    prior = settings.text_prior + settings.response_weight * response
    likelihood = settings.text_weight * inked.ratio
    text, polygon = None, inked.corners
    if may_read and prior + max(likelihood, 0) > _HOPELESS:
        reading, start = _read(rgb, line.corners)
        polygon = np.roll(polygon, -start, 0)
        reading = _reread(rgb, reading, np.roll(line.corners, -start, 0))
        text, prior = reading.text, prior + _reading_odds(reading)
        if len(text) <= 2:
            prior -= _LONE_LETTER * thickness * length / (rgb.shape[0] * rgb.shape[1])
        if not text or (
            len(text) == 1 and inked.weight > _BOLDEST
        ):  # any clean shape fits the ink model, so that alone cannot make text of it
            likelihood = min(likelihood, 0.0)
    return TextObject(
        id=1,
        box=bounding_box(polygon),
        polygon=polygon,
        gain=prior + likelihood,
        prior=prior,
        rival=inked.rival,
        text=text,
        lettering=inked.lettering,
    )


def find_text(image: Image, settings: ObjectSettings) -> list[Object]:
    """Every proposed line, in pixels of the working size. They are fitted and read in the source, where small print is sharp."""
    budget = settings.reading_budget * max(image.opaque.size / 1e6, 0.25)
    found = []
    for line in _propose(image, settings):
        found.append(_judge(image.source, line, budget > 0, settings))
        if found[-1].text is not None:
            budget -= sides(line.corners).max() / sides(line.corners).min()
    return image.frame.to_working(found)
