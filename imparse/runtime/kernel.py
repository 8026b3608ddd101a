"""The decorator for compiled inner loops, and their cache on disk."""

from __future__ import annotations

import hashlib
import logging
import os
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from .cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_digests: dict[str, str] = {}
_placing = threading.Lock()  # stages are imported on several threads, and numba's cache folder is a global


@cache
def _cache_root() -> Path | None:
    """None if the cache folder cannot be written."""
    root = cache_folder()
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return root if os.access(root, os.W_OK) else None


def _digest(namespace: dict[str, Any]) -> str:
    """A hash of a module's source and of the kernels and constants that it imports.

    Numba watches only a kernel's own file, and would keep stale code after a change to a kernel that it calls.
    """
    name = namespace["__name__"]
    if name not in _digests:
        digest = hashlib.sha256(Path(namespace["__file__"]).read_bytes() + Path(__file__).read_bytes())
        digest.update(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
        for value in namespace.values():
            origin = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
            digest.update((repr(value) if isinstance(value, int | float) else _digests.get(origin, "")).encode())
        _digests[name] = digest.hexdigest()[:16]
    return _digests[name]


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


def _compile(function: Function, **options: Any) -> Function:
    compiled: Any = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    digest = _digest(function.__globals__)
    if root := _cache_root():
        with _placing:
            before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(root / digest)
            try:
                compiled._cache = _Cache(function)
            finally:
                numba.config.CACHE_DIR = before
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a serial loop on its first call, and keep the machine code for later runs."""
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """As `kernel`, for one that makes no array and returns none. It counts no references, which makes calls much cheaper."""
    return _compile(function, _nrt=False)


def vector_kernel(function: Function) -> Function:
    """As `kernel`, but sums may be reordered so that they vectorise. Its arrays must hold no NaN or infinity."""
    return _compile(function, fastmath=True)


class _Announcer(event.Listener):
    """Says once that kernels are being compiled, since a first run would otherwise seem to hang."""

    said = False

    def on_start(self, happening: Any) -> None:
        if not self.said and happening.data["dispatcher"].py_func.__module__ in _digests:
            self.said = True
            logging.getLogger("imparse").info("compiling kernels for this machine; later runs start at once")

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
