"""The decorators for compiled inner loops. Numba itself is imported only when one of them is first called."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

from .libraries import loading_libraries

Function = TypeVar("Function", bound=Callable[..., Any])

_digests: dict[str, str] = {}
_making = threading.Lock()  # stages run on several threads, and numba's cache folder is a global


def load_compiler() -> ModuleType:
    """It takes a while, so a caller that would otherwise wait may do it early."""
    with loading_libraries():
        from . import compiler
    return compiler


def _digest(namespace: dict[str, Any]) -> str:
    """A hash of a module's source and of the kernels and constants that it imports.

    Numba watches only a kernel's own file, and would keep stale code after a change to a kernel that it calls.
    """
    name = namespace["__name__"]
    if name not in _digests:
        digest = hashlib.sha256(Path(namespace["__file__"]).read_bytes())
        for value in namespace.values():
            origin = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
            digest.update((repr(value) if isinstance(value, int | float) else _digests.get(origin, "")).encode())
        _digests[name] = digest.hexdigest()
    return _digests[name]


class _Kernel:
    """Most kernels are only called by others, and compile much faster without the code that lets Python call them."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self._options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
        self._digest = _digest(function.__globals__)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._for_python(*arguments, **named)

    @cached_property
    def _for_python(self) -> Callable[..., Any]:
        with _making:
            return load_compiler().for_python(self.py_func, self._options, self._digest)

    @cached_property
    def _for_kernels(self) -> Any:
        return vars(self).get("_for_python") or load_compiler().for_kernels(self.py_func, self._options)

    @property
    def _numba_type_(self) -> Any:
        """What numba asks of an object that a kernel names."""
        return self._for_kernels._numba_type_


def kernel(function: Function) -> Function:
    """Compile a serial loop on its first call, and keep the machine code for later runs."""
    return cast(Function, _Kernel(function))


def lean_kernel(function: Function) -> Function:
    """As `kernel`, for one that makes no array and returns none. It counts no references, which makes calls much cheaper."""
    return cast(Function, _Kernel(function, _nrt=False))


def vector_kernel(function: Function) -> Function:
    """As `kernel`, but sums may be reordered so that they vectorise. Its arrays must hold no NaN or infinity."""
    return cast(Function, _Kernel(function, fastmath=True))
