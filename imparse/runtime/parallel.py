"""Several cores on one image."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import cv2

from .cores import cores

Value = TypeVar("Value")

_cap: int | None = None
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


def cap_threads(count: int) -> None:
    """For a process of imparse's own. On macOS, OpenCV takes either all cores or, if told 0, one."""
    global _cap
    _cap = count
    cv2.setNumThreads(0 if sys.platform == "darwin" and count < cores() else count)


def threads() -> int:
    """How many one image may use: the command's cap, or in another program as many as it allows OpenCV."""
    return _cap or min(cv2.getNumThreads(), cores())


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so of calls that overlap the first sets it and the last lifts it."""
    from threadpoolctl import threadpool_limits

    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(threadpool_limits(1, "blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


@contextmanager
def spare_threads() -> Iterator[Callable[[Callable[[], Any]], Callable[[], Any]]]:
    """Gives a function that offers a call to the other allowed threads, and returns a function that gets its result.

    A call that no thread has taken up by then runs in the thread that asks.
    """
    if threads() < 2:
        yield lambda call: call
        return
    pool = ThreadPoolExecutor(threads() - 1)

    def offer(call: Callable[[], Any]) -> Callable[[], Any]:
        future = pool.submit(call)
        return lambda: call() if future.cancel() else future.result()

    try:
        yield offer
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def side_by_side(calls: Sequence[Callable[[], Value]]) -> list[Value]:
    """The calls' results in order, computed on as many threads as are allowed."""
    count = min(threads(), len(calls))
    if count < 2:
        return [call() for call in calls]
    pool = ThreadPoolExecutor(count)
    try:
        return list(pool.map(lambda call: call(), calls))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
