"""Settings of the curves stage. Energies are in nats, and lengths in pixels of the working size.

Those marked "searched" lie within one step of what `python -m training.curves` finds. The others were set by eye on drawn scenes.
"""

from typing import Literal

from imparse.document.lengths import parse_length
from imparse.stages.options import Count, Options, Positive, Share, Weight


class CurveSettings(Options, frozen=True):
    polarity: Literal["dark", "bright", "both"] = "both"
    """Which curves to find, by their brightness against the background."""
    pixel_size: str | None = None
    """The length of a full-size pixel with its unit, as in "0.2mm". It wins over a calibration in the image's file."""
    threshold: Share = 0.15
    """The weakest ridge cue that proposes a bar."""
    silhouettes: bool = False
    """Propose every dark stroke on an even ground, paving joints too, and not only the bare branches against the sky."""
    image_weight: Weight = 0.24
    """Of the log of a bar's contrast over its background's scatter, per pixel of length. Searched."""
    cue_weight: Weight = 0.55
    """Of the ridge cue's log odds, per pixel of length. Searched."""
    clutter_cost: Weight = 1.5
    """Of the share of the cue nearby that is undecided, per pixel of length. Searched."""
    length_cost: Weight = 0.1
    """Per pixel of length. Searched."""
    abundance_reward: Weight = 0.45
    """Per pixel of length in an image full of clear curves, such as a bed of vessels, where a faint one is likely real too."""
    gain_limit: Positive = 0.9
    """The most that a pixel of length can gain. Searched."""
    end_cost: Weight = 4.0
    """Of each end of a curve; raising it removes short curves. Searched."""
    inertia: Weight = 3.0
    """How much more it is worth to continue a long curve than a short one. Searched."""
    gap_cost: Weight = 0.26
    """Per pixel of a gap. Searched."""
    bending: Weight = 2.6
    """Of a join's elastica energy. Searched."""
    straight_reward: Weight = 3.0
    """For a join that goes straight on, as wires and railings do and clutter seldom does. Searched."""
    change_cost: Weight = 1.8
    """Of a change in width or colour across a join. Searched."""
    group_cost: Weight = 2.0
    """Of each group, so that a pair needs a better bond than a further member does."""
    parallel_reward: Weight = 8.0
    """For two perfectly parallel neighbours."""
    branch_reward: Weight = 6.0
    """For a branch that fits its parent perfectly. Searched."""
    crossing_cost: Weight = 1.0
    """Of a tree bond, for each crossing of the branch or its parent, beyond two for each branch that it sprouts. Searched."""
    sweeps: Count = 30
    """Moves for each end of a bar; fewer where there are thousands."""
    start_temperature: Positive = 2.0
    end_temperature: Positive = 0.2

    def __post_init__(self) -> None:
        self.given_pixel_size()

    def given_pixel_size(self) -> float | None:
        """In millimetres."""
        return None if self.pixel_size is None else parse_length(self.pixel_size)
