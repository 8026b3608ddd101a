"""The 2.5D sketch, from a stereo pair, from shading, or from the layers of one photo."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np
from msgspec.structs import replace

from imparse.document.depth import Camera, Depth, SurfaceDepth
from imparse.document.sketch import Sketch
from imparse.errors import InputError
from imparse.image import Image
from imparse.stages.cues.stage import Cues

from .contours.entries import contours
from .contours.primitives import find_primitives
from .contours.segments import cut
from .maps import in_unit, shares_of, stored_nearness, stored_normals, surface_normals
from .settings import DepthSettings

_NOMINAL_RELIEF = 0.7  # of the picture's mean side: how deep a scene of unknown proportions is drawn
_NOMINAL_DISPARITY = 50  # the range that a relative map is given, to type its contours by the rules of stereo
_LEAST_DISPARITY = 0.1  # pixels; whatever is farther is given this one's distance


@dataclass(frozen=True)
class DepthResult:
    depth: Depth
    maps: dict[str, np.ndarray]
    """The files of `data/` by name, exactly as they are stored."""
    warnings: list[str] = field(default_factory=list)


def find_depth(
    image: Image,
    cues: Cues,
    sketch: Sketch,
    settings: DepthSettings,
    rng: np.random.Generator,
    *,
    right: Image | None = None,
    calibration: str | None = None,
    one_photo: Callable[[], np.ndarray | None] | None = None,
    nearness: np.ndarray | None = None,
) -> DepthResult:
    """Depth from `settings.source`. Stereo needs the `right` view; one photo needs the `nearness` of its layers.

    Stereo calls `one_photo` for the learned log disparity of the left view if much of it cannot be matched.
    """
    if settings.source == "shading":
        return _from_shading(image, cues, sketch, settings, rng)
    if settings.source != "layers" and right is not None:
        return _from_stereo(image, right, calibration, one_photo, cues, sketch, settings, rng)
    if settings.source == "stereo" or nearness is None:
        raise InputError("depth from stereo needs a right view" if settings.source == "stereo" else "depth needs the layers")
    depth = _bare("layers", "relative", "relative nearness", 0.0, 1.0, image, tear=0.02)
    normals = surface_normals(depth, nearness, 2)
    return _result(_with_contours(depth, nearness, cues, sketch, settings, rng), nearness, normals, image, {})


def _bare(source: str, kind: str, unit: str, far: float, near: float, image: Image, tear: float) -> Depth:
    relief = _NOMINAL_RELIEF * image.opaque.size**0.5
    return Depth(source, kind, unit, far, near, relief, tear, maps=[], contours=[])  # type: ignore[arg-type]


def _result(depth: Depth, shares: np.ndarray, normals: np.ndarray, image: Image, more: dict[str, np.ndarray]) -> DepthResult:
    normals[~image.opaque] = 0, 0, 1
    maps = {"nearness.png": stored_nearness(shares, image.opaque), "normals.png": stored_normals(normals), **more}
    return DepthResult(replace(depth, maps=list(maps)), maps)


def _with_contours(
    depth: Depth, shares: np.ndarray, cues: Cues, sketch: Sketch, settings: DepthSettings, rng: np.random.Generator
) -> Depth:
    """The 3D sketch of a map from one view, where a wing's misfit is its distance from that map."""
    dense, zoom = shares * _NOMINAL_DISPARITY, np.ones(2)
    segments = cut(sketch, zoom, shares.size)

    def misfit(at: tuple[np.ndarray, np.ndarray], disparity: np.ndarray) -> np.ndarray:
        return 20 * np.minimum(abs(dense[at] - disparity), 2)

    primitives = find_primitives(
        segments, dense, np.full(len(segments.points), np.nan), misfit, cues.figure, settings.contours, rng
    )
    found = contours(primitives, zoom, lambda d: in_unit(depth, (d / _NOMINAL_DISPARITY).clip(0, 1)))
    return replace(depth, contours=found, chain=primitives.chain)


