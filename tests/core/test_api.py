import json

import jsonschema
import networkx
import numpy as np
import pytest

import imparse
from imparse.document.codec import schema
from tests import support
from tests.support import SAMPLES, scene

VALIDATOR = jsonschema.Draft202012Validator(schema())


def check(result):
    """What holds of every document."""
    document = json.loads(result.to_json(), parse_constant=pytest.fail)
    VALIDATOR.validate(document)
    assert imparse.load(document).to_json() == result.to_json()
    parts = networkx.DiGraph([(a, b) for a, b, relation in result.graph.edges(data="relation") if relation == "part"])
    parts.add_nodes_from(result.graph)
    assert networkx.is_arborescence(parts) and parts.in_degree("scene") == 0
    assert list(result.graph) == [node.name for node in result._view.nodes]
    assert result.graph.number_of_edges() == len(document["graph"]["edges"])
    assert sorted(r for surface in result.layers.surfaces for r in surface.regions) == [region.id for region in result.regions]
    ranks = {surface.id: surface.rank for surface in result.layers.surfaces}
    assert all(ranks[pair.front] > ranks[pair.back] for pair in result.layers.occludes)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.[jp][pn]g")), ids=lambda path: path.name)
def test_every_sample_gives_a_valid_parse(path):
    result = imparse.parse(path)
    check(result)
    assert result.document.stages == ["sketch", "regions", "objects", "curves", "things", "layers", "depth"]
    assert (np.bincount(result.region_labels.ravel())[1:] == [region.area for region in result.regions]).all()


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 300, 3), (300, 2, 3), (64, 64, 3), (20, 20, 4)])
@pytest.mark.parametrize("pipeline", ["default", "classical"])
def test_degenerate_images_give_nearly_empty_parses(shape, pipeline, tmp_path):
    result = imparse.parse(np.zeros(shape, np.uint8), pipeline=pipeline)
    check(result)
    assert len(result.regions) == (shape[2] == 3) and not (result.sketch.strokes or result.curves.curves or result.objects)
    result.save(tmp_path)
    assert all(result.export(form, tmp_path) for form in ("svg", "ply", "graphml", "html", *["ora"] * len(result.regions)))


def test_results_are_in_full_size_coordinates():
    result = imparse.parse(scene(zoom=6), working_size=0.1)
    check(result)
    bar = result.regions[result.region_labels[360, 480] - 1]
    assert result.region_labels.shape == (720, 960) and result.region_labels.min() == 1
    assert np.allclose([bar.outline[0].min(0), bar.outline[0].max(0)], [(83.5, 287.5), (875.5, 431.5)], atol=3)
    assert bar.area == pytest.approx(792 * 144, rel=0.03)
    assert result.picture("synthesis").shape == (274, 365, 3) == result.maps["normals"].shape


def test_the_api_and_the_command_agree(here):
    assert imparse.parse("a.png", seed=3).to_json().encode() == support.imparse("parse a.png --seed 3").stdout


def test_a_saved_result_loads_and_carries_on(here):
    imparse.sketch(scene()).save("kept")
    result = imparse.depth(imparse.load("kept"))
    assert result.to_json() == imparse.depth(scene()).to_json()
    assert isinstance(result.sketch.strokes[0].points, np.ndarray) and result.curves is None


def test_label_arrays_become_regions():
    labels = np.zeros((120, 160), int)
    labels[48:72, 14:146] = 70000
    result = imparse.layers(scene(), regions=labels)
    assert [region.label for region in result.regions] == [0, 70000] and (result.region_labels == 1 + (labels > 0)).all()


def test_mistakes_are_named():
    with pytest.raises(imparse.InputError, match=r"nowhere\.jpg: no such file"):
        imparse.sketch("nowhere.jpg")
    with pytest.raises(imparse.InputError, match=r"\(3, 40, 50\)"):
        imparse.sketch(np.zeros((3, 40, 50)))
    with pytest.raises(imparse.SettingsError, match=r"regions\.stepz"):
        imparse.regions(scene(), settings={"regions": {"stepz": 1}})
    with pytest.raises(TypeError, match="detial"):
        imparse.regions(scene(), detial=1)
