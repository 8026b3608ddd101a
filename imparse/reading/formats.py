"""Image files as upright 8-bit sRGB pixels."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, TiffImagePlugin, UnidentifiedImageError

from imparse.document.checks import MOST_PIXELS
from imparse.errors import InputError

from .depths import as_8_bits

FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "WEBP", "BMP", "GIF", "PPM", "AVIF")
_Tag = ExifTags.Base
_FOR_OPENCV = re.compile(
    rb"""\x89PNG .{20} \x10 [\x02\x04\x06]                                # 16-bit PNG with colour or alpha
    | PF \s                                                             # floating-point colour PNM
    | P[36] (?: (?:\s|\#[^\n]*)++ \d+ ){2} (?:\s|\#[^\n]*)++ \d{4}       # deep colour PNM""",
    re.VERBOSE | re.DOTALL,
)

pillow_heif.register_heif_opener()
Image.preinit()
Image.MAX_IMAGE_PIXELS = None  # `MOST_PIXELS` takes its place
warnings.filterwarnings("ignore", module=r"PIL\.")  # they concern metadata; damaged pixels raise
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@contextmanager
def _decoding() -> Iterator[None]:
    """Decoders report a damaged file by many kinds of exception."""
    try:
        yield
    except UnidentifiedImageError:
        raise InputError(
            "not an image that imparse reads (JPEG, PNG, TIFF, WebP, HEIC, AVIF, BMP, GIF, PNM), or cut off"
        ) from None
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"the image is damaged, cut off or of an unsupported kind ({' '.join(str(error).split())})") from None


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(f"too large: {width} x {height} is over the limit of {MOST_PIXELS // 10**6} megapixels")


def _tiff_pages(data: bytes) -> dict[int, TiffImagePlugin.ImageFileDirectory_v2]:
    """The tags of a TIFF's pages by frame number, without its previews. Other formats have none."""
    if data[:4] not in TiffImagePlugin.PREFIXES:
        return {}
    stream, header = io.BytesIO(data), data[: 16 if 43 in data[2:4] else 8]
    frames, offset = {}, TiffImagePlugin.ImageFileDirectory_v2(header).next
    while offset and offset not in frames:
        frames[offset] = tags = TiffImagePlugin.ImageFileDirectory_v2(header)
        stream.seek(offset)
        tags.load(stream)
        if _Tag.ImageLength not in tags:
            raise EOFError(f"page {len(frames)} is missing")
        offset = tags.next
    return {i: tags for i, tags in enumerate(frames.values()) if i == 0 or not tags.get(_Tag.NewSubfileType, 0) & 1}


def count_pages(data: bytes) -> int:
    with _decoding():
        return len(_tiff_pages(data)) or 1


def _opened(data: bytes, frame: int = 0) -> Image.Image:
    if not data:
        raise InputError("the file is empty")
    picture = Image.open(io.BytesIO(data), formats=FORMATS)
    if frame:
        picture.seek(frame)
    _check_size(*picture.size)
    return picture


def read_pixels(data: bytes, page: int = 1) -> tuple[np.ndarray, list[str]]:
    """A page as (rows, columns, 3 or 4) uint8, and what the user should know about how it was read."""
    notes: list[str] = []
    with _decoding():
        pages: list[tuple[int, Any]] = list(_tiff_pages(data).items()) or [(0, None)]
        if not 1 <= page <= len(pages):
            raise InputError(f"it has no page {page}")
        frame, tags = pages[page - 1]
        if tags:
            _check_size(tags[_Tag.ImageWidth], tags[_Tag.ImageLength])
        if tags and tags.get(_Tag.PhotometricInterpretation) == 5 and any(tags.get(_Tag.ExtraSamples, ())):
            raise InputError("a CMYK TIFF with transparency cannot be read; flatten it, or save it as RGB")
        if _is_for_opencv(data, tags):
            picture = _opencv_picture(data, frame, tags)
        else:
            picture = _opened(data, frame)
            if picture.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(picture, "is_animated", False):
                notes.append("the image is an animation; only its first frame was parsed")
            picture = _narrowed(picture, tags)
        ImageOps.exif_transpose(picture, in_place=True)
        return _as_srgb(picture, notes), notes


