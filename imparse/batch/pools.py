"""Where jobs run: in this process, in worker processes, or on a Dask cluster."""

from __future__ import annotations

import logging
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from queue import LifoQueue, Queue
from typing import Protocol

from .jobs import Job, Outcome, Request, failed
from .worker import run_job

_LAST_SECONDS = 30  # a core dump takes a while


class Pool(Protocol):
    size: int

    def run(self, request: Request, job: Job) -> list[Outcome]:
        """Blocks until the job is done. Up to `size` threads call it at once."""

    def close(self) -> None: ...


class ThisProcess:
    """For a single image, whose stages share the cores."""

    size = 1

    def __init__(self, threads: int, log_level: int) -> None:
        self.threads, self.log_level = threads, log_level

    def run(self, request: Request, job: Job) -> list[Outcome]:
        return run_job(self.threads, self.log_level, request, job)

    def close(self) -> None:
        pass


class Processes:
    """Workers start when they are first needed. One that dies fails its own job, and is replaced.

    The first starts at once: in a pipe, it loads its libraries while the command before is still at work.
    """

    def __init__(self, size: int, threads: int, log_level: int, folder: str | None = None) -> None:
        self.size, self.threads, self.log_level, self.folder = size, threads, log_level, folder
        self.workers: dict[int, subprocess.Popen[bytes]] = {}
        self.idle: LifoQueue[int] = LifoQueue()
        for slot in reversed(range(size)):
            self.idle.put(slot)
        self._worker(0)

    def _worker(self, slot: int) -> subprocess.Popen[bytes]:
        if slot not in self.workers or self.workers[slot].poll() is not None:
            level = logging.WARNING if slot and self.log_level == logging.INFO else self.log_level  # one notice is enough
            command = [sys.executable, "-P", "-m", "imparse.batch.worker", str(self.threads), str(level)]
            # In a session of its own, a worker does not hear Ctrl-C; the command stops it.
            self.workers[slot] = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, cwd=self.folder
            )
        return self.workers[slot]

    def run(self, request: Request, job: Job) -> list[Outcome]:
        slot = self.idle.get()
        try:
            worker = self._worker(slot)
            assert worker.stdin and worker.stdout
            try:
                pickle.dump((request, job), worker.stdin)
                worker.stdin.flush()
                return pickle.load(worker.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                return failed(job, f"its worker {_fate(worker)}")
        finally:
            self.idle.put(slot)

    def close(self) -> None:
        for worker in list(self.workers.values()):
            worker.kill()
        for worker in list(self.workers.values()):
            worker.wait()


def _fate(worker: subprocess.Popen[bytes]) -> str:
    """What became of a worker that no longer answers. Its pipes close before it has ended, so it is given time."""
    try:
        status = worker.wait(_LAST_SECONDS)
    except subprocess.TimeoutExpired:
        worker.kill()
        worker.wait()
        return "gave a broken answer, and was stopped"
    if status >= 0:
        return f"died (exit status {status})"
    if -status == signal.SIGKILL:
        return "died (killed, perhaps for lack of memory; try a smaller --working-size or fewer --jobs)"
    return f"died (signal {-status}: {signal.strsignal(-status)})"


def run_in_order(pool: Pool, request: Request, jobs: Iterable[Job]) -> Generator[list[Outcome]]:
    """Each job's outcomes in the order of the jobs, as soon as they are known. Only a few jobs are in hand at a time.

    Jobs are drawn on a thread of their own, since the next may be a line that has yet to arrive on standard input.
    """
    ahead: Queue[Future[list[Outcome]] | BaseException | None] = Queue(8 * pool.size)
    threads = ThreadPoolExecutor(pool.size)

    def feed() -> None:
        writing: dict[Path | None, Future[list[Outcome]]] = {}
        try:
            for job in jobs:
                writing = {folder: future for folder, future in writing.items() if folder and not future.done()}
                wait([writing[job.folder]] if job.folder in writing else [])  # the same image twice
                writing[job.folder] = (
                    threads.submit(failed, job, job.error) if job.error else threads.submit(pool.run, request, job)
                )
                ahead.put(writing[job.folder])
            ahead.put(None)
        except BaseException as error:
            ahead.put(error)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while item := ahead.get():
            if isinstance(item, BaseException):
                raise item
            yield item.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()
