import cv2
import numpy as np
import pytest
from PIL import Image as Pillow

import imparse
from imparse.document.curves import Curve, Curves
from imparse.geometry.rasters import pieces
from imparse.image import Image
from imparse.stages.cues.stage import Cues
from imparse.stages.curves.rivalry import entrants
from imparse.stages.regions.settings import RegionSettings
from imparse.stages.regions.stage import describe_labels, find_regions
from tests.support import SAMPLES, scene

COFFEE = SAMPLES / "coffee.jpg"


@pytest.mark.parametrize("pipeline", ["default", "classical"])
def test_flat_art_gives_its_pieces_to_the_pixel(pipeline):
    picture = scene(zoom=3)
    result = imparse.regions(picture, pipeline=pipeline)
    bar = (picture == (200, 70, 40)).all(2)
    assert len(result.regions) == 4 and {region.model for region in result.regions} == {"flat"}
    assert ((result.region_labels == result.region_labels[180, 240]) != bar).sum() < 0.003 * bar.sum()


def test_each_model_wins_on_its_own_kind_of_pixels():
    rng, ramp = np.random.default_rng(0), np.linspace(40, 220, 100)[:, None, None] * np.ones((1, 100, 3))
    patches = {
        "flat": np.full((100, 100, 3), 90.0),
        "shading": ramp,
        "histogram": np.kron(
            np.array([(220, 30, 30), (20, 130, 30), (30, 60, 230)])[rng.integers(3, size=(10, 10))], np.ones((10, 10, 1))
        ),
        "texture": 128 + rng.normal(0, 30, (1, 100, 1)) + rng.normal(0, 2, (100, 100, 3)),
    }
    image = Image.of((np.hstack(list(patches.values())) + rng.normal(0, 1, (100, 400, 3))).clip(0, 255).astype(np.uint8))
    regions = describe_labels(image, np.arange(400)[None].repeat(100, 0) // 100)
    assert [region.model for region in regions] == list(patches)
    assert regions[1].shading[2] == pytest.approx([90.9] * 3, abs=1.5)


@pytest.mark.parametrize("seed", range(3))
def test_regions_are_connected_and_cover_the_opaque_pixels(seed):
    rng, rgb = np.random.default_rng(seed), np.asarray(Pillow.open(COFFEE).reduce(2))
    opaque = cv2.GaussianBlur(rng.normal(size=rgb.shape[:2]), (0, 0), 9) > -0.02
    result = imparse.regions(np.dstack([rgb, opaque * np.uint8(255)]), seed=seed, detail=0.7)
    assert ((result.region_labels > 0) == opaque).all()
    assert pieces(result.region_labels).max() == len(result.regions)


def test_the_chain_lowers_the_energy_and_reports_its_moves():
    chain, still = (imparse.regions(COFFEE, **steps).partition for steps in ({}, {"steps": 0}))
    assert chain.chain.end_energy < chain.chain.start_energy == still.chain.start_energy == still.chain.end_energy
    assert all(
        0 < chain.chain.moves[move].accepted < chain.chain.moves[move].proposed
        for move in ("split", "merge", "swendsen_wang", "diffusion")
    )
    chances = [border.probability for border in chain.borders]
    assert min(chances) < 0.9 and max(chances) == 1 and all(border.probability is None for border in still.borders)


def test_more_detail_gives_more_regions_at_any_size():
    coarse, middle, fine = (len(imparse.regions(COFFEE, detail=detail).regions) for detail in (0, 0.5, 1))
    assert coarse < middle < fine
    assert middle / 2 < len(imparse.regions(np.asarray(Pillow.open(COFFEE).resize((1200, 800)))).regions) < middle * 2


def test_alternatives_differ_and_leave_the_best_parse_alone(tmp_path):
    plain, result = imparse.regions(COFFEE), imparse.regions(COFFEE, alternatives=2, settings={"regions.trace": True})
    others = result.partition.alternatives
    assert (plain.region_labels == result.region_labels).all()
    assert (
        len({tuple(region.area for region in regions) for regions in (result.regions, *(other.regions for other in others))}) == 3
    )
    assert result.partition.weight + sum(other.weight for other in others) == pytest.approx(1, abs=1e-3)
    result.save(tmp_path)
    assert Pillow.open(tmp_path / "regions-trace.gif").n_frames == len(result.partition.trace) > 30
    assert (tmp_path / "regions-alternatives.png").exists() and (tmp_path / "regions-energy.png").exists()


@pytest.mark.parametrize(("sample", "regions", "texts"), [("sign.png", 3, 1), ("page.png", 3, 6), ("shapes.png", 7, 0)])
def test_in_a_parse_text_and_wires_make_no_regions_but_outlines_and_shapes_do(sample, regions, texts):
    result = imparse.parse(SAMPLES / sample, skip=["sketch", "layers"])
    assert (len(result.regions), len(result.objects)) == (regions, texts)


def test_kanizsas_discs_are_no_letters_in_a_parse():
    picture, corners = np.full((320, 480, 3), 255, np.uint8), np.array([(240, 277), (345, 95), (135, 95)])
    cv2.polylines(picture, [np.array([(240, 34), (345, 216), (135, 216)])], True, (0, 0, 0), 2, cv2.LINE_AA)
    for corner in corners.tolist():
        cv2.circle(picture, corner, 32, (0, 0, 0), -1, cv2.LINE_AA)
    result = imparse.parse(cv2.fillPoly(picture, [corners], (255, 255, 255), cv2.LINE_AA), skip=["sketch"])
    assert not any((abs(item.box[:2] + item.box[2:] / 2 - corners).max(1) < 20).any() for item in result.objects)
    assert all(not each.layers.surfaces[-1].regions for each in (result, imparse.layers(picture)))


def sky_with_a_wire(gain):
    """Cues that take the wire for a strong boundary, and perhaps the curve that would explain it."""
    rgb, boundary = np.full((120, 200, 3), (150, 190, 240), np.uint8), np.zeros((120, 200), np.float32)
    rgb[59:62], boundary[60] = 30, 2.5
    cues = Cues(
        cv2.GaussianBlur(boundary, (0, 0), 1), boundary, np.zeros((120, 200, 2), np.float32), np.zeros((15, 25, 8), np.float32)
    )
    axis = {"points": np.array([[0.0, 60], [199, 60]]), "widths": np.array([3.0, 3]), "colours": np.full((3, 3), 30)}
    wire = Curve(
        id=7, salience=0.9, group=None, gain=gain or 0, length=199, mean_width=3, tortuosity=1, contrast=-0.6, blur=0.5, **axis
    )
    rivals = entrants(Curves(curves=[wire] if gain else [], groups=[]), rgb, [])
    return find_regions(Image.of(rgb), cues, RegionSettings(), 0.5, np.random.default_rng(0), list(rivals.values()))


def test_a_wire_does_not_cut_the_sky_in_two_unless_it_is_a_poor_curve():
    alone, good, poor = sky_with_a_wire(None), sky_with_a_wire(600), sky_with_a_wire(-50)
    assert len(alone.regions) > 1
    assert len(good.regions) == 1 and good.gains[0] > 0 and good.partition.chain.moves["death"].proposed > 0
    assert len(poor.regions) > 1 and poor.gains[0] < 0
