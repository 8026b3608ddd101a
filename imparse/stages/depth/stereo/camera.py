"""The cameras' geometry, from Middlebury's calib.txt or from the settings."""

from __future__ import annotations

import math

from imparse.document.depth import Camera
from imparse.errors import InputError


def find_camera(
    calibration: str | None, focal_length: float | None, baseline: float | None, size: tuple[int, int]
) -> Camera | None:
    """The camera in full-size pixels, or None if nothing is known. A calibration overrules the settings."""
    if calibration is not None:
        return _calibrated(calibration, size)
    if focal_length and baseline:
        return Camera(focal_length, baseline, (size[0] - 1) / 2, (size[1] - 1) / 2, 0.0)
    return None


def _calibrated(text: str, size: tuple[int, int]) -> Camera:
    entries = {key.strip(): value for key, _, value in (line.partition("=") for line in text.lstrip("\ufeff").splitlines())}
    left, (baseline,) = _numbers(entries, "cam0", 9), _numbers(entries, "baseline", 1)
    if left[0] <= 0 or baseline <= 0:
        raise InputError("the calibration's focal length and baseline must be positive")
    if "doffs" in entries:
        (offset,) = _numbers(entries, "doffs", 1)
    else:
        offset = _numbers(entries, "cam1", 9)[2] - left[2] if "cam1" in entries else 0.0
    zoom = 1.0
    if "width" in entries and "height" in entries:
        (width,), (height,) = _numbers(entries, "width", 1), _numbers(entries, "height", 1)
        zoom = size[0] / max(width, 1)
        if abs(height * zoom - size[1]) > 1 + 0.01 * size[1]:
            raise InputError(f"the calibration is for {width:g} x {height:g} pixels, but the views are {size[0]} x {size[1]}")
    return Camera(left[0] * zoom, baseline, (left[2] + 0.5) * zoom - 0.5, (left[5] + 0.5) * zoom - 0.5, offset * zoom)


def _numbers(entries: dict[str, str], key: str, count: int) -> list[float]:
    if key not in entries:
        raise InputError(f"the calibration has no line '{key}=...', as Middlebury's calib.txt does")
    try:
        numbers = [float(word) for word in entries[key].translate(str.maketrans("[];,", "    ")).split()]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise InputError(f"the calibration's '{key}' must be {'a number' if count == 1 else 'a 3 x 3 matrix'}")
    return numbers
