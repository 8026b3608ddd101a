"""Make the sample images: photos from scikit-image's package, and drawings of our own."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import skimage
from PIL import Image, ImageDraw, ImageFont

HERE, PHOTOS = Path(__file__).parent, Path(skimage.__file__).parent / "data"
SIZE, FINE = (480, 320), 4  # drawings are made this much larger, then averaged down


def copy(source: str, name: str, width: int) -> None:
    photo = Image.open(PHOTOS / source)
    photo.resize((width, round(photo.height * width / photo.width)), Image.Resampling.LANCZOS).save(HERE / name, quality=92)


def drawing(paper: str) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    sheet = Image.new("RGB", (SIZE[0] * FINE, SIZE[1] * FINE), paper)
    return sheet, ImageDraw.Draw(sheet)


def fine(*numbers: float) -> list[float]:
    return [FINE * number for number in numbers]


def shapes() -> Image.Image:
    sheet, pen = drawing("#f2eee4")
    pen.rectangle(fine(50, 50, 230, 210), "#2f6fa8")
    pen.ellipse(fine(160, 100, 350, 290), "#e9a23b")
    pen.polygon(fine(360, 40, 450, 220, 270, 200), "#2a9d78")
    pen.polygon(fine(20, 255, 330, 30, 348, 55, 38, 280), "#b8452c")
    return sheet.reduce(FINE)


def kanizsa() -> Image.Image:
    sheet, pen = drawing("white")
    corners = [(240, 62), (355, 258), (125, 258)]
    for x, y in corners:
        pen.circle(fine(x, y), 46 * FINE, "black")
    pen.polygon(fine(*np.ravel(corners)), "white")
    return sheet.reduce(FINE)


def sign() -> Image.Image:
    """A signboard, a fence, a tree and a wire."""
    sheet, pen = drawing("#cfe4f2")
    pen.rectangle(fine(0, 235, 480, 320), "#9cbf7b")
    for x in range(30, 190, 20):
        pen.line(fine(x, 195, x + 2, 290), "#5b4030", 4 * FINE)

    def branch(start: complex, step: complex, width: float) -> None:
        end = start + step
        pen.line(fine(start.real, start.imag, end.real, end.imag), "#3b2c22", round(width * FINE))
        for turn in (-0.5, 0.42) if abs(step) > 36 else ():
            branch(end, 0.7 * step * np.exp(1j * turn), 0.72 * width)

    branch(365 + 295j, -92j, 6)
    pen.line(fine(*np.ravel([(x, 44 - (x - 200) ** 2 / 2600) for x in range(0, 490, 10)])), "#30343a", 2 * FINE)
    pen.rounded_rectangle(fine(40, 85, 240, 160), 8 * FINE, "#1f5c99")
    pen.text(fine(140, 122), "ORCHARD", "white", ImageFont.load_default(34 * FINE), "mm")
    return sheet.reduce(FINE)


def page() -> Image.Image:
    """A page with a line drawing, slightly turned and unevenly lit, as a scanner might give it."""
    sheet, pen = drawing("#f4f1e8")
    pen.text(fine(36, 26), "Analysis by synthesis", "#222", ImageFont.load_default(27 * FINE))
    words = "Simple cues propose what\nmight be in the picture.\nA model then draws each"
    words += "\nguess, and keeps the one\nthat matches it best."
    pen.multiline_text(fine(36, 92), words, "#222", ImageFont.load_default(17 * FINE), spacing=11 * FINE)
    pen.circle(fine(385, 150), 52 * FINE, outline="#222", width=2 * FINE)
    pen.rectangle(fine(285, 150, 395, 260), "#f4f1e8", "#222", 2 * FINE)
    turned = np.asarray(sheet.rotate(1.2, Image.Resampling.BICUBIC, fillcolor="#f4f1e8").reduce(FINE).convert("L"))
    return Image.fromarray((turned * np.linspace(0.82, 1, SIZE[0])).round().astype(np.uint8))


def cloth() -> Image.Image:
    """Matte cloth gathered at the top, lit from the upper left."""
    y, x = np.mgrid[: SIZE[1], : SIZE[0]]
    height = np.zeros(x.shape)
    for index, hem in enumerate((35, 115, 200, 280, 365, 445)):
        axis, spread = 240 + (hem - 240) * (0.62 + 0.38 * y / SIZE[1]) + 5 * np.sin(y / 70 + 2 * index), 7 + y / 45
        height += 1.15 * spread * np.exp(-0.5 * ((x - axis) / spread) ** 2)
    down, right = np.gradient(height)
    shade = ((0.55 * right + 0.3 * down + 0.78) / np.sqrt(1 + right**2 + down**2)).clip(0)
    return Image.fromarray((255 * (shade[..., None] * [0.72, 0.55, 0.5] + 0.01) ** (1 / 2.2)).round().astype(np.uint8))


if __name__ == "__main__":
    (HERE / "stereo").mkdir(exist_ok=True)
    for source, name, width in [
        ("astronaut.png", "astronaut.jpg", 512),
        ("coffee.png", "coffee.jpg", 600),
        ("retina.jpg", "retina.jpg", 700),
        ("grass.png", "grass.jpg", 320),
        ("motorcycle_left.png", "stereo/left.jpg", 556),
        ("motorcycle_right.png", "stereo/right.jpg", 556),
    ]:
        copy(source, name, width)
    for make in (shapes, kanizsa, sign, page, cloth):
        make().save(HERE / f"{make.__name__}.png", optimize=True)
