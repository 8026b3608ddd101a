"""Several cores on one image."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

Value = TypeVar("Value")


def side_by_side(calls: Sequence[Callable[[], Value]]) -> list[Value]:
    """The calls' results in order, computed on as many threads as OpenCV is allowed."""
    threads = min(cv2.getNumThreads(), len(calls))
    if threads < 2:
        return [call() for call in calls]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(lambda call: call(), calls))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
