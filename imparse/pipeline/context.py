"""What a stage's call can read: the image, the settings, the shared measurements, and the stages before it."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from imparse.document.colours import with_gain
from imparse.document.readings import Readings
from imparse.image import Image
from imparse.reading.sources import Sources
from imparse.settings import Settings

from .view import View

if TYPE_CHECKING:
    from imparse.stages.cues.stage import Cues
    from imparse.stages.features.readings import Nearness
    from imparse.stages.features.stage import Detections, Trunk

Value = TypeVar("Value")
_FIRST_STREAMS = {"regions": 1, "curves": 3, "layers": 4, "depth": 5}  # so that a seed gives what it always gave


class Measurements:
    """What several stages read is measured once, by whichever thread asks first."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._locks: dict[str, Lock] = defaultdict(Lock)

    def once(self, name: str, measure: Callable[[], Value]) -> Value:
        with self._locks[name]:
            if name not in self._values:
                self._values[name] = measure()
        return self._values[name]


@dataclass(frozen=True)
class Context:
    stage: str
    sources: Sources
    settings: Settings
    view: View
    """The document so far."""
    reads: Collection[str]
    """The sections that this stage is built on, or weighs as rivals."""
    rivals: Mapping[str, Any] = field(default_factory=dict)
    """The sections of the stages that run together with this one, as they were found."""
    measurements: Measurements = field(default_factory=Measurements)
    joint: Collection[str] = ()
    """The stages that compete in this run. The recipe key of each covers them all."""

    @property
    def image(self) -> Image:
        """Brightened if it is dark. So are the colours that `section` gives, and those that the stage finds."""
        return self.sources.image.exposed

    def rng(self) -> np.random.Generator:
        """The stage's own stream, which no other stage can change."""
        return np.random.default_rng([self.settings.seed, _FIRST_STREAMS.get(self.stage) or zlib.crc32(self.stage.encode())])

    def section(self, key: str) -> Any:
        """An earlier result at the working size, or None if this stage does not read it in this run."""
        if key not in self.reads:
            return None
        return with_gain(self.rivals[key] if key in self.rivals else self.view.part(key), self.sources.image.gain)

    def hints(self, kind: str) -> list[Any]:
        return [hint for hint in self.view.document.hints or [] if hint.kind == kind]

    @property
    def cues(self) -> Cues:
        from imparse.stages.cues.stage import find_cues

        return self.measurements.once("cues", lambda: find_cues(self.image, self.settings.cues))

    @property
    def trunk(self) -> Trunk:
        from imparse.stages.features.stage import run_trunk

        return self.measurements.once("trunk", lambda: run_trunk(self.image.rgb, self.settings.features.patches))

    @property
    def detections(self) -> Detections:
        from imparse.stages.features.stage import run_detector

        return self.measurements.once("detections", lambda: run_detector(self.image.rgb, self.settings.features.cells))

    @property
    def _is_plainly_flat(self) -> bool:
        from imparse.stages.features.readings import is_plainly_flat

        return self.measurements.once("plainly flat", lambda: is_plainly_flat(self.image.rgb))

    @property
    def readings(self) -> Readings | None:
        """Those that the things stage left in the document, or else the trunk's. None if it is switched off, or not needed."""
        from imparse.stages.features.readings import flatness, read_nearness

        if self.settings.features.source == "none" or self._is_plainly_flat:
            return None
        scene = self.view.document.scene if "scene" in self.reads else None
        if scene and scene.readings:
            return scene.readings
        return self.measurements.once(
            "readings", lambda: Readings.of(None if flatness(self.trunk) > 0 else read_nearness(self.trunk))
        )

    @property
    def is_flat(self) -> bool:
        """Whether the picture is flat art, a page, a screen or a micrograph, and not a photo of a scene."""
        return self.readings.flat if self.readings else self._is_plainly_flat

    @property
    def nearness(self) -> Nearness | None:
        """None if the pretrained networks are switched off, or have nothing to say of such a picture."""
        from imparse.stages.features.readings import Nearness

        return Nearness(*self.readings.maps) if self.readings and not self.readings.flat else None
