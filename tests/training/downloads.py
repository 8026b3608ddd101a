"""Tiny made-up downloads, laid out as each public set's own is. `made_up_data` turns them into DATA."""

import json

import cv2
import h5py
import numpy as np
from PIL import Image
from scipy.io import savemat

from tests.support import SAMPLES, save
from training.data.__main__ import main as convert

# The trainers keep aside the fifth photo, and the fourth of the sets of things.
NAMES = {
    "photos": ["1", "2", "3", "4", "5"],
    "figure": ["1", "5"],
    "horses": [f"horse00{number}" for number in range(1, 5)],
    "cracks": ["001"],
    "wires": ["1"],
    "subjects": [f"000{number}" for number in range(1, 5)],
    "face-crops": [f"s{person}-{number}" for person in (1, 2, 3) for number in (1, 2, 3)],
    "things": [f"{number:012}" for number in range(1, 5)],
    "people": [f"{number:012}" for number in range(5, 9)],
    "stereo": ["Board1", "Board2"],
    "rooms": [f"0000{number}" for number in range(1, 5)],
}
BERKELEY = (321, 321)
WALL, BOARD = 4, 10  # disparities


def grain(shape, seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 40, (*shape, 3)), (0, 0), 1.2)
    return (150 + noise).clip(0, 255).astype(np.uint8)


def board(shape):
    """The mask of a rectangle, from a quarter to three quarters of the width and from the middle to 7/8 of the height."""
    mask = np.zeros(shape, bool)
    mask[shape[0] // 2 : shape[0] * 7 // 8, shape[1] // 4 : shape[1] * 3 // 4] = True
    return mask


def photo(shape, seed=0):
    """A red board before a grey wall."""
    pixels = grain(shape, seed)
    pixels[board(shape), 1:] //= 4
    return pixels


def portrait(shift=0):
    with Image.open(SAMPLES / "astronaut.jpg") as sample:
        box = np.array([160 + shift, 40 - shift, 292 + shift, 200 - shift]) * sample.width / 512
        return np.asarray(sample.resize((92, 112), box=box.tolist()))


def save_matlab(path, **variables):
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, variables)


def cells(*contents):
    row = np.empty((1, len(contents)), object)
    for index, content in enumerate(contents):
        row[0, index] = content
    return row


def drawn_by_a_person(mask):
    borders = mask & (cv2.erode(mask.astype(np.uint8), None) == 0)
    return {"Segmentation": mask.astype(np.uint16) + 1, "Boundaries": borders.astype(np.uint8)}


def berkeley(folder):
    """The first person drew another shape than the board. A face hangs on the wall, for the cascade to propose."""
    mask = board(BERKELEY)
    for name in NAMES["photos"]:
        pixels = photo(BERKELEY, int(name))
        pixels[10:122, 10:102] = portrait()
        save(folder / f"BSR/BSDS500/data/images/train/{name}.jpg", pixels)
        people = cells(drawn_by_a_person(np.roll(mask, 20, (0, 1))), drawn_by_a_person(mask))
        save_matlab(folder / f"BSR/BSDS500/data/groundTruth/train/{name}.mat", groundTruth=people)
    # Anticlockwise round the board, as the screen shows it, the board is on the left.
    ring = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0]
    steps = np.roll(ring, -1, 0) - ring
    labelled = np.zeros((*BERKELEY, 2))
    labelled[ring[:, 1], ring[:, 0]] = np.column_stack([np.ones(len(ring)), np.arctan2(steps[:, 1], steps[:, 0])])
    for part, name in zip(("trainfg", "testfg"), NAMES["figure"], strict=True):
        save_matlab(folder / f"BSDS_theta/{part}/{name}.mat", gtStruct={"gt_theta": cells(labelled, 0 * labelled)})


def masks(folder):
    for seed, name in enumerate(NAMES["horses"]):
        save(folder / f"weizmann_horse_db/rgb/{name}.jpg", photo((96, 128), seed))
        save(folder / f"weizmann_horse_db/figure_ground/{name}.jpg", board((48, 64)).astype(np.uint8) * 255)
    for seed, name in enumerate(NAMES["subjects"]):
        save(folder / f"ECSSD/images/{name}.jpg", photo((96, 128), seed))
        save(folder / f"ECSSD/ground_truth_mask/{name}.png", board((96, 128)).astype(np.uint8) * 255)


