"""Numba behind the kernels: compiling them, saying so, and keeping their machine code on disk."""

from __future__ import annotations

import logging
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from .cache import cache_folder
from .files import content_hash

_ours: set[Callable[..., Any]] = set()


@cache
def _cache_root() -> Path | None:
    """None if the cache folder cannot be written."""
    root = cache_folder()
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return root if os.access(root, os.W_OK) else None


@cache
def _toolchain() -> str:
    """All beside a kernel's source that its machine code depends on. Numba itself keeps processors apart."""
    sources = Path(__file__).read_bytes() + Path(__file__).with_name("kernel.py").read_bytes()
    return f"{content_hash(sources)} {numba.__version__} {numba.config.BOUNDSCHECK}"


class _Cache(FunctionCache):
    """Loads machine code without first importing all of numba's compiler, which would double a command's start-up time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        try:
            loaded = self._load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError):  # a damaged entry is compiled again
            return None
        # Two processes that save at once can leave one signature's code under another's name.
        return loaded if loaded and tuple(loaded.signature.args) == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs time, not the result
            try:
                super().save_overload(sig, data)
            except (EOFError, pickle.UnpicklingError):
                self.flush()


def for_python(function: Callable[..., Any], options: dict[str, Any], digest: str) -> Callable[..., Any]:
    """Its machine code, which includes that of the kernels it calls, is kept in a folder named after `digest`."""
    compiled: Any = numba.njit(**options)(function)
    _ours.add(function)
    if root := _cache_root():
        before = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(root / content_hash(f"{digest} {_toolchain()}".encode())[:16])
        try:
            compiled._cache = _Cache(function)
        finally:
            numba.config.CACHE_DIR = before
    return compiled


def for_kernels(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return numba.njit(no_cpython_wrapper=True, **options)(function)


class _Announcer(event.Listener):
    """Names each stage whose kernels are being compiled, since a first run would otherwise seem to hang."""

    def __init__(self) -> None:
        self.said: set[str] = set()

    def on_start(self, happening: Any) -> None:
        function = happening.data["dispatcher"].py_func
        if function not in _ours:
            return
        if not self.said:
            self._say("for this machine; later runs start at once")
        if stage := function.__module__.partition(".stages.")[2].partition(".")[0]:
            self._say(f"of {stage}")

    def _say(self, words: str) -> None:
        if words not in self.said:
            self.said.add(words)
            logging.getLogger("imparse").info("compiling kernels %s", words)

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
