"""Choose filters by minimax entropy (Zhu and Wu, section 3.4, algorithm 3).

The model is the most random one with the chosen filters' histograms. The next filter is the one that lowers that entropy most:
the one whose histogram on the model's own sample is farthest from the example's.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from imparse.pursuit.projection import pursue

from .bank import Bank
from .dictionary import gabors, rounded, sparse_coding, unit
from .histograms import SHARES, distance, quantiles_of
from .julesz import descend
from .windows import gather, lattice

# These were set for likeness on photographed and drawn textures.
_CHOICE = 1.5  # learned candidates for each filter that is wanted
_SECOND_WHITENING = (0.5, 0.05)  # the power and the floor of `sparse_coding` for the second layer
_CODED = 3000  # windows from which candidates are learned
_COMPARED = 800  # windows on which they are correlated
_STEPS = 5  # of the sampler, after each round of choices
_ROUND = 64  # the most filters that are chosen before the sample is brought up to date


@dataclass
class Pursuit:
    """The state of the pursuit at one scale."""

    example: np.ndarray
    """The example's windows, in random order."""
    bank: Bank
    sample: np.ndarray
    rng: np.random.Generator
    kinds: list[str]
    errors: list[float]
    """For each chosen filter, the distance between its two histograms when it was chosen."""

    @classmethod
    def start(cls, example: np.ndarray, side: int, tones: np.ndarray, sample: np.ndarray, rng: np.random.Generator) -> Pursuit:
        first, second, quantiles = (np.zeros((0, size), np.float32) for size in (example.shape[1], 0, len(SHARES)))
        bank = Bank(side, first, second, quantiles, tones)
        return cls(example, bank, descend(sample, bank, _STEPS, rng), rng, [], [])

    def add_linear(self, count: int) -> None:
        """Choose among Gabor filters, and filters learned from the example."""
        fixed = gabors(self.bank.side, self.sample.shape[2])
        learned = sparse_coding(self.example[:_CODED], round(_CHOICE * count), self.rng)
        candidates = rounded(np.vstack([fixed, learned]))
        chosen = self._choose(
            count,
            lambda windows: candidates @ windows.T,
            lambda taken: replace(self.bank, first=candidates[taken], second=np.zeros((0, len(taken)), np.float32)),
        )
        self.kinds += ["gabor" if index < len(fixed) else "learned" for index in chosen]

    def add_second_layer(self, count: int) -> None:
        """Choose among filters learned from the magnitudes of the linear filters' responses."""
        if not count:
            return
        first = self.bank.first
        magnitudes = abs(self.example[:_CODED] @ first.T)
        candidates = rounded(sparse_coding(magnitudes, round(_CHOICE * count), self.rng, *_SECOND_WHITENING))
        chosen = self._choose(
            count,
            lambda windows: candidates @ abs(first @ windows.T),
            lambda taken: replace(self.bank, second=candidates[taken]),
        )
        self.kinds += ["second"] * len(chosen)

    def _choose(self, count: int, respond: Callable[[np.ndarray], np.ndarray], bank_of: Callable[[list[int]], Bank]) -> list[int]:
        """Filters are taken one by one, but the sample is drawn again only whenever their number has doubled.

        In between, a candidate's error is discounted by the share of its variance that a newly chosen filter accounts for.
        """
        responses = respond(self.example)
        observed, earlier = quantiles_of(responses), self.bank.quantiles
        some = responses[:, :_COMPARED]
        directions = unit(some - some.mean(1, keepdims=True))
        unexplained = 1 - (directions @ directions.T).clip(-1, 1) ** 2
        taken: list[int] = []
        errors = self._errors(respond, observed)
        discount = np.ones(len(errors))
        due = max(min(len(earlier), _ROUND), 1)
        for index, _ in pursue(lambda: errors * discount, count, 0.0):
            taken.append(index)
            self.errors.append(float(errors[index]))
            np.minimum(discount, unexplained[index], out=discount)
            if len(taken) in (due, count):
                self.bank = replace(bank_of(taken), quantiles=np.vstack([earlier, observed[taken]]))
                self.sample = descend(self.sample, self.bank, _STEPS, self.rng)
                errors[:] = self._errors(respond, observed) if len(taken) < count else 0
                discount[:] = 1
                due += min(len(self.bank), _ROUND)
        return taken

    def _errors(self, respond: Callable[[np.ndarray], np.ndarray], observed: np.ndarray) -> np.ndarray:
        return distance(observed, quantiles_of(respond(gather(self.sample, lattice(self.sample.shape), self.bank.side))))
