"""Which stages a command runs, and which earlier results still hold."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import msgspec

from .errors import SettingsError
from .settings import STAGES, Settings

JOINT = ("regions", "objects", "curves")  # `parse` samples these in one chain
INPUTS = {"regions": ("regions",), "depth": ("right", "calib")}  # the files, beside the image, that a stage reads


@dataclass(frozen=True)
class Plan:
    stages: dict[str, list[str]]
    """The stages in an order in which they can run, each with those that it is built on."""
    joint: tuple[str, ...]
    """The stages that compete in one chain."""


def depth_source(settings: Settings, inputs: Collection[str]) -> str:
    source = settings.depth.source
    if source == "auto":
        return "stereo" if "right" in inputs else "shading" if settings.depth.light else "layers"
    return source


def check_inputs(settings: Settings, inputs: Collection[str]) -> None:
    """Refuse options that contradict each other, or that would have no effect."""
    depth, source = settings.depth, depth_source(settings, inputs)
    if (source == "stereo") != ("right" in inputs):
        raise SettingsError(
            f"--right cannot go with depth from {source}" if "right" in inputs else "depth from stereo needs --right"
        )
    if source != "stereo" and ("calib" in inputs or depth.focal_length or depth.baseline):
        raise SettingsError("--calib, --focal-length and --baseline need --right")
    if (depth.focal_length is None) != (depth.baseline is None):
        raise SettingsError("--focal-length and --baseline go together")
    if depth.light and (source != "shading" or not any(depth.light)):
        raise SettingsError("--light needs depth from shading, and a direction other than 0,0,0")


def make_plan(command: str, settings: Settings, inputs: Collection[str], skip: Collection[str] = ()) -> Plan:
    """A stage runs with those that it needs. Skipping one also skips those that cannot do without it."""
    source = depth_source(settings, inputs)
    needs = {"layers": ["regions"], "depth": ["sketch", "layers"] if source == "layers" else ["sketch"]}
    wanted = set(STAGES) if command == "parse" else {command, *["depth"] * (command == "layers" and source == "stereo")}
    for stage in reversed(STAGES):
        wanted |= set(needs.get(stage, []) if stage in wanted else [])
    for stage in STAGES:
        if stage in skip or not wanted.issuperset(needs.get(stage, [])):
            wanted.discard(stage)
    needs["layers"] += [stage for stage in ("objects", "curves", *["depth"] * (source == "stereo")) if stage in wanted]
    order = ("sketch", *JOINT, "depth", "layers") if source == "stereo" else STAGES
    joint = tuple(stage for stage in JOINT if stage in wanted)
    sampled = "regions" in joint and "regions" not in inputs and len(joint) > 1
    return Plan({stage: needs.get(stage, []) for stage in order if stage in wanted}, joint if sampled else ())


def shared_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in STAGES}


def recipe_keys(plan: Plan, settings: dict[str, Any], hashes: dict[str, str]) -> dict[str, str]:
    """For each stage, a hash of all that its result depends on. `hashes` identifies the image and the other inputs."""
    keys: dict[str, str] = {}
    for stage, built_on in plan.stages.items():
        own = {name: settings[name] for name in (plan.joint if stage in plan.joint else [stage])}
        files = [hashes.get(role) for role in ("image", *INPUTS.get(stage, ()))]
        ingredients = msgspec.json.encode([stage, shared_settings(settings), own, files, [keys[name] for name in built_on]])
        keys[stage] = hashlib.sha256(ingredients).hexdigest()[:16]
    return keys
