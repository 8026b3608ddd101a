"""The region models, each as the length of its code for a region's pixels, computed from sums that simply add.

Every model codes the same two things about a pixel, so that the lengths compare: its colour, and the magnitudes of four
oriented derivative filters.

    flat        a Gaussian colour                  magnitudes as on a smooth surface
    shading     a Gaussian about a quadratic patch  the same
    histogram   a histogram of colour clusters     magnitudes as anywhere in the image
    texture     a Gaussian colour                  the region's own histogram for each filter
"""

from __future__ import annotations

import math

import numpy as np

from imparse.document.regions import Model
from imparse.runtime.kernel import kernel, lean_kernel
from imparse.textures.slopes import BINS, DIRECTIONS

MODELS: tuple[Model, ...] = ("flat", "histogram", "texture", "shading")
FLAT, HISTOGRAM, TEXTURE, SHADING = range(4)
CLUSTERS, TERMS = 16, 6

# The columns of a row of sums. The pixel sums come first; a face, text line or curve takes those away from its regions.
COUNT = 0
MOMENTS = 0  # the lower triangle of the patch terms' products, the first of which is the count
COLOUR = MOMENTS + TERMS * (TERMS + 1) // 2  # for each channel, its products with the terms
SQUARES = COLOUR + 3 * TERMS
PALETTE = SQUARES + 3
RESPONSES = PALETTE + CLUSTERS
CLUTTER_CODE = RESPONSES + DIRECTIONS * BINS  # with the code of a colour within its cluster
AREA = CLUTTER_CODE + 1
EMBEDDING = AREA + 1
SCATTER = EMBEDDING + 8
COLUMNS = SCATTER + 1

# How these were set is not recorded.
NOISE = 3.0  # no model claims a variance below this, in grey levels squared
FILTER_SHARE = 0.2  # the four filters overlap each other and the colour, so each counts for a fraction
# The code of each bin of magnitude on an untextured surface.
_DRAWN = tuple(-math.log(share) for share in (0.96, 0.02, 0.01, 0.005, 0.005))
_PHOTOGRAPHED = tuple(-math.log(share) for share in (0.62, 0.29, 0.06, 0.02, 0.01))
_PER_PIXEL = (0.0, 0.35, 0.2, 0.25)  # nats by which a richer model must beat the flat one
_PARAMETERS = (0.0, 60.0, 60.0, 60.0)  # nats for stating it


@lean_kernel
def _entropy(counts: np.ndarray, total: float) -> float:
    code = 0.0
    for count in counts:
        if count > 1e-6:
            code -= count * math.log(count / total)
    return code


@lean_kernel
def _gaussian_codes(sums: np.ndarray, scratch: np.ndarray) -> tuple[float, float]:
    """The codes of the colours about their mean and about their least-squares patch, through one Cholesky factor."""
    for i in range(TERMS):
        for j in range(i + 1):
            value = sums[MOMENTS + i * (i + 1) // 2 + j] + (1e-6 * sums[COUNT] if i == j and i > 0 else 0.0)
            for k in range(j):
                value -= scratch[i, k] * scratch[j, k]
            scratch[i, j] = math.sqrt(max(value, 1e-12)) if i == j else value / scratch[j, j]
    about_mean = about_patch = (2 * math.pi * math.e) ** 3
    for channel in range(3):
        residual = sums[SQUARES + channel]
        for i in range(TERMS):
            value = sums[COLOUR + channel * TERMS + i]
            for k in range(i):
                value -= scratch[i, k] * scratch[TERMS, k]
            scratch[TERMS, i] = value / scratch[i, i]
            residual -= scratch[TERMS, i] ** 2
        about_mean *= max(sums[SQUARES + channel] - scratch[TERMS, 0] ** 2, 0.0) / sums[COUNT] + NOISE
        about_patch *= max(residual, 0.0) / sums[COUNT] + NOISE
    return 0.5 * sums[COUNT] * math.log(about_mean), 0.5 * sums[COUNT] * math.log(about_patch)


@lean_kernel
def _smooth_code(responses: np.ndarray) -> float:
    drawn = photographed = 0.0
    for i in range(len(responses)):
        drawn += responses[i] * _DRAWN[i % BINS]
        photographed += responses[i] * _PHOTOGRAPHED[i % BINS]
    return min(drawn, photographed)


@lean_kernel
def shortest_code(sums: np.ndarray, scratch: np.ndarray) -> tuple[float, int]:
    """The shortest of the four codes, in nats, and its model. `scratch` is (TERMS + 1, TERMS)."""
    count = sums[COUNT]
    if count < 1e-6:
        return 0.0, FLAT
    responses = sums[RESPONSES:CLUTTER_CODE]
    smooth = FILTER_SHARE * _smooth_code(responses)
    about_mean, about_patch = _gaussian_codes(sums, scratch)
    codes = (
        about_mean + smooth,
        _entropy(sums[PALETTE:RESPONSES], count) + sums[CLUTTER_CODE],
        about_mean + FILTER_SHARE * _entropy(responses, count),
        about_patch + smooth,
    )
    shortest, best = np.inf, FLAT
    for model in range(len(MODELS)):
        code = codes[model] + _PARAMETERS[model] + _PER_PIXEL[model] * count
        if code < shortest:
            shortest, best = code, model
    return shortest, best


@kernel
def best_models(sums: np.ndarray) -> np.ndarray:
    """For each row of sums, the model with the shortest code."""
    models = np.zeros(len(sums), np.int64)
    scratch = np.zeros((TERMS + 1, TERMS))
    for row in range(len(sums)):
        models[row] = shortest_code(sums[row], scratch)[1]
    return models
