"""The layers and the subject as full-size PNG files."""

from __future__ import annotations

import re

from imparse.pipeline.view import View

from .cutting.layers import Stack, subject

_LONGEST = 48  # characters, of up to four bytes each: within every file system's limit of 255


def layer_files(view: View) -> dict[str, bytes]:
    """Numbered from back to front, with enough digits to sort."""
    stack = Stack(view)
    digits = max(len(str(len(stack))), 2)
    files = {
        f"layers/{len(stack) - index:0{digits}}-{_file_name(layer.name)}.png": layer.png(view.frame.full[::-1])
        for index, layer in enumerate(stack)
    }
    return dict(sorted(files.items()))


def subject_file(view: View) -> bytes:
    return subject(view).png(view.frame.full[::-1])


def _file_name(name: str) -> str:
    """Letters and digits of any script, with hyphens for all else."""
    return re.sub(r"\W+", "-", name)[:_LONGEST].strip("-") or "layer"
