"""TIFF's pages, and its grey and RGB samples of any depth and layout."""

from __future__ import annotations

import io
from contextlib import suppress
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from imparse.document.checks import MOST_PIXELS
from imparse.errors import InputError

from .samples import Samples, check_size

_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def pages(data: bytes) -> list[Any]:
    """Without previews and masks. If a preview is all there is, the image may lie below it."""
    file: Any = tifffile.TiffFile(io.BytesIO(data), is_lsm=False, is_scanimage=False)  # these two would skip the pages' tags
    frames = list(file.pages)
    link = data[file.pages.next_page_offset :][: file.tiff.offsetsize] if frames else b""
    if not frames or int.from_bytes(link, "little" if file.byteorder == "<" else "big") >= len(data):
        raise EOFError(f"page {len(frames) + 1} is missing")
    if whole := [page for page in frames if not (page.is_reduced or page.is_mask)]:
        return whole
    return [page for page in frames[0].pages or () if is_plain(page) and not page.is_reduced] or frames[:1]


def is_plain(page: Any) -> bool:
    """Whether its samples are grey or RGB levels. Faxes, palettes and other colour spaces need Pillow to interpret them."""
    is_levels = page.photometric in (*_GREY, PHOTOMETRIC.RGB) and np.min(page.bitspersample) >= 8
    return bool(is_levels and page.compression != COMPRESSION.OJPEG)


def check(page: Any, length: int) -> None:
    """Refuse a page by its tags, in a file of this length."""
    check_size(page.imagewidth, page.imagelength)
    if page.size > 4 * MOST_PIXELS:
        raise InputError(f"too large: it has {page.size // 10**6} million samples in all its bands")
    if page.photometric == PHOTOMETRIC.SEPARATED and any(page.extrasamples):
        raise InputError("a CMYK TIFF with transparency cannot be read; flatten it, or save it as RGB")
    ends = [offset + count for offset, count in zip(page.dataoffsets, page.databytecounts, strict=False)]
    if page.compression != COMPRESSION.NONE and max(ends, default=0) > length:
        raise EOFError("the end of its samples is missing")


def samples_of(page: Any) -> Samples:
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planar bands, rows, columns, interleaved bands)
    bands = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)
    if bands.dtype.kind == "c":
        raise InputError("its samples are complex numbers")
    colours = 1 if page.photometric in _GREY else 3
    # OpenCV, for one, writes alpha without saying so.
    extras = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (bands.shape[2] == colours + 1)
    alpha = [colours + index for index, kind in enumerate(extras) if kind in _ALPHA][:1]
    used = [*range(colours), *alpha]
    samples = Samples(
        bands if len(used) == bands.shape[2] else bands[..., used],
        orientation=page.tags.valueof("Orientation", 1),
        profile=page.tags.valueof("InterColorProfile"),
        premultiplied=EXTRASAMPLE.ASSOCALPHA in extras,
        inverted=page.tags.valueof("PhotometricInterpretation") == PHOTOMETRIC.MINISWHITE,
    )
    with suppress(TypeError, ValueError):
        samples.missing = float(page.tags.valueof("GDAL_NODATA"))
    if colours == 1 and len(used) < bands.shape[2]:
        samples.notes.append(f"the image has {bands.shape[2]} bands and calls none of them a colour; only the first was parsed")
    return samples
