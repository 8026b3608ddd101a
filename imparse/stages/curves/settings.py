"""Settings of the curves stage. Energies are in nats, and lengths in pixels of the working size."""

from typing import Literal

from imparse.options import Count, Options, Positive, Share, Weight


class CurveSettings(Options, frozen=True):
    polarity: Literal["dark", "bright", "both"] = "both"
    threshold: Share = 0.15
    cue_weight: Weight = 0.35
    image_weight: Weight = 0.4
    length_cost: float = -0.5
    clutter_cost: Weight = 1.5
    gain_limit: Positive = 0.9
    end_cost: Weight = 4.5
    gap_cost: Weight = 0.24
    change_cost: Weight = 1.5
    inertia: Weight = 2.0
    bending: Weight = 2.0
    group_cost: Weight = 2.0
    parallel_reward: Weight = 8.0
    branch_reward: Weight = 7.0
    crossing_cost: Weight = 0.8
    sweeps: Count = 50
    start_temperature: Positive = 2.0
    end_temperature: Positive = 0.2
