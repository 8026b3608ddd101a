"""How each stage is called. A stage is imported when it runs, so that a command loads only its own kernels."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

if TYPE_CHECKING:
    from imparse.document.objects import Object
    from imparse.stages.rival import Rival

    from .context import Context
    from .view import Maps, View


@dataclass(frozen=True)
class Found:
    """What a stage adds to the document, by key and at the working size."""

    sections: dict[str, Any]
    maps: Maps | None = None
    warnings: list[str] = field(default_factory=list)


def _sorted_out(proposals: list[Object]) -> dict[str, Any]:
    return {"objects": [p for p in proposals if p.gain > 0], "rejected": [p for p in proposals if p.gain <= 0]}


def look_for_cues(run: Context) -> object:
    return run.cues


def sketch(run: Context) -> Found:
    from imparse.stages.sketch.stage import find_sketch

    return Found({"sketch": find_sketch(run.image, run.cues, run.settings.sketch, run.settings.detail)})


def objects(run: Context) -> Found:
    from imparse.stages.objects.stage import find_objects

    has_trunk = run.settings.features.source != "none"
    found = find_objects(run.image, run.settings.objects, has_trunk and "things" in run.joint)  # alone, it downloads nothing
    proposals = found.proposals
    if templates := run.sources.templates():
        from imparse.stages.templates.stage import find_templates

        trunk = (lambda: run.trunk) if has_trunk else None
        proposals = proposals + find_templates(run.image, templates, run.settings.objects.templates, trunk, len(proposals) + 1)
    return Found(_sorted_out(proposals), warnings=found.warnings)


def curves(run: Context) -> Found:
    from imparse.reading.pixel_size import read_pixel_size
    from imparse.stages.curves.stage import find_curves

    given = run.settings.curves.given_pixel_size()
    pixel_size, notes = (given, []) if given else read_pixel_size(run.sources.verify(), run.sources.source.page)
    found = find_curves(run.image, run.cues, run.settings.cues, run.settings.curves, run.settings.detail, run.rng())
    return Found({"curves": replace(found.curves, pixel_size=pixel_size)}, warnings=notes + found.warnings)


def regions(run: Context) -> Found:
    from imparse.stages.regions.stage import describe_labels, find_regions

    if "regions" in run.sources.inputs:
        return Found({"regions": describe_labels(run.image, run.sources.labels())})
    proposals, lines = (run.section("objects") or []) + (run.section("rejected") or []), run.section("curves")
    rivals: dict[str, Rival] = {}
    if proposals:
        from imparse.stages.objects import rivalry as of_objects

        rivals |= of_objects.entrants(proposals, run.image.shape)
    if lines:
        from imparse.stages.curves import rivalry as of_curves

        rivals |= of_curves.entrants(lines, run.image.rgb, of_objects.occupied(proposals, run.image.shape) if proposals else [])
    found = find_regions(run.image, run.cues, run.settings.regions, run.settings.detail, run.rng(), list(rivals.values()))
    sections, gains = {"regions": found.regions, "partition": found.partition}, dict(zip(rivals, found.gains, strict=True))
    if proposals:
        sections |= _sorted_out(of_objects.judged(proposals, gains))
    if lines:
        sections["curves"] = of_curves.survivors(lines, gains, all_entrants=not run.settings.regions.steps)
    return Found(sections)


def look_for_things(run: Context) -> object:
    return "regions" not in run.sources.inputs and run.nearness and run.detections


def things(run: Context) -> Found:
    from imparse.stages.things.geometry import is_laid_out
    from imparse.stages.things.pointing import pointers_of

    labels, partition = run.view.region_labels(), run.section("partition")
    pointers = pointers_of(run.hints("thing"), run.view.frame, labels > 0)
    proposals = (run.section("objects") or []) + (run.section("rejected") or [])
    nearness = run.nearness if partition and labels.any() else None
    if nearness is None or is_laid_out(run.detections.chances, labels):
        from imparse.stages.layers.stage import united_regions
        from imparse.stages.things.found_templates import template_pointers
        from imparse.stages.things.stage import find_shapes

        pointers = template_pointers(proposals, labels.shape) + pointers
        groups = united_regions(run.image, run.cues, labels, run.settings.layers, run.rng())
        found = find_shapes(run.image, groups, labels, run.section("regions"), partition, pointers)
        cut = {"regions": found.regions, "partition": found.partition} if pointers else {}
        scene = replace(found.scene, readings=run.readings) if partition else found.scene
        return Found({"things": found.things, "scene": scene} | cut)
    from imparse.stages.things.stage import Sight, find_things

    sight = run.measurements.once("sight", lambda: Sight.of(run.image, run.cues.boundary, run.trunk, run.detections, nearness))
    context = {"objects": proposals, "curves": run.section("curves"), "pointers": pointers}
    found = find_things(run.image, sight, labels, partition, run.settings.things, run.rng(), **context)
    scene = replace(found.scene, readings=run.readings)
    sections = {"things": found.things, "scene": scene, "regions": found.regions, "partition": found.partition}
    return Found(sections | (_sorted_out(found.objects) if proposals else {}))


def _fronts(run: Context) -> Any:
    """(hints, 2, 2): the two points of each front hint, in working pixels."""
    from imparse.stages.things.pointing import working_pixels

    return working_pixels([point for hint in run.hints("front") for point in hint.points], run.view.frame).reshape(-1, 2, 2)


def layers(run: Context) -> Found:
    from imparse.stages.layers.stage import find_layers
    from imparse.stages.layers.units import units_of

    labels, settings = run.view.region_labels(), run.settings.layers
    evidence = {
        "curves": run.section("curves"),
        "objects": run.section("objects"),
        "nearness": run.nearness,
        "fronts": _fronts(run),
    }
    if "depth" in run.reads:
        evidence["disparity"] = run.view.disparity()
    units = units_of(run.section("regions"), run.section("things") if settings.surfaces == "things" else None, settings.count)
    return Found({"layers": find_layers(run.image, run.cues, labels, settings, run.rng(), units=units, **evidence)})


def depth(run: Context) -> Found:
    from imparse.stages.depth.stage import find_depth

    settings = replace(run.settings.depth, source=run.settings.depth.source_with(run.sources.inputs))
    evidence: dict[str, Any] = {"right": run.sources.right(), "calibration": run.sources.calibration()}
    evidence["one_photo"] = lambda: run.nearness and run.nearness.log_disparity
    if settings.source == "layers":
        from imparse.stages.depth.monocular import from_layers

        order, learned = run.section("layers"), run.nearness and run.nearness.log_disparity
        skies = {thing.id for thing in run.view.document.things or [] if (thing.kind, thing.name) == ("stuff", "sky")}
        sky = [surface.id for surface in order.surfaces if surface.thing in skies]
        evidence = {"nearness": from_layers(order, run.view.seen_surfaces(), learned, sky, run.is_flat, _fronts(run))}
    image = run.sources.image if settings.source in ("stereo", "shading") else run.image  # these measure the light itself
    found = find_depth(image, run.cues, run.section("sketch"), settings, run.rng(), **evidence)
    return Found({"depth": found.depth}, found.maps, found.warnings)


def depth_of_surfaces(view: View) -> dict[str, Any]:
    from imparse.stages.depth.stage import surface_depths

    assert view.document.depth
    if view.document.layers is None:
        return {"depth": replace(view.document.depth, surfaces=None)}
    surfaces = surface_depths(view.part("depth"), view.maps, view.seen_surfaces(), view.frame.scale.mean())
    return {"depth": replace(view.document.depth, surfaces=view.frame.to_full(surfaces))}


def texture(run: Context) -> Found:
    from imparse.stages.texture.stage import learn_texture

    return Found({"texture": learn_texture(run.sources.image, run.settings.texture, run.rng())})


def scales(run: Context) -> Found:
    from imparse.stages.scales.stage import find_scales

    sketching = run.settings.cues, run.settings.sketch, run.settings.detail
    return Found({"scales": find_scales(run.image, run.section("sketch"), sketching, run.settings.scales, run.rng())})


def restore(run: Context) -> Found:
    from imparse.stages.restore.stage import find_noise

    return Found({"restore": find_noise(run.sources.image, run.settings.restore, run.rng())})
