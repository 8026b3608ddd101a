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
from imparse.runtime.kernel import load_compiler
from imparse.runtime.parallel import spare_threads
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
    hashes["image"] = f"{sources.source.sha256} {sources.source.page}"
    unhinted_keys = recipe_keys(plan, resolved, hashes)
    hints = sources.hints
    check_hints(hints, sources.source.width, sources.source.height)
    for kind in {hint.kind for hint in hints}:
        hashes[f"{kind} hints"] = msgspec.json.encode([hint for hint in hints if hint.kind == kind]).decode()
    keys = recipe_keys(plan, resolved, hashes)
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
    progress.run(keys, unhinted_keys)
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

    def run(self, keys: dict[str, str], unhinted_keys: dict[str, str]) -> None:
        """This thread runs the most urgent stage. Spare ones run the networks, and the other stages that are ready.

        Results are added in a fixed order, so what a stage sees of the document never depends on the threads.
        """
        waiting = [stage for stage in self.plan.by_urgency() if stage not in self.view.document.recipes]
        if not waiting:
            return
        self.view.image  # noqa: B018 (decoded once, before the threads ask for it)
        with spare_threads() as offer:
            preparing = {prepare: stage for stage in waiting if (prepare := STAGES[stage].prepare)}
            prepared = {prepare: offer(partial(prepare, self._context(stage))) for prepare, stage in preparing.items()}
            if prepared:
                load_compiler()
            calls: dict[str, Callable[[], Found]] = {}
            for stage in waiting:
                for ready in [other for other in waiting if other not in calls and self._is_ready(other)]:
                    call = partial(self._call, self._readied(ready), unhinted_keys[ready])
                    calls[ready] = call if ready == stage else offer(call)
                if prepare := STAGES[stage].prepare:
                    prepared[prepare]()  # so that an error is met once, and not again by the stage
                self._add(stage, calls[stage](), keys[stage])

    def _is_ready(self, stage: str) -> bool:
        return set(self.plan.reads(stage)) <= self.view.document.recipes.keys()

    def _readied(self, stage: str) -> Context:
        if "depth" in self.plan.reads(stage):
            restore_maps(self.view, self.stored)
        return self._context(stage)

    def _context(self, stage: str) -> Context:
        rivals, reads = self.rivals if stage in self.plan.joint else {}, _sections(self.plan.reads(stage))
        return Context(stage, self.view.sources, self.settings, self.view, reads, rivals, self.measurements, self.plan.joint)

    def _call(self, context: Context, unhinted_key: str) -> Found:
        start, stage, view = time.perf_counter(), STAGES[context.stage], context.view
        call = partial(stage.call, context)
        # A stage that only a rival's hint makes run again gives what it gave before.
        found = self.measurements.once(unhinted_key, call) if stage.name in self.plan.joint and not stage.hints else call()
        seconds = time.perf_counter() - start
        logging.getLogger("imparse").debug("%s: %s took %.2f s", view.document.image.path, stage.name, seconds)
        gain = view.image.gain if stage.brightened else 1
        return Found(with_gain(found.sections, 1 / gain), found.maps, found.warnings)

    def _add(self, stage: str, found: Found, key: str) -> None:
        recipe = Recipe(key=key, built_on=self.plan.stages[stage], warnings=found.warnings or None)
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
