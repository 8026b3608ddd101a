"""A template that has just been learned, and its files."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from imparse.document.template import encode_template
from imparse.errors import SettingsError

from .folder import Folder, kept_note
from .products import file_bytes

if TYPE_CHECKING:
    from imparse.stages.templates.learning import Learned

_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.')
_LONGEST_NAME = 200  # bytes
_KEY = "template"


def check_name(name: str) -> None:
    """A name is also that of a file, on any system."""
    if not name.strip() or not name.isprintable() or _NOT_IN_FILE_NAMES.search(name) or len(name.encode()) > _LONGEST_NAME:
        raise SettingsError(f'{name!r} cannot name a file; give a short name without a leading dot or any of <>:"/\\|?*')
    if name.lower() in ("parse", "coco"):
        raise SettingsError(f"{name}.json is the name of another of imparse's files; give another name")


class LearnedTemplate:
    """What `learn` gives, and `find` takes. `template` is the content of its file."""

    def __init__(self, learned: Learned) -> None:
        self._learned = learned
        self.template = learned.template
        self.name = learned.template.name

    def __repr__(self) -> str:
        return f"<imparse.LearnedTemplate {self.summary}>"

    @property
    def summary(self) -> str:
        alternatives = self.template.alternatives
        counts = {
            "example": sum(alternative.examples for alternative in alternatives),
            "alternative": len(alternatives),
            "element": sum(len(alternative.elements) for alternative in alternatives),
        }
        return f"{self.name}: " + ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())

    def picture(self) -> np.ndarray:
        """Its strokes, patches and gains, and its examples' deformed sketches, as (rows, columns, 3) uint8 RGB."""
        from imparse.render.templates import draw_template

        return draw_template(self._learned)

    def to_json(self) -> str:
        return encode_template(self.template).decode()

    def save(self, folder: str | os.PathLike[str], pictures: bool = True, force: bool = False) -> Path:
        """Write NAME.json and NAME.png into a folder, and return the path of the first."""
        save_templates([self], Path(folder), pictures, force)
        return Path(folder, f"{self.name}.json")


def save_templates(
    templates: Sequence[LearnedTemplate], path: Path, pictures: bool, force: bool, alone: bool = False
) -> list[str]:
    """A template that these replace is kept in `earlier/`. With `alone`, they replace all in the folder. Returns notes."""
    files = {f"{one.name}.json": (_KEY, encode_template(one.template)) for one in templates}
    if pictures:
        files |= {f"{one.name}.png": (_KEY, file_bytes(".png", one.picture())) for one in templates}
    with Folder.locked(path) as folder:
        ours = [name for name, key in folder.keys.items() if key == _KEY and (alone or f"{Path(name).stem}.json" in files)]
        lost = [name for name in ours if name.endswith(".json") and folder.read(name) != files.get(name, (_KEY, b""))[1]]
        kept = folder.update(files, stale=[name for name in ours if name not in files], force=force, keep=lost)
    return [kept_note(kept, "the earlier templates")] if kept else []
