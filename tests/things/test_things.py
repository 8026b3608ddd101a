import json

import cv2
import numpy as np
import pytest
from skimage import data

import imparse
from imparse.geometry.rasters import pieces
from imparse.stages.features.readings import is_plainly_flat
from tests.support import SAMPLES, scene

ASTRONAUT = {"hair": (225, 40), "face": (225, 120), "collar": (280, 240), "badge": (165, 350), "sleeve": (50, 400)}
HELMET, FLAG, MODEL, WALL = (400, 440), (30, 100), (405, 170), (325, 60)


@pytest.fixture(scope="module")
def astronaut():
    return imparse.parse(SAMPLES / "astronaut.jpg", alternatives=2)


def thing_at(result, point):
    return next(thing for thing in result.things if thing.id == result.thing_labels[point[::-1]])


def surface_at(result, point):
    return next(surface for surface in result.layers.surfaces if surface.id == result.surface_labels[point[::-1]])


def test_the_astronaut_is_one_person_behind_her_helmet_and_in_front_of_the_rest(astronaut):
    person = thing_at(astronaut, ASTRONAUT["face"])
    assert {thing_at(astronaut, point).id for point in ASTRONAUT.values()} == {person.id}
    assert (person.kind, person.name, person.subject) == ("thing", "person", True) and person.probability > 0.8
    assert len({thing_at(astronaut, point).id for point in (ASTRONAUT["face"], HELMET, FLAG, MODEL, WALL)}) == 5
    assert thing_at(astronaut, HELMET).kind == "thing" and thing_at(astronaut, WALL).kind == "stuff"
    assert astronaut.thing_labels[440:490, 260:290].max() <= 2  # no hole where her suit meets the helmet
    ranks = [surface_at(astronaut, point).rank for point in (HELMET, ASTRONAUT["face"], FLAG, MODEL, WALL)]
    assert ranks[0] > ranks[1] > max(ranks[2:]) and ranks[4] == min(ranks)
    nearness = [int(astronaut.maps["nearness"][point[::-1]]) for point in (HELMET, ASTRONAUT["badge"], WALL, (165, 420))]
    assert nearness[0] > nearness[1] > nearness[2] and abs(nearness[1] - nearness[3]) < 0.1 * 65535


def test_things_divide_the_regions_and_parts_divide_the_things(astronaut):
    labels, boxes = astronaut.thing_labels, {thing.id: thing.box for thing in astronaut.things}
    assert np.bincount(labels.ravel()).tolist() == [0, *(thing.area for thing in astronaut.things)]
    assert all(
        np.allclose(box, np.subtract(cv2.boundingRect((labels == n).view(np.uint8)), [0.5, 0.5, 0, 0]), atol=1.5)
        for n, box in boxes.items()
    )
    assert pieces(astronaut.region_labels).max() == len(astronaut.regions)
    assert sorted(surface.thing for surface in astronaut.layers.surfaces) == sorted(boxes)
    person = thing_at(astronaut, ASTRONAUT["face"])
    assert sorted(region for part in person.parts for region in part.regions) == person.regions
    parts = {region: part.id for part in person.parts for region in part.regions}
    assert parts[astronaut.region_labels[120, 225]] != parts[astronaut.region_labels[400, 50]]


def test_a_face_and_the_folds_hang_under_the_person(astronaut):
    parents = {child: parent for parent, child, relation in astronaut.graph.edges(data="relation") if relation == "part"}

    def above(name):
        return [parents[name], *above(parents[name])] if name in parents else []

    person = thing_at(astronaut, ASTRONAUT["face"])
    (face,) = [name for name in parents if name.startswith("face/")]
    assert above(face)[-3:] == [f"thing/{person.id}", f"surface/{surface_at(astronaut, ASTRONAUT['face']).id}", "scene"]
    assert person.marks and all(f"thing/{person.id}" in above(f"curve/{mark}") for mark in person.marks)
    assert not {overlay.id for overlay in astronaut.layers.overlays if overlay.kind == "curve"} & set(person.marks)
    assert sum(f"thing/{person.id}" in above(name) for name in parents if name.startswith("stroke/")) > 50


def test_other_readings_differ_and_cost_more(astronaut):
    others = astronaut.scene.alternatives
    assert len(others) == 2 and 0 <= others[0].energy <= others[1].energy
    assert all(sum(thing.area for thing in other.things) == 512 * 512 for other in others)
    assert astronaut.picture("things-alternatives").shape[0] > 512


