"""A worker process: jobs arrive pickled on standard input, and their outcomes leave on standard output."""

from __future__ import annotations

import gc
import logging
import os
import pickle
import sys
import warnings
from functools import cache

from imparse.runtime.lifeline import orders
from imparse.runtime.messages import send_to_standard_error

from .jobs import Job, Outcome, Request, failed


@cache
def prepare(threads: int, log_level: int) -> None:
    """Set the libraries up for a process of imparse's own, which the API must not do. Call it before NumPy is imported."""
    send_to_standard_error(log_level)
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"
    # The decoders' remarks concern metadata, or repeat an error that they also raise.
    os.environ["OPENCV_LOG_LEVEL"] = "SILENT"
    warnings.filterwarnings("ignore", module=r"PIL\.")
    for name in ("PIL", "tifffile", "imagecodecs"):
        logging.getLogger(name).addHandler(logging.NullHandler())
    gc.set_threshold(100_000)  # importing numba makes so many objects that frequent collections slow the start
    from PIL import Image

    from imparse.runtime.parallel import cap_threads

    Image.MAX_IMAGE_PIXELS = None  # `MOST_PIXELS` takes its place
    cap_threads(threads)


def run_job(threads: int, log_level: int, request: Request, job: Job) -> list[Outcome]:
    """A library that does not load would fail every job, so it ends the run."""
    try:
        prepare(threads, log_level)
        from .work import work
    except Exception as error:
        logging.getLogger("imparse").debug("loading the libraries", exc_info=True)
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        return failed(job, f"a library that imparse needs does not load ({reason}); --verbose shows where", ends_run=True)
    return work(request, job)


def serve(threads: int, log_level: int) -> None:
    inbox, outbox = orders(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the outcomes
    while True:
        pickle.dump(run_job(threads, log_level, *inbox.get()), outbox)
        outbox.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]))
