"""The operators lower the energy and keep the graph sound."""

from collections import Counter

import numpy as np
import pytest
from skimage import data

from imparse.stages.sketch.candidates import Candidates
from imparse.stages.sketch.chains import Chains, starts_of
from imparse.stages.sketch.energy import Costs, energy
from imparse.stages.sketch.graph import graph_of, paths
from imparse.stages.sketch.operators import Editor
from imparse.stages.sketch.settings import SketchSettings
from tests.sketch.drawings import sketch_of

COSTS = Costs.of(SketchSettings(), 0.5, 481 * 321)


def editor_of(lines, gains=3.0, kinds=0, costs=COSTS):
    chains = Chains(np.concatenate(lines).astype(float), starts_of([len(line) for line in lines])).evened()
    kind, gain = (chains.spread(np.broadcast_to(values, len(chains))) for values in (kinds, gains))
    graph = graph_of(Candidates(chains, kind, gain, 0 * gain, 0 * gain), costs)
    return Editor(graph, np.ones((2, 100, 100), np.float32), costs)


def degrees(editor):
    graph = editor.graph
    return Counter(graph.degree[(graph.degree > 0) & ((graph.degree != 2) | graph.corner)].tolist())


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        pytest.param([[(20, 50), (47, 50)], [(53, 50), (80, 50)]], {1: 2}, id="dashes"),
        pytest.param([[(20, 50), (30, 50)], [(60, 50), (80, 50)]], {1: 4}, id="far apart"),
        pytest.param([[(20, 50), (48, 50)], [(50, 52), (50, 80)]], {1: 2, 2: 1}, id="corner with a gap"),
        pytest.param([[(20, 50), (50, 50), (50, 80)]], {1: 2, 2: 1}, id="corner in a chain"),
        pytest.param([[(20, 50), (80, 50)], [(50, 54), (50, 80)]], {1: 3, 3: 1}, id="T"),
        pytest.param([[(20, 50), (80, 50)], [(50, 54), (50, 80)], [(52, 46), (52, 20)]], {1: 4, 4: 1}, id="cross"),
        pytest.param([[(20, 50), (80, 50)], [(50, 20), (53, 20)]], {1: 2}, id="speck"),
    ],
)
def test_operators_organise(lines, expected):
    editor = editor_of(lines)
    editor.run()
    assert degrees(editor) == expected


@pytest.mark.parametrize("seed", range(25))
def test_energy_never_rises_on_random_graphs_and_priors(seed):
    rng = np.random.default_rng(seed)
    names = ("end_cost", "corner_cost", "junction_cost", "cross_cost", "bend_cost", "gap_cost")
    costs = Costs.of(SketchSettings(**dict(zip(names, rng.uniform(0, 20, 6), strict=True))), 0.5, 481 * 321)
    lines = (rng.uniform(0, 99, (70, 1, 2)) + rng.normal(0, 6, (70, 3, 2)).cumsum(1)).clip(0, 99)
    editor = editor_of([line for line in lines if np.ptp(line, axis=0).max() > 3], rng.uniform(0, 4), seed % 2, costs)
    energies = editor.run()
    assert (np.diff(energies) < 1e-6).all()
    assert energies[-1] == energy(editor.graph, costs) < energies[0]

    graph = editor.graph
    links = Counter((a, b) for a, degree in enumerate(graph.degree) for b in graph.links[a, :degree])
    assert all(count == 1 and links[b, a] == 1 for (a, b), count in links.items())
    assert (paths(graph)[0].counts - 1).sum() == len(links) / 2


@pytest.mark.parametrize("photo", [data.coffee, data.chelsea])
def test_on_a_photo_energy_falls_and_strokes_meet_at_their_nodes(photo):
    sketch = sketch_of(np.ascontiguousarray(photo()[:300, :400]))
    assert (np.diff(sketch.energy) <= 0).all()
    assert sketch.energy[-1] < sketch.energy[0] < 0
    arms = {"blob": 0, "end": 1, "corner": 2, "joint": 2, "junction": 3, "cross": 4}
    assert any(node.kind == "junction" for node in sketch.nodes)
    for node in sketch.nodes:
        assert len(node.strokes) == arms[node.kind]
        assert (node.type is not None) == (node.kind == "junction")
        assert all([node.x, node.y] in sketch.strokes[i - 1].points[[0, -1]].tolist() for i in node.strokes)
