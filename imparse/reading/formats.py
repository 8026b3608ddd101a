"""Image files as upright 8-bit sRGB pixels. No library's global settings are touched, since they may be another program's."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from imparse.errors import InputError

from .colour import as_srgb
from .depths import as_8_bits
from .metadata import PNG, stripped
from .samples import Samples, check_size

_FOR_PILLOW = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "TIFF")
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"hevm", b"hevs", b"mif1", b"msf1")
_FOR_OPENCV = re.compile(  # Pillow cuts these down to the top eight bits, or cannot read them
    rb"""\x89PNG .{20} \x10 [\x02\x04\x06]                                # 16-bit PNG with colour or alpha
    | PF \s                                                             # floating-point colour PNM
    | P[36] (?: (?:\s|\#[^\n]*)++ \d+ ){2} (?:\s|\#[^\n]*)++ \d{4}       # deep colour PNM""",
    re.VERBOSE | re.DOTALL,
)


@contextmanager
def _decoding() -> Iterator[None]:
    """Decoders report a damaged file by many kinds of exception."""
    try:
        yield
    except UnidentifiedImageError:
        raise InputError(
            "not an image that imparse reads (JPEG, PNG, TIFF, WebP, HEIC, AVIF, BMP, GIF, PNM), or cut off"
        ) from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError("too large for Pillow's guard in this program; raise PIL.Image.MAX_IMAGE_PIXELS") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"the image is damaged, cut off or of an unsupported kind ({' '.join(str(error).split())})") from None


def count_pages(data: bytes) -> int:
    if not data.startswith(_TIFF):
        return 1
    from . import tiff

    with _decoding():
        return len(tiff.pages(data))


def read_pixels(data: bytes, page: int = 1) -> tuple[np.ndarray, list[str]]:
    """A page as (rows, columns, 3 or 4) uint8, and what the user should know about how it was read."""
    with _decoding():
        samples = _decoded(data, page)
        picture = _narrowed(samples.values, samples) if isinstance(samples.values, np.ndarray) else samples.values
        return _upright(as_srgb(picture, samples.profile, samples.coding, samples.notes), samples.orientation), samples.notes


def read_labels(data: bytes) -> np.ndarray:
    """A label image's values as they were written: grey levels, palette indices, or colours as 0xRRGGBB."""
    with _decoding():
        samples = _decoded(data, 1)
        values = samples.values
        if isinstance(values, Image.Image):
            values = np.asarray(values if len(values.getbands()) == 1 else values.convert("RGBA"))
        values = _upright(np.atleast_3d(values), samples.orientation)
        if values.shape[2] == 1:
            return values[..., 0]
        labels = values[..., 0].astype(np.int64)
        for channel in (1, 2) if values.shape[2] > 2 else ():
            labels = labels << 8 * values.itemsize | values[..., channel].astype(np.int64)
        return labels if values.shape[2] == 3 else np.where(as_8_bits(values)[..., -1] > 127, labels, -1)


def _decoded(data: bytes, page: int) -> Samples:
    if not data:
        raise InputError("the file is empty")
    if data.startswith(_TIFF):
        return _from_tiff(data, page)
    if page != 1:
        raise InputError(f"it has no page {page}")
    if data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS and b"avif" not in data[: int.from_bytes(data[:4])]:
        return _from_heif(data)
    data = stripped(data) or data
    return _from_opencv(data) if _FOR_OPENCV.match(data) else _from_pillow(data)


def _from_tiff(data: bytes, number: int) -> Samples:
    from . import tiff

    pages = tiff.pages(data)
    if not 1 <= number <= len(pages):
        raise InputError(f"it has no page {number}")
    page = pages[number - 1]
    tiff.check(page, len(data))
    samples = tiff.samples_of(page) if tiff.is_plain(page) else _from_pillow(data, page.index)
    if page.is_reduced and page.subifds:
        samples.notes.append("only the file's preview could be read, and was parsed")
    return samples


def _from_heif(data: bytes) -> Samples:
    """The decoder has turned the image already."""
    import pillow_heif

    file = pillow_heif.open_heif(io.BytesIO(data))
    check_size(*file.size)
    nclx = file.info.get("nclx_profile")
    return Samples(
        np.atleast_3d(np.array(file)[:, : file.size[0]]),
        profile=file.info.get("icc_profile"),
        coding=(nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None,
        premultiplied=file.premultiplied_alpha,
    )


def _from_pillow(data: bytes, frame: int = 0) -> Samples:
    picture = Image.open(io.BytesIO(data), formats=_FOR_PILLOW)
    if frame:
        picture.seek(frame)
    check_size(*picture.size)
    is_animated = picture.format != "TIFF" and getattr(picture, "is_animated", False)
    picture.load()
    samples = Samples(picture, picture.getexif().get(ExifTags.Base.Orientation, 1), picture.info.get("icc_profile"))
    if is_animated:
        samples.notes.append("the image is an animation; only its first frame was parsed")
    if picture.format == "AVIF" and (box := data.partition(b"mdat")[0].find(b"colrnclx")) > 0:  # Pillow does not pass it on
        samples.coding = struct.unpack_from(">HH", data, box + 8)
    if picture.mode[0] in "IF":
        samples.values = np.atleast_3d(np.asarray(picture))
        samples.missing = picture.info.get("transparency")
    return samples


def _from_opencv(data: bytes) -> Samples:
    if data.startswith(PNG):
        samples = _from_pillow(data)  # for its metadata, and to name any damage
    else:
        samples = Samples(np.empty(0))
        check_size(*map(int, re.sub(rb"#.*", b"", data[:4096]).split()[1:3]))
    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise OSError("its samples cannot be decoded")
    samples.values = values[..., [2, 1, 0, 3][: values.shape[2]]]
    return samples


def _narrowed(values: np.ndarray, samples: Samples) -> Image.Image:
    levels = as_8_bits(values, samples.missing, samples.premultiplied)
    if samples.inverted:
        levels = np.dstack([255 - levels[..., :1], levels[..., 1:]])
    return Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)


def _upright(values: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return np.ascontiguousarray(values)
