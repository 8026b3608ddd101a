"""Running the chain: sampling the posterior from several starts, and looking for other modes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from imparse.mcmc.cuts import adjacency
from imparse.mcmc.sampling import annealing

from . import moves
from .atoms import Atoms
from .consensus import least_loss
from .energy import Posterior, State
from .settings import RegionSettings

_CHUNK = 20000  # steps between chances to hear Ctrl-C
_MOMENTS = 5  # how many times in a run the state is looked at
_SAMPLES = 3  # the last so many are samples, and the steps before them burn in

# How these were set is not recorded.
_DIFFERENT = 0.35  # bits between two partitions that are really different
_CUE_NOISE = 0.08  # for other modes: the spread of the noise on the boundary cue
_EMBEDDING_NOISE = 0.6  # and on the logarithm of the embedding's weight
_SPARE_CHAINS = 12  # that are run for them
_CHAINS_EACH = 8  # and further ones for each that is asked for
_FEWEST_STEPS = 3000  # of such a chain
_HOT = 1.0  # the temperature from which it anneals
_COLD = 0.05


@dataclass(frozen=True)
class Moment:
    step: int
    temperature: float
    energy: float
    labels: np.ndarray
    live: np.ndarray


class Sampler:
    def __init__(self, posterior: Posterior, offers: moves.Offers, rng: np.random.Generator, hastings: float = 1.0) -> None:
        self.posterior = posterior
        self.offers = offers
        self.rng = rng
        self.hastings = hastings
        self.graph = adjacency(len(posterior.atom_sums), posterior.pairs)
        self.scratch = moves.scratch_for(len(posterior.atom_sums))
        self.tally = np.zeros((len(moves.MOVES), 2), np.int64)

    def advance(self, state: State, steps: int, temperature: float) -> float:
        """Move the state on, and return the change in energy."""
        weights, rivals = self.posterior.weights, self.posterior.rivals
        return moves.run(
            self.rng, self.graph, self.offers, weights, rivals, state, self.scratch, steps, temperature, self.hastings, self.tally
        )

    def toggle(self, state: State, rival: int) -> float:
        return moves.toggle(self.posterior.weights, self.posterior.rivals, state, self.scratch, rival)

    def gains(self, state: State) -> np.ndarray:
        """For each rival, by how much the energy is lower with it than without."""
        gains = np.zeros(len(state.live))
        for rival in range(len(gains)):
            gains[rival] = self.toggle(state, rival) * (1 if not state.live[rival] else -1)
            self.toggle(state, rival)
        return gains

    def moment(self, state: State, step: int, temperature: float) -> Moment:
        return Moment(step, temperature, self.posterior.energy(state), state.labels.copy(), state.live.copy())

    def restored(self, moment: Moment) -> State:
        return self.posterior.state(moment.labels, moment.live)

    def cool(self, state: State, start: float, end: float, steps: int, moments: int, done: int = 0) -> Iterator[Moment]:
        for temperature, size in annealing(start, end, steps, max(-(-steps // moments), 1)):
            for made in range(0, size, _CHUNK):
                self.advance(state, min(_CHUNK, size - made), temperature)
            done += size
            yield self.moment(state, done, temperature)


def run_from(sampler: Sampler, starts: Sequence[State], settings: RegionSettings) -> list[list[Moment]]:
    """A run from each start, with its share of the steps. One run would stay near its start, and be too sure of it."""
    temperature = float(settings.temperature)
    runs: list[list[Moment]] = []
    for state, steps in zip(starts, np.diff(np.linspace(0, settings.steps, len(starts) + 1, dtype=int)).tolist(), strict=True):
        done = runs[-1][-1].step if runs else 0
        if steps or not runs:
            start = sampler.moment(state, done, temperature)
            lowered = sampler.posterior.merged_down(state) if steps else state
            runs.append([start, *sampler.cool(lowered, temperature, temperature, steps, _MOMENTS, done)])
    return runs


def samples_of(runs: Sequence[Sequence[Moment]]) -> list[Moment]:
    return [moment for run in runs for moment in run[-_SAMPLES:]]


def consensus(sampler: Sampler, samples: Sequence[Moment], atoms: Atoms) -> Moment:
    """The partition with the least expected loss, behind the rivals that live in most of the samples."""
    last = samples[-1]
    if len(samples) == 1:
        return last
    labels = least_loss(atoms, np.array([sample.labels for sample in samples]))
    live = np.mean([sample.live for sample in samples], 0) > 0.5
    return sampler.moment(sampler.posterior.state(labels, live), last.step, last.temperature)


def other_modes(sampler: Sampler, best: Moment, atoms: Atoms, settings: RegionSettings) -> tuple[list[Moment], np.ndarray]:
    """Up to `alternatives` really different partitions, and the weights of `best` and of each.

    The cues are themselves uncertain, so further chains anneal with noise on them (perturb and MAP; Papandreou and Yuille). Of
    their results, those of lowest true energy that differ from each other are kept. A partition's weight is the share of all the
    results that lie nearest to it.
    """
    rng = sampler.rng
    true = sampler.posterior
    lengths = atoms.along()
    steps = max(settings.steps // 2, _FEWEST_STEPS)
    draws = []
    for _ in range(_CHAINS_EACH * settings.alternatives + _SPARE_CHAINS):
        noise = _CUE_NOISE * (rng.normal() + rng.normal(size=len(lengths))) * lengths
        weights = true.weights._replace(embedding=true.weights.embedding * rng.lognormal(0, _EMBEDDING_NOISE))
        shaken = Sampler(true._replace(border_costs=true.border_costs + noise, weights=weights), sampler.offers, rng)
        *_, end = shaken.cool(shaken.restored(best), _HOT, _COLD, steps, moments=6)
        draws.append(sampler.moment(sampler.restored(end), end.step, end.temperature))
    modes = [best]
    for draw in sorted(draws, key=lambda moment: moment.energy):
        if len(modes) <= settings.alternatives and all(_distance(draw, mode, atoms.areas) >= _DIFFERENT for mode in modes):
            modes.append(draw)
    counts = np.bincount([np.argmin([_distance(draw, mode, atoms.areas) for mode in modes]) for draw in [best, *draws]])
    return modes[1:], counts / counts.sum()


def _distance(a: Moment, b: Moment, areas: np.ndarray) -> float:
    """The variation of information between two partitions, in bits."""

    def entropy(labels: np.ndarray) -> float:
        shares = np.bincount(np.unique(labels, return_inverse=True)[1], areas) / areas.sum()
        return float(-shares @ np.log2(shares))

    return 2 * entropy(a.labels * len(areas) + b.labels) - entropy(a.labels) - entropy(b.labels)
