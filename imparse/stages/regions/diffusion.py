"""Boundary diffusion: Metropolis-Hastings moves of single pixels between neighbouring regions."""

from __future__ import annotations

import math

import cv2
import numpy as np

from imparse.image import Image
from imparse.mcmc.sampling import accept, pick
from imparse.runtime.kernel import lean_kernel

from .atoms import Atoms
from .models import COLOUR, COUNT, SQUARES, TERMS

_RING = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))

# How these were set is not recorded.
_LENGTH = 0.5  # nats for each of a pixel's eight neighbours that lies in another region
_OUTLIER = 6.0  # the squared distance, in variances, beyond which a colour tells less and less
_NOISE = 20  # grey levels squared, added to each atom's variance
_TEMPERATURE = 0.1


def diffuse(
    image: Image, atoms: Atoms, labels: np.ndarray, sums: np.ndarray, sweeps: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The label image after some sweeps, and the numbers of proposals and acceptances.

    A pixel's energy is its colour's code under the nearest atom of its region, plus the length prior. No move changes which
    pixels of a region hang together.
    """
    counts = sums[:, COUNT, None] + 1e-9
    means = sums[:, COLOUR:SQUARES:TERMS] / counts
    variances = (sums[:, SQUARES : SQUARES + 3] / counts - means**2).mean(1).clip(0) + _NOISE
    looks = np.vstack([np.ones(4), np.column_stack([means, np.where(counts[:, 0] < 1e-6, np.inf, variances)])])
    nearest = np.pad(atoms.labels, 1)
    regions = np.r_[0, labels + 1].astype(np.int32)
    tally = np.zeros(2, np.int64)
    borders = cv2.morphologyEx(regions[nearest].astype(np.float32), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 0
    places = np.ascontiguousarray(np.argwhere(borders & (nearest > 0)))
    for _ in range(sweeps):
        _sweep(rng, places, nearest, regions, looks, image.opponent, tally)
    return regions[nearest[1:-1, 1:-1]], tally


@lean_kernel
def _sweep(
    rng: np.random.Generator,
    places: np.ndarray,
    nearest: np.ndarray,
    regions: np.ndarray,
    looks: np.ndarray,
    colours: np.ndarray,
    tally: np.ndarray,
) -> None:
    for trial in range(3 * len(places)):
        y, x = places[trial // 3, 0], places[trial // 3, 1]
        own = regions[nearest[y, x]]
        if (
            own
            == regions[nearest[y - 1, x]]
            == regions[nearest[y + 1, x]]
            == regions[nearest[y, x - 1]]
            == regions[nearest[y, x + 1]]
        ):
            continue
        dx, dy = _RING[2 * pick(rng, 4)]
        atom, other = nearest[y, x], nearest[y + dy, x + dx]
        if other == 0 or regions[other] == regions[atom]:
            continue
        ours = theirs = 0
        for k in range(8):
            region = regions[nearest[y + _RING[k][1], x + _RING[k][0]]]
            ours |= (region == regions[atom]) << k
            theirs |= (region == regions[other]) << k
        our_sides, our_all, our_arcs = _contacts(ours)
        their_sides, their_all, their_arcs = _contacts(theirs)
        tally[0] += 1
        if our_arcs == 1 and their_arcs == 1:
            rise = _LENGTH * (our_all - their_all)
            if looks[atom, 3] < np.inf and looks[other, 3] < np.inf:
                variance = (looks[atom, 3] + looks[other, 3]) / 2
                colour = colours[y - 1, x - 1]
                rise += _misfit(colour, looks[other], variance) - _misfit(colour, looks[atom], variance)
            if accept(rng, rise, math.log(our_sides / their_sides), _TEMPERATURE):
                nearest[y, x] = other
                tally[1] += 1


@lean_kernel
def _contacts(ring: int) -> tuple[int, int, int]:
    """Of the neighbours in a region: how many share a side, how many there are, and how many separate arcs hold a side."""
    sides = total = arcs = 0
    for k in range(8):
        total += ring >> k & 1
        if k % 2 == 0 and ring >> k & 1:
            sides += 1
            arcs += not (ring >> (k + 1) & 1 and ring >> (k + 2) % 8 & 1)
    return sides, total, arcs


@lean_kernel
def _misfit(colour: np.ndarray, look: np.ndarray, variance: float) -> float:
    """Student's code for a colour, without its constant."""
    squared = (colour[0] - look[0]) ** 2 + (colour[1] - look[1]) ** 2 + (colour[2] - look[2]) ** 2
    return 1.5 * math.log1p(squared / (_OUTLIER * variance))
