import base64
import io
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from imparse.reading.sources import Sources
from tests.support import documents, imparse, scene

SECRET = "12 Harbour Lane"
pillow_heif.register_heif_opener()


def located(form, **options):
    """The secret is in every place that the format has."""
    exif, texts, stream = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    exif[274], exif[270], exif[34853] = 6, SECRET, {1: "N", 2: (48.0, 51.0, 29.0), 18: SECRET}
    texts.add_text("Comment", SECRET)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    places = {"exif": exif.tobytes(), "xmp": SECRET.encode(), "comment": SECRET.encode(), "pnginfo": texts}
    Image.fromarray(scene()).save(stream, form, icc_profile=profile, **places, **options)
    assert SECRET.encode() in stream.getvalue()
    return stream.getvalue() + SECRET.encode() * (form not in ("HEIF", "AVIF"))


@pytest.mark.parametrize(
    ("form", "options"),
    [(form, {}) for form in ("JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF", "GIF")]
    + [("JPEG", {"progressive": True, "restart_marker_rows": 1}), ("JPEG", {"keep_rgb": True})],
)
def test_an_embedded_image_keeps_its_pixels_and_nothing_else(form, options):
    data = located(form, **options)
    first = Sources.decode(data, "stdin", 1, {}, 1, embed=True)
    embedded = base64.b64decode(first.source.data)
    assert SECRET.encode() not in embedded and set(Image.open(io.BytesIO(embedded)).getexif()) <= {274}
    assert np.array_equal(Sources(first.source, {}, 1).image.source, first.image.source)
    assert form not in ("JPEG", "PNG", "WEBP") or len(embedded) < len(data)


def test_an_embedded_page_is_found_again():
    stream = io.BytesIO()
    Image.fromarray(scene()).save(stream, "TIFF", save_all=True, append_images=[Image.fromarray(scene(3))])
    source = Sources.decode(stream.getvalue(), "stdin", 2, {}, 1, embed=True).source
    assert source.page == 2 and np.array_equal(Sources(source, {}, 1).image.source, scene(3))


def test_a_photo_on_standard_input_gives_its_file_s_parse_without_its_place(here):
    Path("a.jpg").write_bytes(located("JPEG"))
    (piped,) = documents(imparse("sketch -", stdin=imparse("curves -", stdin=located("JPEG")).stdout))
    assert piped["sketch"] == documents(imparse("sketch a.jpg"))[0]["sketch"]
    assert SECRET.encode() not in base64.b64decode(piped["image"]["data"])
