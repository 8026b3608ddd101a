"""The compositional sparse code: learn templates from groups of seeds, code the images with them, and learn them again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from msgspec.structs import replace

from imparse.document.template import Alternative
from imparse.image import Image, resized
from imparse.stages.templates.calibration import thresholds
from imparse.stages.templates.examples import Example, outline_of
from imparse.stages.templates.learning import UPRIGHT, Cluster, Learned, assembled, fit, match_example
from imparse.stages.templates.matches import Match, sought_of, survivors
from imparse.stages.templates.poses import MIRROR, SCALE, TURN, axes, box_of, framing, placed, pose_of, rectified
from imparse.stages.templates.responses import measure
from imparse.stages.templates.scanning import Pyramid
from imparse.stages.templates.searching import MOST_PIXELS, SMALL_EXAMPLE, classical_matches, levels_of
from imparse.stages.templates.settings import TemplateSettings
from imparse.stages.templates.trunk import surroundings

from .seeds import LEAST_COPIES, MOST_SEEDS, Member, groups, seeds_of

Item = TypeVar("Item")
_MOST_IMAGES = 6  # that are learned from
_MEGAPIXELS = 1.5
_MOST_GROUPS = 10
_MOST_KINDS = 6
_EXAMPLES = 12
_LATTICES = (32, 56)  # the least and the greatest root of a lattice's area
_ENLARGED = 1.3  # a lattice is this much larger than its elements, so that strokes can tell a hexagon from a disc
_MARGIN = 14  # pixels around the lattice
_KNOWN = 0.93  # a group is of a known kind if that explains it this well, as a share of what its own template does
_STRONG = 0.4  # of the first stroke's gain
_SECTORS, _LEAST_SECTORS = 12, 8  # around the centre, and how many of them must hold a strong stroke
_THINNEST = 4.5  # pixels: the least standard deviation of those strokes' places, in any direction
_DISTINCT = 1.25  # a kind's held-out ratio must be this many times its threshold, or chance would match it as well


class _Kind(NamedTuple):
    cluster: Cluster
    size: float
    """The median of its copies' sizes."""

    @property
    def typical(self) -> float:
        return float(np.median(self.cluster.held_out[:, 0]))

    @property
    def is_distinct(self) -> bool:
        model = self.cluster.model
        return _is_shape(model.alternative) and self.typical > _DISTINCT * thresholds(model, self.cluster.held_out).all


def _is_shape(alternative: Alternative) -> bool:
    """Whether its strong strokes go around something. A bare edge or line repeats in any image."""
    strokes = [element for element in alternative.elements if element.kind == "stroke"]
    points = np.array([stroke.at for stroke in strokes if stroke.gain >= _STRONG * strokes[0].gain]).reshape(-1, 2)
    angles = np.arctan2(*(points / alternative.size).T)
    sectors = np.unique(np.floor(angles / (2 * np.pi) * _SECTORS) % _SECTORS)
    return len(sectors) >= _LEAST_SECTORS and np.linalg.eigvalsh(np.cov(points.T))[0] > _THINNEST**2


def _spread(items: Sequence[Item]) -> list[Item]:
    """A few from all along a ranking, short of its doubtful end."""
    last = (len(items) - 1) * (0.85 if len(items) > _EXAMPLES else 1)
    return [items[index] for index in np.unique(np.linspace(0, last, _EXAMPLES).round().astype(int))]


def _window(size: np.ndarray) -> tuple[int, int]:
    return round(size[1]) + 2 * _MARGIN, round(size[0]) + 2 * _MARGIN


def _example(rgb: np.ndarray, pose: np.ndarray, mask: np.ndarray) -> Example:
    """A copy, upright and at the lattice's size, in its own surroundings. The mask is of the lattice's window."""
    corners = (np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) - 0.5) * mask.shape[::-1]
    window, filled = surroundings(rgb, box_of(placed(corners, pose)), 0)
    sides = np.maximum(np.rint(filled[2:] / np.exp(pose[SCALE])), 1).astype(int)
    local = pose_of((pose[:2] - filled[:2]) * sides / filled[2:] - 0.5, 1, pose[TURN], pose[MIRROR])
    upright = rectified(resized(window, tuple(sides.tolist())), local, mask.shape)
    shape = mask >= mask.max() / 4
    box = np.array(cv2.boundingRect(shape.view(np.uint8))) - [0.5, 0.5, 0, 0]
    return Example(upright, mask, box, outline_of(shape, box), measure(upright, 1)[0], None)


def _fitted(examples: list[Example], size: np.ndarray, settings: TemplateSettings) -> Cluster:
    poses = np.array([pose_of((np.array(example.mask.shape[::-1]) - 1) / 2, 1) for example in examples])
    return fit(examples, poses, size.prod() ** 0.5, settings, UPRIGHT)


