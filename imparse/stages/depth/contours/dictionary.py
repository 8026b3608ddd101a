"""The dictionary of 3D primitives: the types that a segment of a stroke can have (Zhu and Wu, 7.2)."""

import numpy as np

# Three planes are proposed for a segment: one fitted to each wing, and a level one at the disparity of the stroke itself.
# That one is what a blank surface has to go by.
LEFT, RIGHT, AXIS = range(3)
KINDS = ("mark", "mark", "crease", "occluding", "occluding", "occluding", "occluding", "wire")
PLANES = np.array([[LEFT, LEFT], [RIGHT, RIGHT], *[[LEFT, RIGHT]] * 3, [AXIS, RIGHT], [LEFT, AXIS], [LEFT, RIGHT]])
"""For each type, the plane of its left and of its right wing."""
ROLES = np.array([[0, 0], [0, 0], [0, 0], [1, -1], [-1, 1], [1, -1], [-1, 1], [-1, -1]])
"""For each type, whether each wing is in front (1), level, or behind (-1)."""
CARRIERS = np.array([LEFT, RIGHT, LEFT, LEFT, RIGHT, AXIS, AXIS, AXIS])
"""For each type, the plane of the stroke itself."""
