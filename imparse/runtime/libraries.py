"""Importing the large libraries, which happens late so that a command loads only those that it uses."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from imparse.errors import LibraryError


@contextmanager
def loading_libraries() -> Iterator[None]:
    """A broken library fails in ways of its own, and would fail every job."""
    try:
        yield
    except Exception as error:
        logging.getLogger("imparse").debug("loading the libraries", exc_info=True)
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        raise LibraryError(f"a library that imparse needs does not load ({reason}); --verbose shows where") from error
