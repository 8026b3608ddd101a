"""Which layers a document gives, and what goes on each."""

from __future__ import annotations

from typing import NamedTuple

from imparse.document.layers import Layers, Surface
from imparse.document.model import Document
from imparse.errors import InputError

from ..names import surface_names


class Sheet(NamedTuple):
    """One layer to be cut. The first of a list is the plate, which fills the frame."""

    name: str
    surfaces: list[Surface]


def sheets(document: Document) -> list[Sheet]:
    """From back to front: the plate, then each other surface."""
    layers, names = _layers(document), surface_names(document)
    plate = _plate(document, layers)
    others = sorted((surface for surface in layers.surfaces if surface.id not in plate), key=lambda surface: surface.rank)
    background = Sheet("background", [surface for surface in layers.surfaces if surface.id in plate])
    return [background] + [Sheet(names[surface.id], [surface]) for surface in others]


def subject_regions(document: Document) -> list[int]:
    """Those of the things that the picture is of. If none is marked: all in front of the plate, or else all."""
    marked = [region for thing in document.things or [] if thing.subject for region in thing.regions]
    plate, *others = ([region for surface in sheet.surfaces for region in surface.regions] for sheet in sheets(document))
    return marked or [region for regions in others for region in regions] or plate


def _layers(document: Document) -> Layers:
    if not (document.layers and any(surface.regions for surface in document.layers.surfaces)):
        raise InputError("there are no surfaces to export")
    return document.layers


def _plate(document: Document, layers: Layers) -> set[int]:
    """The stuff that hides nothing but more of the plate. Without any, the largest of the farthest surfaces."""
    areas = {region.id: region.area for region in document.regions or []}
    given = document.scene is not None and document.scene.source == "labels"
    stuff = {region for thing in document.things or [] if thing.kind == "stuff" and not given for region in thing.regions}

    def area(surface: Surface) -> int:
        return sum(areas[region] for region in surface.regions)

    real = [surface for surface in layers.surfaces if surface.regions]
    farthest = min(real, key=lambda surface: (surface.rank, -area(surface)))
    plate = {s.id for s in real if 2 * sum(areas[region] for region in s.regions if region in stuff) > area(s)}
    while hiding := {relation.front for relation in layers.occludes if relation.back not in plate} & plate:
        plate -= hiding
    return plate or {farthest.id}
