"""How a gathered file says which result folder a share is from."""

from __future__ import annotations


def result_of(path: str, page: int) -> str:
    """For a share that names only its image, as those of the first release do: the folder that it most likely had."""
    return path.rpartition("/")[2] + (f"/page-{page}" if page > 1 else "")
