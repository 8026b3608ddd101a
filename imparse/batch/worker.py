"""A worker process: jobs arrive pickled on standard input, and their outcomes leave on standard output."""

from __future__ import annotations

import gc
import os
import pickle
import sys
import threading
from queue import SimpleQueue
from typing import Any

from imparse.runtime.messages import send_to_standard_error


def prepare(threads: int, log_level: int) -> None:
    """Cap the libraries' threads and send imparse's messages to standard error. Call it before NumPy is imported."""
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    gc.set_threshold(100_000)  # importing numba makes so many objects that frequent collections slow the start
    import cv2

    cv2.setNumThreads(threads)
    send_to_standard_error(log_level)


def _listen(inbox: SimpleQueue[Any]) -> None:
    """Stop at once when the command has gone, even in the middle of a job, so that nothing writes behind its back."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def serve(threads: int, log_level: int) -> None:
    outbox = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the outcomes
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[inbox], daemon=True).start()
    prepare(threads, log_level)
    from .work import work

    while True:
        pickle.dump(work(*inbox.get()), outbox)
        outbox.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]))
