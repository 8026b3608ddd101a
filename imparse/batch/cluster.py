"""Jobs on a Dask cluster whose machines share the file system."""

from __future__ import annotations

import logging
import os
import threading
from typing import Any

from imparse.errors import InputError, SettingsError

from .jobs import Job, Outcome, Request, failed
from .pools import Processes

_local = threading.local()


def _run_there(folder: str, request: Request, job: Job) -> list[Outcome]:
    """Each of the cluster's threads keeps a worker process in the command's folder, so paths mean the same as typed."""
    if getattr(_local, "folder", None) != folder:
        if hasattr(_local, "pool"):
            _local.pool.close()
        _local.folder, _local.pool = folder, Processes(1, 1, logging.WARNING, folder)
    return _local.pool.run(request, job)


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise SettingsError("--scheduler needs Dask: run `pip install '.[cluster]'` in imparse's folder") from None
        try:
            self.client: Any = Client(address, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the scheduler at {address}: {error}") from None
        self.size = max(2 * sum(self.client.nthreads().values()), 16)

    def run(self, request: Request, job: Job) -> list[Outcome]:
        """Dask hands the job of a lost worker to another."""
        try:
            return self.client.submit(_run_there, os.getcwd(), request, job, pure=False).result()
        except Exception as error:
            return failed(job, f"the cluster could not run it ({type(error).__name__}: {' '.join(str(error).split())[:200]})")

    def close(self) -> None:
        self.client.close()
