"""ONNX networks, each loaded once per process."""

from __future__ import annotations

import os
import threading
from functools import cache
from pathlib import Path
from typing import Any

from imparse.errors import LibraryError

from .libraries import loading_libraries
from .manifest import models
from .parallel import threads
from .store import path_of

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it as it loads, and nothing else stops its telemetry


_shares_arena = False
_loading = threading.Lock()


def share_arena() -> None:
    """Let all networks work in the same memory, where each would keep its own peak.

    For a process of imparse's own, since onnxruntime allows only one such arena in a process.
    """
    global _shares_arena
    _shares_arena = True


@cache
def _runtime() -> Any:
    with loading_libraries():
        import onnxruntime as ort
    if _shares_arena:
        memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
        ort.create_and_register_allocator(memory, None)
    return ort


def session(model: Path | bytes) -> Any:
    """An inference session on as many threads as one image may use."""
    with _loading:
        onnxruntime = _runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads()
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # a pattern is kept for every input size, which grows without bound in a batch
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.use_env_allocators", "1" if _shares_arena else "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@cache
def network(name: str) -> Any:
    """The session of a model in the manifest."""
    path = path_of(name)
    try:
        return session(path)
    except (MemoryError, LibraryError):
        raise
    except Exception:  # onnxruntime's errors have no common base
        if models()[name].origin != "hub":
            raise
        path.unlink(missing_ok=True)  # a converted file that was damaged in the cache is made again
        return session(path_of(name))
