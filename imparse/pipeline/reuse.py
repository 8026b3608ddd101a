"""Carrying on from a document: its settings, its files, and those of its results that still hold."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from imparse.document.model import Document, File
from imparse.errors import InputError, SettingsError
from imparse.reading.sources import Sources
from imparse.settings import Settings, changed, known, resolve

from .plan import Plan, shared_settings
from .table import STAGES


def settings_of(document: Document) -> Settings:
    """A document may hold settings that this version no longer has. They are left out."""
    try:
        return changed(Settings(), known(document.settings))
    except SettingsError as error:
        raise InputError(f"malformed document: {error}") from None


def as_stored(settings: Settings) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(settings))


def resume(
    document: Document, preset: Mapping[str, Any] | None, changes: Mapping[str, Any], inputs: dict[str, File]
) -> tuple[Sources, Settings]:
    """The sources and settings with which to carry on from a document: its own, unless others are given."""
    base, inherited = settings_of(document), dict(document.inputs or {})
    if "right" in inputs or {"depth.source", "depth.light"} & changes.keys():
        base = replace(base, depth=replace(base.depth, source="auto", light=None))
    if changes.get("depth.source", "stereo") != "stereo" or "depth.light" in changes:
        inherited = {role: file for role, file in inherited.items() if role not in STAGES["depth"].inputs}
        base = replace(base, depth=replace(base.depth, focal_length=None, baseline=None))
    settings = resolve(preset, changes, base)
    of_stages = {warning for recipe in document.recipes.values() for warning in recipe.warnings or []}
    notes = [warning for warning in document.warnings if warning not in of_stages]
    sources = Sources(document.image, inherited | inputs, settings.working_size, notes, hints=list(document.hints or []))
    sources.verify()
    return sources, settings


def adopt(document: Document, other: Document, plan: Plan, keys: dict[str, str], force: bool) -> Document:
    """The document with those stages of `other` that are what the plan would make, or lie outside it and rest on nothing new."""
    if (other.image.sha256, other.image.page) != (document.image.sha256, document.image.page):
        return document
    settings = as_stored(settings_of(other))
    if shared_settings(settings) != shared_settings(document.settings):
        return document
    recipes = {stage: other.recipes[stage] for stage in other.stages if stage in STAGES}
    current = {stage: recipe.key for stage, recipe in document.recipes.items()} | keys

    def holds(stage: str) -> bool:
        if stage not in recipes or current.get(stage, recipes[stage].key) != recipes[stage].key:
            return False
        return all(map(holds, recipes[stage].built_on))

    for stage in recipes:
        together = plan.joint if stage in plan.joint else [stage]
        if stage not in document.recipes and all(map(holds, together)) and not (force and stage in keys):
            inputs = {role: file for role, file in (other.inputs or {}).items() if role in STAGES[stage].inputs}
            kind, hints = STAGES[stage].hints, document.hints or []
            if all(hint.kind != kind for hint in hints):
                hints = hints + [hint for hint in other.hints or [] if hint.kind == kind]
            document = replace(
                document,
                hints=hints or None,
                inputs=inputs | (document.inputs or {}),
                settings=document.settings | {stage: settings[stage]},
                recipes=document.recipes | {stage: recipes[stage]},
                **{key: getattr(other, key) for key in STAGES[stage].sections},
            )
    return document
