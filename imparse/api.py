"""The Python interface: a function for each stage, `parse` for all of them, and those that learn templates."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypedDict, Unpack

import msgspec
import numpy as np

from .batch import examples
from .batch.inputs import find_files
from .document.hints import read_hints
from .document.model import File
from .errors import InputError, SettingsError
from .image import Image
from .pipeline.context import Measurements
from .pipeline.plan import check_followed, make_plan, shared_settings
from .pipeline.reuse import as_stored, resume
from .pipeline.running import run
from .pipeline.table import PARSE, STAGES
from .reading.depths import as_8_bits
from .reading.roles import ROLES
from .reading.sources import Sources, array_file, companions
from .reading.templates import joined, template_bytes
from .results.learned import LearnedTemplate
from .results.products import file_bytes
from .results.result import PathLike, Result, kept_by, view_of
from .results.result import load as load
from .runtime.files import read_file
from .runtime.parallel import one_blas_thread
from .settings import ONLY_TEMPLATES, Settings, dotted, read_preset, resolve, spelled_out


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


Input: TypeAlias = PathLike | np.ndarray | Result


class StageFunction(Protocol):
    def __call__(self, image: Input, **keywords: Unpack[Keywords]) -> Result: ...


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
    _, measured = kept_by(earlier)
    if not measured or shared_settings(earlier.document.settings) != shared_settings(as_stored(settings)):
        return None
    sources.image = view_of(earlier).image
    return measured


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
            earlier, stored, measured = [image.document], kept_by(image)[0], _still_measured(image, sources, settings)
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
