"""What must hold of the result whatever the label image."""

import cv2
import msgspec
import networkx
import numpy as np
import pytest

from imparse.export.layers_svg import layers_svg
from imparse.geometry.rasters import fill
from imparse.image import Image
from imparse.render.layers import draw_layer_alternatives, draw_layers, layers_panel
from imparse.stages.layers.settings import LayerSettings
from tests.layers.drawing import Drawing, viewed


def blobs(seed):
    """Ids in several pieces, with gaps in their numbering and transparent holes."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(90, 130, 7)), (0, 0), 2 + 2 * seed)
    return noise.argmax(2) * 37


LABELS = {
    "one pixel": np.ones((1, 1)),
    "one row": np.arange(1, 41)[None] // 8 + 1,
    "one column": np.arange(1, 41)[:, None] // 8,
    "blank": np.full((40, 50), 7),
    "transparent": np.zeros((20, 30)),
    "checkerboard": np.indices((24, 24)).sum(0) % 2 + 1,
    "many ids": np.kron(np.arange(1, 1201).reshape(30, 40), np.ones((3, 3))),
    "specks": np.random.default_rng(0).integers(0, 30, (25, 25)),
} | {f"blobs {seed}": blobs(seed) for seed in range(4)}


def painted(labels):
    labels = labels.astype(np.int32)
    palette = np.random.default_rng(1).choice([30, 220], (labels.max() + 1, 3)).astype(np.uint8)
    return Drawing(Image.of(np.dstack([palette[labels], np.uint8(255) * (labels > 0)])), labels, [], labels)


@pytest.mark.parametrize("name", LABELS)
def test_the_result_is_a_partial_order_of_surfaces_that_stack_to_the_labels(name):
    drawing = painted(LABELS[name])
    labels, layers = drawing.labels, drawing.layers(settings=LayerSettings(alternatives=1))
    for reading in (layers, *layers.alternatives):
        assert sorted(region for surface in reading.surfaces for region in surface.regions) == sorted(set(labels.flat) - {0})
        ranks, graph = {s.id: s.rank for s in reading.surfaces}, networkx.DiGraph([(r.front, r.back) for r in reading.occludes])
        assert all(ranks[r.front] > ranks[r.back] and 0.5 < r.probability < 1 for r in reading.occludes)
        assert {(r.front, r.back) for r in reading.occludes if not r.implied} == set(networkx.transitive_reduction(graph).edges)
        stacked, owners = np.zeros(labels.shape, int), np.zeros(labels.max() + 1, int)
        for surface in reading.surfaces:
            stacked[fill(labels.shape, surface.outline)] = owners[surface.regions] = surface.id
        assert (stacked == owners[labels]).all()
    view = viewed(drawing.image, labels, layers)
    assert layers_panel(view)[0].shape == (*labels.shape, 3)
    assert draw_layers(view).dtype == draw_layer_alternatives(view).dtype == np.uint8
    assert layers_svg(view).count(b"<path") == len(layers.surfaces) and b"nan" not in layers_svg(view)


def test_the_same_seed_gives_the_same_result():
    drawing = painted(blobs(2))
    first, second = (msgspec.json.encode(drawing.layers(seed=5), enc_hook=np.ndarray.tolist) for _ in range(2))
    assert first == second
