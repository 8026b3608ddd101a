"""The whole document."""

from __future__ import annotations

from typing import Any, Literal

from .curves import Curves
from .depth import Depth
from .graph import Graph
from .hints import Hint
from .layers import Layers
from .objects import Object
from .regions import Partition, Region
from .restore import Restoration
from .scales import Scales
from .sketch import Sketch
from .texture import TextureModel
from .things import Scene, Thing
from .units import Entry, Frame, Id


class File(Entry, frozen=True):
    """A file that was read. Its path is relative to the document's folder, or as typed in a stream."""

    path: str
    sha256: str
    data: str | None = None
    """The file itself in base64, if it came from standard input or an array."""


class Source(File, frozen=True, kw_only=True):
    """The image, with its upright size in pixels."""

    width: Id
    height: Id
    page: Id = 1
    name: str | None = None
    """Its path below the folder that it was found in, if that is more than its file name."""

    @property
    def shared_name(self) -> str:
        """What exports call it. Its path would tell their readers of the user's folders."""
        return self.name or self.path.replace("\\", "/").rpartition("/")[2]


class Recipe(Entry, frozen=True):
    """What a stage's result was made from, so that a later run can tell whether it still holds."""

    key: str
    """A hash of the image, the settings and the results that it was built on."""
    built_on: list[str]
    warnings: list[str] | None = None


class Document(Entry, frozen=True, kw_only=True):
    """An image explained. Points are [x, y] in pixels of the upright, full-size image. A stage that did not run has no key."""

    format: Literal["imparse"]
    version: Literal[1]
    image: Source
    inputs: dict[str, File] | None = None
    settings: dict[str, Any]
    recipes: dict[str, Recipe]
    warnings: list[str]
    hints: list[Hint] | None = None
    sketch: Sketch | None = None
    regions: list[Region] | None = None
    partition: Partition | None = None
    objects: list[Object] | None = None
    rejected: list[Object] | None = None
    """Faces and text that were proposed, but that the region models explain better."""
    curves: Curves | None = None
    things: list[Thing] | None = None
    scene: Scene | None = None
    layers: Layers | None = None
    depth: Depth | None = None
    texture: TextureModel | None = None
    scales: Scales | None = None
    restore: Restoration | None = None
    graph: Graph | None = None

    @property
    def frame(self) -> Frame:
        return Frame.fitting((self.image.width, self.image.height), self.settings["working_size"])

    @property
    def stages(self) -> list[str]:
        """Those that ran. Each has a recipe, and a section of its own name."""
        return [key for key in SECTIONS if key in self.recipes and getattr(self, key) is not None]


SECTIONS = Document.__struct_fields__[Document.__struct_fields__.index("sketch") : -1]
"""The keys that stages fill in."""
