"""What later stages need of the trunk, kept in the document so that a later command need not run it again."""

from __future__ import annotations

import numpy as np

from .units import Entry

_FLOAT = np.dtype("<f4")
_MAPS = 2


class Readings(Entry, frozen=True):
    """What the small heads read from the trunk. Without it, the trunk runs again and gives the same."""

    flat: bool
    """Whether this is flat art, a page, a screen or a micrograph. Those have no nearness."""
    rows: int = 0
    nearness: bytes = b""
    """Two coarse maps of so many rows, the log disparity and then the relief, as little-endian 32-bit floats."""

    @classmethod
    def of(cls, maps: tuple[np.ndarray, np.ndarray] | None) -> Readings:
        if maps is None:
            return cls(flat=True)
        return cls(flat=False, rows=len(maps[0]), nearness=np.array(maps, _FLOAT).tobytes())

    @property
    def maps(self) -> np.ndarray:
        """(2, rows, columns) float32."""
        return np.frombuffer(self.nearness, _FLOAT).astype(np.float32).reshape(_MAPS, self.rows, -1)

    @property
    def is_whole(self) -> bool:
        if self.flat:
            return True
        column = _MAPS * self.rows * _FLOAT.itemsize
        return 0 < column <= len(self.nearness) and not len(self.nearness) % column and bool(np.isfinite(self.maps).all())
