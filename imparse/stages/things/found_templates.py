"""The user's templates, where the objects stage found them, as proposals of things."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imparse.document.objects import Object

from .boxes import windows_around
from .heads import Heads
from .pointing import Pointer
from .proposals import Proposal, nameless

_SURE = 0.9999  # a template's threshold is set so that chance does not reach it, and its name is the user's own


def _found(objects: Sequence[Object], shape: tuple[int, ...]) -> tuple[list[str], np.ndarray]:
    """Names, and boxes in shares of the image."""
    found = [item for item in objects if item.kind == "template" and item.gain > 0]
    corners = np.array([np.r_[item.box[:2], item.box[:2] + item.box[2:]] for item in found]).reshape(-1, 4)
    return [item.name for item in found], ((corners + 0.5) / np.tile(shape[1::-1], 2)).clip(0, 1)


def template_proposals(heads: Heads, objects: Sequence[Object], shape: tuple[int, ...]) -> list[Proposal]:
    names, boxes = _found(objects, shape)
    masked = nameless(heads, boxes, "template")
    return [replace(one, sureness=_SURE, name=name, name_chance=_SURE) for one, name in zip(masked, names, strict=True)]


def template_pointers(objects: Sequence[Object], shape: tuple[int, ...]) -> list[Pointer]:
    """Among shapes there are no proposals, so each gathers and names the shapes in its box, as a hint would."""
    names, boxes = _found(objects, shape)
    nowhere = np.zeros((0, 2), int)
    return [Pointer(nowhere, nowhere, box, name) for name, box in zip(names, windows_around(boxes).clip(0, 1), strict=True)]
