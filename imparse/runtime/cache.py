"""The user's own cache folder, for compiled kernels and pretrained models."""

from __future__ import annotations

import os
from pathlib import Path


def cache_folder() -> Path:
    """Never a shared folder: the kernels' files are pickles."""
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("IMPARSE_CACHE") or Path(base, "imparse"))
