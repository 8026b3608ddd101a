"""One image through a plan: reuse what still holds, run the rest, and join it in a document."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from .document.model import SECTIONS, Document, File, Recipe, Role
from .errors import InputError, SettingsError
from .linking import link
from .parallel import side_by_side
from .plan import INPUTS, Plan, check_inputs, make_plan, recipe_keys, shared_settings
from .reading.sources import Sources
from .settings import STAGES, Settings, changed, resolve
from .stagecalls import Found, StageCalls
from .view import Maps, View

StoredMaps = Callable[[Document], Maps | None]
"""Finds a document's dense maps on disk, if they are there."""


def settings_of(document: Document) -> Settings:
    try:
        return changed(Settings(), document.settings)
    except SettingsError as error:
        raise InputError(f"malformed document: {error}") from None


def open_view(document: Document, stored: StoredMaps | None = None, sources: Sources | None = None) -> View:
    """A view of a finished document. Dense maps that are not stored are computed again when they are asked for."""
    sources = sources or Sources(document.image, document.inputs or {}, document.settings["working_size"])

    def load_maps() -> Maps:
        if document.depth is None:
            return {}
        calls = StageCalls(sources, settings_of(document))
        return (stored and stored(document)) or calls.depth(View(document, lambda: sources.image, dict)).maps or {}

    return View(document, lambda: sources.image, load_maps)


def resume(
    document: Document, preset: Mapping[str, Any] | None, changes: Mapping[str, Any], inputs: dict[Role, File]
) -> tuple[Sources, Settings]:
    """The sources and settings with which to carry on from a document: its own, unless others are given."""
    base, inherited = settings_of(document), dict(document.inputs or {})
    if "right" in inputs or {"depth.source", "depth.light"} & changes.keys():
        base = replace(base, depth=replace(base.depth, source="auto", light=None))
    if changes.get("depth.source", "stereo") != "stereo" or "depth.light" in changes:
        inherited = {role: file for role, file in inherited.items() if role not in INPUTS["depth"]}
        base = replace(base, depth=replace(base.depth, focal_length=None, baseline=None))
    settings = resolve(preset, changes, base)
    of_stages = {warning for recipe in document.recipes.values() for warning in recipe.warnings or []}
    sources = Sources(
        document.image, inherited | inputs, settings.working_size, [w for w in document.warnings if w not in of_stages]
    )
    sources.verify()
    return sources, settings


def run(
    command: str,
    sources: Sources,
    settings: Settings,
    skip: Collection[str] = (),
    earlier: Collection[Document] = (),
    stored: StoredMaps | None = None,
    force: bool = False,
) -> tuple[View, Plan]:
    """Run a command. The results in `earlier` documents of the same image are kept where they still hold."""
    plan = make_plan(command, settings, sources.inputs, skip)
    if "depth" in plan.stages:
        check_inputs(settings, sources.inputs)
    resolved = msgspec.json.decode(msgspec.json.encode(settings))
    hashes: dict[str, str] = {role: file.sha256 for role, file in sources.inputs.items()}
    keys = recipe_keys(plan, resolved, hashes | {"image": f"{sources.source.sha256} {sources.source.page}"})
    document = Document(
        format="imparse", version=1, image=sources.source, inputs=sources.inputs, settings=resolved, recipes={}, warnings=[]
    )
    for other in earlier:
        document = _adopt(document, other, plan, keys, force)
    sources.inputs = document.inputs or {}  # with those of the stages that were kept
    progress = _Progress(StageCalls(sources, settings), document, plan, keys, stored)
    progress.run([stage for stage in plan.stages if stage not in document.recipes])
    return progress.finished(), plan


