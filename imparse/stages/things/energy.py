"""The posterior over which proposals are things, and which atoms each of them shows, as an energy (Yuille and Kersten)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.runtime.kernel import kernel, lean_kernel

STUFF = -1
TERMS = ("births", "fit", "claims", "faces")
BIRTHS, FIT, CLAIMS, FACES = range(len(TERMS))


class Posterior(NamedTuple):
    """A claim is one proposal's bid for one atom. Atom a has the claims from `starts[a]` up to `starts[a + 1]`."""

    births: np.ndarray
    """For each proposal, a constant less its log odds."""
    extents: np.ndarray
    """The expected area of its mask."""
    fit: float
    areas: np.ndarray
    starts: np.ndarray
    claimants: np.ndarray
    covers: np.ndarray
    """The share of the atom that the claimant's mask expects."""
    strengths: np.ndarray
    """In nats against the claim of stuff, which is 0."""
    faces: np.ndarray
    """What a face on the atom gains if this claim is met."""


class State(NamedTuple):
    alive: np.ndarray
    owners: np.ndarray
    """For each atom, a living proposal that claims it, or `STUFF`."""

    def copy(self) -> State:
        return State(self.alive.copy(), self.owners.copy())


@lean_kernel
def strongest(posterior: Posterior, alive: np.ndarray, atom: int) -> tuple[int, float]:
    """The living proposal, or stuff, with the strongest claim on an atom, and that strength."""
    owner, best = STUFF, 0.0
    for claim in range(posterior.starts[atom], posterior.starts[atom + 1]):
        if alive[posterior.claimants[claim]] and posterior.strengths[claim] > best:
            owner, best = posterior.claimants[claim], posterior.strengths[claim]
    return owner, best


@kernel
def measure(posterior: Posterior, state: State) -> tuple[np.ndarray, np.ndarray]:
    """The energy's terms in the order of `TERMS`, and each proposal's IoU between what it shows and what it proposed."""
    terms, shown, met = np.zeros(len(TERMS)), np.zeros(len(state.alive)), np.zeros(len(state.alive))
    for atom, owner in enumerate(state.owners):
        terms[CLAIMS] += strongest(posterior, state.alive, atom)[1]  # an atom pays for going to any but its strongest claim
        for claim in range(posterior.starts[atom], posterior.starts[atom + 1]):
            if posterior.claimants[claim] == owner:
                terms[CLAIMS] -= posterior.strengths[claim]
                terms[FACES] -= posterior.faces[claim]
                shown[owner] += posterior.areas[atom]
                met[owner] += posterior.areas[atom] * posterior.covers[claim]
    for thing, alive in enumerate(state.alive):
        met[thing] /= shown[thing] + posterior.extents[thing] - met[thing] + 1e-12
        if alive:
            terms[BIRTHS] += posterior.births[thing]
            terms[FIT] += posterior.fit * (1 - met[thing])
    return terms, met


@kernel
def energy(posterior: Posterior, state: State) -> float:
    total = 0.0
    for term in measure(posterior, state)[0]:
        total += term
    return total