def test_a_cat_is_named_at_any_size_and_mirrored():
    small = cv2.resize(data.chelsea(), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    for pixels in (small[:, ::-1], cv2.resize(small, None, fx=7, fy=7)):
        largest = imparse.things(pixels).things[0]
        assert (largest.name, largest.subject) == ("cat", True) and largest.area > 0.7 * pixels[..., 0].size


@pytest.mark.parametrize("pipeline", ["default", "classical"])
def test_in_flat_art_each_shape_is_one_nameless_thing_however_it_is_cut(pipeline):
    result = imparse.things(scene(zoom=2), pipeline=pipeline)
    assert result.scene.source == "geometry" and [(thing.kind, thing.name) for thing in result.things] == [
        ("thing", None)
    ] * 2 + [("stuff", None)]
    assert thing_at(result, (160, 60)) is thing_at(result, (160, 180)) is not thing_at(result, (160, 120))


def test_each_coin_is_a_thing():
    assert 22 <= sum(thing.kind == "thing" for thing in imparse.things(data.coins()).things) <= 30


@pytest.mark.parametrize("picture", [SAMPLES / "page.png", data.page()], ids=["drawn", "scanned"])
def test_a_page_has_no_slope(picture):
    result = imparse.depth(picture)
    assert result.scene.source == "geometry" and all(not surface.slope.round(6).any() for surface in result.depth.surfaces)


def test_a_screen_that_shows_a_photo_is_flat_but_a_framed_photo_is_not():
    framed = np.full((700, 900, 3), 255, np.uint8)
    framed[200:500, 220:671] = data.chelsea()
    cv2.rectangle(framed, (0, 0), (899, 699), (90, 60, 30), 60)
    screen = framed.copy()
    screen[:120], screen[120:, :150] = (30, 50, 90), (240, 240, 246)
    result = imparse.depth(screen)
    assert result.scene.source == "geometry" and all(not surface.slope.round(6).any() for surface in result.depth.surfaces)
    assert not is_plainly_flat(framed)


def test_a_doubtful_dark_corner_is_given_no_hidden_part():
    result = imparse.layers(SAMPLES / "coffee.jpg")
    assert not surface_at(result, (15, 15)).hidden


def test_the_sky_is_named_and_farthest():
    result = imparse.depth(data.camera())
    assert (
        thing_at(result, (440, 40)).name == "sky"
        and surface_at(result, (440, 40)).rank == 0
        and result.maps["nearness"][40, 440] == 1
    )


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_count_keeps_the_subject_before_one_background(astronaut, count):
    result = imparse.parse(astronaut, count=count)
    assert len(result.layers.surfaces) == count and surface_at(result, WALL).rank == 0 and surface_at(result, WALL).thing is None
    assert (surface_at(result, ASTRONAUT["face"]).thing == thing_at(result, ASTRONAUT["face"]).id) == (count > 1)
    imparse.load(json.loads(result.to_json()))


def test_a_setting_keeps_layers_of_regions():
    result = imparse.layers(SAMPLES / "astronaut.jpg", settings={"layers.surfaces": "regions"})
    assert result.things is None and surface_at(result, ASTRONAUT["hair"]).id != surface_at(result, ASTRONAUT["sleeve"]).id


@pytest.mark.parametrize("pipeline", ["default", "classical"])
def test_a_found_template_is_a_layer_under_the_users_name(pipeline):
    anchor = imparse.learn(SAMPLES / "templates/anchors", "my anchor", pipeline=pipeline)
    result = imparse.layers(SAMPLES / "templates/flotsam.jpg", template=anchor, pipeline=pipeline)
    boxes = [item.box for item in result.objects if item.kind == "template"]
    named = [thing for thing in result.things if thing.name == "my anchor"]
    assert len(named) == len(boxes) > 0 and {thing.id for thing in named} <= {surface.thing for surface in result.layers.surfaces}
    assert all(min(abs(thing.box - box).max() / box[2:].max() for box in boxes) < 0.3 for thing in named)
    assert all(thing.area < 0.7 * thing.box[2:].prod() for thing in named)


def test_shapes_are_grouped_again_when_the_layers_settings_change_but_not_for_a_count():
    before = imparse.layers(scene(zoom=2))
    assert imparse.layers(before, count=2).things is before.things
    assert len(imparse.layers(before, settings={"layers.reunion": 100}).things) > len(before.things)
