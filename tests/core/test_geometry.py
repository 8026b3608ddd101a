import cv2
import numpy as np
import pytest

from imparse.geometry.borders import find_borders, outlines, signed_area
from imparse.geometry.polylines import arc_lengths, key_points, resampled
from imparse.geometry.rasters import paint_labels, pieces
from imparse.geometry.tracing import crests, trace


def blotches(seed):
    rng = np.random.default_rng(seed)
    shape, sigma = rng.integers(1, 60, 2), rng.uniform(0.2, 4)
    return np.stack([cv2.GaussianBlur(rng.normal(size=shape), (0, 0), sigma) for _ in range(4)]).argmax(0)


@pytest.mark.parametrize("seed", range(40))
def test_rounded_outlines_fill_back_to_the_same_labels(seed):
    labels = blotches(seed)
    rings = [(label, [ring.round(2) for ring in rings]) for label, rings in outlines(labels).items()]
    assert (paint_labels(labels.shape, rings) == labels).all()


@pytest.mark.parametrize("seed", range(10))
def test_pieces_agree_with_opencv(seed):
    labels = blotches(seed)
    assert pieces(labels).max() == sum(
        cv2.connectedComponents((labels == k).view(np.uint8), connectivity=4)[0] - 1 for k in (1, 2, 3)
    )


def test_a_frame_with_a_hole_has_exact_corners():
    labels = np.ones((12, 14), int)
    labels[3:9, 4:10] = 2
    outer, hole = outlines(labels)[1]
    assert sorted(outer.tolist()) == [[-0.5, -0.5], [-0.5, 11.5], [13.5, -0.5], [13.5, 11.5]]
    assert (signed_area(outer), signed_area(hole)) == (168, -36)


def test_a_border_names_its_sides_as_seen_on_screen():
    (border,) = [b for b in find_borders(np.array([[1, 2]] * 5)) if min(b.left, b.right) > 0]
    going_down = border.points[-1, 1] > border.points[0, 1]
    assert (border.left, border.right) == ((2, 1) if going_down else (1, 2))


def test_resampling_and_simplifying_keep_a_corner():
    line = resampled(np.array([[0.0, 0], [10, 0], [10, 6]]), 1.0)
    assert np.allclose(np.diff(arc_lengths(line)), 1)
    assert line[key_points(line, 0.1)].tolist() == [[0, 0], [10, 0], [10, 6]]


def test_a_ring_is_traced_as_one_loop_between_pixels():
    distance = np.hypot(*(np.indices((50, 50)) - 24.3)) - 15.4
    strength = np.exp(-(distance**2) / 4).astype(np.float32)
    mask, offsets = crests(strength, 0.3)
    pixels, starts = trace(mask, strength)
    (pixels,) = [chain for chain in np.split(pixels, starts[1:-1]) if len(chain) > 3]
    assert len(pixels) > 80 and (pixels[0] == pixels[-1]).all()
    assert abs(np.hypot(*(pixels + offsets[pixels[:, 1], pixels[:, 0]] - 24.3).T) - 15.4).max() < 0.15
