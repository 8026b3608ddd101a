"""ONNX networks, each loaded once per process."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import cv2

WEIGHTS = Path(__file__).parent / "weights"


@cache
def session(path: Path) -> Any:
    """An inference session that uses as many threads as OpenCV does, so that one setting caps both."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cv2.getNumThreads()
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # a pattern is kept for every input size, which grows without bound in a batch
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
