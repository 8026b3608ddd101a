"""Measure the ranges of the detector's activations, for its 8-bit form, and write `detector-ranges.json`.

python -m training.detector DATA
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from imparse.runtime.conversion import detector
from imparse.runtime.fetching import original
from imparse.runtime.networks import session
from imparse.stages.features.stage import CELL, fitted
from training.arguments import trainer_parser
from training.features import images_of, read_rgb

_TAIL, _ROOM = 1e-5, 1.15  # the share of values left out at each end, and the room added beyond that
_IMAGE = (-2.12, 2.64)  # black and white, standardised


def main(words: Sequence[str] | None = None) -> None:
    options = trainer_parser(__doc__, ["things"], makes="detector-ranges.json").parse_args(words)
    probe, ends = session(detector.probe(safetensors.numpy.load(original("detr-resnet-50")))), defaultdict(list)
    for path in images_of(options.data, "things")[::28]:
        for output, values in zip(
            probe.get_outputs(), probe.run(None, {"image": fitted(read_rgb(path), 200, CELL)}), strict=True
        ):
            ends[output.name.removeprefix("range:")].append(np.quantile(values.ravel()[::3], [_TAIL, 1 - _TAIL]))
    ranges = {name: (_ROOM * np.mean(pairs, 0)).clip([-np.inf, 1e-3], [0, np.inf]).tolist() for name, pairs in ends.items()}
    options.out.write_text(json.dumps(ranges | {"image": _IMAGE}), encoding="utf-8")


if __name__ == "__main__":
    main()
