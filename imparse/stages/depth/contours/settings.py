"""Settings of the 3D sketch. Energies are in nats; the weights were set with those of stereo."""

from imparse.stages.options import Count, Options, Weight


class ContourSettings(Options, frozen=True):
    sweeps: Count = 16
    """Gibbs sweeps over all segments; 0 keeps the type that each prefers alone."""
    misfit: Weight = 0.15
    """Per unit of a wing's mean matching cost."""
    crease: Weight = 1.0
    """The price of a crease over a surface mark."""
    occluding: Weight = 1.5
    """The price of an occluding edge or a wire over a surface mark, at salience 0."""
    unsupported: Weight = 1.5
    """The further price of a front wing that is placed by the stroke alone."""
    salience: Weight = 4.0
    """How much lower the price of an occlusion is at salience 1."""
    figure: Weight = 0.3
    """Per nat by which the figure cue favours a side."""
    sector: Weight = 0.4
    """Per pixel of disparity, up to 3, between two wings that face each other at a junction."""
    continuation: Weight = 0.6
    """For a wing that changes between front, level and back where a contour runs straight on."""
