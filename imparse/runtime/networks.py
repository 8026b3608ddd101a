"""ONNX networks, each loaded once per process."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path
from typing import Any

from .manifest import models
from .parallel import threads
from .store import path_of

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it as it loads, and nothing else stops its telemetry


def session(model: Path | bytes) -> Any:
    """An inference session on as many threads as one image may use."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads()
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # a pattern is kept for every input size, which grows without bound in a batch
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@cache
def network(name: str) -> Any:
    """The session of a model in the manifest."""
    path = path_of(name)
    try:
        return session(path)
    except MemoryError:
        raise
    except Exception:  # onnxruntime's errors have no common base
        if models()[name].origin != "hub":
            raise
        path.unlink(missing_ok=True)  # a converted file that was damaged in the cache is made again
        return session(path_of(name))
