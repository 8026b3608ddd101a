"""The files that may go with an image. An option, an API keyword and an entry of the document's `inputs` follow from each."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Role(NamedTuple):
    noun: str
    """What messages call it."""
    content: Literal["pixels", "labels", "text", "templates"]


ROLES = {
    "right": Role("right view", "pixels"),
    "regions": Role("label image", "labels"),
    "calib": Role("calibration", "text"),
    "hints": Role("file of hints", "text"),
    "template": Role("template", "templates"),
}
