import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from imparse.errors import InputError
from imparse.image import Image as Working
from imparse.reading.depths import as_8_bits
from imparse.reading.formats import count_pages, read_labels, read_pixels
from tests.support import SAMPLES

RGB = np.asarray(Image.open(SAMPLES / "coffee.jpg").resize((90, 60)))
GREY = RGB[..., 1]
pillow_heif.register_heif_opener()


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


def bands_first(pixels):
    return np.broadcast_to(np.atleast_3d(pixels), RGB.shape).transpose(2, 0, 1)


def previewed(pixels, below):
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        writer.write(pixels[::4, ::4], subfiletype=1, subifds=below, metadata=None)
        writer.write(pixels, metadata=None)
    return stream.getvalue()


def large_xmp():
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", '<x tiff:Orientation="6"/>' + " " * 3_000_000, zip=True)
    return info


ODD_EXIF = b"Exif\0\0II*\0" + struct.pack("<IH HHII HHI4s I", 8, 2, 274, 3, 1, 6, 282, 2, 3, b"72", 0)  # a resolution as text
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
    "planar 12-bit tiff": lambda p: tiff(bands_first(p).astype(np.uint16) * 16, photometric="rgb", planarconfig="separate"),
    "32-bit tiff": lambda p: tiff(p.astype(np.uint32) * 0x01010101, photometric="rgb" if p.ndim == 3 else None),
    "compressed 16-bit tiff": lambda p: tiff(p.astype(np.uint16) * 257, compression="lzw", predictor=True, tile=(32, 32)),
    "tiff with 0 as white": lambda p: tiff(255 - p, photometric="miniswhite") if p.ndim == 2 else tiff(p),
    "tiff with a fourth band": lambda p: tiff(np.dstack([*bands_first(p), GREY // 9]), photometric="rgb", extrasamples=[0]),
    "tiff after its preview": lambda p: previewed(p, 0),
    "tiff below its preview": lambda p: previewed(p, 1),
    "png with unreadable exif": lambda p: pillow(p, "PNG", exif=b"Exif\0\0nonsense"),
    "webp with unreadable exif": lambda p: pillow(p, "WEBP", lossless=True, exif=b"Exif\0\0nonsense"),
    "turned png with large xmp": lambda p: pillow(np.rot90(p), "PNG", pnginfo=large_xmp()),
    "turned png with odd exif": lambda p: pillow(np.rot90(p), "PNG", exif=ODD_EXIF),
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


def test_a_huge_image_is_refused_from_its_header(monkeypatch):
    small = pillow(GREY, "PNG")
    header = b"IHDR" + struct.pack(">II", 20000, 13000) + small[24:29]
    huge = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10**6)
    with pytest.raises(InputError, match="MAX_IMAGE_PIXELS"):
        read_pixels(huge)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    with pytest.raises(InputError, match=r"20000 x 13000.*250 megapixels"):
        read_pixels(huge)


def test_label_values_are_kept_as_written():
    values = np.array([[0, 1], [300, 301]], np.uint16)
    assert (read_labels(opencv(values, ".png")) == values).all()
    assert read_labels(pillow(np.array([[[1, 2, 3], [3, 2, 1]]], np.uint8), "PNG")).tolist() == [[0x010203, 0x030201]]
    assert (read_labels(tiff(values.astype(np.uint32) << 23)) == values.astype(np.int64) << 23).all()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("form", ["PNG", "TIFF", "JPEG"])
def test_every_orientation_is_undone(form, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = pillow(RGB, form, exif=exif)
    assert np.array_equal(read_pixels(data)[0], ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


def test_a_jpeg_with_odd_exif_is_turned_upright():
    assert abs(read_pixels(pillow(np.rot90(RGB), "JPEG", quality=95, exif=ODD_EXIF))[0].astype(int) - RGB).mean() < 4


@pytest.mark.parametrize("compression", ["lzw", "zlib", None])
def test_a_deep_tiff_that_is_cut_off_is_an_error(compression):
    whole = tiff(RGB.astype(np.uint16) * 257, compression=compression)
    with pytest.raises(InputError, match="cut off"):
        read_pixels(whole[: len(whole) * 2 // 3])


def test_a_lost_last_page_is_an_error():
    pages = pillow(RGB, "TIFF", save_all=True, append_images=[Image.fromarray(RGB)])
    with pytest.raises(InputError, match="page 2 is missing"):
        count_pages(pages[: len(pages) // 2 - 16])


def test_premultiplied_alpha_is_divided_out():
    rgba = np.dstack([RGB * 257.0 * 0.6, np.full(GREY.shape, 0.6 * 65535)]).round().astype(np.uint16)
    found, _ = read_pixels(tiff(rgba, photometric="rgb", extrasamples=["assocalpha"]))
    assert abs(found[..., :3].astype(int) - RGB).max() <= 1 and (found[..., 3] == 153).all()


def test_display_p3_in_heic_is_converted():
    """The sRGB colour (200, 60, 40) is (185, 71, 50) in Display P3."""
    nclx = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6, "full_range_flag": 1}
    data = pillow(np.full((64, 64, 3), (185, 71, 50), np.uint8), "HEIF", quality=95, save_nclx_profile=True, **nclx)
    assert abs(read_pixels(data)[0].astype(int) - (200, 60, 40)).max() <= 3


DISCS = cv2.circle(np.full((120, 160), 400, np.uint16), (80, 60), 30, 700, -1)


@pytest.mark.parametrize("place", [np.s_[3, 3], np.s_[3:6, 3:6], np.s_[:, 3]], ids=["pixel", "clump", "column"])
@pytest.mark.parametrize(("kind", "outlier"), [(np.uint16, 65535), (np.int32, 10**9), (np.float32, 1e9)])
def test_outliers_change_no_other_pixel(kind, outlier, place):
    spoilt = DISCS.astype(kind)
    spoilt[place] = outlier
    found, clean = (read_pixels(tiff(samples))[0] for samples in (spoilt, DISCS.astype(kind)))
    assert (found == clean)[spoilt != outlier].all() and np.ptp(clean) > 60


@pytest.mark.parametrize(
    ("kind", "mark", "tags"),
    [
        (np.float32, -9999, []),
        (np.float32, np.nan, []),
        (np.float32, -3.4e38, []),
        (np.int16, -32768, []),
        (np.uint16, 65535, [(42113, "s", 0, "65535")]),
    ],
)
def test_missing_data_are_transparent(kind, mark, tags):
    spoilt = DISCS.astype(kind)
    spoilt[:, :40] = mark
    found, clean = read_pixels(tiff(spoilt, extratags=tags))[0], read_pixels(tiff(DISCS.astype(kind)))[0]
    assert (found[:, :40, 3] == 0).all() and (found[:, 40:, 3] == 255).all() and (found[:, 40:, :3] == clean[:, 40:]).all()


def test_a_faint_deep_picture_is_stretched_and_noise_is_not():
    noise = np.random.default_rng(0).normal(0, 3, DISCS.shape)
    assert np.ptp(read_pixels(tiff((30000 + DISCS / 5 + noise).astype(np.uint16)))[0]) == 255
    for blank in ((30000 + noise).astype(np.uint16), 30000 + noise, noise):
        assert read_pixels(tiff(blank))[0].std() < 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["?", "i1", "u1", "i2", "u2", ">u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
def test_any_type_and_shape_becomes_8_bits(kind):
    rng = np.random.default_rng(0)
    for shape in [(1, 1, 1), (1, 40, 2), (40, 1, 3), (20, 30, 4), (20, 30, 1)]:
        for scale in (0, 2, 100):
            levels = as_8_bits((rng.random(shape) * scale).astype(kind))
            assert levels.shape == shape and levels.dtype == np.uint8
            assert Working.of(levels[..., [0, 0, 0]]).gain >= 1
    assert not as_8_bits(np.full((3, 3), np.nan))[..., 1].any()
