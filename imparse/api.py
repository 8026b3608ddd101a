"""The Python interface: a function for each stage, `parse` for all of them, and `load` for a saved document."""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypedDict, Unpack

import msgspec
import numpy as np

from .batch import examples
from .batch.inputs import find_files
from .document.codec import as_builtins, decode, encode
from .document.hints import read_hints
from .document.model import Document, File
from .errors import InputError, SettingsError
from .image import Image
from .pipeline.context import Measurements
from .pipeline.plan import check_followed, make_plan, shared_settings
from .pipeline.reuse import as_stored, resume
from .pipeline.running import StoredMaps, open_view, restore_maps, run
from .pipeline.table import PARSE, STAGES
from .pipeline.view import View
from .reading.depths import as_8_bits
from .reading.roles import ROLES
from .reading.sources import Sources, array_file, companions
from .reading.templates import joined, template_bytes
from .results.folder import DOCUMENT, Folder
from .results.learned import LearnedTemplate
from .results.products import EXPORTS, OVERVIEW, PICTURES, available, exports, file_bytes
from .results.saving import save_products, save_result, stored_maps
from .runtime.files import read_file
from .runtime.parallel import one_blas_thread
from .settings import ONLY_TEMPLATES, Settings, dotted, read_preset, resolve, spelled_out

if TYPE_CHECKING:
    import networkx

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
    count: int
    polarity: str
    pixel_size: str
    regions: PathLike | np.ndarray
    right: PathLike | np.ndarray
    calib: PathLike
    template: PathLike | LearnedTemplate | Collection[PathLike | LearnedTemplate]
    source: str
    light: tuple[float, float, float]
    focal_length: float
    baseline: float
    thing: Sequence[Sequence[Sequence[float]]]
    """For each hinted thing, points on it: [[(120, 80), (130, 200)], [(300, 90)]]."""
    front: Sequence[Sequence[Sequence[float]]]
    """Pairs of points, the one in front first."""
    hints: PathLike | Sequence[Any] | Mapping[str, Any]
    """A file of hints, or what it would hold. They take the place of an earlier result's; `thing` and `front` add to them."""
    keep_features: bool
    """Keep what the networks saw in the result, about 100 MB, so that carrying on from it with new hints is quick."""
    size: tuple[int, int]
    sampler: str
    paper: tuple[float, float]
    noise: float
    page: int
    skip: Collection[str]


class Result:
    """A parsed image. The document's parts, such as `sketch` and `regions`, are its attributes; one that did not run is None."""

    def __init__(self, view: View, stored: StoredMaps | None = None, measured: Measurements | None = None) -> None:
        self._view, self._stored, self._measured = view, stored, measured
        self.document: Document = view.document

    def __getattr__(self, name: str) -> Any:
        if name not in Document.__struct_fields__:
            raise AttributeError(f"a result has no attribute {name!r}")
        return getattr(self.document, name)

    def __reduce__(self) -> tuple[Any, ...]:
        """The image is read again when it is needed, so only the document and its maps travel."""
        return _unpickled, (encode(self.document), self._view.maps, self._stored)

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
        return None if self.document.regions is None else self._view.region_labels(full=True).copy()

    @cached_property
    def thing_labels(self) -> np.ndarray | None:
        """The id of the thing or stuff at each pixel, at full size."""
        return None if self.document.things is None else self._view.thing_labels(full=True)

    @cached_property
    def surface_labels(self) -> np.ndarray | None:
        """The id of the surface seen at each pixel, at full size."""
        return None if self.document.layers is None else self._view.surface_labels(full=True)

    @property
    def maps(self) -> dict[str, np.ndarray]:
        """The depth stage's dense maps, such as "disparity", "nearness" and "normals", as they are stored in `data/`."""
        restore_maps(self._view, self._stored)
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
        if products[name].reads_maps:
            restore_maps(self._view, self._stored)
        return products[name].make(self._view).copy()

    def to_json(self) -> str:
        return encode(self.document).decode()

    def save(self, folder: PathLike, pictures: bool = True, force: bool = False) -> None:
        """Write parse.json, `data/` and the pictures into this very folder."""
        stages = self.document.stages
        with Folder.locked(Path(folder)) as locked:
            _log(save_result(self._view, locked, stages if pictures else (), pictures and len(stages) > 1, force, self._stored))

    def export(self, form: str, folder: PathLike, force: bool = False) -> list[Path]:
        """Write the files of "svg", "ora", "png", "ply", "graphml" or "html" into a folder, and return their paths."""
        forms = [name for name, products in EXPORTS.items() if not all(product.gathered for product in products.values())]
        if form not in forms:
            raise SettingsError(f"cannot export one result as '{form}'; choose from {', '.join(forms)}")
        products = {name: product for name, product in exports(self.document, form).items() if not product.gathered}
        names, notes = save_products(self._view, Path(folder), products, force, self._stored)
        _log(notes)
        return [Path(folder, name) for name in names]


