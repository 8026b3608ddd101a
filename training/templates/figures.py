"""The small network that tells which patches lie on one object, whatever its kind."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import nn

from imparse.stages.features.stage import run_trunk
from imparse.stages.templates.figures import CELLS
from imparse.stages.templates.trunk import CLOSE_PATCHES, surroundings
from training.features import TOKEN_STEP, features_of, images_of, read_rgb
from training.things.examples import instances

EVERY = {"things": 1, "subjects": 2, "people": 5}  # which photos of each set are used
NATURAL_EVERY = 3  # each gives a close look: one in so many at its own object, and the others at a pasted one
SCENE_EVERY = 10  # and one in so many is the ground of a scene
SCENE_PATCHES = 320
LEAST_AREA = 1500  # of an object, in pixels
LEAST_SHOWN = 0.04  # of a close look
COPIES = (0.55, 0.3, 0.15)  # the chances that a pasted object has none, one and two beside it
PAIRS = 0.3  # of the close looks
SHARES = (0.3, 0.25, 0.45)  # of the samples: from whole photos, from scenes and from close looks
HIDDEN = 96
EMBEDDING = 24
BATCH = 32
RATE = 2e-3
DROPPED = 0.2  # of the trunk's channels


class View(NamedTuple):
    """One object in a picture."""

    patches: np.ndarray
    """(rows, columns, channels), in steps of `TOKEN_STEP`."""
    cover: np.ndarray
    """(rows, columns, cells): the object's share of each cell of each patch."""


def _views(patches: np.ndarray, masks: Sequence[np.ndarray]) -> list[View]:
    rows, columns = patches.shape[:2]
    covers = [
        cv2.resize(mask.astype(np.float32), (columns * CELLS, rows * CELLS), interpolation=cv2.INTER_AREA) for mask in masks
    ]
    by_patch = [cover.reshape(rows, CELLS, columns, CELLS).swapaxes(1, 2).reshape(rows, columns, -1) for cover in covers]
    return [View(patches, cover) for cover in by_patch if cover.max() > 0.5]


def _patches(rgb: np.ndarray, count: int) -> np.ndarray:
    return np.rint(run_trunk(rgb, count).patches / TOKEN_STEP).clip(-127, 127).astype(np.int8)


def _masks(photo: Path) -> list[np.ndarray]:
    labels = instances(photo)
    return [labels == number for number in np.flatnonzero(np.bincount(labels.ravel())[1:] > LEAST_AREA) + 1]


def _paste(scene: np.ndarray, photo: Path, centre: np.ndarray, longest: float, rng: np.random.Generator) -> np.ndarray:
    """Lay the photo's largest object on the scene, a little turned and perhaps mirrored, and return its mask there."""
    mask = max(_masks(photo), key=np.count_nonzero).view(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    zoom = longest / max(width, height)
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(-20, 20), zoom) * (rng.choice([-1, 1]), 1, 1)
    matrix[:, 2] = centre - matrix[:, :2] @ (x + width / 2, y + height / 2)
    rgb, opacity = (
        cv2.warpAffine(cv2.GaussianBlur(plane, (0, 0), 0.4 / zoom), matrix, scene.shape[1::-1])
        for plane in (read_rgb(photo), mask.astype(np.float32))
    )
    scene[:] = cv2.blendLinear(rgb, scene, opacity, 1 - opacity)
    return opacity > 0.5


def _collage(ground: Path, pasted: Sequence[Path], rng: np.random.Generator) -> tuple[np.ndarray, list[np.ndarray]]:
    """Objects on a photo, and what shows of each. Some touch a copy of themselves, which only its place tells from them."""
    scene = read_rgb(ground)
    labels = np.zeros(scene.shape[:2], np.uint8)
    for photo in pasted:
        centre = rng.uniform(0.2, 0.8, 2) * scene.shape[1::-1]
        longest = rng.uniform(0.22, 0.5) * min(scene.shape[:2])
        mask = _paste(scene, photo, centre, longest, rng)
        labels[mask] = labels.max() + 1
        sides = np.array(cv2.boundingRect(mask.view(np.uint8))[2:])
        for angle in rng.uniform(0, 2 * np.pi) + 2 * np.arange(rng.choice(len(COPIES), p=COPIES)):
            beside = centre + rng.uniform(0.85, 1.15) * sides * (np.cos(angle), np.sin(angle))
            labels[_paste(scene, photo, beside, longest * rng.uniform(0.8, 1.1), rng)] = labels.max() + 1
    return scene, [labels == number for number in np.unique(labels)[1:]]


