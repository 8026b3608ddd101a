"""Taking the layers off the full-size image, from front to back, so that stacking them again gives it back."""

from __future__ import annotations

import math

import cv2
import numpy as np

from imparse.image import Image
from imparse.runtime.kernel import kernel, lean_kernel
from imparse.stages.layers.cutouts import Window

from .drafts import EDGE, INK, SOLID, Draft

# What has become of a pixel, in the fourth channel of `Peeling.rest`.
_UNTOUCHED, _UNMIXED, _TAKEN, _SEALED = 255, 254, 1, 0
# Set by the errors in opacity and colour on objects laid over training photos.
_DOUBT = 0.03  # the error in opacity at which the colours' own word on it counts half
_GROSS_DOUBT = 0.15  # the same, where that word is for less opacity
_LEEWAY = 3.0  # grey levels, beside the roughness
_FAINT = 0.2  # an opacity below which the colour beneath is itself mostly seen, and so is freer
_NOISE = 20.0  # a contrast in grey levels that says little
_FRONT = 3.0  # how much more a layer's colour gives way than the colour beneath it, where a trace would be a ghost


class Peeling:
    def __init__(self, image: Image) -> None:
        self._image = image
        self.rest = cv2.cvtColor(image.source, cv2.COLOR_RGB2RGBA)
        """The colours that the layers still to come must give."""
        self._rgba = np.zeros((1, 1, 4), np.uint8) if image.rgba is None else np.require(image.rgba, requirements=["C", "W"])

    def take(self, draft: Draft) -> tuple[Window, np.ndarray]:
        """The frontmost layer that is left, as RGBA in a window of the full-size image."""
        (rows, down), (columns, across) = (
            _places(part, full, working)
            for part, full, working in zip(draft.window, self.rest.shape, self._image.shape, strict=False)
        )
        layer = np.zeros((len(down), len(across), 4), np.uint8)
        small = np.ascontiguousarray(self._image.rgb[draft.window])
        _peel(self.rest, self._image.source, self._rgba, rows.start, columns.start, down, across, small, draft[1:], layer)
        return (rows, columns), layer


def _places(part: slice, full: int, working: int) -> tuple[slice, np.ndarray]:
    """The full-size pixels whose centres lie in a range of working ones, and their coordinates in that range."""
    places = (np.arange(full) + 0.5) * (working / full)
    start, stop = np.searchsorted(places, [part.start, part.stop]).tolist()
    return slice(start, stop), (places[start:stop] - part.start - 0.5).clip(0, part.stop - part.start - 1)


@lean_kernel
def _read(values: np.ndarray, y: float, x: float, into: np.ndarray) -> None:
    """All channels, between the pixels."""
    top, left = int(y), int(x)
    bottom, right = min(top + 1, values.shape[0] - 1), min(left + 1, values.shape[1] - 1)
    v, u = y - top, x - left
    for c in range(values.shape[2]):
        upper = (1 - u) * values[top, left, c] + u * values[top, right, c]
        into[c] = (1 - v) * upper + v * ((1 - u) * values[bottom, left, c] + u * values[bottom, right, c])


@lean_kernel
def _refined(alpha: float, seen: np.ndarray, coarse: np.ndarray, own: np.ndarray, beneath: np.ndarray, ink: bool) -> float:
    """The opacity at full size. The detail that the working size lacks moves it along the line between the two colours.

    Where both are smooth and the pixel lies on that line, its place there is the opacity.
    """
    span = along = length = detail = 0.0
    for c in range(3):
        line, offset = own[c] - beneath[c], seen[c] - beneath[c]
        span += line * line
        along += line * offset
        length += offset * offset
        detail += line * (seen[c] - coarse[c])
    place = min(max(along / (span + 1), 0.0), 1.0)
    misfit = max(length - 2 * place * along + place * place * span, 0.0)
    noise = 3 * beneath[3] ** 2
    if ink:
        return place if place * place * span > noise else 0.0
    doubt = (1 + misfit + 3 * (place * own[3]) ** 2 + (1 - place) ** 2 * noise) / (span + 1) / _DOUBT**2
    alpha += min(3 * math.sqrt(max(alpha * (1 - alpha), 0.0)), 1.0) * detail / (span + _NOISE**2)
    alpha += (place - alpha) / (1 + doubt * doubt)
    if place < alpha < 1 - _FAINT / 2:  # too much opacity would leave a negative of the outline beneath
        alpha += (place - alpha) / (1 + (doubt * _DOUBT**2 / _GROSS_DOUBT**2) ** 2)
    return min(max(alpha, 0.0), 1.0)


@lean_kernel
def _leeway(beneath: np.ndarray) -> float:
    """The grey levels by which the colour beneath may differ from the expected one and not show as a ghost."""
    return _LEEWAY + beneath[3]