def _log(notes: list[str]) -> None:
    for note in notes:
        logging.getLogger("imparse").info("%s", note)


def _unpickled(document: bytes, maps: dict[str, np.ndarray], stored: StoredMaps | None) -> Result:
    view = open_view(decode(document))
    view.maps = maps
    return Result(view, stored)


Input: TypeAlias = PathLike | np.ndarray | Result


class StageFunction(Protocol):
    def __call__(self, image: Input, **keywords: Unpack[Keywords]) -> Result: ...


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
        return Result(open_view(decode(read_file(path), path.parent)), stored)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _pixels(array: np.ndarray) -> np.ndarray:
    if array.ndim not in (2, 3) or np.atleast_3d(array).shape[2] > 4 or not array.size or array.dtype.kind not in "biuf":
        raise InputError(
            f"an image array is (rows, columns) or (rows, columns, 1 to 4) numbers, not {array.shape} of {array.dtype}"
        )
    samples = as_8_bits(array)
    return samples[..., [0, 0, 0, 1][: samples.shape[2] + 2]] if samples.shape[2] < 3 else samples


def _companions(keywords: Mapping[str, Any]) -> dict[str, File]:
    files: dict[str, File] = {}
    for name, role in ROLES.items():
        if isinstance(given := keywords.get(name), np.ndarray):
            encoded = (
                file_bytes(".png", _pixels(given)) if role.content == "pixels" else file_bytes(".tif", given.astype(np.int32))
            )
            files[name] = array_file(encoded)
        elif name == "hints" and given is not None and not isinstance(given, str | os.PathLike):
            files[name] = array_file(msgspec.json.encode(read_hints(given)))
        elif role.content == "templates" and given is not None and not isinstance(given, str | os.PathLike):
            several = [given] if isinstance(given, LearnedTemplate) else given
            texts = [t.to_json().encode() if isinstance(t, LearnedTemplate) else template_bytes(os.fspath(t)) for t in several]
            files |= {name: array_file(joined(texts))} if texts else {}
        elif given is not None:
            files |= companions({name: os.fspath(given)})
    return files


def _sources(image: PathLike | np.ndarray, keywords: Mapping[str, Any], settings: Settings) -> Sources:
    embed = isinstance(image, np.ndarray)
    path, data = (
        ("array", file_bytes(".png", _pixels(image))) if isinstance(image, np.ndarray) else (os.fspath(image), read_file(image))
    )
    return Sources.decode(data, path, keywords.get("page", 1), _companions(keywords), settings.working_size, embed)


def _still_measured(earlier: Result, sources: Sources, settings: Settings) -> Measurements | None:
    """What an earlier result kept, if the settings leave it true. Its decoded image is then used again too."""
    if not earlier._measured or shared_settings(earlier.document.settings) != shared_settings(as_stored(settings)):
        return None
    sources.image = earlier._view.image
    return earlier._measured


