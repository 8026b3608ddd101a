"""The Python interface: a function for each stage, `parse` for all of them, and `load` for a saved document."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack, cast

import msgspec
import numpy as np
from threadpoolctl import ThreadpoolController

from .batch.folder import DOCUMENT, Folder
from .document.codec import as_builtins, decode, encode
from .document.model import Document, File, Role
from .errors import InputError, SettingsError
from .files import read_file
from .pipeline import StoredMaps, open_view, resume, run
from .products import EXPORTS, OVERVIEW, PICTURES, available, exports, file_bytes
from .reading.depths import as_8_bits
from .reading.sources import Sources, array_file, companions
from .saving import save_products, save_result, stored_maps
from .settings import STAGES, Settings, dotted, read_preset, resolve, spelled_out
from .view import View

if TYPE_CHECKING:
    import networkx

_libraries = ThreadpoolController()
PathLike: TypeAlias = str | os.PathLike[str]


class Keywords(TypedDict, total=False):
    """The keywords of `parse` and of every stage's function. They match the command's options."""

    pipeline: PathLike
    settings: Mapping[str, Any]
    """By dotted key, as with --set: {"regions.steps": 0}."""
    detail: float
    seed: int
    working_size: float
    steps: int
    alternatives: int
    polarity: str
    regions: PathLike | np.ndarray
    right: PathLike | np.ndarray
    calib: PathLike
    source: str
    light: tuple[float, float, float]
    focal_length: float
    baseline: float
    page: int
    skip: Collection[str]


class Result:
    """A parsed image. The document's parts, such as `sketch` and `regions`, are its attributes; one that did not run is None."""

    def __init__(self, view: View, stored: StoredMaps | None = None) -> None:
        self._view, self._stored = view, stored
        self.document: Document = view.document

    def __getattr__(self, name: str) -> Any:
        if name not in Document.__struct_fields__:
            raise AttributeError(f"a result has no attribute {name!r}")
        return getattr(self.document, name)

    def __repr__(self) -> str:
        return f"<imparse.Result of {self.document.image.path}: {', '.join(self.document.stages)}>"

    @cached_property
    def graph(self) -> networkx.DiGraph:
        """The parse graph."""
        import networkx

        return networkx.node_link_graph(as_builtins(self.document.graph), edges="edges")

    @cached_property
    def region_labels(self) -> np.ndarray | None:
        """The id of each pixel's region, at full size; 0 is transparent."""
        return None if self.document.regions is None else self._view.region_labels(full=True)

    @cached_property
    def surface_labels(self) -> np.ndarray | None:
        """The id of the surface seen at each pixel, at full size."""
        return None if self.document.layers is None else self._view.surface_labels(full=True)

    @property
    def maps(self) -> dict[str, np.ndarray]:
        """The depth stage's dense maps, such as "disparity", "nearness" and "normals", as they are stored in `data/`."""
        return {Path(name).stem: values for name, values in self._view.maps.items()}

    def picture(self, name: str = "parse") -> np.ndarray:
        """A picture by its file's stem, as (rows, columns, 3) uint8 RGB."""
        products = {
            Path(file).stem: p
            for file, p in available(OVERVIEW | PICTURES, self.document, self.document.stages).items()
            if file.endswith(".png")
        }
        if name not in products:
            raise SettingsError(f"this result has no picture '{name}'; choose from {', '.join(products)}")
        return products[name].make(self._view).copy()

    def to_json(self) -> str:
        return encode(self.document).decode()

    def save(self, folder: PathLike, pictures: bool = True, force: bool = False) -> None:
        """Write parse.json, `data/` and the pictures into this very folder."""
        stages = self.document.stages
        save_result(self._view, Folder(Path(folder)), stages if pictures else (), pictures and len(stages) > 1, force)

    def export(self, form: str, folder: PathLike, force: bool = False) -> list[Path]:
        """Write the files of "svg", "ora", "ply", "graphml" or "html" into a folder, and return their paths."""
        if form not in EXPORTS:
            raise SettingsError(f"cannot export one result as '{form}'; choose from {', '.join(EXPORTS)}")
        products = exports(self.document, form)
        save_products(self._view, Folder(Path(folder)), products, force)
        return [Path(folder, name) for name in products]


Input: TypeAlias = PathLike | np.ndarray | Result


