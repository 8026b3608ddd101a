"""FRAME: the distribution of greatest entropy with given histograms of filter responses (Zhu and Wu, section 3.4).

    p(I) = exp(-U(I)) / Z,    U(I) = sum over filters k and places x of potential_k(F_k * I (x))        equation 3.33

A potential is kept as its slope at evenly spaced knots, since sampling and diffusion need nothing else.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from imparse.runtime.kernel import vector_kernel

from .histograms import MASSES, quantiles_of
from .windows import Places, gather, lattice, scatter

_BATCH = 4096  # windows at a time, which stay in the processor's cache
_TRUST = np.sqrt(MASSES / MASSES.max())  # a quantile far out in a tail rests on few responses


@dataclass(frozen=True)
class Potentials:
    side: int
    filters: np.ndarray
    """(filters, side * side * channels) float32."""
    spans: np.ndarray
    """(filters, 2): the responses at the first and the last knot. Beyond them the slope stays as it is there."""
    slopes: np.ndarray
    """(filters, knots)."""

    @property
    def knots(self) -> np.ndarray:
        return np.linspace(self.spans[:, 0], self.spans[:, 1], self.slopes.shape[1], axis=1)

    @property
    def values(self) -> np.ndarray:
        """The potentials themselves at the knots, each with a least value of 0."""
        rises = (self.slopes[:, 1:] + self.slopes[:, :-1]) / 2 * np.diff(self.knots)
        values = np.pad(rises.cumsum(1), ((0, 0), (1, 0)))
        return values - values.min(1, keepdims=True)

    def quantiles(self, image: np.ndarray, places: Places) -> np.ndarray:
        return quantiles_of(self.filters @ gather(image, places, self.side).T)

    def gradient(self, image: np.ndarray, places: Places | None = None) -> np.ndarray:
        """Of U on the torus (equation 3.39). From only some `places`, it is an estimate without bias."""
        places = lattice(image.shape) if places is None else places
        spans, slopes = (np.ascontiguousarray(values, np.float32) for values in (self.spans, self.slopes))
        total = np.zeros(image.shape, np.float32)
        for start in range(0, len(places), _BATCH):
            some = places.part(np.s_[start : start + _BATCH])
            responses = self.filters @ gather(image, some, self.side).T
            _look_up(responses, spans, slopes)
            scatter(total, some, self.side, responses.T @ self.filters)
        return total * np.float32(image[..., 0].size / len(places))

    def tilted(self, observed: np.ndarray, sampled: np.ndarray, rates: np.ndarray | float) -> Potentials:
        """One step of learning, from the quantiles of the examples' and of the model's own responses.

        Where the model's responses lie too high, the potential is tilted to push them down. Learning rests when the histograms
        agree, which is the maximum of the likelihood.
        """
        middles, gaps = (observed + sampled) / 2, (sampled - observed) * _TRUST
        excess = [np.interp(at, middle, gap, 0, 0) for at, middle, gap in zip(self.knots, middles, gaps, strict=True)]
        return replace(self, slopes=self.slopes + np.reshape(rates, (-1, 1)) * np.array(excess))


def langevin(
    image: np.ndarray,
    potentials: Potentials,
    size: np.ndarray | float,
    steps: int,
    rng: np.random.Generator,
    reference: float = 0.0,
    stride: int = 1,
) -> np.ndarray:
    """Steps of Langevin's equation (3.41), each adding noise of this `size`, which may differ by channel.

    `reference` is the precision of Gaussian white noise that the potentials tilt; 0 is the uniform distribution.
    """
    size = np.asarray(size, np.float32)
    for _ in range(steps):
        gradient = potentials.gradient(image, lattice(image.shape, stride, rng)) + np.float32(reference) * image
        image = image - size**2 / 2 * gradient + size * rng.standard_normal(image.shape, np.float32)
    return image


@vector_kernel
def _look_up(responses: np.ndarray, spans: np.ndarray, slopes: np.ndarray) -> None:
    last = np.float32(slopes.shape[1] - 1.001)
    for k in range(len(responses)):
        row, table, low = responses[k], slopes[k], spans[k, 0]
        scale = np.float32((len(table) - 1) / max(spans[k, 1] - low, 1e-6))
        for i in range(len(row)):
            row[i] = min(max((row[i] - low) * scale, np.float32(0)), last)
        for i in range(len(row)):
            knot = np.uint32(row[i])
            row[i] = table[knot] + (row[i] - np.float32(knot)) * (table[knot + 1] - table[knot])