@lean_kernel
def _least(seen: np.ndarray, beneath: np.ndarray) -> float:
    """The least opacity with which any colour could turn what lies beneath into what is seen."""
    least, leeway = 0.0, _leeway(beneath)
    for c in range(3):
        lightest, darkest = beneath[c] + leeway, beneath[c] - leeway
        if seen[c] > lightest:
            least = max(least, (seen[c] - lightest) / (255 - lightest))
        elif seen[c] < darkest:
            least = max(least, (darkest - seen[c]) / darkest)
    return least


@lean_kernel
def _unmix(alpha: float, own: np.ndarray, beneath: np.ndarray, rest: np.ndarray, layer: np.ndarray) -> None:
    """Split the pixel `rest` into the layer's colour and a new `rest`, as near to the expected ones as its value allows."""
    clear = 1 - alpha
    leeway = _leeway(beneath) / min(alpha / _FAINT, 1.0)
    share = clear / (clear * clear + _FRONT * alpha * alpha)
    for c in range(3):
        seen = float(rest[c])
        back = beneath[c] + min(max(share * (seen - alpha * own[c] - clear * beneath[c]), -leeway), leeway)
        rest[c] = min(max(back, (seen - 255 * alpha) / clear, 0.0), seen / clear, 255.0) + 0.5
        exact, slack = (seen - clear * rest[c]) / alpha, 0.5 * clear / alpha  # rounding alone must not tint a faint pixel
        layer[c] = min(max(min(max(own[c], exact - slack), exact + slack), 0.0), 255.0) + 0.5


@kernel
def _peel(
    rest: np.ndarray,
    source: np.ndarray,
    rgba: np.ndarray,
    top: int,
    left: int,
    down: np.ndarray,
    across: np.ndarray,
    small: np.ndarray,
    draft: tuple[np.ndarray, ...],
    layer: np.ndarray,
) -> None:
    """Move one layer's share of `rest` to `layer`. A pixel that is not opaque in `rgba` goes whole to the layer that it is in."""
    state, alphas, owns, beneaths, offsets = draft
    alphas = alphas.reshape(alphas.shape[0], alphas.shape[1], 1)
    transparent = rgba.shape[0] == rest.shape[0] and rgba.shape[1] == rest.shape[1] and rgba.size > 4
    zoom_y, zoom_x = len(down) / small.shape[0], len(across) / small.shape[1]
    opacity, own, beneath, coarse = np.empty(1), np.empty(4), np.empty(4), np.empty(3)
    for v in range(len(down)):
        for u in range(len(across)):
            i, j = int(down[v] + 0.5), int(across[u] + 0.5)
            y, x = top + v, left + u
            bits, fate = state[i, j], rest[y, x, 3]
            if bits == 0 or fate == _SEALED:
                continue
            if transparent and rgba[y, x, 3] < 255:
                if bits & SOLID:
                    for c in range(4):
                        layer[v, u, c] = rgba[y, x, c]
                    rest[y, x, 3] = _SEALED
                continue
            level = 255
            if bits & EDGE or fate == _TAKEN:
                _read(owns, down[v], across[u], own)
            if bits & EDGE:
                _read(alphas, down[v], across[u], opacity)
                _read(beneaths, down[v], across[u], beneath)
                alpha = opacity[0] / 255
                if fate == _UNTOUCHED or bits & INK:
                    _read(small, down[v], across[u], coarse)
                    alpha = _refined(alpha, rest[y, x], coarse, own, beneath, bits & INK > 0)
                alpha = max(alpha, min(_least(rest[y, x], beneath), alpha * (1 + alpha)))
                level = int(255 * alpha + 0.5)
            if level == 0:
                continue
            layer[v, u, 3] = level
            if fate == _TAKEN:
                # The fill gets the full-size detail of the place that it was copied from.
                from_v = min(max(v + round(offsets[i, j, 0] * zoom_y), 0), len(down) - 1)
                from_u = min(max(u + round(offsets[i, j, 1] * zoom_x), 0), len(across) - 1)
                copied = from_v != v or from_u != u
                _read(small, down[from_v], across[from_u], coarse)
                for c in range(3):
                    layer[v, u, c] = (
                        min(max(own[c] + copied * (source[top + from_v, left + from_u, c] - coarse[c]), 0.0), 255.0) + 0.5
                    )
            elif level == 255:
                for c in range(3):
                    layer[v, u, c] = rest[y, x, c]
                rest[y, x, 3] = _TAKEN
            else:
                _unmix(level / 255, own, beneath, rest[y, x], layer[v, u])
                rest[y, x, 3] = _UNMIXED
