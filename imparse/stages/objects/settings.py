"""Settings of the objects stage."""

from typing import Annotated

from msgspec import Meta

from imparse.stages.options import Count, Options, Positive, Share, Weight
from imparse.stages.templates.settings import TemplateSettings

Odds = Annotated[float, Meta(ge=-1e6, le=1e6)]


class ObjectSettings(Options, frozen=True):
    templates: TemplateSettings = TemplateSettings()
    faces: bool = True
    """Whether to look for faces."""
    smallest_face: Annotated[float, Meta(ge=10, le=1e6)] = 12.0
    """In pixels of the working size. The scan's time falls with the square of this."""
    face_step: Annotated[float, Meta(ge=1.02, le=2)] = 1.5
    """The ratio between the sizes at which faces are sought."""
    face_prior: Odds = -3.98
    """Log odds of a face without evidence. Raise it to accept more. `training.faces` fits it and the weights below."""
    proposer_weight: Weight = 1.01
    """Nats for each unit of the verifier's evidence."""
    blur_weight: Weight = 0.95
    """Nats against a face for each unit of the logarithm of how far it falls short of 32 pixels."""
    company_weight: Weight = 0.5
    """Of the log odds that other faces of its size lend a face. Set by hand below 1, since people bring hands and collars too."""
    referee_weight: Weight = 1.08
    """Nats for each unit by which the referee's opinion exceeds the expected one. It is asked only where `things` runs too."""
    referee_bias: Odds = -0.279
    """The opinion that is expected where the verifier leaves the odds even."""
    referee_agreement: Odds = 0.545
    """By how much the expected opinion rises for each nat from the verifier."""
    face_weight: Weight = 0.03
    """Tempers the face model's log likelihood ratio, since pixels are not independent."""

    text: bool = True
    """Whether to look for text."""
    detector_size: Positive = 1.0
    """The most megapixels that the text detector sees, unless it finds small print."""
    detector_floor: Share = 0.4
    """The mean detector response from which a line is proposed. RapidOCR accepts at 0.5."""
    reading_budget: Count = 1_000_000
    """The most text that is read for each megapixel of the working size, as length over height. A dense page is about 4,000."""
    text_prior: Odds = -10.5
    """Log odds of a line without any response. Raise it to accept more. Set with the next two on photos without text."""
    response_weight: Weight = 12.0
    """Nats for a full response of the detector."""
    text_weight: Weight = 0.005
    """Tempers the ink model's log likelihood ratio, since pixels are not independent."""
