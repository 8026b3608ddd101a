"""Metropolis-Hastings acceptance, Gibbs draws and annealing."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from imparse.document.chain import Chain, MoveCount
from imparse.runtime.kernel import lean_kernel


@lean_kernel
def accept(rng: np.random.Generator, rise: float, log_ratio: float, temperature: float) -> bool:
    """Whether to take a move that raises the energy by `rise`; `log_ratio` is log q(back) - log q(forth)."""
    return math.log(rng.random() + 1e-300) < log_ratio - rise / temperature


@lean_kernel
def pick(rng: np.random.Generator, count: int) -> int:
    """A uniform index below `count`. It compiles much faster than `rng.integers`."""
    return int(rng.random() * count)


@lean_kernel
def log_partition(energies: np.ndarray, count: int, temperature: float) -> float:
    """log sum exp(-energy / temperature) over the first `count` energies, of which at least one is finite."""
    lowest, total = np.inf, 0.0
    for i in range(count):
        lowest = min(lowest, energies[i])
    for i in range(count):
        total += math.exp((lowest - energies[i]) / temperature)
    return math.log(total) - lowest / temperature


@lean_kernel
def gibbs(rng: np.random.Generator, energies: np.ndarray, count: int, temperature: float) -> int:
    """An index below `count`, drawn in proportion to exp(-energy / temperature)."""
    log_total, left, chosen = log_partition(energies, count, temperature), rng.random(), 0
    for i in range(count):
        if energies[i] < np.inf:
            chosen = i
            left -= math.exp(-energies[i] / temperature - log_total)
            if left < 0:
                break
    return chosen


def annealing(start: float, end: float, steps: int, chunk: int = 500) -> list[tuple[float, int]]:
    """Geometric cooling as (temperature, steps) chunks, short enough that Ctrl-C is heard between them."""
    sizes = [min(chunk, steps - done) for done in range(0, steps, chunk)]
    return list(zip(np.geomspace(end, start, len(sizes))[::-1].tolist(), sizes, strict=True))


def chain_record(moves: Sequence[str], tally: np.ndarray, start_energy: float, end_energy: float) -> Chain:
    """The document's record of a run; `tally` has a row of proposals and acceptances for each move."""
    counts = {move: MoveCount(proposed=tried, accepted=taken) for move, (tried, taken) in zip(moves, tally.tolist(), strict=True)}
    return Chain(steps=int(tally[:, 0].sum()), start_energy=start_energy, end_energy=end_energy, moves=counts)
