"""Options that give a width and a height."""

from __future__ import annotations

import re

import click

from imparse.errors import SettingsError
from imparse.stages.texture.settings import LONGEST_SIDE, SHORTEST_SIDE

_PAPERS = {"a5": "148x210", "a4": "210x297", "a3": "297x420", "a2": "420x594", "letter": "215.9x279.4"}


def pixels(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})x(\d{1,9})", text.strip().lower())
    if not match or not all(SHORTEST_SIDE <= int(side) <= LONGEST_SIDE for side in match.groups()):
        raise SettingsError(f"--size: give a width and a height of {SHORTEST_SIDE} to {LONGEST_SIDE} pixels, as in 512x384")
    return int(match[1]), int(match[2])


def paper(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+\.?\d*)x(\d+\.?\d*)(?:mm)?", _PAPERS.get(text.lower(), text.lower()))
    if not match:
        raise SettingsError("--paper: give A5, A4, A3, A2, letter, or a width and a height in millimetres, as in 297x210")
    return float(match[1]), float(match[2])
