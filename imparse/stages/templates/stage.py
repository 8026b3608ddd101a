"""Finding templates: scans propose, each proposal climbs to its best pose, and the matches compete for the image."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from imparse.document.objects import TemplateObject
from imparse.document.template import Template
from imparse.image import Image
from imparse.stages.features.stage import Trunk

from .describing import described
from .looking import looked_at
from .matches import Match, sought_of, survivors
from .places import places_of
from .scanning import Pyramid
from .searching import classical_matches, levels_of
from .settings import TemplateSettings
from .trunk import seen_in


def find_templates(
    image: Image, templates: Sequence[Template], settings: TemplateSettings, trunk: Callable[[], Trunk] | None, first_id: int = 1
) -> list[TemplateObject]:
    """The objects that the templates match, best first, at the working size. Without a `trunk`, its patches are left out."""
    rgb = image.source  # a small object needs all its pixels
    pyramid = Pyramid(rgb)
    all_sought = [sought for template in templates for sought in sought_of(template, settings.strictness, trunk is not None)]
    matches: list[Match] = []
    for sought in all_sought:
        if not sought.with_trunk:
            matches += classical_matches(sought, levels_of(sought, rgb.shape, settings.smallest), pyramid)
    if trunk and (hybrid := [sought for sought in all_sought if sought.with_trunk]):
        whole = seen_in(trunk().patches, np.array([-0.5, -0.5, *image.frame.full]))
        places = [places_of(sought, levels_of(sought, rgb.shape, settings.smallest), pyramid, whole.tokens) for sought in hybrid]
        matches += looked_at(rgb, whole, [place for own in places for place in own], hybrid, settings.patience)
    return image.frame.to_working(described(survivors(matches), rgb.shape, first_id))
