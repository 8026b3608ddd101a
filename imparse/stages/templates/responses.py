"""The responses, from 0 to 1, of strokes and of texture, flatness and colour patches, at every second pixel.

These are the SUM1 and MAX1 maps of the active basis (Zhu and Wu, 4.3.5), and the patches of the hybrid template (5.3.3).
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple, get_args

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from imparse.document.template import Colour, Kind
from imparse.image import resized

PITCH = 2
"""Pixels between sites. The energy of a Gabor pair is smooth enough for that."""
ORIENTATIONS = 12
GRAINS = 6
COLOURS: tuple[Colour, ...] = get_args(Colour)
_CHANNELS: dict[Kind, int] = {"stroke": ORIENTATIONS, "texture": GRAINS, "flatness": 1, "colour": len(COLOURS)}
KINDS = tuple(kind for kind, count in _CHANNELS.items() for _ in range(count))
"""Of each channel."""
ANGLES = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
NORMALS = np.rint(np.column_stack([-np.sin(ANGLES), np.cos(ANGLES)]) * 1.2).astype(np.int64)
"""For each orientation, the step in sites, as x and y, by which a stroke may shift either way."""
STROKE_LENGTH = 9

_RADIUS = 5
_ALONG, _ACROSS, _WAVELENGTH = 3.0, 1.8, 5.5  # of the Gabor, in pixels
_SATURATION = 6.0  # the book's xi
_SURROUND = 21  # sites over which energy is normalised
_OWN = 0.7
_FAINTEST = 12.0  # energy added to the normaliser, so that noise in a blank area is no stroke
_CREST = 10.0  # the strongest energy nearby is at most this many times the normaliser, or a clean edge would saturate every angle
_PATCH = (5, 5)  # sites
_HUES = np.array([0, 35, 70, 120, 175, 215, 270, 320])  # degrees, of the first eight colours
_HUE_REACH = 32
_LEAST_CHROMA = 36
_STRIP = 16  # rows of sites that are filtered at once, to stay in the cache


class Maps(NamedTuple):
    """Maps over an image. The site in row r and column c lies at `origin + pitch * (c, r)`."""

    values: np.ndarray
    """(channels, rows, columns) float32."""
    origin: np.ndarray
    pitch: np.ndarray

    def sites(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) / self.pitch


@cache
def gabors() -> np.ndarray:
    """(2, orientations, side, side): the cosine and sine of each orientation, with zero mean and unit length."""
    y, x = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1]
    cosine, sine = np.cos(ANGLES)[:, None, None], np.sin(ANGLES)[:, None, None]
    along = x * cosine + y * sine
    across = y * cosine - x * sine
    envelope = np.exp(-((along / _ALONG) ** 2 + (across / _ACROSS) ** 2) / 2)
    phase = 2 * np.pi * across / _WAVELENGTH
    pairs = envelope * np.stack([np.cos(phase), np.sin(phase)])
    pairs -= envelope * pairs.sum((2, 3), keepdims=True) / envelope.sum((1, 2), keepdims=True)
    return (pairs / np.linalg.norm(pairs, axis=(2, 3), keepdims=True)).astype(np.float32)


def _energies(grey: np.ndarray) -> np.ndarray:
    filters = gabors().reshape(2 * ORIENTATIONS, -1)
    padded = cv2.copyMakeBorder(grey, *[_RADIUS] * 4, cv2.BORDER_REPLICATE).astype(np.float32)
    windows = sliding_window_view(padded, gabors().shape[2:])[::PITCH, ::PITCH].transpose(2, 3, 0, 1)
    energies = np.empty((ORIENTATIONS, *windows.shape[2:]), np.float32)
    for top in range(0, energies.shape[1], _STRIP):
        squares = np.square(filters @ windows[:, :, top : top + _STRIP].reshape(filters.shape[1], -1))
        energies[:, top : top + _STRIP] = squares.reshape(2, ORIENTATIONS, -1, energies.shape[2]).sum(0)
    return energies


def stroke_responses(rgb: np.ndarray) -> np.ndarray:
    """SUM1, as (orientations, rows, columns): each Gabor pair's energy, normalised by its surround and saturated."""
    energies = _energies(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    surround = cv2.blur(energies.mean(0), (_SURROUND, _SURROUND)) / 2
    crest = cv2.dilate(energies.max(0), np.ones((3, 3), np.uint8))
    least = crest / _CREST
    for energy in energies:  # its own orientation's counts too, or a striped area would match every stroke along its stripes
        energy /= _SATURATION * (np.maximum(surround + _OWN * cv2.blur(energy, (_SURROUND, _SURROUND)), least) + _FAINTEST)
    return np.tanh(energies, out=energies)


def _pool_strokes(strokes: np.ndarray, pooled: np.ndarray) -> None:
    """MAX1: the best of a stroke's shifts along its normal and its turns by one step."""
    for index, (x, y) in enumerate(NORMALS):
        line = np.zeros((3, 3), np.uint8)
        line[[1 - y, 1, 1 + y], [1 - x, 1, 1 + x]] = 1
        turned = np.maximum(np.maximum(strokes[index - 1], strokes[(index + 1) % ORIENTATIONS]), strokes[index])
        cv2.dilate(turned, line, pooled[index])


def _colour_masks(rgb: np.ndarray) -> list[np.ndarray]:
    """Neighbouring hues overlap, so that one between two names has both."""
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
    vivid = cv2.multiply(saturation, value, scale=1 / 255) >= _LEAST_CHROMA
    near = abs((2 * np.arange(256) - _HUES[:, None] + 180) % 360 - 180) <= _HUE_REACH
    hues = [cv2.LUT(hue, table.view(np.uint8)).view(bool) & vivid for table in near]
    return [*hues, ~vivid & (value < 80), ~vivid & (value >= 64) & (value < 192), ~vivid & (value >= 176)]


def responses(rgb: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """Every channel of `KINDS`, from an image and its `stroke_responses`."""
    values = np.empty((len(KINDS), *strokes.shape[1:]), np.float32)
    _pool_strokes(strokes, values)
    for grain, target in zip(strokes[:: ORIENTATIONS // GRAINS], values[ORIENTATIONS:], strict=False):
        cv2.blur(grain, _PATCH, target)
    values[KINDS.index("flatness")] = (1 - 2 * cv2.blur(strokes.max(0), _PATCH)).clip(0)
    for mask, target in zip(_colour_masks(resized(rgb, strokes.shape[:0:-1])), values[KINDS.index("colour") :], strict=True):
        cv2.boxFilter(mask.view(np.uint8), cv2.CV_32F, _PATCH, target)
    return values


def measure(rgb: np.ndarray, zoom: float) -> tuple[Maps, np.ndarray]:
    """The responses of an image that is resized by `zoom`, and its strokes' before they were pooled."""
    size = np.maximum(np.rint(np.multiply(rgb.shape[1::-1], zoom)), 2 * PITCH).astype(int)
    scale = rgb.shape[1::-1] / size
    level = resized(rgb, tuple(size.tolist()))
    strokes = stroke_responses(level)
    return Maps(responses(level, strokes), (scale - 1) / 2, PITCH * scale), strokes
