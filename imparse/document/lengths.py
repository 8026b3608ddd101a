"""Physical lengths, as people and files write them."""

from __future__ import annotations

import re

_MILLIMETRES = {
    **dict.fromkeys(("å", "angstrom", "angstroms"), 1e-7),
    **dict.fromkeys(("um", "μm", "micron", "microns"), 1e-3),
    **dict.fromkeys(("in", "inch", "inches"), 25.4),
    **dict.fromkeys(("ft", "foot", "feet"), 304.8),
    **dict.fromkeys(("mil", "thou"), 0.0254),
    **{f"{symbol}m": size for symbol, size in (("p", 1e-9), ("n", 1e-6), ("m", 1.0), ("c", 10.0), ("", 1e3), ("k", 1e6))},
    **{
        prefix + metre: size
        for prefix, size in (("nano", 1e-6), ("micro", 1e-3), ("milli", 1.0), ("centi", 10.0), ("", 1e3), ("kilo", 1e6))
        for metre in ("metre", "metres", "meter", "meters")
    },
}
_LENGTH = re.compile(r"\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\W\d]+)\s*")
SMALLEST = 1e-12
LARGEST = 1e12


def millimetres(amount: float, unit: str) -> float:
    """Raises ValueError for an unknown unit, or an amount that is no length."""
    factor = _MILLIMETRES.get(unit.strip().casefold())  # which also makes one letter of the two that stand for "micro"
    if factor is None:
        raise ValueError(f"unknown unit {unit!r}; use nm, um, mm, cm, m, km, mil, in or ft")
    if not SMALLEST <= amount * factor <= LARGEST:
        raise ValueError(f"a pixel cannot be {amount:g} {unit} long")
    return float(f"{amount * factor:.9g}")


def parse_length(text: str) -> float:
    """A text such as "0.2mm" or "650 nm", in millimetres."""
    match = _LENGTH.fullmatch(text)
    if not match:
        raise ValueError("give a positive number and its unit, as in 0.2mm")
    return millimetres(float(match[1]), match[2])
