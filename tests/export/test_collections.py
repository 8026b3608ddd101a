import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import networkx
import numpy as np
from PIL import Image
from pycocotools import mask as masks
from pycocotools.coco import COCO

from imparse.export.coco import join, split
from imparse.export.coco_masks import polygons
from tests.layers.drawing import SHAPE, disc, iou
from tests.support import imparse, saved


def test_coco_has_each_thing_once_under_its_name(parsed):
    imparse("export out --to coco")
    coco = COCO("out/coco.json")
    for number, image in coco.imgs.items():
        folder, annotations = Path("out", image["file_name"]), coco.imgToAnns[number]
        labels, by_node = np.asarray(Image.open(folder / "data/things.png")), {item["node"]: item for item in annotations}
        assert len({str(item["segmentation"]) for item in annotations}) == len(annotations)
        assert all(0 <= item["score"] <= 1 and isinstance(item["segmentation"], list) for item in annotations)
        for thing in saved(folder)["things"]:
            item, truth = by_node[f"thing/{thing['id']}"], labels == thing["id"]
            assert (coco.cats[item["category_id"]]["name"], item["area"]) == (thing.get("name", thing["kind"]), truth.sum())
            assert (coco.annToMask(item) != truth).sum() < 0.1 * truth.sum()
    assert coco.cats[1]["name"] == "person"
    assert "only for --to coco" in imparse("export out --to svg --masks rle", status=2).errors[0]


def test_polygons_keep_holes_and_islands():
    mask = disc(100, 100, 80) & ~disc(70, 100, 30) & ~disc(140, 100, 20) | disc(70, 100, 10)
    found = polygons(mask[10:, 5:], np.array([5, 10]), SHAPE[::-1])
    assert len(found) == 2
    assert iou(masks.decode(masks.merge(masks.frPyObjects(found, *SHAPE))) > 0, mask) > 0.99


def test_categories_stay_right_when_one_images_share_changes():
    def named(*names):
        return {"file_name": "x.png"}, [{"category": name} for name in names]

    file = b"".join(join({"a": named("Ada", "dog"), "b": named("Bo", "text", "dog")}.items()))
    assert b"".join(join(split(file).items())) == file
    whole = json.loads(b"".join(join((split(file) | {"a": named("cat")}).items())))
    names = {category["id"]: category["name"] for category in whole["categories"]}
    assert [names[item["category_id"]] for item in whole["annotations"]] == ["cat", "Bo", "text", "dog"]
    assert (len(names), names[17], names[18]) == (4, "cat", "dog")


def test_a_document_without_things_exports_its_regions(here):
    imparse("regions a.png -o out --no-pictures")
    imparse("export out --to coco")
    assert [item["node"] for item in COCO("out/coco.json").anns.values()] == [
        f"region/{region['id']}" for region in saved("out/a.png")["regions"]
    ]
    assert "no parts" in imparse("export out --to coco --annotate parts", status=1).errors[0]


def test_run_length_masks_are_exactly_the_regions(parsed):
    imparse("export out --to coco --masks rle --annotate regions")
    coco = COCO("out/coco.json")
    assert [image["file_name"] for image in coco.imgs.values()] == ["astronaut.jpg", "sign.png"]
    for number, image in coco.imgs.items():
        labels = np.asarray(Image.open(Path("out", Path(image["file_name"]).name, "data/regions.png")))
        painted = np.zeros_like(labels)
        for annotation in coco.loadAnns(coco.getAnnIds(number)):
            mask, (x, y, width, height) = coco.annToMask(annotation), annotation["bbox"]
            assert mask[y : y + height, x : x + width].sum() == mask.sum() == annotation["area"]
            kind, _, region = annotation["node"].partition("/")
            painted += mask * np.uint16(int(region) if kind == "region" else 0)
        assert (painted == labels).all()
    assert {annotation["category_id"] for annotation in coco.anns.values()} == set(coco.cats)


def test_graphml_holds_the_graph_and_the_entries_values(parsed):
    imparse("export out/sign.png/parse.json --to graphml")
    graph, document = networkx.read_graphml("out/sign.png/parse.graphml"), saved("out/sign.png")
    assert set(graph.edges) == {(edge["source"], edge["target"]) for edge in document["graph"]["edges"]}
    assert graph.nodes["region/1"]["area"] == document["regions"][0]["area"]
    assert "ORCHARD" in networkx.get_node_attributes(graph, "text").values()
    root = ElementTree.parse("out/sign.png/parse.graphml")
    for_gephi, for_yed = ([item.text for item in root.iterfind(path)] for path in (".//{*}data[@key='label']", ".//{*}NodeLabel"))
    assert for_gephi == for_yed and len(for_yed) == len(graph) and any(label.endswith(": ORCHARD") for label in for_yed)


def test_one_table_holds_every_images_curves(parsed):
    imparse("export out/sign.png/parse.json out/astronaut.jpg --to csv")
    with open("out/curves.csv", encoding="utf-8-sig", newline="") as file:
        lengths = [float(row["length"]) for row in csv.DictReader(file) if row["kind"] == "curve"]
    assert (
        lengths
        == [curve["length"] for name in ("sign.png", "astronaut.jpg") for curve in saved(f"out/{name}")["curves"]["curves"]]
        != []
    )


def test_an_export_names_the_stage_that_it_lacks(here):
    stream = imparse("sketch a.png").stdout
    assert "imparse layers" in imparse("export - --to ora -o out", status=1, stdin=stream).errors[0]
