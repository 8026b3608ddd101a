"""Settings of shape from shading."""

from imparse.stages.options import Options, Positive, Share, Weight


class ShadingSettings(Options, frozen=True):
    """The weights are relative to the network's proposal, and were set on solids and cloth drawn by `training.shading`."""

    shading_weight: Weight = 8.0
    """How closely the surface must shade like the image. Lower it for a patterned object."""
    fold_weight: Weight = 1.0
    """How closely the surface follows the fitted folds; 0 fits none."""
    fold_fit: Share = 0.85
    """The share of the change in slope across it that a fold must explain."""
    bending: Weight = 0.1
    """The stiffness of the surface between the folds."""
    tearing: Share = 0.95
    """How freely the surface may jump at a sharp stroke that is not part of a fold."""
    size: Positive = 0.16
    """The most megapixels at which the surface is solved."""