def _look(rgb: np.ndarray, masks: Sequence[np.ndarray], rng: np.random.Generator) -> list[View]:
    """A close look that frames the first object, or at times the first two, as badly as a proposal may."""
    framed = np.any(masks[: 1 + (rng.random() < PAIRS)], axis=0)
    box = np.array(cv2.boundingRect(framed.view(np.uint8)), float)
    sides = box[2:] * np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.15, 2))
    box = np.r_[box[:2] + box[2:] * rng.normal(0.5, 0.1, 2) - sides / 2, sides]
    shown = [surroundings(mask.view(np.uint8), box)[0] for mask in masks]
    return _views(_patches(surroundings(rgb, box)[0], CLOSE_PATCHES), [mask for mask in shown if mask.mean() > LEAST_SHOWN])


def gathered(data: Path, cache: Path, rng: np.random.Generator) -> list[list[View]]:
    """Objects in whole photos, in scenes that they are pasted on, and in close looks."""
    photos = [photo for name, step in EVERY.items() for photo in images_of(data, name)[::step]]
    cut_out = [photo for photo in images_of(data, "subjects") + images_of(data, "things") if _masks(photo)]
    wholes: list[View] = []
    scenes: list[View] = []
    looks: list[View] = []
    for number, photo in enumerate(photos):
        masks = _masks(photo)
        others = [cut_out[index] for index in rng.integers(len(cut_out), size=3)]
        wholes += _views(features_of(data, cache, photo)["patches"], masks)
        if number % SCENE_EVERY == 0:
            scene, shown = _collage(photo, others, rng)
            scenes += _views(_patches(scene, SCENE_PATCHES), shown)
        if number % NATURAL_EVERY == 0 and masks:
            looks += _look(read_rgb(photo), [masks[index] for index in rng.permutation(len(masks))], rng)
        else:
            looks += _look(*_collage(photo, others[:1], rng), rng)
    return [wholes, scenes, looks]


def _sample(view: View, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Patches on and around the object, their cover, and the weights of a piece of it that the rest is asked about."""
    cover = view.cover.reshape(-1, CELLS**2)
    shares = cover.sum(1, dtype=float) / cover.sum(dtype=float)
    places = np.indices(view.cover.shape[:2]).reshape(2, -1).T
    centre = shares @ places
    spread = (shares @ (places - centre) ** 2) ** 0.5 + 0.7
    near = 1 / (1 + (np.linalg.norm((places - centre) / spread, axis=1) / 2.5) ** 4)
    chosen = rng.choice(len(near), CLOSE_PATCHES, replace=len(near) < CLOSE_PATCHES, p=near / near.sum())
    from_piece = (places[chosen] - places[rng.choice(len(shares), p=shares)]) / spread / rng.uniform(0.4, 2)
    weights = np.exp(-(from_piece**2).sum(1) / 2)[:, None] * (cover[chosen] + rng.uniform(0, 0.15)) + 1e-9
    return view.patches.reshape(len(near), -1)[chosen], cover[chosen], weights / weights.sum()


def _batches(groups: Sequence[Sequence[View]], rng: np.random.Generator) -> Iterator[list[torch.Tensor]]:
    while True:
        drawn = [groups[index] for index in rng.choice(len(groups), BATCH, p=SHARES)]
        samples = [_sample(group[rng.integers(len(group))], rng) for group in drawn]
        yield [torch.from_numpy(np.array(field)).float() for field in zip(*samples, strict=True)]


def trained(groups: Sequence[Sequence[View]], steps: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The two layers, each with its biases as a last row."""
    torch.manual_seed(0)
    channels = groups[0][0].patches.shape[2]
    first, second = nn.Linear(channels, HIDDEN), nn.Linear(HIDDEN, CELLS**2 * (EMBEDDING + 1))
    optimiser = torch.optim.AdamW([*first.parameters(), *second.parameters()], lr=RATE, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step, (patches, cover, weights) in zip(range(1, steps + 1), _batches(groups, rng), strict=False):
        patches *= (torch.rand(BATCH, 1, channels) > DROPPED) * (TOKEN_STEP / (1 - DROPPED))
        cells = second(first(patches).relu()).reshape(BATCH, -1, EMBEDDING + 1)
        piece = weights.reshape(BATCH, 1, -1) @ cells[..., 1:]
        log_odds = cells[..., 0] - (cells[..., 1:] - piece).square().sum(2)
        loss = nn.functional.binary_cross_entropy_with_logits(log_odds, cover.flatten(1))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 100 == 0 or step == steps:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    layers = {"figure_hidden": first, "figure_output": second}
    return {name: torch.vstack([layer.weight.T, layer.bias]).detach().half().numpy() for name, layer in layers.items()}
