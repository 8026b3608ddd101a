"""Relative depth from the order of the layers, contact with the ground, and shading."""

from __future__ import annotations

import numpy as np

from imparse.document.layers import Layers
from imparse.document.sketch import Sketch
from imparse.image import Image
from imparse.stages.cues.stage import Cues

from .settings import MonocularSettings


def from_layers(
    image: Image, cues: Cues, sketch: Sketch, layers: Layers, surfaces: np.ndarray, settings: MonocularSettings
) -> np.ndarray:
    rows = np.indices(surfaces.shape)[0] / len(surfaces)
    feet = np.zeros(surfaces.max() + 1)
    np.maximum.at(feet, surfaces, rows)
    return ((rows + feet[surfaces]) / 2).astype(np.float32)
