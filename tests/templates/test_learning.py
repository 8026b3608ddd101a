from functools import cache

import cv2
import numpy as np
import pytest
from skimage import data as photos

import imparse
from benchmarks.counts import counted
from imparse.document.template import decode_template
from imparse.stages.templates import searching
from imparse.stages.templates.energy import Evidence, Model, ratios
from imparse.stages.templates.matches import sought_of, survivors
from imparse.stages.templates.poses import MIRROR, TURN, box_of, pose_of
from imparse.stages.templates.responses import measure
from imparse.stages.templates.scanning import Pyramid, scan
from tests.support import SAMPLES
from training.templates.scenes import draw, example, paper, repeats, scattered

CLASSICAL = {"pipeline": "classical"}
ONE = {"objects.templates.alternatives": 1}


def examples(name, count, seed=0):
    rng = np.random.default_rng(seed)
    return [example(name, rng) for _ in range(count)]


@cache
def learned(name):
    return imparse.learn(examples(name, 5), name, **CLASSICAL)


def overlap(first, second):
    common = (np.minimum(first[:2] + first[2:], second[:2] + second[2:]) - np.maximum(first[:2], second[:2])).clip(0).prod()
    return common / (first[2:].prod() + second[2:].prod() - common)


def assert_found(objects, copies):
    assert len(objects) == len(copies)
    for name, box in copies:
        assert any(item.name == name and overlap(item.box, box) > 0.6 for item in objects), name


@pytest.mark.parametrize("seed", range(2))
def test_each_kind_is_found_at_any_place_size_and_mirroring_and_nothing_else(seed):
    picture, copies = scattered(["anchor", "key", "star", "anchor", "disc"], (440, 320), 50, 20, np.random.default_rng(seed))
    found = imparse.find(picture, template=[learned("anchor"), learned("key")], **CLASSICAL).objects
    assert_found(found, [copy for copy in copies if copy[0] in ("anchor", "key")])
    assert all(item.gain > 0 and len(item.parts) > 1 and len(item.strokes) > 15 for item in found)


@pytest.mark.parametrize("name", ["coffee.jpg", "grass.jpg"])
def test_a_photo_without_the_object_gives_nothing(name):
    assert imparse.find(SAMPLES / name, template=learned("anchor"), **CLASSICAL).objects == []


def test_the_trunk_finds_them_too_and_its_template_serves_without_it():
    template = imparse.learn(examples("anchor", 4), "anchor")
    assert {"stroke", "trunk"} <= {element.kind for element in template.template.alternatives[0].elements}
    picture, copies = scattered(["anchor", "fish", "anchor"], (400, 280), 55, 15, np.random.default_rng(3))
    for keywords in ({}, CLASSICAL):
        assert_found(imparse.find(picture, template=template, **keywords).objects, [c for c in copies if c[0] == "anchor"])


def test_an_object_of_another_shape_than_its_examples_is_boxed_whole():
    def slab(width, height):
        return np.where(cv2.ellipse(np.zeros((height, width), np.uint8), ((width / 2, height / 2), (width, height), 0), 1, -1))

    fur, rng = photos.chelsea()[40:260, 100:380], np.random.default_rng(0)
    picture, crops = paper(rng, 480, 320), [paper(rng, 110, 110) for _ in range(3)]
    for crop in crops:
        crop[slab(110, 110)] = cv2.resize(fur, (110, 110))[slab(110, 110)]
    picture[110:200, 100:340][slab(240, 90)] = cv2.resize(fur, (240, 90))[slab(240, 90)]
    (found,) = imparse.find(picture, template=imparse.learn(crops, "cat"), settings={"objects.templates.strictness": 0.5}).objects
    assert overlap(found.box, np.array([100, 110, 240, 90])) > 0.75


