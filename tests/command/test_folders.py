import os
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support import documents, imparse, save, saved, scene, tree


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".lock"}


def test_a_parse_writes_every_file_at_its_size(parsed):
    sizes = {name: Image.open(f"out/sign.png/{name}").size for name in tree("out/sign.png") if name.endswith(".png")}
    exact = ["synthesis", "sketch-synthesis", "data/regions", "data/things", "data/surfaces", "data/nearness", "data/normals"]
    assert sizes.keys() == {
        f"{name}.png" for name in (*exact, "parse", "sketch", "regions", "objects", "curves", "things", "layers", "depth")
    }
    assert {sizes[f"{name}.png"] for name in exact} == {(480, 320)}
    assert [item["text"] for item in saved("out/sign.png")["objects"]] == ["ORCHARD"]
    assert [item["kind"] for item in saved("out/astronaut.jpg")["objects"]].count("face") == 1


def test_a_result_that_still_holds_is_left_alone_after_a_move(parsed):
    before = stamps("out")
    imparse("parse sign.png astronaut.jpg -o out")
    imparse("sketch sign.png -o out")
    assert stamps("out") == before


def test_render_draws_the_same_pictures_with_or_without_the_rasters(parsed):
    pictures = {name: data for name, data in tree("out/sign.png").items() if name.endswith(".png") and "/" not in name}
    shutil.rmtree("out/sign.png/data")
    imparse("render out/sign.png/parse.json -o again")
    assert {name: data for name, data in tree("again/sign.png").items() if name.endswith(".png")} == pictures
    Path("sign.png").unlink()
    assert "is gone" in imparse("render out/sign.png/parse.json -o alone").errors[0]
    assert all(tree("alone/sign.png")[name] == pictures[name] for name in ("synthesis.png", "sketch-synthesis.png"))


def test_stages_are_added_and_outdated_ones_go(here):
    imparse("curves a.png -o out --polarity dark")
    imparse("layers a.png -o out")
    document = saved("out/a.png")
    assert (
        list(document["recipes"]) == ["regions", "curves", "things", "layers"]
        and document["settings"]["curves"]["polarity"] == "dark"
    )
    imparse("regions a.png -o out --steps 0 --no-pictures")
    assert list(saved("out/a.png")["recipes"]) == ["regions", "curves"]
    shutil.rmtree("out/a.png/earlier")
    assert set(tree("out/a.png")) == {".imparse", ".imparse.lock", "parse.json", "curves.png", "data/regions.png"}
    save("a.png", scene(1))
    imparse("sketch a.png -o out")
    imparse("sketch a.png -o fresh")
    shutil.rmtree("out/a.png/earlier")
    assert tree("out") == tree("fresh")


def test_a_folder_gives_its_images_in_order_without_hidden_files_or_results(here):
    for name in ("in/b.PNG", "in/a/żółw 猫.png", "in/.hidden.png", "in/.cache/c.png"):
        save(name, scene())
    Path("in/notes.txt").write_text("no image")
    os.symlink("..", "in/a/loop")
    for _ in range(2):
        found = documents(imparse("regions in -o in/out --json"))
        assert [document["image"]["path"] for document in found] == ["in/a/żółw 猫.png", "in/b.PNG"]
    assert Path("in/out/a/żółw 猫.png/parse.json").exists()


def test_images_of_one_name_get_their_own_folders_in_any_order(here):
    save("other/a.png", scene(1))
    Path("list.txt").write_bytes(b"\xef\xbb\xbfa.png\r\n\r\nother/a.png\r\n")
    imparse("curves --files-from list.txt -o out")
    before = stamps("out")
    imparse("curves other/a.png ./a.png -o out")
    first, second = sorted(os.listdir("out"))
    assert stamps("out") == before and first == "a.png" and saved(f"out/{second}")["image"]["path"] == "../../other/a.png"


def test_every_page_of_a_tiff_is_parsed(here):
    save("scan.tif", scene(), save_all=True, append_images=[Image.fromarray(np.rot90(scene()))])
    imparse("layers - -o out", stdin=imparse("regions scan.tif").stdout)
    assert [saved(folder)["image"]["width"] for folder in ("out/scan.tif", "out/scan.tif/page-2")] == [160, 120]


def test_the_users_files_are_never_replaced(here):
    Path("out/a.png").mkdir(parents=True)
    Path("out/a.png/sketch.png").write_text("mine")
    assert "did not write it" in imparse("sketch a.png -o out --force", status=1).errors[0]
    assert tree("out") == {"a.png/sketch.png": b"mine", "a.png/.imparse.lock": b""}
    imparse("sketch a.png -o out --no-pictures")
    imparse("export out --to svg")
    Path("out/a.png/sketch.svg").write_text("edited")
    assert "--force" in imparse("export out --to svg", status=1).errors[0]
    imparse("curves a.png -o out --seed 1 --force")
    assert (tree("out")["a.png/sketch.png"], tree("out")["a.png/sketch.svg"]) == (b"mine", b"edited")
    imparse("sketch a.png -o out --no-pictures")
    imparse("export out --to svg --force")
    assert tree("out")["a.png/sketch.svg"].startswith(b"<?xml")


def test_a_documents_name_cannot_lead_out_of_the_output_folder(here):
    line = imparse("curves a.png").stdout.replace(b'"path":"a.png"', b'"path":"a.png","name":"/../../up/a.png"')
    imparse("render - -o out/inner", stdin=line)
    assert "inner/up/a.png/curves.png" in tree("out")
