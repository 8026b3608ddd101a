"""Pictures with known faces and text."""

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont
from skimage import data

from imparse.image import Image
from imparse.stages.objects.settings import ObjectSettings
from imparse.stages.objects.stage import find_objects

INK, PAPER = (150, 20, 30), (240, 230, 190)


def sign(lines, size=(320, 160), height=36, ink=INK, paper=PAPER):
    """RGB with the lines one below the other, and the box around each as left, top, right, bottom."""
    picture, font = Pillow.new("RGB", size, paper), ImageFont.load_default(height)
    pen, places = ImageDraw.Draw(picture), [(30, 20 + 1.8 * height * i) for i in range(len(lines))]
    for place, line in zip(places, lines, strict=True):
        pen.text(place, line, ink, font)
    return np.array(picture), [pen.textbbox(place, line, font) for place, line in zip(places, lines, strict=True)]


def table(rows, step, size=(320, 160), height=18):
    """RGB with rows of words on a grid, `step` pixels apart across and down."""
    picture = Pillow.new("RGB", size, "white")
    for y, row in enumerate(rows):
        for x, word in enumerate(row):
            ImageDraw.Draw(picture).text((20 + x * step[0], 15 + y * step[1]), word, "black", ImageFont.load_default(height))
    return np.array(picture)


def portrait():
    """A face with its centre near (104, 118)."""
    return data.astronaut()[:256, 120:340].copy()


def accepted(pixels, megapixels=1, **settings):
    return [entry for entry in find_objects(Image.of(pixels, megapixels), ObjectSettings(**settings)).proposals if entry.gain > 0]
