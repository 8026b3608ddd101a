"""One image through a plan: reuse what still holds, run the rest, and join it in a document."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import msgspec

from imparse.document.colours import with_gain
from imparse.document.hints import check_hints
from imparse.document.model import Document, Recipe
from imparse.document.relations import parse_graph
from imparse.reading.sources import Sources
from imparse.runtime.parallel import side_by_side
from imparse.settings import Settings

from .calls import Found
from .context import Context, Measurements
from .plan import Plan, make_plan, recipe_keys
from .reuse import adopt, as_stored, settings_of
from .table import STAGES
from .view import Maps, View

StoredMaps = Callable[[Document], Maps | None]
"""Finds a document's dense maps on disk, if they are there."""


def open_view(document: Document) -> View:
    """A view of a finished document. Call `restore_maps` before reading its maps."""
    return View(document, Sources(document.image, document.inputs or {}, document.settings["working_size"]))


def restore_maps(view: View, stored: StoredMaps | None = None) -> None:
    """Give a view its dense maps: those on disk, or else the depth stage's, which runs again."""
    document = view.document
    if document.depth is None or view.maps:
        return
    maps = stored(document) if stored else None
    if maps is None:
        reads = _sections(document.recipes["depth"].built_on)
        maps = STAGES["depth"].call(Context("depth", view.sources, settings_of(document), view, reads)).maps
    view.maps = maps or {}


def run(
    command: str,
    sources: Sources,
    settings: Settings,
    skip: Collection[str] = (),
    earlier: Collection[Document] = (),
    stored: StoredMaps | None = None,
    force: bool = False,
    measurements: Measurements | None = None,
) -> tuple[View, Plan]:
    """Run a command. The results in `earlier` documents of the same image are kept where they still hold.

    `measurements` may come from an earlier run on the same image with the same shared settings.
    """
    plan, resolved = make_plan(command, settings, sources.inputs, skip), as_stored(settings)
    if "depth" in plan.stages:
        settings.depth.check(sources.inputs)
    hashes = {role: file.sha256 for role, file in sources.inputs.items()}
    hints = sources.hints
    check_hints(hints, sources.source.width, sources.source.height)
    for kind in {hint.kind for hint in hints}:
        hashes[f"{kind} hints"] = msgspec.json.encode([hint for hint in hints if hint.kind == kind]).decode()
    keys = recipe_keys(plan, resolved, hashes | {"image": f"{sources.source.sha256} {sources.source.page}"})
    document = Document(
        format="imparse",
        version=1,
        image=sources.source,
        inputs=sources.inputs,
        settings=resolved,
        recipes={},
        warnings=[],
        hints=hints or None,
    )
    for other in earlier:
        document = adopt(document, other, plan, keys, force)
    sources.inputs = document.inputs or {}  # with those of the stages that were kept
    progress = _Progress(View(document, sources), settings, plan, stored, measurements or Measurements())
    progress.run(keys)
    return progress.finished(), plan


def _sections(stages: Collection[str]) -> list[str]:
    return [key for stage in stages for key in STAGES[stage].sections]


class _Progress:
    """A document as its stages are added."""

    def __init__(self, view: View, settings: Settings, plan: Plan, stored: StoredMaps | None, measurements: Measurements) -> None:
        self.view, self.settings, self.plan = view, settings, plan
        self.stored, self.measurements = stored, measurements
        self.rivals: dict[str, Any] = {}
        self.ran: set[str] = set()

    def run(self, keys: dict[str, str]) -> None:
        """Stages run in waves, side by side, as soon as all that they read is there."""
        while waiting := [stage for stage in self.plan.stages if stage not in self.view.document.recipes]:
            self.view.image  # noqa: B018 (decoded once, before the threads ask for it)
            ready = [stage for stage in waiting if not set(self.plan.reads(stage)) & set(waiting)]
            if any("depth" in self.plan.reads(stage) for stage in ready):
                restore_maps(self.view, self.stored)
            ahead = [partial(prepare, self._context(stage)) for stage in waiting if (prepare := STAGES[stage].prepare)]
            results: list[Any] = side_by_side([*ahead, *(partial(self._call, stage) for stage in ready)])
            for stage, found in zip(ready, results[len(ahead) :], strict=True):
                self._add(
                    stage, found, Recipe(key=keys[stage], built_on=self.plan.stages[stage], warnings=found.warnings or None)
                )

    def _context(self, stage: str) -> Context:
        rivals, reads = self.rivals if stage in self.plan.joint else {}, _sections(self.plan.reads(stage))
        return Context(stage, self.view.sources, self.settings, self.view, reads, rivals, self.measurements)

    def _call(self, stage: str) -> Found:
        start, view = time.perf_counter(), self.view
        call = partial(STAGES[stage].call, self._context(stage))
        # A stage that only a hint further on makes run again gives what it gave before.
        same = f"{stage} {self.plan.joint} {msgspec.json.encode(self.settings)!r} {view.sources.inputs}"
        found = self.measurements.once(same, call) if stage in self.plan.joint and not STAGES[stage].hints else call()
        logging.getLogger("imparse").debug("%s: %s took %.2f s", view.document.image.path, stage, time.perf_counter() - start)
        gain = view.image.gain if STAGES[stage].brightened else 1
        return Found(with_gain(found.sections, 1 / gain), found.maps, found.warnings)

    def _add(self, stage: str, found: Found, recipe: Recipe) -> None:
        self.ran.add(stage)
        if stage in self.plan.joint:
            self.rivals = self.rivals | found.sections
        self.view = self.view.with_parts(
            recipes=self.view.document.recipes | {stage: recipe}, **self.view.frame.to_full(found.sections)
        )
        if found.maps:
            self.view.maps = found.maps

    def finished(self) -> View:
        """Add what follows from the stages together."""
        document = self.view.document
        recipes = {stage: document.recipes[stage] for stage in STAGES if stage in document.recipes}
        for stage in recipes:
            follows = STAGES[stage].follows
            if follows and (self.ran & {stage, follows.stage} or follows.stage not in recipes):
                if follows.stage in recipes:
                    restore_maps(self.view, self.stored)
                self.view = self.view.with_parts(**follows.update(self.view))
        used = {role for stage in recipes for role in STAGES[stage].inputs}
        inputs = {role: file for role, file in sorted((document.inputs or {}).items()) if role in used}
        warnings = self.view.sources.notes + [warning for recipe in recipes.values() for warning in recipe.warnings or []]
        view = self.view.with_parts(inputs=inputs or None, recipes=recipes, warnings=warnings)
        linked = view.with_parts(graph=parse_graph(view.document, view.nodes, view.region_labels() if document.regions else None))
        linked.nodes = view.nodes
        return linked
