"""The decorator for compiled inner loops, and their cache on disk."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_digests: dict[str, str] = {}


@cache
def _cache_root() -> Path | None:
    """The user's own cache folder, or None if it cannot be written. Never a shared one: the files are pickles."""
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
    root = Path(os.environ.get("IMPARSE_CACHE") or Path(base, "imparse"))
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
        digest = hashlib.sha256(Path(namespace["__file__"]).read_bytes())
        digest.update(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
        for value in namespace.values():
            origin = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
            digest.update((repr(value) if isinstance(value, int | float) else _digests.get(origin, "")).encode())
        _digests[name] = digest.hexdigest()[:16]
    return _digests[name]


def _compile(function: Function, **options: Any) -> Function:
    root, before = _cache_root(), numba.config.CACHE_DIR
    if root:
        numba.config.CACHE_DIR = str(root / _digest(function.__globals__))
    try:
        return cast(
            Function, numba.njit(cache=bool(root), nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
        )
    finally:
        numba.config.CACHE_DIR = before


def kernel(function: Function) -> Function:
    """Compile a serial loop on its first call, and keep the machine code for later runs."""
    return _compile(function)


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