def _from_shading(image: Image, cues: Cues, sketch: Sketch, settings: DepthSettings, rng: np.random.Generator) -> DepthResult:
    from .shading.surface import from_shading

    shaded = from_shading(image, sketch, settings.shading, settings.light)
    relief = max(float(shaded.height.max()), 1.0)
    depth = _bare("shading", "relative", "pixels of height", 0.0, relief * float(image.frame.scale.mean()), image, tear=1.0)
    depth = replace(depth, relief=relief, light=shaded.light, albedo=shaded.albedo, folds=shaded.folds)
    shares = shaded.height / np.float32(relief)
    # Transparent pixels count as far behind the object, which makes its silhouette an occluding contour.
    backed = np.where(image.opaque, shares, np.float32(-1))
    return _result(_with_contours(depth, backed, cues, sketch, settings, rng), shares, shaded.normals, image, {})


def _from_stereo(
    image: Image,
    right: Image,
    calibration: str | None,
    one_photo: Callable[[], np.ndarray | None] | None,
    cues: Cues,
    sketch: Sketch,
    settings: DepthSettings,
    rng: np.random.Generator,
) -> DepthResult:
    from .stereo.camera import find_camera
    from .stereo.pair import from_stereo

    frame = image.frame
    camera = find_camera(calibration, settings.focal_length, settings.baseline, frame.full)
    stereo = from_stereo(image, right, cues, sketch, settings, rng, one_photo)
    pixel, warnings = frame.full[0] / stereo.matched[0], stereo.warnings
    more = {
        "disparity.pfm": stereo.disparity,
        "confidence.png": cv2.convertScaleAbs(stereo.confidence, alpha=255),
        "occlusion.png": stereo.hidden.view(np.uint8) * 255,
    }
    disparity = cv2.resize(stereo.disparity, frame.working, interpolation=cv2.INTER_NEAREST_EXACT)
    if camera:
        more["depth.pfm"], least = _distance(camera, stereo.disparity), _LEAST_DISPARITY - camera.offset
        if (disparity < least).mean() > 0.2:
            warnings = [*warnings, "much of the scene lies at or beyond infinity by this calibration, so its depth is cut off"]
        disparity = np.maximum(disparity, least)
    low, high = float(disparity.min()), max(float(disparity.max()), float(disparity.min()) + pixel)
    depth = _bare("stereo", "disparity", "pixels of disparity", low, high, image, tear=min(2 * pixel / (high - low), 1.0))
    depth = replace(depth, chain=stereo.primitives.chain, alignment=stereo.alignment)
    if camera:
        far, near = _distance(camera, np.array([low, high])).tolist()
        depth = replace(depth, kind="metric", unit="millimetres", far=far, near=near, camera=frame.to_working(camera))

    def value(index: np.ndarray) -> np.ndarray:
        return in_unit(depth, (((index + stereo.lowest) * pixel - low) / (high - low)).clip(0, 1))

    shares, found = (disparity - low) / (high - low), contours(stereo.primitives, np.divide(stereo.matched, frame.working), value)
    reach = np.clip(shares.size**0.5 / 130, 2.5, 10)  # wide enough that the noise of matching does not tilt the normals
    result = _result(replace(depth, contours=found), shares, surface_normals(depth, shares, reach), image, more)
    return DepthResult(result.depth, result.maps, warnings)


def _distance(camera: Camera, disparity: np.ndarray) -> np.ndarray:
    return camera.focal_length * camera.baseline / np.maximum(disparity + camera.offset, _LEAST_DISPARITY)


def surface_depths(depth: Depth, maps: dict[str, np.ndarray], surfaces: np.ndarray, pixel: float = 1) -> list[SurfaceDepth]:
    """Each visible surface's median and slope.

    `surfaces` holds their ids at the working size, where a pixel spans `pixel` full-size ones.
    """
    stride = max(round((surfaces.size / 250_000) ** 0.5), 1)
    values, ids = in_unit(depth, shares_of(maps["nearness.png"])).ravel(), surfaces.ravel()
    order = np.argsort(ids, kind="stable")
    starts = np.flatnonzero(np.diff(ids[order], prepend=0, append=-1))
    found = []
    for pixels in (order[first:last] for first, last in pairwise(starts)):
        some = pixels[::stride]
        places = np.stack(np.divmod(some, surfaces.shape[1])[::-1], 1)
        slope = np.linalg.lstsq(places - places.mean(0), values[some] - values[some].mean())[0] / pixel
        found.append(SurfaceDepth(surface=int(ids[some[0]]), depth=float(np.median(values[some])), slope=slope))
    return found
