"""The scene as a coloured mesh in binary PLY."""

from __future__ import annotations

import numpy as np

from imparse.pipeline.view import View
from imparse.stages.depth.mesh import scene_mesh

_MOST = 2_000_000  # vertices


def scene_ply(view: View) -> bytes:
    """x right, y up, z towards the viewer: in millimetres from the camera if the depth is metric, else in working pixels."""
    mesh = scene_mesh(view.part("depth"), view.maps["nearness.png"], view.image.rgb, _MOST)
    vertices = np.empty(len(mesh.points), [("point", "<f4", 3), ("colour", "u1", 3)])
    faces = np.empty(len(mesh.faces), [("count", "u1"), ("corners", "<i4", 3)])
    vertices["point"], vertices["colour"], faces["count"], faces["corners"] = mesh.points, mesh.colours, 3, mesh.faces
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment made by imparse; unit: {'millimetres' if view.part('depth').camera else 'pixels'}",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()
