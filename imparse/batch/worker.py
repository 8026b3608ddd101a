"""A worker process: jobs arrive pickled on standard input, and their outcomes leave on standard output."""

from __future__ import annotations

import gc
import logging
import os
import pickle
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from imparse.errors import LibraryError
from imparse.runtime.kernel import load_compiler
from imparse.runtime.libraries import loading_libraries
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

    from imparse.runtime.networks import share_arena
    from imparse.runtime.parallel import cap_threads

    Image.MAX_IMAGE_PIXELS = None  # `MOST_PIXELS` takes its place
    cap_threads(threads)
    share_arena()


def _loaded(threads: int, log_level: int) -> Callable[[Request, Job], list[Outcome]]:
    with loading_libraries():
        prepare(threads, log_level)
        from .work import work
    return work


def run_job(threads: int, log_level: int, request: Request, job: Job) -> list[Outcome]:
    try:
        work = _loaded(threads, log_level)
    except LibraryError as error:
        return failed(job, str(error), ends_run=True)
    return work(request, job)


def serve(threads: int, log_level: int) -> None:
    inbox, outbox = orders(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the outcomes
    with suppress(LibraryError):  # the first job meets it again, and tells of it
        _loaded(threads, log_level)
        load_compiler()
    while True:
        pickle.dump(run_job(threads, log_level, *inbox.get()), outbox)
        outbox.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]))
