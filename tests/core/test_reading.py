import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from imparse.errors import InputError
from imparse.image import Image as Working
from imparse.reading.formats import count_pages, read_labels, read_pixels
from tests.support import SAMPLES

RGB = np.asarray(Image.open(SAMPLES / "coffee.jpg").resize((90, 60)))
GREY = RGB[..., 1]


def pillow(pixels, form, mode=None, **options):
    stream, picture = io.BytesIO(), Image.fromarray(pixels)
    picture.convert(mode or picture.mode).save(stream, form, **options)
    return stream.getvalue()


def opencv(pixels, suffix):
    return cv2.imencode(suffix, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes()


def tiff(pixels, **options):
    stream = io.BytesIO()
    tifffile.imwrite(stream, pixels, **options)
    return stream.getvalue()


def turned():
    exif = Image.Exif()
    exif[274] = 6
    return exif


SAME = {
    "bmp": lambda p: pillow(p, "BMP"),
    "pnm": lambda p: pillow(p, "PPM"),
    "webp": lambda p: pillow(p, "WEBP", lossless=True),
    "16-bit png": lambda p: opencv(p.astype(np.uint16) * 257, ".png"),
    "12 bits in a png": lambda p: opencv(p.astype(np.uint16) * 16, ".png"),
    "12 bits in a pnm": lambda p: opencv(p.astype(np.uint16) * 16, ".pnm"),
    "12 bits in a tiff": lambda p: tiff(np.rint(p / 255 * 4095).astype(np.uint16)),
    "big-endian tiff": lambda p: tiff(p.astype(np.uint16) * 257, byteorder=">"),
    "bigtiff": lambda p: tiff(p, bigtiff=True),
    "float tiff": lambda p: tiff((p / 255).astype(np.float32), photometric="rgb" if p.ndim == 3 else None),
    "double tiff to 255": lambda p: tiff(p.astype(float), photometric="rgb" if p.ndim == 3 else None),
    "pfm": lambda p: opencv((p / 255).astype(np.float32), ".pfm"),
    "cmyk": lambda p: pillow(p, "TIFF", "CMYK"),
    "opaque alpha": lambda p: pillow(p, "PNG", "RGBA"),
    "srgb profile": lambda p: pillow(p, "PNG", icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()),
    "turned png": lambda p: pillow(np.rot90(p), "PNG", exif=turned()),
    "turned tiff": lambda p: pillow(np.rot90(p), "TIFF", exif=turned()),
    "turned 16-bit tiff": lambda p: tiff(np.rot90(p).astype(np.uint16) * 257, extratags=[(274, "H", 1, 6)]),
}


@pytest.mark.parametrize("pixels", [RGB, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize("saving", SAME)
def test_lossless_ways_of_saving_give_the_same_pixels(saving, pixels):
    found, notes = read_pixels(SAME[saving](pixels))
    assert found.shape == RGB.shape and (found == np.atleast_3d(pixels)).all() and not notes


@pytest.mark.parametrize("form", ["JPEG", "HEIF", "AVIF", "WEBP"])
def test_lossy_formats_are_turned_upright(form):
    found, _ = read_pixels(pillow(np.rot90(RGB), form, quality=95, exif=turned().tobytes()))
    assert abs(found.astype(int) - RGB).mean() < 4


def test_a_profile_is_applied():
    """An sRGB profile with its red and blue primaries exchanged describes the image with those channels exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    found, _ = read_pixels(
        pillow(RGB[..., ::-1], "PNG", icc_profile=swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be")))
    )
    assert abs(found.astype(int) - RGB).max() <= 1


def test_a_dark_16_bit_photo_stays_dark():
    assert (read_pixels(opencv((RGB // 8).astype(np.uint16) * 257, ".png"))[0] == RGB // 8).all()


def test_the_colour_of_transparent_pixels_does_not_matter():
    alpha = np.where(np.arange(90) < 40, 0, 255).astype(np.uint8) * np.ones((60, 1), np.uint8)
    first, second = (
        Working.of(read_pixels(pillow(np.dstack([rgb, alpha]), "PNG"))[0]) for rgb in (RGB, RGB * (alpha[..., None] > 0))
    )
    assert (first.rgb == second.rgb).all() and (first.opaque == (alpha > 0)).all()


def test_pages_and_frames():
    pages = pillow(RGB, "TIFF", save_all=True, append_images=[Image.fromarray(RGB[:30])])
    assert count_pages(pages) == 2 and read_pixels(pages, 2)[0].shape == (30, 90, 3)
    animation = pillow(GREY, "GIF", save_all=True, append_images=[Image.fromarray(255 - GREY)])
    found, notes = read_pixels(animation)
    assert count_pages(animation) == 1 and (found[..., 0] == GREY).all() and "first frame" in notes[0]


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "HEIF", "AVIF"])
def test_a_cut_off_file_is_an_error(form):
    whole = pillow(RGB, form)
    with pytest.raises(InputError, match="cut off"):
        read_pixels(whole[: len(whole) * 2 // 3])


def test_a_huge_image_is_refused_from_its_header():
    small = pillow(GREY, "PNG")
    header = b"IHDR" + struct.pack(">II", 20000, 13000) + small[24:29]
    with pytest.raises(InputError, match=r"20000 x 13000.*250 megapixels"):
        read_pixels(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def test_label_values_are_kept_as_written():
    values = np.array([[0, 1], [300, 301]], np.uint16)
    assert (read_labels(opencv(values, ".png")) == values).all()
    assert read_labels(pillow(np.array([[[1, 2, 3], [3, 2, 1]]], np.uint8), "PNG")).tolist() == [[0x010203, 0x030201]]
