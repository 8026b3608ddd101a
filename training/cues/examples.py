"""Labelled examples read from the public sets, and the random crops that the network is trained on."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from skimage.morphology import skeletonize

CROP = 224
UNKNOWN = -1.0
HELD_OUT = slice(4, None, 10)  # photos that the network never sees, for fitting the weights of later stages


@dataclass
class Example:
    """An RGB image and whichever labels it has. Maps hold `UNKNOWN` where nothing should be learned."""

    image: np.ndarray
    boundary: np.ndarray | None = None
    ridge: np.ndarray | None = None
    figure: np.ndarray | None = None  # rows of x, y and the unit vector towards the figure
    segments: np.ndarray | None = None  # one label image per person
    upright: bool = False  # gravity is a cue here, so the figure is learned from level crops only


def read_rgb(path: Path) -> np.ndarray:
    return np.ascontiguousarray(cv2.imread(str(path))[..., ::-1])


def _items(folder: Path) -> list[tuple[Path, dict[str, np.ndarray]]]:
    return [(path, dict(np.load(folder / "truth" / f"{path.stem}.npz"))) for path in sorted((folder / "images").iterdir())]


def centred(boundary: np.ndarray) -> np.ndarray:
    """BSDS marks the pixel above and left of a border; move the mark onto the border itself."""
    return cv2.blur(boundary.astype(np.float32), (2, 2), anchor=(1, 1))


def figure_points(front: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Points in `where` on the outline of the mask `front`, with the direction into it."""
    down, right = np.gradient(cv2.GaussianBlur(front.astype(np.float32), (0, 0), 1.5))
    length = np.hypot(down, right)
    y, x = np.nonzero(front & (cv2.erode(front.astype(np.uint8), None) == 0) & where & (length > 0.1))
    return np.stack([x, y, right[y, x] / length[y, x], down[y, x] / length[y, x]], 1)


def photos(data: Path) -> list[Example]:
    figures = {path.stem: np.hstack([truth["points"], truth["towards_figure"]]) for path, truth in _items(data / "figure")}
    items = _items(data / "photos")
    del items[HELD_OUT]
    return [
        Example(read_rgb(path), centred(truth["boundaries"].mean(0)), None, figures.get(path.stem), truth["segments"], True)
        for path, truth in items
    ]


def horses(data: Path) -> list[Example]:
    found = []
    for path, truth in _items(data / "horses"):
        scale = 320 / max(truth["mask"].shape)
        image, mask = (cv2.resize(a, None, None, scale, scale, cv2.INTER_AREA) for a in (read_rgb(path), truth["mask"] * 1.0))
        found.append(Example(image, figure=figure_points(mask > 0.5, mask > 0), upright=True))
    return found


def centre_line(skeleton: np.ndarray) -> np.ndarray:
    """A soft band about a one-pixel line, 1 on the line."""
    distance = cv2.distanceTransform((~skeleton).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.exp(-0.5 * np.minimum(distance / 1.1, 8) ** 2)


def thin_structures(folder: Path) -> list[Example]:
    return [Example(read_rgb(path), ridge=centre_line(skeletonize(truth["mask"]))) for path, truth in _items(folder)]


def _placement(rng: np.random.Generator, shape: tuple[int, ...], level: bool) -> np.ndarray:
    """A random similarity from the image into the crop."""
    angle = rng.normal(0, 0.08) if level else rng.choice([rng.uniform(0, 6.283), rng.integers(4) * np.pi / 2])
    scale = np.exp(rng.uniform(-0.4, 0.3))
    linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [rng.choice([-1, 1]), 1]
    size = np.array(shape[1::-1], float)
    margin = np.minimum(0.42 * CROP / scale, size / 2)
    return np.column_stack([linear, CROP / 2 - linear @ rng.uniform(margin, size - margin)])


def _recoloured(rng: np.random.Generator, image: np.ndarray, invert: bool) -> np.ndarray:
    curve = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.22) + rng.normal(0, 0.05, 3))
    gain = rng.uniform(0.6, 1.1)
    curve = curve * gain + rng.uniform(0, 1) * (1 - gain)
    image = cv2.LUT(image, (255 * (1 - curve if invert else curve)).clip(0, 255).astype(np.uint8)[:, None])
    if rng.random() < 0.12:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return image


def crop(rng: np.random.Generator, example: Example) -> dict[str, np.ndarray]:
    """A randomly placed and recoloured crop, with a target for every head."""
    level = example.upright and (example.boundary is None or rng.random() < (0.6 if example.figure is None else 0.9))
    matrix, size = _placement(rng, example.image.shape, level), (CROP, CROP)
    image = cv2.warpAffine(example.image, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    lines = np.full((2, *size), UNKNOWN, np.float32)
    for target, source in zip(lines, (example.boundary, example.ridge), strict=True):
        if source is not None:
            target[:] = cv2.warpAffine(source, matrix, size, borderMode=cv2.BORDER_REFLECT)
    figure = np.zeros((CROP // 4, CROP // 4, 2), np.float32)
    if example.figure is not None and (level or not example.upright):
        cells = ((example.figure[:, :2] @ matrix[:, :2].T + matrix[:, 2] + 0.5) // 4).astype(int)
        inside = ((cells >= 0) & (cells < CROP // 4)).all(1)
        figure[cells[inside, 1], cells[inside, 0]] = example.figure[inside, 2:] @ matrix[:, :2].T / np.hypot(*matrix[0, :2])
    segments = np.full((3, CROP // 8, CROP // 8), UNKNOWN, np.float32)
    if example.segments is not None:
        for target, person in zip(segments, np.resize(rng.permutation(len(example.segments)), 3), strict=True):
            labels = example.segments[person]
            target[:] = cv2.warpAffine(labels, matrix, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)[4::8, 4::8]
    invert = example.boundary is None and example.ridge is not None and rng.random() < 0.15
    return {"image": _recoloured(rng, image, invert), "lines": lines, "figure": figure, "segments": segments}
