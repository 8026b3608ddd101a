"""What the mask head is told, and that it listens."""

import numpy as np
import pytest
from skimage import data

from imparse.image import Image
from imparse.stages.features.stage import run_detector, run_trunk
from imparse.stages.things import subject
from imparse.stages.things.heads import Heads, Mask
from imparse.stages.things.prompts import NO_QUERY, Prompt, Queries, encode
from imparse.stages.things.proposals import Proposal
from imparse.stages.things.wholes import _name

BOXES = np.array([[0, 0, 1, 1], [0.25, 0.25, 0.75, 0.75], [0.5, 0.5, 0.625, 0.75], [0, 0, 0.25, 0.25]])


def test_a_box_is_told_of_its_sure_rivals_and_not_of_itself():
    queries = Queries(np.array([[1, 0], [1, 0], [1, 0], [0.3, 0.7]]), BOXES, np.full((4, 8, 2, 2), 0.25))
    by_query, by_hand = encode([Prompt(BOXES[1], 1), Prompt(BOXES[1], points=np.array([[0.3, 0.7]]))], queries, (4, 8))["marks"]
    box, looked, _, points, outside, smaller, larger = by_query
    assert box.sum() == 8 and np.argwhere(smaller).tolist() == [[2, 4]] and (larger == 1).all()
    assert looked.min() > 0 and not by_hand[1].any() and not points.any() and not outside.any()
    assert np.unravel_index(by_hand[3].argmax(), (4, 8)) == (2, 2)


def test_points_choose_between_two_things_in_one_box():
    rgb = Image.of(data.astronaut()).rgb
    heads = Heads(rgb, run_trunk(rgb, 600), run_detector(rgb, 400))
    helmet, suit, box = np.array([[400, 440]]) / 512, np.array([[170, 430]]) / 512, np.array([0.2, 0.62, 1, 1])
    masks, _ = heads.masks([Prompt(box, NO_QUERY, helmet, suit), Prompt(box, NO_QUERY, suit, helmet)])
    assert [(mask.whole((512, 512))[440, 400] > 0, mask.whole((512, 512))[430, 170] > 0) for mask in masks] == [(1, 0), (0, 1)]


@pytest.mark.parametrize("seed", range(5))
def test_the_subjects_pieces_are_apart_and_make_it_up(seed):
    rng, outline = np.random.default_rng(seed), np.full((60, 80), -5, np.float32)
    for left, top in rng.integers(0, [74, 54], (8, 2)):
        outline[top : top + 6, left : left + 6] = 5
    masks = [piece.whole(outline.shape) > 0 for piece in subject.pieces(outline)]
    assert np.array_equal(np.sum(masks, 0), outline > 0)


def test_only_a_mask_that_agrees_takes_the_subjects_outline():
    outline = np.full((60, 80), -6, np.float32)
    outline[15:45, 20:60] = outline[45:52, 30] = 6
    same, half = (Mask(np.array([0.25, 0.25, right, 0.75]), np.full((8, 8), 4, np.float32)) for right in (0.75, 0.5))
    assert np.array_equal(subject.sharpened(same, [outline]).whole(outline.shape) > 0, outline > 0)
    assert subject.sharpened(half, [outline]) is half and subject.sharpened(same, []) is same


def test_doubtful_boxes_name_a_thing_together_unless_it_is_unfamiliar():
    def voters(*votes):
        return [Proposal("detector", None, 0, chance, name, chance) for name, chance in votes]

    assert _name(voters(("bed", 0.4)), 1, 0.5) is None
    assert _name(voters(("bed", 0.4), ("couch", 0.55), ("bed", 0.4), (None, 0)), 1, 0.5) == "bed"
    assert _name(voters(("bed", 0.4), ("bed", 0.4)), 0, 0.5) is None
