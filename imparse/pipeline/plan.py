"""Which stages a command runs, and the keys by which earlier results are known to hold."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

import msgspec

from imparse.document.hints import Hint
from imparse.errors import SettingsError
from imparse.runtime.files import content_hash
from imparse.runtime.manifest import fingerprint
from imparse.settings import Settings

from .table import PARSE, STAGES, Needs


@dataclass(frozen=True)
class Plan:
    stages: dict[str, list[str]]
    """The stages in an order in which they can run, each with those that it is built on."""
    rivals: dict[str, list[str]]
    """For each stage, those that compete in its chain."""

    @property
    def joint(self) -> list[str]:
        """The stages that compete. None of their results holds without the others."""
        return [stage for stage in self.stages if self.rivals[stage] or any(stage in rivals for rivals in self.rivals.values())]

    def reads(self, stage: str) -> list[str]:
        return self.stages[stage] + self.rivals[stage]

    def by_urgency(self) -> list[str]:
        """The stages with the longest chains of others waiting for them first. Of equals, the one that is ready last."""
        chains: dict[str, int] = {}
        for stage in reversed(self.stages):
            chains[stage] = 1 + max((length for other, length in chains.items() if stage in self.reads(other)), default=0)
        return sorted(chains, key=lambda stage: -chains[stage])


def make_plan(command: str, settings: Settings, inputs: Collection[str], skip: Collection[str] = ()) -> Plan:
    """A stage runs with those that it needs. Skipping one also skips those that cannot do without it."""
    needs = {name: stage.needs(settings, inputs) for name, stage in STAGES.items()}

    def asked(name: str) -> set[str]:
        return {name}.union(*map(asked, needs[name].required + needs[name].wanted))

    def possible(name: str) -> bool:
        return name not in skip and all(map(possible, needs[name].required))

    chosen = set(filter(possible, set().union(*map(asked, PARSE if command == "parse" else [command]))))

    def among(names: tuple[str, ...]) -> list[str]:
        return [name for name in names if name in chosen]

    def built_on(need: Needs) -> list[str]:
        return among(need.required + need.welcome + need.wanted)

    order = TopologicalSorter({name: built_on(needs[name]) + among(needs[name].rivals) for name in among(tuple(STAGES))})
    names = list(order.static_order())
    return Plan({name: built_on(needs[name]) for name in names}, {name: among(needs[name].rivals) for name in names})


def check_followed(hints: Iterable[Hint], stages: Collection[str]) -> None:
    """Refuse hints that no stage of the plan would follow."""
    for kind in {hint.kind for hint in hints} - {STAGES[name].hints for name in stages}:
        needed = next(stage.name for stage in STAGES.values() if stage.hints == kind)
        raise SettingsError(f"a {kind} hint needs the {needed} stage, which these options leave out")


def shared_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in STAGES and key != "version"}


def recipe_keys(plan: Plan, settings: dict[str, Any], hashes: dict[str, str]) -> dict[str, str]:
    """For each stage, a hash of all that its result depends on. `hashes` identifies the image, inputs and hints."""
    keys: dict[str, str] = {}
    for name in plan.stages:
        together = sorted(plan.joint) if name in plan.joint else [name]
        own = [
            (
                settings[stage.name],
                stage.borrows(settings),
                [hashes.get(role) for role in (*stage.inputs, f"{stage.hints} hints")],
                [fingerprint(model) for model in stage.models],
            )
            for stage in (STAGES[member] for member in together)
        ]
        before = [keys[other] for other in plan.stages[name]]
        ingredients = [name, settings["version"], shared_settings(settings), hashes["image"], together, own, before]
        keys[name] = content_hash(msgspec.json.encode(ingredients))[:16]
    return keys
