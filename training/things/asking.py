"""The questions that the mask head is trained on: boxes as the detector gives them, and points as a user would."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.stages.things.boxes import overlaps
from imparse.stages.things.prompts import NO_QUERY, Prompt

from .examples import Example

NOTHING = -1
_BY_QUERY, _POINTED, _MISLED = 0.75, 0.3, 0.3  # shares: of the boxes; of the photos; of the boxes that come with a point
_POINT_GRID = 4  # points are drawn from every so manieth pixel


def _point_on(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """People click well inside a thing."""
    coarse = np.pad(mask[_POINT_GRID // 2 :: _POINT_GRID, _POINT_GRID // 2 :: _POINT_GRID], 1)
    depths = cv2.distanceTransform(coarse.astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1].astype(float) ** 4 + 1e-9
    row, column = np.unravel_index(rng.choice(depths.size, p=depths.ravel() / depths.sum()), depths.shape)
    return (np.array([column, row]) + 0.5) * _POINT_GRID / mask.shape[::-1]


def _draw(odds: np.ndarray, rng: np.random.Generator) -> int:
    return int(rng.choice(len(odds), p=odds / odds.sum())) if odds.any() else NO_QUERY


def _boxed(example: Example, index: int, fits: np.ndarray, rng: np.random.Generator) -> Prompt:
    """By one of the detector's boxes that fits it, or else by its own box, shaken."""
    sureness = 1 - example.queries.chances[:, -1]
    odds = (fits[index] > 0.5) * (fits[index] >= fits.max(0)) * (sureness + 0.02) * fits[index] ** 4
    query = _draw(odds, rng) if rng.random() < _BY_QUERY else NO_QUERY
    box = example.boxes[index] if query == NO_QUERY else example.queries.boxes[query]
    shake = rng.normal(0, rng.uniform(0, 0.12) if query == NO_QUERY else 0.015, 4) * np.tile(box[2:] - box[:2], 2)
    return Prompt((box + shake).clip(0, 1), query)


def _pointed(example: Example, index: int, prompt: Prompt, points: np.ndarray, rng: np.random.Generator) -> Prompt:
    """With its point and some of the others. At times the box is any that holds the point, for the judge to see through."""
    others = np.delete(points, index, 0)
    prompt = prompt._replace(points=points[index : index + 1], outside=others[rng.random(len(others)) < rng.uniform(0, 1.5)])
    boxes = example.queries.boxes
    holds = ((boxes[:, :2] < points[index]) & (points[index] < boxes[:, 2:])).all(1)
    query = _draw(holds * (1.1 - example.queries.chances[:, -1]), rng) if rng.random() < _MISLED else NO_QUERY
    return prompt if query == NO_QUERY else prompt._replace(box=boxes[query], query=query)


def questions(example: Example, rng: np.random.Generator, most: int) -> tuple[list[Prompt], np.ndarray]:
    """Prompts, and the index of the thing that each is about; `NOTHING` for a box of the detector's that fits none."""
    fits, weights = overlaps(example.boxes, example.queries.boxes), example.areas**0.5
    things = rng.choice(len(weights), min(most, len(weights)), replace=False, p=weights / weights.sum()).tolist()
    prompts = [_boxed(example, index, fits, rng) for index in things]
    if rng.random() < _POINTED:
        points = np.array([_point_on(example.labels == example.ids[index], rng) for index in things])
        return [_pointed(example, place, prompt, points, rng) for place, prompt in enumerate(prompts)], np.array(things)
    false = _draw((fits.max(0) < 0.45) * (example.queries.chances[:, -1] < 0.8) * (example.source == "things"), rng)
    if false != NO_QUERY:
        return [*prompts, Prompt(example.queries.boxes[false], false)], np.array([*things, NOTHING])
    return prompts, np.array(things)