def test_most_clutter_that_passes_a_lax_threshold_is_not_traced(monkeypatch):
    sought = sought_of(learned("square").template, 1, with_trunk=False)[0]._replace(threshold=5, classical_threshold=5)
    picture = photos.astronaut()
    picture[:160, 352:] = 220
    box = draw(picture, "square", np.array([432, 80]), 52, 0, np.random.default_rng(0))
    pyramid = Pyramid(picture)
    traced = survivors(searching.classical_matches(sought, range(-2, 1), pyramid))
    assert overlap(box_of(traced[0].polygon), box) > 0.7
    monkeypatch.setattr(searching, "is_traced", lambda *_: True)
    assert len(survivors(searching.classical_matches(sought, range(-2, 1), pyramid))) >= 2 * len(traced)


def test_mirrored_and_turned_examples_are_aligned():
    plain = examples("key", 1)[0]
    given = [plain, plain, plain[:, ::-1], np.rot90(plain, -1), plain]
    poses = imparse.learn(given, "key", **CLASSICAL)._learned.clusters[0].poses
    assert poses[:, MIRROR].tolist() == [1, 1, -1, 1, 1]
    assert np.allclose(np.degrees(poses[:, TURN]), [0, 0, 0, 90, 0], atol=8)


def test_unlike_examples_are_split_and_like_ones_are_not():
    mixed = imparse.learn(examples("anchor", 4) + examples("ring", 4), "either", **CLASSICAL)
    assert [alternative.examples for alternative in mixed.template.alternatives] == [4, 4]
    assert len(imparse.learn(examples("anchor", 7), "anchor", **CLASSICAL).template.alternatives) == 1


def test_one_transparent_example_is_enough():
    rgb = np.full((200, 260, 3), 255, np.uint8)
    draw(rgb, "anchor", np.array([90, 100]), 60, 0, np.random.default_rng(0))
    template = imparse.learn(np.dstack([rgb, np.uint8(rgb.min(2) < 220) * 255]), "anchor", **CLASSICAL)
    picture, copies = scattered(["anchor", "fish"], (320, 240), 55, 10, np.random.default_rng(1))
    assert_found(imparse.find(picture, template=template, **CLASSICAL).objects, copies[:1])


def test_elements_come_in_falling_order_of_gain_and_the_file_holds_them_whole():
    template = learned("anchor")
    gains = [element.gain for element in template.template.alternatives[0].elements]
    assert gains == sorted(gains, reverse=True) and gains[-1] > 0
    assert decode_template(template.to_json().encode()) == template.template
    assert imparse.learn(examples("anchor", 5), "anchor", **CLASSICAL).to_json() == template.to_json()


def test_the_sum_map_is_the_ratio_of_the_rigid_template(monkeypatch):
    picture = paper(np.random.default_rng(0), 160, 140)
    draw(picture, "anchor", np.array([80, 70]), 40, 0, np.random.default_rng(0))
    model, maps = Model.of(learned("anchor").template.alternatives[0]), measure(picture, 1)[0]
    strokes = model.classical._replace(at=2 * np.rint(model.classical.at / 2))
    poses, found = scan(strokes, maps, pose_of(np.zeros(2), 1)[None], 20, 0)
    monkeypatch.setattr(Model, "shifts", np.zeros((1, 2)))
    rigid = Model(**vars(model) | {"classical": strokes})
    assert len(found) and np.allclose(found, ratios(rigid, Evidence(maps), poses), atol=1e-2)


def test_discover_counts_each_kind():
    picture, copies = repeats(1, 24)
    names = [name for name, _ in copies]
    assert counted(picture, copies) == ({name: names.count(name) for name in names}, 0)


def test_discover_counts_real_coins():
    assert len(imparse.find(photos.coins(), template=imparse.discover(photos.coins())).objects) == 24


def test_nothing_is_discovered_where_nothing_repeats():
    assert imparse.discover(paper(np.random.default_rng(0), 200, 150)) == []
    assert imparse.discover(np.zeros((1, 1), np.uint8)) == []