def lines(folder):
    """A crack and a wire, each in rows 40 to 43."""
    line = np.zeros((96, 128), np.uint8)
    line[40:44] = 1
    pixels = grain(line.shape) // (1 + 4 * line[..., None])
    save(folder / "CrackForest-dataset/image/001.jpg", pixels)
    save_matlab(folder / "CrackForest-dataset/groundTruth/001.mat", groundTruth=drawn_by_a_person(line > 0))
    save(folder / "PLD-UAV/PLDU/test/1.jpg", pixels)
    edges = line - cv2.erode(line, None)
    save_matlab(folder / "PLD-UAV/PLDU/test_gt/1.mat", groundTruth=cells({"Boundaries": edges}))


def faces(folder):
    for shift, name in enumerate(NAMES["face-crops"]):
        save(folder / "orl_faces" / f"{name.replace('-', '/')}.pgm", cv2.cvtColor(portrait(shift - 4), cv2.COLOR_RGB2GRAY))


def _outlined(category, left, top, right, bottom):
    ring = [left, top, right, top, right, bottom, left, bottom]
    return {"category_id": category, "iscrowd": 0, "area": (right - left) * (bottom - top), "segmentation": [ring]}


def _coco_part(folder, part, file, names, entries):
    images = [{"id": int(name), "height": 480, "width": 640} for name in names]
    annotations = [entry | {"image_id": image["id"]} for image in images for entry in entries]
    content = {
        "images": images,
        "annotations": [entry | {"id": number} for number, entry in enumerate(annotations, 1)],
        "categories": [{"id": 1, "name": "person"}, {"id": 47, "name": "cup"}],
    }
    (folder / "coco/annotations").mkdir(parents=True, exist_ok=True)
    (folder / f"coco/annotations/{file}_{part}.json").write_text(json.dumps(content))
    for name in names:
        save(folder / f"coco/{part}/{name}.jpg", photo((480, 640), int(name)))


def coco(folder):
    """The board is a person, who holds a cup. A crowd fills the first 40 columns."""
    person = _outlined(1, 160, 240, 480, 420)
    runs = {"size": [480, 640], "counts": [0, 480 * 40, 480 * 600]}
    crowd = {"category_id": 1, "iscrowd": 1, "area": 480 * 40, "segmentation": runs}
    _coco_part(folder, "train2017", "instances", NAMES["things"], [_outlined(47, 200, 300, 280, 360), person, crowd])
    _coco_part(folder, "val2017", "person_keypoints", NAMES["people"], [person | {"keypoints": [300, 250, 2] * 17}])


def middlebury(folder):
    mask = board((96, 192))
    moved = np.roll(mask, -BOARD, 1)
    for seed, name in enumerate(NAMES["stereo"]):
        left = photo(mask.shape, seed)
        right = np.where(moved[..., None], np.roll(left, -BOARD, 1), np.roll(grain(mask.shape, seed), -WALL, 1))
        for view, pixels, front in ((1, left, mask), (5, right, moved)):
            levels = 3 * np.where(front, BOARD, WALL).astype(np.uint8)
            levels[0] = 0
            save(folder / f"middlebury2006/{name}/view{view}.png", pixels)
            save(folder / f"middlebury2006/{name}/disp{view}.png", levels)


def nyu(folder):
    """In frame n, the wall is n + 1 metres away and the board one."""
    with h5py.File(folder / "nyu_depth_v2_labeled.mat", "w", userblock_size=512) as file:
        file["images"] = [photo((480, 640), frame).T for frame in range(5)]
        file["depths"] = np.array([np.where(board((480, 640)), 1, frame + 1).T for frame in range(5)], np.float32)


def made_up_downloads(folder):
    """Fill the folder, and return the options with which `training.data` takes its names."""
    (folder / "lists").mkdir(parents=True)
    for name, names in NAMES.items():
        (folder / f"lists/{name}.txt").write_text("\n".join(names))
    for make in (berkeley, masks, lines, faces, coco, middlebury, nyu):
        make(folder)
    return ["--lists", str(folder / "lists")]


def made_up_data(folder):
    """A DATA with every set."""
    lists = made_up_downloads(folder / "downloads")
    assert convert([str(folder / "downloads"), str(folder / "data"), *lists]) == 0
    return folder / "data"
