import numpy as np
import pytest
from scipy.cluster import hierarchy

from imparse.geometry.rasters import pieces
from imparse.stages.things.grouping import recut, ward


@pytest.mark.parametrize("seed", range(5))
def test_ward_joins_as_scipy_does(seed):
    points = np.random.default_rng(seed).normal(size=(60, 3))
    ours = ward(points.copy(), np.ones(60), np.ones((60, 60)), 0.0, 5)
    theirs = hierarchy.fcluster(hierarchy.ward(points), 5, "maxclust")
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


@pytest.mark.parametrize("seed", range(5))
def test_cut_regions_are_connected_and_keep_to_one_thing_but_for_specks(seed):
    rng = np.random.default_rng(seed)
    regions = pieces(rng.integers(0, 4, (6, 8)).repeat(40, 0).repeat(40, 1))
    things = np.roll(rng.integers(0, 3, (4, 4)).repeat(60, 0).repeat(80, 1), rng.integers(0, 9, 2), (0, 1)).astype(np.int32)
    labels, owners, _, _ = recut(things, np.zeros_like(things), regions)
    assert np.array_equal(labels > 0, regions > 0) and pieces(labels).max() == labels.max() == len(owners)
    assert (np.r_[0, owners][labels] == things)[regions > 0].mean() > 0.998