def _from_seeds(images: Sequence[np.ndarray], members: list[Member], settings: TemplateSettings) -> _Kind:
    chosen = _spread(members)
    sides = np.array([np.ptp(one.seed.line @ axes(pose_of(np.zeros(2), 1, one.turn)).T, axis=0) + 1 for one in chosen])
    typical = float(np.median(sides.prod(1) ** 0.5))
    reachable = SMALL_EXAMPLE * typical * (MOST_PIXELS / max(image[..., 0].size for image in images)) ** 0.5
    widening = np.median(sides[:, 0] / sides[:, 1]) ** 0.5
    size = np.clip(min(_ENLARGED * typical, reachable), *_LATTICES) * np.array([widening, 1 / widening])
    examples = []
    for seed, turn, mirror in chosen:
        pose = framing(seed.line, size, turn, mirror)
        pose = pose_of(pose[:2], np.exp(pose[SCALE]), turn, mirror)
        line = (seed.line - pose[:2]) @ np.linalg.inv(axes(pose)) + np.array(_window(size)[::-1]) / 2
        examples.append(
            _example(images[seed.image], pose, cv2.fillPoly(np.zeros(_window(size), np.float32), [np.int32(line)], 1))
        )
    return _Kind(_fitted(examples, size, settings), typical)


def _is_new(kind: _Kind, known: Sequence[_Kind]) -> bool:
    everywhere = np.arange(-np.pi, np.pi, np.pi / 8)
    for other in known:
        zoom = other.cluster.model.size / kind.cluster.model.size
        examples = [_zoomed(example, zoom) for example in kind.cluster.examples[::2]]
        ratio = np.median([match_example(other.cluster.model, example, everywhere, 0)[1][0] for example in examples])
        if ratio > _KNOWN * kind.typical * zoom:
            return False
    return True


def _zoomed(example: Example, zoom: float) -> Example:
    return Example(example.rgb, example.mask, example.box, example.outline, measure(example.rgb, zoom)[0], None)


def _first_kinds(images: Sequence[np.ndarray], settings: TemplateSettings) -> list[_Kind]:
    seeds = [seed for number, rgb in enumerate(images) for seed in seeds_of(rgb, number, MOST_SEEDS // len(images))]
    kinds: list[_Kind] = []
    for members in islice(groups(images, seeds), _MOST_GROUPS):
        kind = _from_seeds(images, members, settings)
        if kind.is_distinct and _is_new(kind, kinds):
            kinds.append(kind)
        if len(kinds) == _MOST_KINDS:
            break
    return kinds


def _code(images: Sequence[np.ndarray], kinds: Sequence[_Kind], settings: TemplateSettings) -> list[list[tuple[int, np.ndarray]]]:
    """For each kind, the image and the pose of each copy that it explains best, best first."""
    templates = [assembled([kind.cluster], str(index), kind.size, settings).template for index, kind in enumerate(kinds)]
    all_sought = [sought_of(template, settings.strictness, with_trunk=False)[0] for template in templates]
    copies: list[list[tuple[float, int, np.ndarray]]] = [[] for _ in kinds]
    for number, rgb in enumerate(images):
        pyramid = Pyramid(rgb)
        matches: list[Match] = []
        for sought in all_sought:
            matches += classical_matches(sought, levels_of(sought, rgb.shape, 0), pyramid)
        for match in survivors(matches):
            copies[int(match.sought.template.name)].append((match.gain, number, match.pose))
    return [[(number, pose) for _, number, pose in sorted(own, key=lambda copy: -copy[0])] for own in copies]


def _from_copies(
    images: Sequence[np.ndarray], kind: _Kind, copies: list[tuple[int, np.ndarray]], settings: TemplateSettings
) -> _Kind:
    cluster = kind.cluster
    size = np.array(cluster.model.alternative.size)
    masks = [rectified(example.mask, pose, _window(size)) for example, pose in zip(cluster.examples, cluster.poses, strict=True)]
    examples = [_example(images[number], pose, np.mean(masks, axis=0)) for number, pose in _spread(copies)]
    return _Kind(_fitted(examples, size, settings), cluster.model.size * np.exp(np.median([pose[SCALE] for _, pose in copies])))


def discover_templates(images: Iterable[Image], settings: TemplateSettings) -> list[Learned]:
    """A template for each kind of element that repeats in the first few images, the commonest first."""
    settings = replace(settings, turn=180.0)
    shrunk = [
        (rgb := Image.of(image.source, _MEGAPIXELS).rgb, len(image.source) / len(rgb)) for image in islice(images, _MOST_IMAGES)
    ]
    pixels = [rgb for rgb, _ in shrunk]
    kinds = _first_kinds(pixels, settings)
    found: list[Learned] = []
    for kind, copies in sorted(zip(kinds, _code(pixels, kinds, settings), strict=True), key=lambda entry: -len(entry[1])):
        if len(copies) >= LEAST_COPIES and (kind := _from_copies(pixels, kind, copies, settings)).is_distinct:
            full_size = kind.size * np.median([shrunk[number][1] for number, _ in copies])
            found.append(assembled([kind.cluster], f"element-{len(found) + 1}", full_size, settings))
    return found