def _adopt(document: Document, other: Document, plan: Plan, keys: dict[str, str], force: bool) -> Document:
    """The document with those stages of `other` that are what the plan would make, or lie outside it and rest on nothing new."""
    same_image = (other.image.sha256, other.image.page) == (document.image.sha256, document.image.page)
    if not same_image or shared_settings(other.settings) != shared_settings(document.settings):
        return document
    recipes = {stage: other.recipes[stage] for stage in other.stages}
    current = {stage: recipe.key for stage, recipe in document.recipes.items()} | keys

    def holds(stage: str) -> bool:
        return (
            stage in recipes
            and current.get(stage, recipes[stage].key) == recipes[stage].key
            and all(map(holds, recipes[stage].built_on))
        )

    for stage in recipes:
        together = plan.joint if stage in plan.joint else [stage]
        if stage not in document.recipes and all(map(holds, together)) and not (force and stage in keys):
            inputs = {role: file for role, file in (other.inputs or {}).items() if role in INPUTS.get(stage, ())}
            document = replace(
                document,
                inputs=inputs | (document.inputs or {}),
                settings=document.settings | {stage: other.settings.get(stage, {})},
                recipes=document.recipes | {stage: recipes[stage]},
                **{key: getattr(other, key) for key in SECTIONS[stage]},
            )
    return document


class _Progress:
    """A document as its stages are added."""

    def __init__(
        self, calls: StageCalls, document: Document, plan: Plan, keys: dict[str, str], stored: StoredMaps | None
    ) -> None:
        self.calls, self.document, self.plan, self.keys, self.stored = calls, document, plan, keys, stored
        self.maps: Maps | None = None
        self.ran: list[str] = []

    def view(self) -> View:
        view = open_view(self.document, self.stored, self.calls.sources)
        if self.maps is not None:
            view.maps = self.maps
        return view

    def run(self, stages: list[str]) -> None:
        """Stages that need only the image run side by side; the others follow in order."""
        if not stages:
            return
        self.calls.sources.image  # noqa: B018 (decoded once, before the threads ask for it)
        joint = self.plan.joint if "regions" in stages else ()
        first: list[str] = [
            s for s in ("objects", "sketch", "curves", "regions") if s in stages and not (joint and s == "regions")
        ]
        found = dict(zip(first, side_by_side([self._timed(stage) for stage in first]), strict=True))
        if joint:
            rivals = {key: value for stage in joint[1:] for key, value in found.pop(stage).sections.items()}
            self._add(joint, self._timed("regions", rivals)())
        for stage, result in found.items():
            self._add([stage], result)
        for stage in stages:
            if stage == "layers":
                self._add([stage], self._timed(stage, self.view(), self.plan.stages[stage])())
            elif stage == "depth":
                self._add([stage], self._timed(stage, self.view())())

    def _timed(self, stage: str, *arguments: Any) -> Callable[[], Found]:
        def call() -> Found:
            start, found = time.perf_counter(), getattr(self.calls, stage)(*arguments)
            logging.getLogger("imparse").debug("%s: %s took %.2f s", self.document.image.path, stage, time.perf_counter() - start)
            return found

        return call

    def _add(self, stages: Collection[str], found: Found) -> None:
        recipes = {s: Recipe(key=self.keys[s], built_on=self.plan.stages[s], warnings=found.warnings or None) for s in stages}
        self.document = replace(
            self.document, recipes=self.document.recipes | recipes, **self.document.frame.to_full(found.sections)
        )
        self.maps = found.maps if "depth" in stages else self.maps
        self.ran += stages

    def finished(self) -> View:
        """Add what follows from the stages together: each surface's depth, the warnings and the graph."""
        document, view = self.document, self.view()
        if document.depth and document.layers and {"depth", "layers"} & set(self.ran):
            from .stages.depth.stage import with_surfaces

            self.maps = view.maps
            surfaces = with_surfaces(view.part("depth"), view.maps, view.seen_surfaces(), view.frame.scale.mean()).surfaces
            document = replace(document, depth=replace(document.depth, surfaces=document.frame.to_full(surfaces)))
        elif document.depth and not document.layers:
            document = replace(document, depth=replace(document.depth, surfaces=None))
        recipes = {stage: document.recipes[stage] for stage in STAGES if stage in document.recipes}
        used = {role for stage in recipes for role in INPUTS.get(stage, ())}
        inputs = {role: file for role, file in sorted((document.inputs or {}).items()) if role in used}
        warnings = self.calls.sources.notes + [warning for recipe in recipes.values() for warning in recipe.warnings or []]
        self.document = replace(document, inputs=inputs or None, recipes=recipes, warnings=warnings)
        self.document = replace(self.document, graph=link(self.view()))
        return self.view()
