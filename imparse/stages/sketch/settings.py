"""Settings of the sketch stage."""

from typing import Annotated

from msgspec import Meta

from imparse.stages.options import Options, Positive, Weight


class SketchSettings(Options, frozen=True):
    """Costs are in bits, at detail 0.5 on a picture of 481 x 321.

    They were set by eye on photos, drawings and scans, then checked for boundary F and size on BSDS500 training photos.
    """

    fit_weight: Weight = 0.4
    """Tempers the bits that a profile saves, since neighbouring pixels are not independent."""
    cue_weight: Weight = 34.0
    """The bits that a pixel of stroke earns where the boundary cue is 1."""
    noise: Positive = 5.0
    """The least standard deviation of the texture model, in grey levels. Fainter structure is not worth a stroke."""
    clutter_weight: Weight = 1.0
    """How much the contrast around a stroke adds to the texture model. More leaves more of grass and fur to texture."""
    length_cost: Weight = 1.6
    """For each pixel of an edge; a ridge and a multi-ridge cost more, as they have more bands."""
    gap_cost: Weight = 4.0
    """For each pixel of a bridge where the image shows no trace of the stroke."""
    blob_cost: Weight = 45.0
    end_cost: Weight = 9.0
    corner_cost: Weight = 4.0
    junction_cost: Weight = 2.0
    cross_cost: Weight = 2.0
    """These five are the degree prior: the cost of a node with 0 to 4 arms."""
    bend_cost: Weight = 9.0
    """For each squared radian of a sudden turn. A turn that would cost more than a corner becomes one."""
    base_cost: Positive = 23.0
    """For each base of the shading. Less gives a truer synthesis and a larger document."""
    texton_cost: Positive = 32.0
    """For each texton. Less gives more of the blades and hairs, and a larger document."""
    textures: Annotated[int, Meta(ge=1, le=64)] = 10
    """The most textures that an image may have."""
