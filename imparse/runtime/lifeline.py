"""For a process that imparse has started, and that must not outlive its starter."""

from __future__ import annotations

import os
import pickle
import threading
from queue import SimpleQueue
from typing import Any, BinaryIO


def _listen(pipe: BinaryIO, inbox: SimpleQueue[Any]) -> None:
    try:
        while True:
            inbox.put(pickle.load(pipe))
    finally:
        os._exit(0)


def orders() -> SimpleQueue[Any]:
    """What arrives pickled on standard input. When that closes, the process stops at once, so that nothing runs on unseen."""
    pipe = os.fdopen(os.dup(0), "rb")
    # Libraries look at standard input as they load. On Windows that blocks for as long as another thread is reading it.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[pipe, inbox], daemon=True).start()
    return inbox