@one_blas_thread()  # as in the command, since the number of threads changes how sums round
def _run(command: str, image: Input, keywords: Mapping[str, Any]) -> Result:
    if unknown := keywords.keys() - Keywords.__annotations__.keys():
        raise TypeError(f"{command}() got an unexpected keyword argument {min(unknown)!r}")
    skip = [keywords["skip"]] if isinstance(keywords.get("skip"), str) else keywords.get("skip", ())
    if unknown := set(skip) - set(PARSE):
        raise SettingsError(f"no stage '{min(unknown)}' to skip; the stages are {', '.join(PARSE)}")
    preset = read_preset(Path(keywords["pipeline"])) if keywords.get("pipeline") else None
    changes = dotted(keywords.get("settings", {})) | spelled_out(command, keywords)
    try:
        if isinstance(image, Result):
            sources, settings = resume(image.document, preset, changes, _companions(keywords))
            earlier, stored, measured = [image.document], image._stored, _still_measured(image, sources, settings)
        else:
            settings = resolve(preset, changes)
            sources, earlier, stored, measured = _sources(image, keywords, settings), [], None, None
        hints = read_hints([{"kind": kind, "points": points} for kind in ("thing", "front") for points in keywords.get(kind, ())])
        check_followed(hints, make_plan(command, settings, sources.inputs, skip).stages)
        sources.add_hints(hints)
        measured = measured or (Measurements() if keywords.get("keep_features") else None)
        return Result(run(command, sources, settings, skip, earlier, stored, measurements=measured)[0], stored, measured)
    except InputError as error:
        raise (error if isinstance(image, np.ndarray | Result) else InputError(f"{os.fspath(image)}: {error}")) from None


def parse(image: Input, **keywords: Unpack[Keywords]) -> Result:
    """Run every stage on an image file, on a grey, RGB or RGBA array, or on from an earlier result.

    Raises `InputError` for an image that cannot be read, and `SettingsError` for a bad setting.
    """
    return _run("parse", image, keywords)


Images: TypeAlias = PathLike | np.ndarray | Iterable[PathLike | np.ndarray]


def _images(images: Images) -> Iterator[tuple[str, Image]]:
    for number, image in enumerate([images] if isinstance(images, str | os.PathLike | np.ndarray) else images, 1):
        if isinstance(image, np.ndarray):
            yield f"array {number}", Image.of(_pixels(image), 0)
        else:
            yield from examples.read_images(find_files([os.fspath(image)], False, None))


def _settings(pipeline: PathLike | None, settings: Mapping[str, Any] | None) -> Settings:
    return resolve(read_preset(Path(pipeline)) if pipeline else None, dotted(settings or {}))


@one_blas_thread()
def learn(
    images: Images, name: str, *, pipeline: PathLike | None = None, settings: Mapping[str, Any] | None = None
) -> LearnedTemplate:
    """Learn a template from files, folders or arrays that are cropped around an object."""
    return examples.learn(_images(images), name, _settings(pipeline, settings))


def find(image: Input, **keywords: Unpack[Keywords]) -> Result:
    """The objects that `template` matches: a file, a folder, what `learn` or `discover` gave, or a list of those."""
    if keywords.get("template") is None:
        raise TypeError("find() needs the keyword argument 'template'")
    return _run("objects", image, {**keywords, "settings": ONLY_TEMPLATES | dotted(keywords.get("settings", {}))})


@one_blas_thread()
def discover(
    images: Images, *, pipeline: PathLike | None = None, settings: Mapping[str, Any] | None = None
) -> list[LearnedTemplate]:
    """The templates of the elements that repeat in files, folders or arrays. `find` counts them."""
    return examples.discover(_images(images), _settings(pipeline, settings))


def function_of(stage: str) -> StageFunction:
    """The function that runs a stage of the table, and those that it needs."""

    def function(image: Input, **keywords: Unpack[Keywords]) -> Result:
        return _run(stage, image, keywords)

    function.__name__, function.__qualname__, function.__module__ = stage, stage, "imparse"
    function.__doc__ = f"{STAGES[stage].summary} It takes what `parse` takes."
    return function
