"""The stages as plain calls on one image. Each reads earlier results as the document holds them, wherever they came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from threading import Lock
from typing import Any

import numpy as np
from msgspec.structs import replace

from .plan import depth_source
from .reading.sources import Sources
from .settings import STAGES, Settings
from .stages.cues.stage import Cues, find_cues
from .view import Maps, View


@dataclass(frozen=True)
class Found:
    """What a stage adds to the document, by key and at the working size."""

    sections: dict[str, Any]
    maps: Maps | None = None
    warnings: list[str] = field(default_factory=list)


class StageCalls:
    """Stages are imported when they run, so that a command loads only its own kernels."""

    def __init__(self, sources: Sources, settings: Settings) -> None:
        self.sources, self.settings, self._lock = sources, settings, Lock()
        self._cues: Cues | None = None

    def _rng(self, stage: str) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, STAGES.index(stage)])

    @property
    def cues(self) -> Cues:
        with self._lock:
            self._cues = self._cues or find_cues(self.sources.image, self.settings.cues)
        return self._cues

    def sketch(self) -> Found:
        from .stages.sketch.stage import find_sketch

        return Found({"sketch": find_sketch(self.sources.image, self.cues, self.settings.sketch, self.settings.detail)})

    def objects(self) -> Found:
        from .stages.objects.stage import find_objects

        proposals = find_objects(self.sources.image, self.settings.objects)
        return Found({"objects": [p for p in proposals if p.gain > 0], "rejected": [p for p in proposals if p.gain <= 0]})

    def curves(self) -> Found:
        from .stages.curves.stage import find_curves

        return Found(
            {
                "curves": find_curves(
                    self.sources.image, self.cues, self.settings.curves, self.settings.detail, self._rng("curves")
                )
            }
        )

    def regions(self, rivals: dict[str, Any] | None = None) -> Found:
        """`rivals` holds the sections of the objects and curves that compete in the chain, which decides what is left of them."""
        from .stages.regions.stage import describe_labels, find_regions

        image, settings, rivals = self.sources.image, self.settings, dict(rivals or {})
        if "regions" in self.sources.inputs:
            return Found({"regions": describe_labels(image, self.sources.labels())})
        proposals = rivals.get("objects", []) + rivals.get("rejected", [])
        curves = rivals["curves"].curves if "curves" in rivals else []
        found = find_regions(image, self.cues, settings.regions, settings.detail, self._rng("regions"), proposals, curves)
        if "objects" in rivals:
            rivals["objects"] = [p for p in found.objects if p.gain > 0]
            rivals["rejected"] = [p for p in found.objects if p.gain <= 0]
        if "curves" in rivals:
            from .stages.curves.stage import keep_curves

            rivals["curves"] = keep_curves(rivals["curves"], found.curves)
        return Found({"regions": found.regions, "partition": found.partition, **rivals})

    def layers(self, view: View, built_on: list[str]) -> Found:
        from .image import resized
        from .stages.layers.stage import find_layers

        evidence: dict[str, Any] = {name: view.part(name) for name in ("curves", "objects") if name in built_on}
        if "depth" in built_on:
            evidence["disparity"] = resized(view.maps["disparity.pfm"], view.frame.working) / np.float32(view.frame.scale[0])
        labels = view.region_labels()
        return Found(
            {"layers": find_layers(self.sources.image, self.cues, labels, self.settings.layers, self._rng("layers"), **evidence)}
        )

    def depth(self, view: View) -> Found:
        from .stages.depth.stage import find_depth

        settings = replace(self.settings.depth, source=depth_source(self.settings, self.sources.inputs))
        evidence: dict[str, Any] = {"right": self.sources.right(), "calibration": self.sources.calibration()}
        if settings.source == "layers":
            evidence = {"layers": view.part("layers"), "surfaces": view.seen_surfaces()}
        found = find_depth(self.sources.image, self.cues, view.part("sketch"), settings, self._rng("depth"), **evidence)
        return Found({"depth": found.depth}, found.maps, found.warnings)
