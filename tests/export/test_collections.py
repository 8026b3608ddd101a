import csv
from pathlib import Path

import networkx
import numpy as np
from PIL import Image
from pycocotools.coco import COCO

from tests.support import imparse, saved


def test_coco_masks_are_the_regions(parsed):
    imparse("export out --to coco")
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
