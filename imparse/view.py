"""A document together with its rasters: what pictures and exports are made from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from .document.model import Document
from .document.units import Frame
from .geometry.rasters import paint_labels
from .image import Image

Drawn = TypeVar("Drawn")
Maps = dict[str, np.ndarray]
"""The depth stage's dense maps by their file names in `data/`, exactly as they are stored; colour is RGB."""


@dataclass
class View:
    document: Document
    """At full size."""
    load_image: Callable[[], Image]
    """The source image. Raises `InputError` if it has changed or gone."""
    load_maps: Callable[[], Maps]
    drawn: dict[Callable[[View], Any], Any] = field(default_factory=dict)

    def once(self, draw: Callable[[View], Drawn]) -> Drawn:
        """What a function makes of this view, kept for the next picture that needs it. Callers must not change it."""
        if draw not in self.drawn:
            self.drawn[draw] = draw(self)
        return self.drawn[draw]

    @property
    def frame(self) -> Frame:
        return self.document.frame

    @cached_property
    def working(self) -> Document:
        """The document in pixels of the working size, at which pictures are drawn."""
        return self.frame.to_working(self.document)

    def part(self, key: str) -> Any:
        """One part of `working`, without the cost of the others."""
        return self.frame.to_working(getattr(self.document, key))

    @cached_property
    def image(self) -> Image:
        return self.load_image()

    @cached_property
    def maps(self) -> Maps:
        return self.load_maps()

    def region_labels(self, full: bool = False) -> np.ndarray:
        """Region ids as int32, at the working or the full size; 0 is transparent."""
        regions, size = (self.document.regions, self.frame.full) if full else (self.part("regions"), self.frame.working)
        return paint_labels((size[1], size[0]), [(region.id, region.outline) for region in regions or []])

    def seen_surfaces(self) -> np.ndarray:
        """As `surface_labels` at the working size, but with illusory surfaces, which own no pixel, over what they hide."""
        from .stages.layers.cutouts import visible_surfaces

        return visible_surfaces(self.region_labels(), self.part("layers").surfaces)

    def surface_labels(self, full: bool = False) -> np.ndarray:
        """The id of the surface that owns each pixel."""
        owners = np.zeros(max((region.id for region in self.document.regions or []), default=0) + 1, np.int32)
        for surface in self.document.layers.surfaces if self.document.layers else []:
            owners[surface.regions] = surface.id
        return owners[self.region_labels(full)]