def load(document: PathLike | bytes | Mapping[str, Any]) -> Result:
    """A saved result: a parse.json or its folder, or a document as JSON text or a dictionary."""
    if isinstance(document, Mapping):
        document = msgspec.json.encode(document)
    if isinstance(document, bytes) or (
        isinstance(document, str) and document.lstrip().startswith("{") and '"format"' in document
    ):
        return Result(open_view(decode(document if isinstance(document, bytes) else document.encode())))
    path = Path(document, DOCUMENT) if Path(document).is_dir() else Path(document)
    stored = partial(stored_maps, [Folder(path.parent)])
    try:
        return Result(open_view(decode(read_file(path), path.parent), stored), stored)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _pixels(array: np.ndarray) -> np.ndarray:
    if array.ndim not in (2, 3) or np.atleast_3d(array).shape[2] > 4 or not array.size or array.dtype.kind not in "biuf":
        raise InputError(
            f"an image array is (rows, columns) or (rows, columns, 1 to 4) numbers, not {array.shape} of {array.dtype}"
        )
    samples = as_8_bits(array)
    return samples[..., [0, 0, 0, 1][: samples.shape[2] + 2]] if samples.shape[2] < 3 else samples


def _companions(keywords: Mapping[str, Any]) -> dict[Role, File]:
    files: dict[Role, File] = {}
    for role in ("right", "regions", "calib"):
        if isinstance(given := keywords.get(role), np.ndarray):
            files[role] = array_file(
                file_bytes(".png", _pixels(given)) if role == "right" else file_bytes(".tif", given.astype(np.int32))
            )
        elif given is not None:
            files |= companions({cast(Role, role): os.fspath(given)})
    return files


def _sources(image: PathLike | np.ndarray, keywords: Mapping[str, Any], settings: Settings) -> Sources:
    embed = isinstance(image, np.ndarray)
    path, data = (
        ("array", file_bytes(".png", _pixels(image))) if isinstance(image, np.ndarray) else (os.fspath(image), read_file(image))
    )
    return Sources.decode(data, path, keywords.get("page", 1), _companions(keywords), settings.working_size, embed)


@_libraries.wrap(limits=1, user_api="blas")  # as in the command, since the number of threads changes how sums round
def _run(command: str, image: Input, keywords: Mapping[str, Any]) -> Result:
    if unknown := keywords.keys() - Keywords.__annotations__.keys():
        raise TypeError(f"{command}() got an unexpected keyword argument {min(unknown)!r}")
    skip = [keywords["skip"]] if isinstance(keywords.get("skip"), str) else keywords.get("skip", ())
    if unknown := set(skip) - set(STAGES):
        raise SettingsError(f"no stage '{min(unknown)}' to skip; the stages are {', '.join(STAGES)}")
    preset = read_preset(Path(keywords["pipeline"])) if keywords.get("pipeline") else None
    changes = dotted(keywords.get("settings", {})) | spelled_out(command, keywords)
    try:
        if isinstance(image, Result):
            sources, settings = resume(image.document, preset, changes, _companions(keywords))
            return Result(run(command, sources, settings, skip, [image.document], image._stored)[0], image._stored)
        settings = resolve(preset, changes)
        return Result(run(command, _sources(image, keywords, settings), settings, skip)[0])
    except InputError as error:
        raise (error if isinstance(image, np.ndarray | Result) else InputError(f"{os.fspath(image)}: {error}")) from None


def parse(image: Input, **keywords: Unpack[Keywords]) -> Result:
    """Run every stage on an image file, on a grey, RGB or RGBA array, or on from an earlier result.

    Raises `InputError` for an image that cannot be read, and `SettingsError` for a bad setting.
    """
    return _run("parse", image, keywords)


def sketch(image: Input, **keywords: Unpack[Keywords]) -> Result:
    """The primal sketch: strokes, their nodes, and textures."""
    return _run("sketch", image, keywords)


def regions(image: Input, **keywords: Unpack[Keywords]) -> Result:
    """Regions by data-driven Markov chain Monte Carlo; takes `steps` and `alternatives`."""
    return _run("regions", image, keywords)


def objects(image: Input, **keywords: Unpack[Keywords]) -> Result:
    """Faces and text."""
    return _run("objects", image, keywords)


def curves(image: Input, **keywords: Unpack[Keywords]) -> Result:
    """Thin curves, parallel groups and trees; takes `polarity`."""
    return _run("curves", image, keywords)


def layers(image: Input, **keywords: Unpack[Keywords]) -> Result:
    """Surfaces, their order and their hidden parts; takes `regions`, `right` and `alternatives`."""
    return _run("layers", image, keywords)


def depth(image: Input, **keywords: Unpack[Keywords]) -> Result:
    """Depth from stereo with `right`, from shading with `source="shading"`, or else from the layers."""
    return _run("depth", image, keywords)
