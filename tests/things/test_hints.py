import json
from pathlib import Path

import numpy as np
import pytest

import imparse
from tests import support
from tests.support import SAMPLES, documents, scene

FACE, SUIT, HELMET, FLAG = (225, 120), (120, 300), (400, 440), (30, 100)


@pytest.fixture(scope="module")
def photo():
    return imparse.layers(SAMPLES / "astronaut.jpg", keep_features=True)


@pytest.fixture(scope="module")
def drawing():
    return imparse.layers(scene(zoom=3), keep_features=True)


def at(labels, point):
    return labels[round(point[1]), round(point[0])]


def mask_at(result, point):
    return result.thing_labels == at(result.thing_labels, point)


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def test_a_point_picks_the_whole_thing_and_leaves_the_rest(photo):
    hinted = imparse.layers(photo, hints=[{"kind": "thing", "points": [SUIT], "name": "Eileen"}])
    assert all(overlap(mask_at(photo, point), mask_at(hinted, point)) > 0.95 for point in (FACE, HELMET, FLAG))
    assert (hinted.things[0].name, hinted.things[0].probability) == ("Eileen", 1)


def test_points_join_and_part(photo):
    joined = imparse.layers(photo, thing=[[SUIT, HELMET]])
    assert (
        overlap(mask_at(joined, SUIT), mask_at(photo, SUIT) | mask_at(photo, HELMET)) > 0.9 and joined.things[0].name == "person"
    )
    parted = imparse.layers(photo, thing=[[SUIT], [FACE]])
    assert mask_at(parted, FACE)[40, 225] and mask_at(parted, SUIT)[400, 50] and not mask_at(parted, SUIT)[120, 225]


def test_kept_features_change_nothing(photo):
    hints = {"thing": [[SUIT, HELMET]], "front": [[FLAG, SUIT]]}
    assert imparse.layers(photo, **hints).to_json() == imparse.layers(SAMPLES / "astronaut.jpg", **hints).to_json()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["photo", "drawing"])
def test_random_hints_always_hold(request, name, seed):
    result, rng = request.getfixturevalue(name), np.random.default_rng(seed)
    points = rng.integers(0, [result.image.width, result.image.height], (7, 2)).tolist()
    box = [points[3][0] - 30, points[3][1] - 20, 90, 70]
    hints = [
        {"kind": "thing", "points": points[:2], "outside": points[4:6]},
        {"kind": "thing", "points": points[2:3], "outside": points[6:]},
        {"kind": "thing", "points": points[3:4], "box": box},
        {"kind": "front", "points": [points[2], points[0]]},
    ]
    hinted = imparse.depth(result, hints=hints)
    ids = [at(hinted.thing_labels, point) for point in points]
    assert ids[0] == ids[1] and len({*ids[1:4]}) == 3 and ids[0] not in ids[4:6] and ids[2] != ids[6]
    boxed = np.argwhere(hinted.thing_labels == ids[3])[:, ::-1]
    assert (boxed >= np.subtract(box[:2], 1)).all() and (boxed <= np.add(box[:2], box[2:]) + 1).all()
    ranks = {surface.thing: surface.rank for surface in hinted.layers.surfaces}
    assert ranks[ids[2]] > ranks[ids[0]] and at(hinted.maps["nearness"], points[2]) > at(hinted.maps["nearness"], points[0])


def test_a_box_alone_finds_what_it_holds(photo):
    hinted = imparse.things(photo, hints=[{"kind": "thing", "box": [278, 342, 230, 170], "name": "helmet"}])
    (helmet,) = [thing for thing in hinted.things if thing.name == "helmet"]
    assert overlap(hinted.thing_labels == helmet.id, mask_at(photo, HELMET)) > 0.85


def test_hints_travel_through_pipes_and_come_from_files_and_folders(here):
    single = support.imparse("depth a.png --thing 80,30,20,60 --front 5,5,20,60").stdout
    stream = support.imparse("things a.png --thing 80,30,20,60").stdout
    assert support.imparse("depth - --front 5,5,20,60", stdin=stream).stdout == single
    Path("hints").mkdir()
    Path("hints/a.json").write_bytes(b"\xef\xbb\xbf" + json.dumps({"hints": json.loads(single)["hints"]}, indent=1).encode())
    assert support.imparse("depth a.png --hints hints").stdout == single
    (kept,) = documents(support.imparse("curves -", stdin=single))
    assert len(kept["hints"]) == 2 and len(kept["things"]) == 2


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("--thing 500,3", 1, "500,3 lies outside the image, which is 160 x 120"),
        ("--thing nan,3", 1, "outside the image"),
        ("--thing 5,5,9,9 --thing 5,5", 1, "5,5 lies on two different things"),
        ("--front 80,30,20,60 --front 20,60,80,30", 1, "contradict"),
        ("--front 20,60,140,60", 1, "one layer"),
        ("--thing 1,2,3", 2, "X,Y"),
        ("--front 1,2", 2, "X,Y,X,Y"),
        ("--thing 1,2 --set layers.surfaces=regions", 2, "needs the things stage"),
        ("--hints typo.json", 1, "unknown field `point`"),
    ],
)
def test_a_bad_hint_gets_one_line(here, words, status, cause):
    Path("typo.json").write_text('{"hints": [{"kind": "thing", "point": [[1, 2]]}]}')
    assert cause in support.imparse(f"layers a.png {words}", status=status).errors[-1]


def test_hints_join_a_users_regions_but_do_not_cut_them():
    labels = np.repeat([[1, 2, 3]], 120, 0).repeat([50, 60, 50], 1)
    assert sorted(
        thing.regions for thing in imparse.things(scene(), regions=labels, thing=[[(5, 5), (80, 5)], [(150, 5)]]).things
    ) == [[1, 2], [3]]
    with pytest.raises(imparse.InputError, match="would cut a region"):
        imparse.things(scene(), regions=labels, thing=[[(5, 5)], [(5, 100)]])


def test_any_name_stays_text_in_every_picture_and_export(drawing, tmp_path):
    name = "../<b>Zoë</b>\n猫\x00"
    result = imparse.layers(drawing, hints=[{"kind": "thing", "points": [[240, 180]], "name": name}])
    result.save(tmp_path / "out")
    files = [path for form in ("svg", "ora", "png", "graphml", "html") for path in result.export(form, tmp_path / "out")]
    assert name in [thing.name for thing in imparse.load(tmp_path / "out").things] and list(tmp_path.iterdir()) == [
        tmp_path / "out"
    ]
    assert not [path.name for path in files if b"<b>Zo" in path.read_bytes()]
