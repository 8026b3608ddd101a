"""Settings of learning and finding templates."""

from typing import Annotated

from msgspec import Meta

from imparse.document.template import Kind
from imparse.stages.options import Options, Weight


class TemplateSettings(Options, frozen=True):
    """The weights temper each kind's log likelihood ratios, since neighbours are not independent. Set on pasted objects."""

    stroke_weight: Weight = 1.0
    """In learning, as are the next six. A kind of element whose weight is 0 is not pursued."""
    texture_weight: Weight = 0.3
    flatness_weight: Weight = 0.3
    colour_weight: Weight = 0.2
    trunk_weight: Weight = 1.0
    alternatives: Annotated[int, Meta(ge=1, le=16)] = 3
    """The most alternatives that the examples are split into."""
    turn: Annotated[float, Meta(ge=0, le=180)] = 25.0
    """How many degrees either way a template will be sought at. 180 is for things seen from above."""

    smallest: Weight = 0.0
    """In finding, as are the next two. The least root of an object's area, in pixels; 0 goes by the image and the examples."""
    strictness: Weight = 1.0
    """Multiplies every threshold. Lower it to find more."""
    patience: Annotated[int, Meta(ge=1, le=10**6)] = 5
    """The search with the trunk ends after about this many close looks in vain."""

    def weight_of(self, kind: Kind) -> float:
        return getattr(self, f"{kind}_weight")
