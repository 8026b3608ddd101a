"""Settings of the layers stage."""

from typing import Annotated

from msgspec import Meta

from imparse.options import Count, Options, Share

Nats = Annotated[float, Meta(ge=0, le=100)]


class LayerSettings(Options, frozen=True):
    alternatives: Count = 0
    sweeps: Annotated[int, Meta(ge=4, le=10**5)] = 300
    certainty: Share = 0.6
    most_layers: Annotated[int, Meta(ge=1, le=1000)] = 64
    figure: Nats = 1.5
    junction: Nats = 3.0
    convexity: Nats = 1.5
    lower: Nats = 0.5
    enclosure: Nats = 1.0
    grain: Nats = 0.5
    stereo: Nats = 20.0
    meeting: Nats = 0.5
    crease: Nats = 2.0
    layer: Nats = 0.3
    continuation: Nats = 4.0
    length: Nats = 0.005
    bending: Nats = 0.5
    reunion: Nats = 3.0
    gap: Nats = 3.0
    illusion: Nats = 1.5