def _is_for_opencv(data: bytes, tags: TiffImagePlugin.ImageFileDirectory_v2 | None) -> bool:
    """Pillow cuts colour at over 8 bits down to the top eight or cannot read it."""
    if tags:
        interleaved_rgb = tags.get(_Tag.PhotometricInterpretation) == 2 and tags.get(_Tag.PlanarConfiguration, 1) == 1
        bits = max(np.ravel(tags.get(_Tag.BitsPerSample, 1)))
        return bool(bits > 32 or (interleaved_rgb and bits > 8))
    return bool(_FOR_OPENCV.match(data))


def _opencv_picture(data: bytes, frame: int, tags: TiffImagePlugin.ImageFileDirectory_v2 | None) -> Image.Image:
    info = {"icc_profile": tags.get(_Tag.InterColorProfile)} if tags else {}
    if data.startswith(b"P"):
        _check_size(*map(int, re.sub(rb"#.*", b"", data[:4096]).split()[1:3]))
    elif not tags:
        header = _opened(data)
        header.load()  # names any damage, and finds metadata that follows the pixels
        info = {key: header.info[key] for key in ("icc_profile", "exif") if key in header.info}
    found, frames = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED, None, (frame, frame + 1))
    if not found:
        raise OSError("its samples cannot be decoded")
    samples = as_8_bits(frames[0])
    return _picture(samples[..., [2, 1, 0, 3][: samples.shape[2]]] if samples.shape[2] > 2 else samples, info)


def _picture(samples: np.ndarray, info: dict) -> Image.Image:
    picture = Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)
    picture.info = info
    return picture


def _narrowed(picture: Image.Image, tags: TiffImagePlugin.ImageFileDirectory_v2 | None) -> Image.Image:
    """The picture at 8 bits, if it is deep grey."""
    if picture.mode[0] not in "IF":
        return picture
    raw = np.asarray(picture)
    samples = as_8_bits(raw)
    if tags and tags.get(_Tag.PhotometricInterpretation) == 0:
        samples[..., 0] = 255 - samples[..., 0]
    if (clear := picture.info.pop("transparency", None)) is not None:
        samples = np.dstack([samples, (raw != clear) * np.uint8(255)])
    return _picture(samples, picture.info)


def _as_srgb(picture: Image.Image, notes: list[str]) -> np.ndarray:
    profile, alpha = picture.info.get("icc_profile"), None
    if picture.has_transparency_data:
        picture = picture.convert("LA" if picture.mode in ("L", "LA") else "RGBA")
        alpha, picture = np.asarray(picture.getchannel("A")), picture.convert(picture.mode[:-1])
    if profile and picture.mode != "LAB":
        try:
            picture = _profiled(picture, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
        except (OSError, ImageCms.PyCMSError):
            notes.append("the colour profile is damaged or does not fit the image, and was ignored")
    rgb = np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))
    return rgb if alpha is None or alpha.min() == 255 else np.dstack([rgb, alpha])


def _profiled(picture: Image.Image, profile: ImageCms.ImageCmsProfile) -> Image.Image:
    if (
        ImageCms.getProfileDescription(profile).startswith("sRGB")
        and "linear" not in ImageCms.getProfileDescription(profile).lower()
    ):
        return picture  # converting would only add rounding errors
    mode = {"GRAY": "L", "CMYK": "CMYK"}.get(profile.profile.xcolor_space.strip(), "RGB")
    if mode != picture.mode and (mode != "RGB" or picture.mode == "CMYK"):
        raise OSError("wrong colour space")
    return ImageCms.profileToProfile(picture.convert(mode), profile, ImageCms.createProfile("sRGB"), outputMode="RGB") or picture


def read_labels(data: bytes) -> np.ndarray:
    """A label image's values as they were written: grey levels, palette indices, or colours as 0xRRGGBB."""
    with _decoding():
        picture = _opened(data)
        if _is_for_opencv(data, _tiff_pages(data).get(0)):
            return _packed(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)[..., 2::-1])
        ImageOps.exif_transpose(picture, in_place=True)
        if len(picture.getbands()) == 1:
            return np.asarray(picture)
        rgba = np.asarray(picture.convert("RGBA"))
        return np.where(rgba[..., 3] > 127, _packed(rgba), -1)


def _packed(colours: np.ndarray) -> np.ndarray:
    bits = 8 * colours.itemsize
    return colours[..., 0].astype(np.int64) << 2 * bits | colours[..., 1].astype(np.int64) << bits | colours[..., 2]
