"""All settings, and how presets and options resolve into them."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from .document.migrations import current_settings
from .errors import SettingsError
from .runtime.version import __version__
from .stages.cues.settings import CueSettings
from .stages.curves.settings import CurveSettings
from .stages.depth.settings import DepthSettings
from .stages.features.settings import FeatureSettings
from .stages.layers.settings import LayerSettings
from .stages.objects.settings import ObjectSettings
from .stages.options import Count, Options, Share, Weight
from .stages.regions.settings import RegionSettings
from .stages.restore.settings import RestoreSettings
from .stages.scales.settings import ScaleSettings
from .stages.sketch.settings import SketchSettings
from .stages.texture.settings import TextureSettings
from .stages.things.settings import ThingSettings

# The settings that have an option or a keyword of their own.
SHORTHANDS = {
    **{name: name for name in ("detail", "seed", "working_size")},
    **{name: f"depth.{name}" for name in ("source", "light", "focal_length", "baseline")},
    "count": "layers.count",
    "polarity": "curves.polarity",
    "size": "texture.size",
    "sampler": "texture.sampler",
    "paper": "scales.paper",
    "noise": "restore.noise",
    "pixel_size": "curves.pixel_size",
}
ONLY_TEMPLATES = {"objects.faces": False, "objects.text": False}
"""What makes `find` of the objects stage."""


class Settings(Options, frozen=True):
    detail: Share = 0.5
    """From a few main contours and regions (0) to everything visible (1)."""
    seed: Count = 0
    working_size: Weight = 1.0
    """Larger images are shrunk to this many megapixels before they are parsed; 0 keeps the full size."""
    cues: CueSettings = CueSettings()
    features: FeatureSettings = FeatureSettings()
    sketch: SketchSettings = SketchSettings()
    regions: RegionSettings = RegionSettings()
    objects: ObjectSettings = ObjectSettings()
    curves: CurveSettings = CurveSettings()
    things: ThingSettings = ThingSettings()
    layers: LayerSettings = LayerSettings()
    depth: DepthSettings = DepthSettings()
    texture: TextureSettings = TextureSettings()
    scales: ScaleSettings = ScaleSettings()
    restore: RestoreSettings = RestoreSettings()
    version: str = __version__
    """The version of imparse that these settings were resolved by."""


def presets() -> dict[str, Path]:
    """The presets by name. They lie inside an installed package, and beside it in a checkout."""
    package = Path(__file__).parent
    return {path.stem: path for folder in (package.parent, package) for path in sorted(folder.glob("pipelines/*.toml"))}


def read_preset(pipeline: str | Path) -> dict[str, Any]:
    """The changes that a named preset or a TOML file makes, by dotted key."""
    path = presets().get(str(pipeline), Path(pipeline))
    try:
        changes = dotted(current_settings(tomllib.loads(path.read_text(encoding="utf-8-sig"))))
        changed(Settings(), changes)
    except FileNotFoundError:
        raise SettingsError(f"no preset or file named '{pipeline}'; the presets are {', '.join(presets())}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{pipeline}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError, SettingsError) as error:
        raise SettingsError(f"{pipeline}: {error}") from None
    return changes


def spelled_out(command: str, named: Mapping[str, Any]) -> dict[str, Any]:
    """Options such as `steps` by their dotted keys. `alternatives` belongs to the command's own stage."""
    changes = {SHORTHANDS[name]: value for name, value in named.items() if name in SHORTHANDS and value is not None}
    if named.get("steps") is not None:
        changes |= {f"{stage}.steps": named["steps"] for stage in ("regions", "things")[: 1 if command == "regions" else 2]}
    if named.get("alternatives") is not None:
        stages = [stage for stage in ("regions", "things", "layers") if command in (stage, "parse")]
        changes |= {f"{stage}.alternatives": named["alternatives"] for stage in stages}
    return changes


def resolve(preset: Mapping[str, Any] | None, changes: Mapping[str, Any], base: Settings | None = None) -> Settings:
    """The settings of a run: a preset over the defaults, or else a document's own, and the options over that."""
    return changed(changed(Settings(), preset or {}) if preset is not None or base is None else base, changes)


def dotted(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def known(table: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a nested table's values that are settings, by dotted key."""
    keys = dotted(msgspec.to_builtins(Settings()))
    return {key: value for key, value in dotted(table).items() if key in keys}


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """The settings with values replaced, by keys such as "regions.steps" or by nested tables."""
    for key, value in dotted(changes).items():
        settings = _with(settings, key.split("."), value, key)
    # Converting once more gives every value its declared type, so that equal settings are equal as JSON too.
    return msgspec.convert(msgspec.to_builtins(settings) | {"version": __version__}, Settings)


@cache
def _fields(kind: type) -> dict[str, Any]:
    return {field.name: field for field in msgspec.structs.fields(kind)} if issubclass(kind, Options) else {}


def _with(options: Any, path: list[str], value: Any, key: str) -> Any:
    fields = _fields(type(options))  # type: ignore[arg-type]
    if path[0] not in fields:
        raise SettingsError(f"unknown setting '{key}'" + (f"; choose from {', '.join(fields)}" if fields else ""))
    if len(path) > 1:
        return msgspec.structs.replace(options, **{path[0]: _with(getattr(options, path[0]), path[1:], value, key)})
    try:
        return msgspec.structs.replace(options, **{path[0]: msgspec.convert(value, fields[path[0]].type)})
    except (msgspec.ValidationError, ValueError) as error:
        raise SettingsError(f"bad value {value!r} for '{key}': {error}") from None
