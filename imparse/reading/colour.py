"""Pictures in any colour space as sRGB."""

from __future__ import annotations

import io

import cv2
import numpy as np
from PIL import Image, ImageCms

# By their numbers in ITU-T H.273: x and y of red, green and blue. All have the white of D65.
_SRGB = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_PRIMARIES = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_D65 = np.array([0.3127, 0.3290, 0.3583]) / 0.3290
_LINEAR, _PQ, _HLG = 8, 16, 18  # transfer curves; viewers show the others as sRGB's
_PQ_WHITE, _HLG_WHITE = 0.0203, 0.265  # paper white as a share of the brightest light, after ITU-R BT.2408
_STEPS = 2**16 - 1
_ROWS = 256  # converted at a time, to bound the memory for floats


def as_srgb(picture: Image.Image, profile: bytes | None, coding: tuple[int, int] | None, notes: list[str]) -> np.ndarray:
    """(rows, columns, 3 or 4) uint8. An ICC profile counts before a coding."""
    alpha = None
    if picture.has_transparency_data:
        picture = picture.convert("LA" if picture.mode in ("L", "LA") else "RGBA")
        alpha, picture = np.asarray(picture.getchannel("A")), picture.convert(picture.mode[:-1])
    if profile and picture.mode != "LAB":
        try:
            picture = _profiled(picture, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
        except (OSError, ImageCms.PyCMSError):
            notes.append("the colour profile is damaged or does not fit the image, and was ignored")
    rgb = np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))
    if coding and not profile:
        _recode(rgb, *coding)
    return rgb if alpha is None or alpha.min() == 255 else np.dstack([rgb, alpha])


def _profiled(picture: Image.Image, profile: ImageCms.ImageCmsProfile) -> Image.Image:
    description = ImageCms.getProfileDescription(profile)
    if description.startswith("sRGB") and "linear" not in description.lower():
        return picture  # converting would only add rounding errors
    mode = {"GRAY": "L", "CMYK": "CMYK"}.get(profile.profile.xcolor_space.strip(), "RGB")
    if mode != picture.mode and (mode != "RGB" or picture.mode == "CMYK"):
        raise OSError("wrong colour space")
    return ImageCms.profileToProfile(picture.convert(mode), profile, ImageCms.createProfile("sRGB"), outputMode="RGB") or picture


def _recode(rgb: np.ndarray, primaries: int, transfer: int) -> None:
    """In place. Colours beyond sRGB, and highlights above paper white, are clipped."""
    if primaries not in _PRIMARIES and transfer not in (_LINEAR, _PQ, _HLG):
        return
    light = _light(np.linspace(0, 1, 256), transfer).astype(np.float32)
    matrix = _STEPS * np.linalg.solve(_to_xyz(_SRGB), _to_xyz(_PRIMARIES.get(primaries, _SRGB)))
    halfway = _light((np.arange(255) + 0.5) / 255, 0)
    levels = np.searchsorted(halfway, np.linspace(0, 1, _STEPS + 1)).astype(np.uint8)
    for top in range(0, len(rgb), _ROWS):
        rows = rgb[top : top + _ROWS]
        rows[:] = levels[cv2.transform(light[rows], matrix).clip(0, _STEPS).astype(np.uint16)]


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> np.ndarray:
    columns = np.array([(x, y, 1 - x - y) for x, y in primaries]).T
    return columns * np.linalg.solve(columns, _D65)


def _light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Linear light, 1 for white. The constants are those of ITU-R BT.2100 and of sRGB."""
    if transfer == _LINEAR:
        return signal
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        return ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125) / _PQ_WHITE
    if transfer == _HLG:
        return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12) / _HLG_WHITE
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
