import numpy as np
import pytest

from benchmarks.metrics import table_scores
from imparse.geometry.graphs import merged
from imparse.geometry.rasters import pieces
from imparse.stages.regions import consensus
from imparse.stages.regions.atoms import atoms_of


def grid(rng, rows, columns):
    labels = np.arange(1, rows * columns + 1, dtype=np.int32).reshape(rows, columns)
    return atoms_of(labels.repeat(rng.integers(20, 60, rows), 0).repeat(rng.integers(20, 60, columns), 1))


def expected_loss(atoms, labels, samples):
    losses = []
    for sample in samples:
        table = np.zeros((sample.max() + 1, labels.max() + 1))
        np.add.at(table, (sample, labels), atoms.areas)
        _, rand, variation = table_scores(table)
        losses.append(variation + consensus.PAIRS * (1 - rand))
    return np.mean(losses)


@pytest.mark.parametrize("seed", range(5))
def test_the_choice_is_connected_and_loses_no_more_than_any_sample(seed):
    rng = np.random.default_rng(seed)
    atoms = grid(rng, 4, 5)
    chances = rng.random(len(atoms.pairs))
    samples = np.array([merged(20, atoms.pairs, rng.random(len(chances)) < chances**2) for _ in range(7)])
    chosen = consensus.least_loss(atoms, samples)
    assert pieces(atoms.painted(chosen)).max() == chosen.max() + 1
    losses = np.array([expected_loss(atoms, labels, samples) for labels in (chosen, *samples)])
    assert losses[0] <= losses.min() + 1e-9
    shares = atoms.areas / atoms.areas.sum()
    summed = np.array([consensus.atom_losses(labels, samples, shares).sum() for labels in (chosen, *samples)])
    assert summed - summed[0] == pytest.approx(losses - losses[0], abs=1e-3)


def test_it_finds_a_partition_that_every_sample_misses_in_another_place():
    samples = np.array([[0, 3, 1, 1, 2, 2], [0, 0, 1, 3, 2, 2], [0, 0, 1, 1, 2, 3]])
    assert consensus.least_loss(grid(np.random.default_rng(0), 1, 6), samples).tolist() == [0, 0, 1, 1, 2, 2]
