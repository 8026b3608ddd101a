"""Lengths in millimetres: from the option and from a TIFF's calibration, through to the tables."""

import csv
import io

import numpy as np
import pytest
import tifffile

from imparse.document.lengths import parse_length
from imparse.reading.pixel_size import read_pixel_size
from tests.curves.drawing import DARK, line, scene
from tests.support import imparse, save, saved

GREY = np.zeros((8, 8), np.uint8)


def tiff(*images, **options):
    """Each image is a dictionary of the options for writing it."""
    with tifffile.TiffWriter(file := io.BytesIO(), **options) as writer:
        for image in images:
            writer.write(**{"data": GREY} | image)
    return file.getvalue()


def imagej(unit, across, down=None, **more):
    return tiff({"resolution": (across, down or across), "metadata": {"unit": unit}} | more, imagej=True)


def ome(*calibrations):
    return tiff(*({"metadata": calibration} for calibration in calibrations), ome=True)


def table(name):
    with open(f"out/{name}.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("text", "size"), [("0.2mm", 0.2), ("650 nm", 0.00065), ("1.5µm", 0.0015), ("2μm", 0.002), ("1e-2 in", 0.254), (".3m", 300)]
)
def test_lengths_are_read_in_any_usual_unit(text, size):
    assert parse_length(text) == size


@pytest.mark.parametrize("text", ["0.2", "mm", "0mm", "-1mm", "1e999mm", "nan mm", "2 px", "0,2mm", ""])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match=r"unit|long"):
        parse_length(text)


@pytest.mark.parametrize(
    ("data", "size"),
    [
        (imagej("mm", 5), 0.2),
        (imagej("micron", 2), 0.0005),
        (imagej("\\u00B5m", 4), 0.00025),
        (imagej("inch", 254), 0.1),
        (ome({"PhysicalSizeX": 0.65, "PhysicalSizeY": 0.65}), 0.00065),
        (ome({"PhysicalSizeX": 3, "PhysicalSizeXUnit": "nm"}), 3e-6),
        (imagej("pixel", 1), None),
        (imagej("inch", 72), None),
        (ome({}), None),
        (tiff({"resolution": (72, 72), "resolutionunit": "inch"}), None),
        (b"\x89PNG", None),
    ],
    ids=range(11),
)
def test_only_a_real_calibration_counts(data, size):
    assert read_pixel_size(data, 1) == (size, [])


def test_each_image_of_an_ome_file_has_its_own_calibration():
    data = ome({"PhysicalSizeX": 1}, {"PhysicalSizeX": 4})
    assert [read_pixel_size(data, page)[0] for page in (1, 2)] == [0.001, 0.004]


@pytest.mark.parametrize(
    "data", [imagej("mm", 5, 6), imagej("cubit", 5), imagej("mm", 0), ome({"PhysicalSizeX": "wide"})], ids=range(4)
)
def test_a_calibration_that_cannot_be_used_gives_a_warning(data):
    size, (warning,) = read_pixel_size(data, 1)
    assert size is None and "measured in pixels" in warning


def test_the_tables_give_millimetres_and_a_row_for_every_image(here):
    cracked = scene([(line((20, 40), (200, 40)), 3, DARK), (line((60, 110), (160, 120)), 8, DARK)])
    save("in/plain.png", cracked)
    save("in/sound.png", scene([]))
    (here / "in/scope.tif").write_bytes(imagej("um", 16, data=cracked))
    imparse("curves in -o out --jobs 1 --no-pictures")
    imparse("export out/plain.png/parse.json out/scope.tif/parse.json out/sound.png/parse.json --to csv --jobs 1")
    plain, scope, sound = table("images")
    assert [row["unit"] for row in (plain, scope, sound)] == ["px", "mm", "px"]
    assert [float(sound[name]) for name in ("curves", "length", "mean_width", "max_width", "branch_points")] == [0] * 5
    assert [float(plain[name]) for name in ("length", "mean_width", "max_width")] == pytest.approx([280, 4.8, 8], rel=0.04)
    assert 60 <= float(plain["max_width_x"]) <= 160 and scope["max_width_x"] == plain["max_width_x"]
    assert float(scope["length"]) == pytest.approx(float(plain["length"]) / 16000)
    assert sum(float(row["length"]) for row in table("curves") if row["unit"] == "mm") == pytest.approx(float(scope["length"]))

    imparse("curves in/scope.tif -o out --pixel-size 0.2mm")
    assert saved("out/scope.tif")["curves"]["pixel_size"] == 0.2
    assert [row["image"] for row in table("images")] == [plain["image"], sound["image"]]


def test_a_pixel_size_without_a_unit_gets_one_line(here):
    assert "as in 0.2mm" in imparse("curves a.png --pixel-size 0.2", status=2).errors[-1]
