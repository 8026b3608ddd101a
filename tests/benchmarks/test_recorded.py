"""Quality on drawn scenes may not drop. After a change that is meant to move it, run `python -m benchmarks.recorded`."""

import json

import pytest

from benchmarks.recorded import RECORD, SCENES, drops, scores


@pytest.mark.parametrize("task", SCENES)
def test_scores_keep_up_with_their_record(task, tmp_path):
    recorded = json.loads(RECORD.read_text())[task]
    figures = scores(task, tmp_path)
    assert figures.keys() == recorded.keys()
    assert not drops(figures, recorded)


def test_a_drop_is_over_one_per_cent_the_wrong_way():
    recorded = {"F": 0.8, "degrees": 2.0}
    assert not drops({"F": 0.793, "degrees": 2.019}, recorded) and not drops({"F": 0.9, "degrees": 1.0}, recorded)
    assert len(drops({"F": 0.791, "degrees": 2.021}, recorded)) == 2
    assert drops({"F": float("nan"), "degrees": 2.0}, recorded)
