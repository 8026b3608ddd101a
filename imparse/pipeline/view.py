"""A document together with its rasters: what later stages, pictures and exports read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from imparse.document.model import Document
from imparse.document.tree import Node, nodes
from imparse.document.units import Frame
from imparse.geometry.rasters import paint_labels
from imparse.image import Image, resized
from imparse.reading.sources import Sources

Drawn = TypeVar("Drawn")
Maps = dict[str, np.ndarray]
"""The depth stage's dense maps by their file names in `data/`, exactly as they are stored; colour is RGB."""


@dataclass
class View:
    document: Document
    """At full size."""
    sources: Sources
    maps: Maps = field(default_factory=dict)
    """Empty unless the depth stage has just run, or `restore_maps` was called."""
    drawn: dict[Callable[[View], Any], Any] = field(default_factory=dict)

    @classmethod
    def over(cls, document: Document, image: Image) -> View:
        """A view with this image in place of the document's own."""
        sources = Sources(document.image, {}, document.settings["working_size"])
        sources.image = image
        return cls(document, sources)

    def with_parts(self, **parts: Any) -> View:
        """A view of the document with some keys replaced. Regions that stay are not painted again."""
        view = View(replace(self.document, **parts), self.sources, self.maps)
        if _painted in self.drawn and "regions" not in parts:
            view.drawn[_painted] = self.drawn[_painted]
        return view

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
        if "working" in vars(self):
            return getattr(self.working, key)
        return self.frame.to_working(getattr(self.document, key))

    @property
    def image(self) -> Image:
        """Raises `InputError` if it has changed or gone."""
        return self.sources.image

    @cached_property
    def nodes(self) -> list[Node]:
        """The parse tree, each node after its parent."""
        return list(nodes(self.document, self.region_labels))

    def region_labels(self, full: bool = False) -> np.ndarray:
        """Region ids as int32, at the working or the full size; 0 is transparent. Callers must not change them."""
        if full and self.frame.full != self.frame.working:
            return paint_labels(self.frame.full[::-1], [(region.id, region.outline) for region in self.document.regions or []])
        return self.once(_painted)

    def seen_surfaces(self) -> np.ndarray:
        """As `surface_labels` at the working size, but with illusory surfaces, which own no pixel, over what they hide."""
        from imparse.stages.layers.cutouts import visible_surfaces

        return visible_surfaces(self.region_labels(), self.part("layers").surfaces)

    def surface_labels(self, full: bool = False) -> np.ndarray:
        """The id of the surface that owns each pixel."""
        return self._owners(self.document.layers.surfaces if self.document.layers else [], full)

    def thing_labels(self, full: bool = False) -> np.ndarray:
        return self._owners(self.document.things or [], full)

    def _owners(self, wholes: list[Any], full: bool) -> np.ndarray:
        if full and self.frame.full != self.frame.working:  # painting them is quicker than looking the regions' owners up
            rings = {region.id: region.outline for region in self.document.regions or []}
            return paint_labels(
                self.frame.full[::-1], [(whole.id, rings[region]) for whole in wholes for region in whole.regions]
            )
        owners = np.zeros(max((region.id for region in self.document.regions or []), default=0) + 1, np.int32)
        for whole in wholes:
            owners[whole.regions] = whole.id
        return owners.take(self.region_labels())

    def disparity(self) -> np.ndarray:
        """A stereo result at the working size, in its pixels."""
        return resized(self.maps["disparity.pfm"], self.frame.working) / np.float32(self.frame.scale[0])


def _painted(view: View) -> np.ndarray:
    return paint_labels(view.frame.shape, [(region.id, region.outline) for region in view.part("regions") or []])
